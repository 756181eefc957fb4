"""The report section `scores`: each target's figures and tables, from the folder of a training or a validation."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast.contracts import Picture, ReportSection, Section
from myocast.reporting import panels, sections_or_fault
from myocast.runs import DONE, Run
from myocast_plugins.cohorts.evaluation.comparison import (
    ModelComparison,
    load_comparisons,
    metric_label,
    wide_table,
    with_interval,
)
from myocast_plugins.cohorts.evaluation.roles import ABLATION, BASELINE, MAIN_ROLES, RIVAL, STUDY

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Scores(ReportSection):
    def sections(self, run: Run, trust: bool) -> list[Section]:
        if run.summary["status"] != DONE or run.summary["format"] == 1:  # format 1 has them in its original page
            return []
        return score_sections(load_comparisons(run, trust))


def score_sections(comparisons: Sequence[ModelComparison]) -> list[Section]:
    found = []
    for comparison in comparisons:
        found += sections_or_fault(comparison.target.name, partial(comparison.target.sections, comparison))
        found += _rankings(comparison) + _subgroups(comparison)
    return [evolve(section, position=Section.RESULTS) for section in found]


def _rankings(comparison: ModelComparison) -> list[Section]:
    name, metric, scores = comparison.target.name, comparison.main_metric, comparison.scores
    found = []
    if (scores["role"] == RIVAL).any():
        ranking = _ranking(scores[scores["role"].isin(MAIN_ROLES)], metric, "The models, on the same folds.")
        found.append(Section(f"{name}: comparison", [ranking]))
    if (scores["role"] == ABLATION).any():
        ablation = scores[scores["role"].isin([STUDY, ABLATION])]
        ablation = ablation.assign(model=ablation["model"].mask(ablation["role"] == STUDY, "all groups"))
        ranking = _ranking(ablation, metric, "Each combination of feature groups.")
        table = wide_table(ablation, comparison.target.headline_metrics or list(comparison.own_scores))
        found.append(Section(f"{name}: ablation", [ranking, table]))
    return found


def _subgroups(comparison: ModelComparison) -> list[Section]:
    if comparison.subgroups is None:
        return []
    found = []
    for by, scores in comparison.subgroups.groupby("by", sort=False):
        scores = scores.assign(model=scores["group"] + " (n = " + scores["rows"].astype("str") + ")", role=RIVAL)
        shown = scores.assign(cell=scores.apply(with_interval, axis=1), metric=scores["metric"].map(metric_label))
        table = shown.pivot_table("cell", "metric", "model", aggfunc="first", sort=False).rename_axis(columns=None)
        ranking = _ranking(scores, comparison.main_metric, "A score that a group cannot have is left empty.")
        found.append(Section(f"{comparison.target.name} by {by}", [ranking, table.reset_index()]))
    return found


def _ranking(scores: pd.DataFrame, metric: str, caption: str) -> Picture:
    scores = scores[scores["metric"] == metric]

    def draw(axes: "Axes", metric: str) -> None:
        places = np.arange(len(scores))
        colours = [{STUDY: "C1", BASELINE: "0.5"}.get(role, "C0") for role in scores["role"]]
        axes.hlines(places, scores["lower"], scores["upper"], colors=colours)
        axes.scatter(scores["value"], places, c=colours)
        axes.set_yticks(places, scores["model"])
        axes.set(xlabel=f"{metric}, with its 95% interval", ylim=(len(scores) - 0.5, -0.5))

    return evolve(panels(draw, [metric], caption), size=(7.5, 0.8 + 0.28 * len(scores)))
