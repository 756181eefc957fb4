"""A featurizer turns measurements into physics-based features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import pandas as pd
from attrs import frozen

from myocast.contracts.section import Picture, Section
from myocast.errors import InputError
from myocast.options import Saved

T = TypeVar("T")
R = TypeVar("R")


class Workers(Protocol):
    def __call__(self, function: Callable[[T], R], items: list[T], threadsafe: bool = True) -> Iterator[R]:
        """Like `map`, on this machine's threads or on a cluster, with a progress bar."""


@frozen
class Features:
    table: pd.DataFrame  # a row for each row given or, with the id column first, for each patient
    learnable: Sequence[str]  # the columns of numbers that a study learns from
    sources: Sequence[str]  # the columns that they came from
    status: str = "status"  # the column that is "ok", or says why not
    measured: pd.DataFrame | None = None  # summaries of the sources, by which a target among them is recognised
    notes: Sequence[str] = ()
    sections: Sequence[Section] = ()
    pictures: Sequence[Picture] = ()  # what --plot draws


class Featurizer(Saved, ABC):
    @abstractmethod
    def features(self, table: pd.DataFrame, id_column: str | None, seed: int, workers: Workers) -> Features:
        """Cells may be text: read them with `myocast.tables.numbers`. No patient's features may depend on another's."""

    def study(self, row: pd.DataFrame) -> Mapping[str, Any]:
        """A calibration study of the patient in this one row, so that `forecast` can go on from it."""
        raise InputError("this featurizer fits no simulator, so it has no run to save")
