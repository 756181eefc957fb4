"""The report of a training run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from myocast.contracts import Note, Picture, Section
from myocast.reporting import cell_text
from myocast_plugins.cohorts.data.cohort import Cohort
from myocast_plugins.cohorts.evaluation.comparison import COHORT_MEAN, NO_CHANGE, THRESHOLD_RULE, UNAUGMENTED, Contest
from myocast_plugins.cohorts.evaluation.cross_validation import ABLATION, RIVAL, STUDY, Design
from myocast_plugins.cohorts.report.descriptive import compare_groups, correlate
from myocast_plugins.cohorts.study import PredictionStudy
from myocast_plugins.cohorts.tasks import figures

SURVIVORS = "A forecast holds for patients who survive and return for a follow-up."
OPTIMISTIC = "This estimate is optimistic: with nested = false, every choice was made on the rows that are scored."
MOST_TABLE_ROWS = 150
Blocks = list[str | Note | Picture | pd.DataFrame]


def headline(contest: Contest) -> str:
    target = contest.truth.target
    shown = ("AUC", "accuracy") if target.classes else ("MAE", "R2", "AUC")
    scores = [f"{metric} {_with_interval(row)}" for metric in shown if (row := contest.score(metric)) is not None]
    line = (
        f"{target.name}, from {len(contest.truth.values):,} rows of {contest.patients:,} patients: {', '.join(scores)}."
    )
    for model in NO_CHANGE, COHORT_MEAN:
        if (row := contest.score(shown[0], model)) is not None:
            line += f" {model.capitalize()} gives {shown[0]} {cell_text(row['value'])}."
    if (coverage := contest.score("coverage")) is not None:
        line += f" The 90% intervals hold {coverage['value']:.0%}."
    return line.replace(" R2 ", " R² ")


def notes(study: PredictionStudy, cohort: Cohort, design: Design, contests: Sequence[Contest]) -> list[str]:
    found = [study.keys.note] * bool(study.keys.note) + [OPTIMISTIC] * (not study.evaluation.nested)
    for contest in contests:
        given = len(cohort.inputs.visits.time) if cohort.inputs.visits else len(cohort.examples.rows)
        name, without = contest.truth.target.name, given - len(contest.truth.values)
        if without:
            what = f"visits have no follow-up of {name}" if study.progression else f"rows have no {name}"
            found.append(f"{without:,} {what}, and are not scored.")
        found += _augmentation(contest)
    if study.progression:
        found.append(SURVIVORS)
        targets, changing = study.keys.targets, cohort.recipe.changing or ()
        if fixed := [name for name in cohort.recipe.columns if name not in (*targets, *changing)]:
            found.append(
                f"These never change, so they count as known at the first visit: {', '.join(fixed)}."
                " Exclude any that tells the future, such as the length of follow-up or an outcome."
            )
    return found + cohort.notes + design.notes


def _augmentation(contest: Contest) -> list[str]:
    metric = "AUC" if contest.truth.target.classes else "MAE"
    plain = contest.score(metric, UNAUGMENTED)
    if plain is None:
        return []
    plans, augmenters = contest.outcome.plans.values(), contest.outcome.variant.procedure.augmenters
    kept = [f"{name} in {sum(place in p.augmenters for p in plans)}" for place, (name, _) in enumerate(augmenters)]
    better = plain["difference"] * (1 if metric == "MAE" else -1) > 0
    verdict = "helped" if better and plain["p"] < 0.05 else "did not help" + " clearly" * bool(better)
    return [
        f"Augmentation {verdict} for {contest.truth.target.name}: {metric} is"
        f" {plain['value'] - plain['difference']:.4g} with it and {plain['value']:.4g} without (p = {plain['p']:.2g})."
        f" Of {len(plans)} folds, the inner splits kept {' and '.join(kept)}."
    ]


def sections(study: PredictionStudy, cohort: Cohort, contests: Sequence[Contest]) -> list[Section]:
    method = (
        "Each score is of predictions for patients that the model had not seen. Intervals are 95%, from resampling"
        " patients, and p tests the difference from the first row on the same resamples. The 90% prediction intervals"
        " are conformal: their coverage is an average over patients, not a promise for each."
    )
    results = [section for contest in contests for section in _results(contest, study.evaluation.threshold)]
    return [*results, *_cohort_sections(study, cohort), Section("How to read the scores", [method])]


def _results(contest: Contest, rule: str) -> list[Section]:
    target, scores = contest.truth.target, contest.scores
    metric = "AUC" if target.classes else "MAE"
    models = scores[~scores["role"].isin([ABLATION, THRESHOLD_RULE])]
    found = []
    if not target.classes:
        table = _wide(models, ["MAE", "RMSE", "relative RMSE", "R2", "coverage"])
        found.append(Section(target.name, [figures.agreement(contest), table]))
    if contest.truth.classes is not None:
        blocks: Blocks = [figures.diagnosis(contest)] if contest.truth.binary else []
        blocks += [_wide(models, ["AUC", "sensitivity", "specificity", "accuracy", "Brier"]), _confusion(contest)]
        if len(rules := scores[scores["role"] == THRESHOLD_RULE]):
            blocks.append(f"The classifier's threshold is chosen on the inner splits, above by the rule {rule}.")
            blocks.append(_wide(rules, ["sensitivity", "specificity", "accuracy"]).drop(columns="p"))
        positive = target.diagnosis or (f"= {target.classes[1]}" if contest.truth.binary else "")
        found.append(Section(f"{target.name} {positive}", blocks))
    if (models["role"] == RIVAL).any():
        ranking = figures.ranking(models[models["metric"] == metric], "The models, on the same folds.")
        found.append(Section(f"{target.name}: comparison", [ranking]))
    if (scores["role"] == ABLATION).any():
        ablation = scores[scores["role"].isin([STUDY, ABLATION])]
        ablation = ablation.assign(model=ablation["model"].mask(ablation["role"] == STUDY, "all groups"))
        ranking = figures.ranking(ablation[ablation["metric"] == metric], "Each combination of feature groups.")
        table = _wide(ablation, list(dict.fromkeys([metric, "R2", "AUC"])))
        found.append(Section(f"{target.name}: ablation", [ranking, table]))
    return found


def _with_interval(row: "pd.Series") -> str:
    value, low, high = (
        cell_text(round(row[name], 3 if abs(row["upper"]) > 0.01 else 9)) for name in ("value", "lower", "upper")
    )
    return f"{value} ({low} to {high})" if low else value


def _wide(scores: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    rows = []
    for model, own in scores[scores["metric"].isin(metrics)].groupby("model", sort=False):
        own = own.drop_duplicates("metric").set_index("metric")
        cells = {name.replace("R2", "R²"): _with_interval(own.loc[name]) for name in metrics if name in own.index}  # type: ignore[arg-type]
        rows.append({"": model, "rows": own["rows"].iloc[0], **cells, "p": own["p"].get(metrics[0], np.nan)})
    table = pd.DataFrame(rows)
    table = table[[*table.columns.drop("p"), "p"]].rename(
        columns={"p": f"p ({metrics[0]})" if "AUC" in metrics or "MAE" in metrics else "p"}
    )
    return table.drop(columns="rows") if table["rows"].nunique() == 1 else table


def _confusion(contest: Contest) -> pd.DataFrame:
    truth, decision = contest.truth, contest.entries[0].decision
    assert truth.classes is not None and decision is not None
    names = ("negative", "positive") if truth.target.diagnosis else truth.target.classes
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (truth.classes.astype(int), decision.astype(int)), 1)
    table = pd.DataFrame(counts, columns=[f"predicted {name}" for name in names])
    table.insert(0, "measured", names)
    return table


def _cohort_sections(study: PredictionStudy, cohort: Cohort) -> list[Section]:
    examples, target = cohort.examples, cohort.targets[0]
    rows, values = examples.rows.iloc[:, :MOST_TABLE_ROWS], examples.values[target.name]
    if study.progression:
        paired = examples.values.notna()
        patients = paired.groupby(examples.patients).any().sum()
        counts = pd.DataFrame({"pairs": paired.sum(), "patients": patients, "unlabelled visits": (~paired).sum()})
        intro = (
            f"There are {len(rows):,} visits of {len(np.unique(examples.patients)):,} patients. A pair is a visit with"
            f" a follow-up {study.progression.horizon:g} ± {study.progression.window:g} years later. {SURVIVORS}"
        )
        first = ~pd.Series(examples.patients).iloc[np.argsort(cohort.inputs.visits.of_row)].duplicated().sort_index()  # type: ignore[union-attr]
        returned = paired.any(axis=1).groupby(examples.patients).transform("any")
        groups = returned.map({True: "with follow-up", False: "without"})[first]
        table = compare_groups(rows.filter(list(cohort.recipe.columns))[first], examples.columns, groups)
        blocks: Blocks = [intro, counts.rename_axis("target").reset_index(), "At each patient's first visit:", table]
        return [Section("Who has a follow-up", blocks)]
    rows, values = rows[values.notna()], values.dropna()
    if target.diagnosis:
        names = {1: f"{target.name} {target.diagnosis}", 0: "others"}
        table = compare_groups(
            rows, examples.columns, pd.Series(target.positive(values.to_numpy()), values.index).map(names)
        )
    elif target.classes:
        table = compare_groups(rows, examples.columns, target.column.show(values))
    else:
        table = correlate(rows, examples.columns, values)
    return [Section("The cohort", ["The tests are univariate, by row, and not corrected for their number.", table])]
