"""One target's model comparison: the estimates and scores of all models on the same rows, and their files."""

import json
from collections.abc import Sequence
from typing import Any

import cattrs
import numpy as np
import pandas as pd
from attrs import frozen

from myocast.components import Choice, choose
from myocast.contracts import PredictionTarget, PredictionTask, Sample
from myocast.files import plain, read_json
from myocast.reporting import cell_text
from myocast.runs import Run, RunWriter
from myocast_plugins.cohorts.evaluation.roles import ABLATION, MAIN_ROLES, STUDY
from myocast_plugins.cohorts.evaluation.scores import Estimates, bootstrap_sample

FOLDER, SUBGROUPS = "evaluation", "subgroups"
TARGETS = "targets.json"


@frozen
class ModelComparison:
    """Implements `myocast.contracts.Comparison`. Arrays and estimates have a row for each row with a target."""

    target: PredictionTarget
    sample: Sample
    folds: np.ndarray
    patients: np.ndarray
    estimates: Estimates
    scores: pd.DataFrame  # the target's part of scores.csv
    subgroups: pd.DataFrame | None = None  # and of subgroups.csv

    @property
    def own_scores(self) -> dict[str, float]:
        """The study's own, by metric. The first ranks the models."""
        own = self.scores[self.scores["role"] == STUDY]
        return dict(zip(own["metric"], own["value"], strict=True))

    @property
    def main_metric(self) -> str:
        return next(iter(self.own_scores))

    def score(self, metric: str, model: str | None = None) -> "pd.Series | None":
        """A row of the scores, by default for the study's model."""
        scores = self.scores[self.scores["metric"] == metric]
        found = scores[scores["role"] == STUDY] if model is None else scores[scores["model"] == model]
        return found.iloc[0] if len(found) else None

    def table(self, metrics: Sequence[str] = (), role: str | None = None) -> pd.DataFrame:
        shown = self.scores[self.scores["role"].isin([role] if role else MAIN_ROLES)]
        return wide_table(shown, metrics or list(self.own_scores))

    def summary(self, given_rows: int) -> dict[str, Any]:
        """The target's entry in summary.json."""
        rows, patients = len(self.patients), len(np.unique(self.patients))
        return {"rows": rows, "patients": patients, "rows_without_target": given_rows - rows, "scores": self.own_scores}

    def save(self, writer: RunWriter, place: int) -> None:
        """Write what the report's figures need besides scores.csv. `place` is the target's position in the study."""
        observed = pd.DataFrame(self.sample.values).add_prefix("value ").assign(fold=self.folds, patient=self.patients)
        writer.table(f"{FOLDER}/{place}/observed", observed.assign(weight=self.sample.weights[0].astype(float)))
        drawn = {key: table for key, table in self.estimates.items() if key[0] != ABLATION}
        estimates = pd.concat(drawn, names=["role", "model", None]).reset_index(["role", "model"])
        writer.table(f"{FOLDER}/{place}/estimates", estimates)

    @classmethod
    def load(cls, run: Run, place: int, target: PredictionTarget) -> "ModelComparison":
        observed, scores = run.table(f"{FOLDER}/{place}/observed"), run.table("scores")
        folds, patients, weights = (observed.pop(name).to_numpy() for name in ("fold", "patient", "weight"))
        values = observed.squeeze(axis="columns").to_numpy(float)  # type: ignore[union-attr]
        saved, estimates = run.table(f"{FOLDER}/{place}/estimates"), {}
        for (role, name), table in saved.groupby([saved.pop("role"), saved.pop("model").astype("str")], sort=False):
            estimates[str(role), str(name)] = table.dropna(axis=1, how="all").astype(float).reset_index(drop=True)
        sample = bootstrap_sample(values, folds, patients, run.summary["seed"], weights)
        by_group = None
        if f"{SUBGROUPS}.csv" in run.summary["holds"]:
            by_group = pd.read_csv(
                run.folder / f"{SUBGROUPS}.csv",
                dtype=dict.fromkeys(["target", "by", "group"], "str"),
                keep_default_na=False,
                na_values=[""],
            )
            by_group = by_group[by_group["target"] == target.name]
        return cls(target, sample, folds, patients, estimates, scores[scores["target"] == target.name], by_group)


def save_comparisons(writer: RunWriter, comparisons: Sequence[ModelComparison], task: Choice[PredictionTask]) -> None:
    """Write the scores, and all that `load_comparisons` needs."""
    writer.table("scores", pd.concat([comparison.scores for comparison in comparisons]))
    if parts := [comparison.subgroups for comparison in comparisons if comparison.subgroups is not None]:
        writer.table(SUBGROUPS, pd.concat(parts))
    for place, comparison in enumerate(comparisons):
        comparison.save(writer, place)
    writer.copy(task.copies())
    described = {"task": task.resolved(), "targets": [cattrs.unstructure(one.target) for one in comparisons]}
    with writer.subfolder(FOLDER) as folder:
        (folder / TARGETS).write_text(json.dumps(plain(described), ensure_ascii=False), encoding="utf-8")


def load_comparisons(run: Run, trust: bool) -> list[ModelComparison]:
    """Those of a run of `train` or `validate`. This imports the task, but no predictor and no featurizer."""
    described = read_json(run.folder / FOLDER / TARGETS)
    task = choose(PredictionTask, described["task"], run.folder, saved_format=run.summary["format"])
    task.require_trust(run.folder, trust)
    targets = [cattrs.structure(target, task.component.target_type) for target in described["targets"]]
    return [ModelComparison.load(run, place, target) for place, target in enumerate(targets)]


def with_interval(score: "pd.Series") -> str:
    """A row of the scores as text, such as "4.21 (3.8 to 4.7)"."""
    decimals = 3 if abs(score["upper"]) > 0.01 else 9
    value, low, high = (cell_text(round(score[name], decimals) + 0.0) for name in ("value", "lower", "upper"))
    return f"{value} ({low} to {high})" if low else value


def metric_label(metric: str) -> str:
    return "R²" if metric == "R2" else metric


def wide_table(scores: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each model and a column for each metric, with the test of the first metric last."""
    rows, p = [], f"p ({metrics[0]})"
    for model, own in scores[scores["metric"].isin(metrics)].groupby("model", sort=False):
        by_metric = {score["metric"]: score for _, score in own.drop_duplicates("metric").iterrows()}
        cells = {metric_label(name): with_interval(by_metric[name]) for name in metrics if name in by_metric}
        test = by_metric[metrics[0]]["p"] if metrics[0] in by_metric else np.nan
        rows.append({"": model, "rows": own["rows"].iloc[0], **cells, p: test})
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=["rows", p])
    table = table[[*table.columns.drop(p), p]]
    table = table.drop(columns=p) if table[p].isna().all() else table
    return table.drop(columns="rows") if table["rows"].nunique() == 1 else table
