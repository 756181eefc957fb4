"""The commands that say what is installed."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

import myocast
from myocast.cli.printing import print_rows


def example(
    name: Annotated[str | None, Argument()] = None, folder: Annotated[Path | None, Argument(metavar="[DIR]")] = None
) -> None:
    """List the bundled studies, or copy one into DIR."""
    from myocast.components import catalogue

    if name is None:
        print_rows(catalogue.examples())
    else:
        print(f"Copied {name} into {myocast.example(name, folder)}")


def plugins(name: Annotated[str | None, Argument()] = None) -> None:
    """List the components, or show one's options, parameters, outputs and units."""
    from myocast.components import catalogue, registry

    for kind, rows in (catalogue.describe(name) if name else {"component": catalogue.components()}).items():
        print(f"{kind.capitalize()}s")
        print_rows(rows)
        print()
    for problem in registry.installed().warnings():
        print(f"warning: {problem}", file=sys.stderr)
