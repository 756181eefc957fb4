"""The command line of `explore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import myocast
from myocast.cli import Options, Trust, component_options, pairs


def explore(
    run: Annotated[Path | None, Argument(metavar="RUN", help="A calibration, whose draws are followed.")] = None,
    group: Annotated[str | None, Option(metavar="NAME", help="The run's group, if it has several.")] = None,
    use: Annotated[str | None, Option(metavar="NAME", help="The simulator, without a run; by default triseg.")] = None,
    option: Options = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="A value to start from.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="By default a free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    trust: Trust = False,
) -> None:
    """Play with a simulator or a run, in a browser. Ctrl-C stops it."""
    simulator = component_options(option, ("run", "group", "use", "set", "port", "browser", "trust"))
    simulator |= {key: value for key, value in {"use": use, "set": pairs(settings)}.items() if value}
    myocast.explore(run, group=group, port=port, browser=not no_browser, trust=trust, **simulator)
