"""A part of a report. All text is shown as text, never as markup."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pandas as pd
from attrs import frozen

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@frozen
class Picture:
    """`draw` is called with an empty matplotlib figure when the report is written, after the results are saved."""

    draw: Callable[["Figure"], object]
    caption: str
    size: tuple[float, float] = (9, 3.6)  # inches


@frozen
class Note:
    """A paragraph that the reader must not miss."""

    text: str


@frozen
class Section:
    title: str
    blocks: Sequence[str | Note | Picture | pd.DataFrame]
