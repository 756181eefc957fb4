"""The arguments that several commands take."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from myocast.errors import InputError

StudyFile = Annotated[Path, Argument(metavar="STUDY.toml")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
Options = Annotated[list[str] | None, Option("--option", metavar="KEY=VALUE", help="Set an option. May be repeated.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier run left in --out.")]
Seed = Annotated[int | None, Option(min=0, help="In place of the study's seed.")]
Jobs = Annotated[int | None, Option(help="Threads to use; by default one for each core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]
Trust = Annotated[bool, Option("--trust", help="Run the code that the run folder holds or names.")]
NoReport = Annotated[bool, Option("--no-report", help="Write no report.html. `myocast report` can do so later.")]
RunFolder = Annotated[Path, Argument(metavar="RUN")]
Table = Annotated[Path, Argument(metavar="TABLE")]
OutFile = Annotated[Path | None, Option(metavar="OUT.csv", help="Without it, the result is printed.")]


def pairs(texts: list[str] | None, read: bool = True) -> dict[str, Any]:
    """Turn KEY=VALUE arguments into a dict. With `read`, a value is parsed as TOML where it can be."""
    found = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals or key in found:
            raise InputError(f"{key!r} is given twice" if equals else f"{text!r} must look like NAME=VALUE")
        try:
            found[key] = tomllib.loads(f"value = {value}")["value"] if read else value
        except tomllib.TOMLDecodeError:
            found[key] = value
    return found


def component_options(texts: list[str] | None, own: tuple[str, ...]) -> dict[str, Any]:
    """Read `--option` values for a component. The key `a.b` sets an entry of the table `a`.

    A key that is among the command's `own` arguments is refused.
    """
    from myocast.components.studies import overridden

    options = overridden({}, pairs(texts))
    if taken := options.keys() & own:
        raise InputError(f"{min(taken)} is no option of the component. See --help")
    return options
