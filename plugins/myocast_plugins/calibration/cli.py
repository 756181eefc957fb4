"""The commands that run a simulator."""

import sys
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
    Trust,
    component_options,
    deliver,
    pairs,
    print_answer,
    print_one,
)
from myocast.errors import InputError, NoResult

Outputs = Annotated[str | None, Option(metavar="A,B@90", help="The outputs to compute, or 'all'.")]
Preset = Annotated[str | None, Option(metavar="NAME_OR_FILE", help="Short for --option preset=...")]


def with_preset(options: dict[str, Any], preset: str | None) -> dict[str, Any]:
    if preset and "preset" in options:
        raise InputError("'preset' is given twice")
    return options | {"preset": preset} if preset else options


def simulate(
    preset: Preset = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A number, or as in 0.8*ras.")
    ] = None,
    table: Annotated[Path | None, Option(metavar="IN.csv", help="A row of parameters for each heart.")] = None,
    days: Annotated[str | None, Option(metavar="0,30,90", help="Days to report besides the baseline.")] = None,
    outputs: Outputs = None,
    out: OutFile = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw into a .png, .svg or .pdf file.")] = None,
    traces: Annotated[Path | None, Option(metavar="FILE.csv", help="Write whole-beat traces.")] = None,
    use: Annotated[str, Option(metavar="NAME", help="The simulator.")] = "triseg",
    option: Options = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate one heart, or one for each row of a table."""
    from myocast.contracts import OK
    from myocast.execution import failure_counts
    from myocast.runs import check_destinations
    from myocast.tables import write_table

    request = component_options(option, ("table", "use", "set", "days", "outputs", "out", "jobs", "scheduler"))
    request = with_preset(request, preset) | {"use": use, "set": pairs(settings), "days": days}
    check_destinations([table, request], [out, traces], [plot])
    result = myocast.simulate(table, outputs=outputs, jobs=jobs, scheduler=scheduler, **request)
    if out or table:
        deliver(result, out)
    else:
        print_one(result.iloc[0].to_dict())
    if failed := int((result["status"] != OK).sum()):
        if not table:
            raise NoResult(f"The simulation failed: {result['status'].iloc[0]}")
        print(f"{failed:,} of {len(result):,} rows failed: {failure_counts(result['status'])}", file=sys.stderr)
    if traces:
        write_table(traces, myocast.traces(table, **request))
    if plot:
        myocast.plot(table, out=plot, **request)


def calibrate(
    study: StudyFile,
    out: Out,
    option: Options = None,
    seed: Seed = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit a simulator to observations. An unfinished run in --out is resumed."""
    shared: dict[str, Any] = {"overwrite": overwrite, "report": not no_report, "jobs": jobs, "scheduler": scheduler}
    print_answer(myocast.calibrate(study, out, seed=seed, options=pairs(option), **shared))


def forecast(
    run: RunFolder,
    out: Out,
    days: Annotated[str | None, Option(metavar="30,90", help="The days to forecast.")] = None,
    group: Annotated[str | None, Option(metavar="NAME", help="The group to forecast, if there are several.")] = None,
    outputs: Outputs = None,
    borrow: Annotated[list[str] | None, Option(metavar="RUN2:STAGE", help="Take that stage's parameters.")] = None,
    scenario: Annotated[list[str] | None, Option(metavar="NAME:SETTINGS", help="As in repair:rmvb@30=inf")] = None,
    sweep: Annotated[
        list[str] | None, Option(metavar="NAME=VALUES", help="As in day=30,90, for a scenario with rmvb@{day}=inf")
    ] = None,
    best: Annotated[str | None, Option(metavar="GOAL", help='As in "lowest LVEDV@365"')] = None,
    against: Annotated[Path | None, Option(metavar="OBS.csv", help="Observations to compare with.")] = None,
    chance: Annotated[list[str] | None, Option(metavar="CONDITION", help='As in "LVEDV@90 > 1.2 * LVEDV"')] = None,
    trust: Trust = False,
    seed: Seed = None,
    overwrite: Overwrite = False,
    no_report: NoReport = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate a calibration's draws forward."""
    asked: dict[str, Any] = {"borrow": borrow or (), "scenario": scenario or (), "chance": chance or ()}
    asked |= {"group": group, "outputs": outputs, "against": against, "sweep": sweep or (), "best": best}
    shared: dict[str, Any] = {"seed": seed, "overwrite": overwrite, "jobs": jobs, "scheduler": scheduler}
    print_answer(myocast.forecast(run, days or (), out=out, trust=trust, report=not no_report, **asked, **shared))


def compare(runs: Annotated[list[Path], Argument(metavar="RUN RUN2...")], out: OutFile = None) -> None:
    """Compare the models of smc runs on the same observations, by their evidence."""
    deliver(myocast.compare(runs), out)


def suggest(
    run: RunFolder,
    target: Annotated[str, Option(metavar="OUTPUT", help="What is to be forecast, as in LVEDV@365")],
    candidate: Annotated[list[str], Option(metavar="OUTPUT=SD", help="A possible measurement, as in LVEDV@90=8")],
    group: Annotated[str | None, Option(metavar="NAME", help="The group to forecast, if there are several.")] = None,
    borrow: Annotated[list[str] | None, Option(metavar="RUN2:STAGE", help="Take that stage's parameters.")] = None,
    out: OutFile = None,
    trust: Trust = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Rank measurements by how much each would narrow a forecast."""
    shared: dict[str, Any] = {"trust": trust, "jobs": jobs, "scheduler": scheduler}
    deliver(myocast.suggest(run, target, candidate, group=group, borrow=borrow or (), **shared), out)
