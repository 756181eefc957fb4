"""Groups: the subjects of one study. Each has its own simulator, and all of them share some parameters.

Across a study, what belongs to one group is labelled `GROUP:NAME`. A label without a group is shared.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
from attrs import frozen

from myocast.contracts import Simulator
from myocast.errors import located
from myocast.execution import BoundSimulator
from myocast_plugins.calibration.curves.recordings import Recording
from myocast_plugins.calibration.curves.simulator import WithCurves

DEFAULT_SIMULATOR = "triseg"
UNGROUPED = ""  # the name of the one group of a study that has no [[group]]


@frozen
class GroupName:
    """Translates between the study's labels and the names within one group."""

    name: str

    def title(self, title: str) -> str:
        """The title of a report's section on this group."""
        return title if self.name == UNGROUPED else f"{title}: {self.name}"

    def in_errors(self) -> AbstractContextManager[None]:
        """Put the group's name in front of any InputError in the block."""
        return nullcontext() if self.name == UNGROUPED else located(f"group {self.name!r}")

    def label(self, name: str) -> str:
        """The study's label for one of the group's own parameters or observations."""
        return name if self.name == UNGROUPED else f"{self.name}:{name}"

    def names(self, labels: Iterable[str]) -> dict[str, str]:
        """The labels that are shared or the group's own, each with its name within the group."""
        own = self.label("")
        return {label: label.removeprefix(own) for label in labels if label.startswith(own) or ":" not in label}

    def columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table's columns that are shared or the group's own, under their names within the group."""
        names = self.names(table.columns)
        return table[list(names)].set_axis(list(names.values()), axis=1)

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """As `columns`, for a table with the labels in its index."""
        names = self.names(table.index)
        return table.loc[list(names)].rename(index=names)


@frozen
class Group(GroupName):
    bound: BoundSimulator
    recordings: Sequence[Recording] = ()

    @property
    def simulator(self) -> Simulator:
        """What gives all of the group's observations, those of its curves too."""
        return WithCurves(self.bound.simulator, self.recordings) if self.recordings else self.bound.simulator

    def inputs(self, parameters: pd.DataFrame) -> pd.DataFrame:
        """The simulator's inputs for each row of the study's parameters."""
        return self.bound.complete(parameters if self.name == UNGROUPED else self.columns(parameters))


def bind_simulator(table: Mapping[str, Any], folder: Path, saved_format: int | None = None) -> BoundSimulator:
    """The simulator of a [simulator] table, in which `use` may be left out."""
    return BoundSimulator.from_table({"use": DEFAULT_SIMULATOR, **table}, folder, saved_format)
