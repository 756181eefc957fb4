"""The commands that work on tables of patients."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import myocast
from myocast.cli import (
    Jobs,
    NoReport,
    Options,
    Out,
    OutFile,
    Overwrite,
    RunFolder,
    Scheduler,
    Seed,
    StudyFile,
    Table,
    Trust,
    component_options,
    deliver,
    pairs,
    print_answer,
)
from myocast.errors import NoResult
from myocast_plugins.calibration.cli import Preset, with_preset

Id = Annotated[str | None, Option("--id", metavar="COLUMN", help="By default one named id, patient or subject.")]
Columns = Annotated[list[str] | None, Option(metavar="COLUMN", help="May be repeated.")]
Patient = Annotated[str | None, Option(metavar="ID", help="Only this patient; without ids, a row's number from 0.")]
With = Annotated[list[str] | None, Option("--with", metavar="NAME=FILE", help="Waveforms, events or medications.")]
Missing = Annotated[list[str] | None, Option(metavar="MARK", help="A further mark for a missing value, such as 999.")]
By = Annotated[list[str] | None, Option(metavar="COLUMN", help="Score its groups too. age:50,65 makes bands.")]
DateFormat = Annotated[str | None, Option(metavar="%d/%m/%Y", help="For dates that could be read in two ways.")]


def features(
    table: Table,
    use: Annotated[str, Option(metavar="NAME", help="The featurizer, such as windkessel or twin.")],
    out: OutFile = None,
    preset: Preset = None,
    option: Options = None,
    id_column: Id = None,
    patient: Patient = None,
    missing: Missing = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the fits: .png, .svg, or .pdf for all.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a report on the cohort.")] = None,
    run: Annotated[Path | None, Option(metavar="DIR", help="Save the patient's twin for `forecast`.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Compute physics-based features."""
    from myocast.runs import check_destinations

    own = (
        "table",
        "use",
        "id",
        "patient",
        "missing",
        "plot",
        "report",
        "run",
        "overwrite",
        "seed",
        "jobs",
        "scheduler",
    )
    request = component_options(option, own) | {"id": id_column, "patient": patient, "missing": missing or ()}
    request = with_preset(request, preset)
    check_destinations([table, request], [out], [plot], [report])
    shared: dict[str, Any] = {"seed": seed, "jobs": jobs, "scheduler": scheduler}
    result = myocast.features(table, use, plot=plot, report=report, run=run, overwrite=overwrite, **request, **shared)
    if run:
        print_answer(myocast.load(run))
    if out or plot or report or not run:
        deliver(result, out)
        if not result.attrs["ok"]:
            raise NoResult("No row is ok.")


def train(
    study: StudyFile,
    out: Out,
    by: By = None,
    option: Options = None,
    seed: Seed = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Evaluate a predictor on a cohort, then fit it on all rows and save it."""
    shared: dict[str, Any] = {"seed": seed, "overwrite": overwrite, "jobs": jobs, "scheduler": scheduler}
    try:
        print_answer(myocast.train(study, out, by=by or (), options=pairs(option), report=not no_report, **shared))
    except (KeyboardInterrupt, SystemExit) as stop:
        # The folder is already released, and Python would wait for the folds that are running.
        os._exit(getattr(stop, "code", 130))


def predict(
    run: RunFolder,
    table: Table,
    out: OutFile = None,
    tables: With = None,
    diagnosis: Annotated[list[str] | None, Option(metavar='"mPAP > 20"', help="Read at another limit.")] = None,
    level: Annotated[float | None, Option(metavar="0.95", help="The share that the intervals hold.")] = None,
    date_format: DateFormat = None,
    trust: Trust = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Predict new patients, with intervals."""
    from myocast.runs import check_destinations

    others = pairs(tables, read=False)
    check_destinations([table, others], [out])
    shared: dict[str, Any] = {"date_format": date_format, "trust": trust, "jobs": jobs, "scheduler": scheduler}
    deliver(myocast.predict(run, table, tables=others, diagnosis=diagnosis, level=level, **shared), out)


def validate(
    run: RunFolder,
    table: Table,
    out: Out,
    recalibrate: Annotated[bool, Option("--recalibrate", help="Make --out a new model, adapted to the table.")] = False,
    by: By = None,
    tables: With = None,
    date_format: DateFormat = None,
    trust: Trust = False,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Score a trained model on another cohort, and show how that cohort differs."""
    asked: dict[str, Any] = {"by": by or (), "tables": pairs(tables, read=False), "date_format": date_format}
    shared: dict[str, Any] = {"trust": trust, "overwrite": overwrite, "jobs": jobs, "scheduler": scheduler}
    print_answer(myocast.validate(run, table, out, recalibrate=recalibrate, report=not no_report, **asked, **shared))


def generate(
    table: Table,
    rows: Annotated[int, Option(metavar="N", help="How many to make.")],
    out: OutFile = None,
    use: Annotated[str, Option(metavar="NAME", help="The augmenter.")] = "virtual-patients",
    option: Options = None,
    id_column: Id = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="For a supervised method.")] = None,
    categorical: Columns = None,
    exclude: Columns = None,
    missing: Missing = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make virtual patients, and say how like the real ones they are."""
    from myocast.runs import check_destinations

    request = component_options(option, ("table", "rows", "use", "id", "categorical", "exclude", "missing", "seed"))
    check_destinations([table, request], [out])
    request = {"target": target, **request, "id": id_column, "categorical": categorical or (), "exclude": exclude or ()}
    deliver(myocast.generate(table, rows, use=use, missing=tuple(missing or ()), seed=seed, **request), out)


def explain(
    source: Annotated[Path, Argument(metavar="STUDY.toml|RUN")],
    out: Out,
    table: Annotated[Path | None, Argument(metavar="[TABLE]")] = None,
    use: Annotated[str | None, Option(metavar="NAME", help="The explainer.")] = None,
    option: Options = None,
    patient: Patient = None,
    tables: With = None,
    date_format: DateFormat = None,
    trust: Trust = False,
    seed: Seed = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find which parameters of a study matter, or why a trained model predicts as it does for a table."""
    options = {key if "." in key else f"explainer.{key}": value for key, value in pairs(option).items()}
    options |= {key: value for key, value in {"explainer.use": use, "seed": seed}.items() if value is not None}
    asked: dict[str, Any] = {"patient": patient, "tables": pairs(tables, read=False), "date_format": date_format}
    shared: dict[str, Any] = {"trust": trust, "overwrite": overwrite, "jobs": jobs, "scheduler": scheduler}
    print_answer(myocast.explain(source, table, out=out, options=options, report=not no_report, **asked, **shared))
