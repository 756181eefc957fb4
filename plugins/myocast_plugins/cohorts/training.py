"""`train`: evaluate a study, then fit it on all rows and save it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from attrs import evolve
from threadpoolctl import threadpool_limits

from myocast import runs
from myocast.components import StudySource, source_name
from myocast.contracts import Note, Section
from myocast.errors import InputError, located
from myocast.execution import Executor, executor_for, seeded
from myocast.files import PathLike
from myocast.reporting import sections_or_fault, settings_section, write_report
from myocast.runs import Run, load
from myocast.tables import split_sheet
from myocast_plugins.cohorts.data.cohort import Cohort, read_cohort
from myocast_plugins.cohorts.data.inputs import side_tables
from myocast_plugins.cohorts.evaluation.comparison import Contest, contest
from myocast_plugins.cohorts.evaluation.cross_validation import STUDY, Evaluated, design, evaluate
from myocast_plugins.cohorts.explanation.attributions import cohort_sections, contribution_table, explained
from myocast_plugins.cohorts.learning.tuning import quiet_libraries
from myocast_plugins.cohorts.model import saved
from myocast_plugins.cohorts.model.familiarity import Familiarity
from myocast_plugins.cohorts.model.feature_checks import FeatureCheck
from myocast_plugins.cohorts.report import training as report
from myocast_plugins.cohorts.study import PredictionStudy, read_prediction_study

BACKGROUND_ROWS = 32
EXPLAINED_ROWS = 200


def train(
    study: StudySource,
    out: PathLike | None = None,
    *,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Train a study, given as a path or a mapping, into the folder `out` (by default a temporary one).

    `options` overrides keys of the study, as in {"evaluation.trials": 5}. The result's tables are "predictions",
    "scores" and, with an explainer, "shap".
    """
    read = read_prediction_study(study, {**(options or {}), **({} if seed is None else {"seed": seed})})
    with located(source_name(study)):
        identity = {"seed": read.keys.seed, "study": read.resolved()}
    with executor_for(jobs, scheduler) as executor, threadpool_limits(1):
        cohort = read_cohort(read, executor, None if out is None else Path(out))
        with located(source_name(study)):
            plan = design(read, cohort)
        tables = [read.path(read.keys.data), *side_tables(read).values()]
        files = [split_sheet(table)[0] for table in tables if isinstance(table, Path)]
        with runs.writing(out, saved.KIND, identity, overwrite, files) as writer, quiet_libraries():
            for choice in read.choices():
                writer.copy(choice.copies())
            for joined in cohort.inputs.joined:
                joined.cache(writer)
            evaluated = evaluate(cohort.examples, plan, read.evaluation.nested, executor)
            trained = _trained(read, cohort, evaluated, executor).saved(writer, read.predictor().component)
            rule = read.evaluation.threshold
            contests = [contest(cohort, plan, evaluated.outcomes, t, rule, read.keys.seed) for t in cohort.targets]
            _present(writer, trained, cohort, contests, report.notes(read, cohort, plan, contests) + trained.thresholds)
    return load(writer.folder)


def _trained(study: PredictionStudy, cohort: Cohort, evaluated: Evaluated, executor: Executor) -> saved.Trained:
    codings, recipe, inputs = [model.coding for model in evaluated.models], cohort.recipe, cohort.inputs
    used = {name for coding in codings for name in coding.features}
    if study.keys.selector is not None:
        kept = used | set(study.keys.targets)
        recipe.unused = [name for name in recipe.columns if kept.isdisjoint([name, *inputs.derived.get(name, ())])]
    used |= set(recipe.columns) - set(recipe.unused)  # one that never varied is not learnt from, but a change is news
    rows = cohort.examples.rows.loc[cohort.examples.values.notna().any(axis=1), sorted(used)]
    background = rows.sample(min(len(rows), BACKGROUND_ROWS), random_state=seeded(study.keys.seed, "background"))
    always_new = inputs.groups["visits"] if inputs.visits else []  # a latest visit has a longer past than any pair
    familiarity = Familiarity.fit(rows.drop(columns=always_new, errors="ignore"), cohort.examples.columns)
    description = saved.Description(recipe, codings, evaluated.plans, familiarity, background.to_dict("list"))  # type: ignore[arg-type]
    trained, checks = saved.Trained(study, description, evaluated.models), {}
    for joined in inputs.joined:
        source = joined.request.source
        check = FeatureCheck.of(joined, inputs.groups[source.group], background.index.to_numpy())
        with suppress(InputError):  # a check that fails already would say nothing later
            if trained.reproduces(source, check, executor):
                checks[source.group] = check
    return evolve(trained, description=evolve(description, feature_checks=checks))


def _present(
    writer: runs.RunWriter, trained: saved.Trained, cohort: Cohort, contests: Sequence[Contest], notes: list[str]
) -> None:
    study, examples = trained.study, cohort.examples
    writer.table("predictions", pd.concat([contest.predictions for contest in contests]))
    writer.table("scores", pd.concat([contest.scores for contest in contests]))
    headlines = [report.headline(contest) for contest in contests]
    targets = {}
    for result, model, plan in zip(contests, trained.models, trained.description.plans, strict=True):
        own = result.scores[result.scores["role"] == STUDY]
        targets[result.truth.target.name] = {
            "rows": len(result.truth.values),
            "patients": result.patients,
            "rows_without_target": len(examples.rows) - len(result.truth.values),
            "scores": dict(zip(own["metric"], own["value"], strict=True)),
            "threshold": plan.thresholds.get(study.evaluation.threshold),
            "params": plan.params,
            "augmenters": [study.keys.augmenter[place]["use"] for place in plan.augmenters],
            "features": model.coding.features,
        }
    writer.update(status=runs.DONE, targets=targets, answer=[*headlines, *notes])

    sections = [Section("Answer", [*headlines, *map(Note, notes)])]
    sections += sections_or_fault("Scores", lambda: report.sections(study, cohort, contests))
    if study.keys.explainer is not None:
        sections += sections_or_fault("Explanations", lambda: _explanations(writer, trained, cohort))
        if "shap.csv" not in writer.summary["holds"]:
            writer.update(answer=[*headlines, *notes, "The model is saved, but the explainer failed: see the report."])
    final = {name: {key: entry[key] for key in ("params", "augmenters", "features")} for name, entry in targets.items()}
    settings = writer.summary["study"] | {"final model": final, "versions": writer.summary["versions"]}
    write_report(writer.path(runs.REPORT), "Prediction", [*sections, settings_section(settings)], study.keys.note)


def _explanations(writer: runs.RunWriter, trained: saved.Trained, cohort: Cohort) -> list[Section]:
    rows = cohort.examples.rows[cohort.examples.values.notna().any(axis=1)]
    rows = rows.sample(min(len(rows), EXPLAINED_ROWS), random_state=seeded(trained.study.keys.seed, "explained"))
    reasons = explained(trained, rows.sort_index())
    writer.table("shap", contribution_table(reasons))
    return cohort_sections(reasons)
