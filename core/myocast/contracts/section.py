"""The parts of a report, and the contract of a component that adds some. Text is shown as text, never as markup."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar

import pandas as pd
from attrs import frozen

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from myocast.runs.results import Run


@frozen
class Picture:
    """A figure in a report.

    `draw` is called with an empty matplotlib figure of `size` (width and height in inches), once results are saved.
    """

    draw: Callable[["Figure"], object]
    caption: str
    size: tuple[float, float] = (9, 3.6)


@frozen
class Note:
    """A paragraph that the reader must not miss, such as a warning."""

    text: str


@frozen
class Section:
    """A heading of a report with its paragraphs, notes, figures and tables.

    A page shows its sections in order of `position`, any number from `Section.ANSWER` (0) through `RESULTS` (20) and
    `DETAILS` (50) to `SETTINGS` (100). Sections with the same title are joined, at the place of the first.
    """

    ANSWER: ClassVar[float] = 0
    RESULTS: ClassVar[float] = 20
    DETAILS: ClassVar[float] = 50
    SETTINGS: ClassVar[float] = 100

    title: str
    blocks: Sequence[str | Note | Picture | pd.DataFrame]
    position: float = DETAILS


class ReportSection(ABC):
    """Adds sections to the report of a run. It is built without arguments each time a page is written."""

    @abstractmethod
    def sections(self, run: "Run", trust: bool) -> Iterable[Section]:
        """Make sections from a finished run's files, and change none of them.

        Parameters
        ----------
        run : its `summary["status"]` is "done" or "no result", and its `summary["format"]` may be an older one.
        trust : whether code that the folder holds or names may be run.

        Returns
        -------
        The sections, or none if this component has nothing to say about the run.
        """
