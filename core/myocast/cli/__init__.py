"""What a pack's commands share: their arguments, and how they print."""

from myocast.cli.arguments import (
    Jobs,
    Options,
    Out,
    OutFile,
    Overwrite,
    Preset,
    RunFolder,
    Scheduler,
    Seed,
    StudyFile,
    Table,
    Trust,
    component_options,
    pairs,
    with_preset,
)
from myocast.cli.printing import deliver, print_answer, print_one

__all__ = [
    "Jobs",
    "Options",
    "Out",
    "OutFile",
    "Overwrite",
    "Preset",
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
    "with_preset",
]
