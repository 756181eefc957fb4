"""What commands share: ways to print, and annotations for Typer, as in `def run(out: Out, jobs: Jobs = None)`."""

from myocast.cli.arguments import (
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
    pairs,
)
from myocast.cli.printing import deliver, print_answer, print_one

__all__ = [
    "Jobs",
    "NoReport",
    "Options",
    "Out",
    "OutFile",
    "Overwrite",
    "RunFolder",
    "Scheduler",
    "Seed",
    "StudyFile",
    "Table",
    "Trust",
    "component_options",
    "deliver",
    "pairs",
    "print_answer",
    "print_one",
]
