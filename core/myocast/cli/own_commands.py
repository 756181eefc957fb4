"""The commands that the core itself has."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

import myocast
from myocast.cli.arguments import RunFolder, Trust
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


def report(run: RunFolder, trust: Trust = False) -> None:
    """Write a run's report again, from its folder."""
    print(f"Report: {myocast.report(run, trust).report}")


def plugins(name: Annotated[str | None, Argument()] = None) -> None:
    """List what is installed, or describe one component."""
    from myocast.components import catalogue, registry

    if name is None:
        print_rows(catalogue.components())
    else:
        for entry in catalogue.named(name):
            print(f"{entry.name}: {entry.kind} of {entry.package}. {entry.summary}\n")
            for kind, rows in catalogue.details(entry).items():
                if rows:
                    print(f"{kind.capitalize()}s")
                    print_rows(rows)
                    print()
    for problem in registry.installed().warnings():
        print(f"warning: {problem}", file=sys.stderr)
