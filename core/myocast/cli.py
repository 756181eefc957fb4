"""The command line: a thin layer on the functions of the same names. It imports little, so that help is quick."""

import gc
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import myocast
from myocast.errors import InputError, NoResult

app = typer.Typer(
    help="Forecast how a heart will change, and how sure that is. For research use only.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

StudyFile = Annotated[Path, Argument(metavar="STUDY.toml")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Options = Annotated[list[str] | None, Option("--option", metavar="KEY=VALUE", help="Set an option. May be repeated.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier run left in --out.")]
Seed = Annotated[int | None, Option(min=0, help="In place of the study's seed.")]
Jobs = Annotated[int | None, Option(help="Threads to use; by default one for each core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to simulate on.")]


@app.command()
def example(
    name: Annotated[str | None, Argument()] = None, folder: Annotated[Path | None, Argument(metavar="[DIR]")] = None
) -> None:
    """List the bundled studies, or copy one into DIR."""
    from myocast.workflows import catalogue

    if name is None:
        _print_rows(catalogue.examples())
    else:
        print(f"Copied {name} into {myocast.example(name, folder)}")


@app.command()
def simulate(
    preset: Annotated[str | None, Option(metavar="NAME_OR_FILE", help="Short for --option preset=...")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Fix a parameter.")] = None,
    table: Annotated[Path | None, Option(metavar="IN.csv", help="A row of parameters for each heart.")] = None,
    days: Annotated[str | None, Option(metavar="0,30,90", help="Days to report besides the baseline.")] = None,
    outputs: Annotated[str | None, Option(metavar="A,B@90", help="The outputs to compute, or 'all'.")] = None,
    out: Annotated[Path | None, Option(metavar="OUT.csv", help="Without it, the result is printed.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw into a .png, .svg or .pdf file.")] = None,
    traces: Annotated[Path | None, Option(metavar="FILE.csv", help="Write whole-beat traces.")] = None,
    use: Annotated[str, Option(metavar="NAME", help="The simulator.")] = "triseg",
    option: Options = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate one heart, or one for each row of a table."""
    from myocast.contracts import OK
    from myocast.model import failure_counts
    from myocast.tables import write_table

    written = [path.resolve() for path in (table, out, plot, traces) if path]
    if len(set(written)) < len(written):
        raise InputError("--table, --out, --plot and --traces must name different files")
    request = {**_pairs(option), "use": use, "set": _pairs(settings), "days": days}
    request |= {"preset": preset} if preset else {}
    result = myocast.simulate(table, outputs=outputs, jobs=jobs, scheduler=scheduler, **request)
    if out:
        write_table(out, result)
    elif table:
        result.to_csv(sys.stdout, index=False)
    else:
        _print_one(result.iloc[0].to_dict())
    if failed := int((result["status"] != OK).sum()):
        if not table:
            raise NoResult(f"The simulation failed: {result['status'][0]}")
        print(f"{failed:,} of {len(result):,} rows failed: {failure_counts(result['status'])}", file=sys.stderr)
    if traces:
        write_table(traces, myocast.traces(table, **request))
    if plot:
        myocast.plot(table, out=plot, **request)


@app.command()
def calibrate(
    study: StudyFile,
    out: Out,
    option: Options = None,
    seed: Seed = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit a simulator to observations. An unfinished run in --out is resumed."""
    shared: dict[str, Any] = {"overwrite": overwrite, "jobs": jobs, "scheduler": scheduler}
    _print_answer(myocast.calibrate(study, out, seed=seed, options=_pairs(option), **shared))


@app.command()
def forecast(
    run: Annotated[Path, Argument(metavar="RUN")],
    out: Out,
    days: Annotated[str | None, Option(metavar="30,90", help="The days to forecast.")] = None,
    borrow: Annotated[list[str] | None, Option(metavar="RUN2:STAGE", help="Take that stage's parameters.")] = None,
    scenario: Annotated[list[str] | None, Option(metavar="NAME:SETTINGS", help="As in repair:rmvb@30=inf")] = None,
    against: Annotated[Path | None, Option(metavar="OBS.csv", help="Observations to compare with.")] = None,
    chance: Annotated[list[str] | None, Option(metavar="CONDITION", help='As in "LVEDV@90 > 1.2 * LVEDV"')] = None,
    trust: Annotated[bool, Option("--trust", help="Run the code that the run folder holds or names.")] = False,
    seed: Seed = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate a calibration's draws forward."""
    asked: dict[str, Any] = {"borrow": borrow or (), "scenario": scenario or (), "chance": chance or ()}
    shared: dict[str, Any] = {"seed": seed, "overwrite": overwrite, "jobs": jobs, "scheduler": scheduler}
    _print_answer(myocast.forecast(run, days or (), out=out, against=against, trust=trust, **asked, **shared))


@app.command()
def explain(
    study: StudyFile,
    out: Out,
    use: Annotated[str | None, Option(metavar="NAME", help="The explainer.")] = None,
    option: Options = None,
    seed: Seed = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find which of the first stage's parameters matter. An option with no section is the explainer's."""
    options = {key if "." in key else f"explainer.{key}": value for key, value in _pairs(option).items()}
    options |= {key: value for key, value in {"explainer.use": use, "seed": seed}.items() if value is not None}
    _print_answer(myocast.explain(study, out, options=options, overwrite=overwrite, jobs=jobs, scheduler=scheduler))


@app.command()
def plugins(name: Annotated[str | None, Argument()] = None) -> None:
    """List the components, or show one's options, parameters, outputs and units."""
    from myocast import registry
    from myocast.workflows import catalogue

    for kind, rows in (catalogue.describe(name) if name else {"component": catalogue.components()}).items():
        print(f"{kind.capitalize()}s")
        _print_rows(rows)
        print()
    for problem in registry.installed().problems:
        print(f"warning: {problem}", file=sys.stderr)


def _pairs(texts: list[str] | None) -> dict[str, Any]:
    """KEY=VALUE, where a value is read as in TOML, or else is text."""
    pairs = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals or key in pairs:
            raise InputError(f"{key!r} is given twice" if equals else f"{text!r} must look like NAME=VALUE")
        try:
            pairs[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            pairs[key] = value
    return pairs


def _print_rows(rows: list[dict[str, str]]) -> None:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _print_one(row: dict[Any, Any]) -> None:
    """A line for each name, and a column for each day."""
    from myocast import names

    days = {"baseline": None} | {f"day {day:g}": day for day in names.days_of(row)}
    cells = {name: value if isinstance(value, str) else f"{value:.5g}" for name, value in row.items()}
    _print_rows(
        [
            {"": base, **{title: cells.get(names.join(base, day), "") for title, day in days.items()}}
            for base in names.bases_of(row)
        ]
    )


def _print_answer(run: "myocast.Run") -> None:
    print(*run.summary["answer"], f"Report: {run.report}", sep="\n")


def main() -> None:
    gc.set_threshold(100_000)  # at the default of 700, collecting slows the back ends' imports
    try:
        app(prog_name="myocast")
    except NoResult as error:
        print(error, file=sys.stderr)
        sys.exit(1)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
