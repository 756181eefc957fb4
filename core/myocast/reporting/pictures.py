"""Figures that workflows and plugins share. Each draws on an empty matplotlib figure."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from myocast.contracts import Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 16


def panels(
    draw: Callable[["Axes", str], object], titles: Sequence[str], caption: str, columns: int = 3, aspect: float = 0.9
) -> Picture:
    """A grid with one panel for each title, and the first panel's legend above it. It holds up to `MOST_PANELS`."""
    if len(titles) > MOST_PANELS:
        caption = f"{caption} Only the first {MOST_PANELS} of {len(titles)} panels are shown."
    titles = titles[:MOST_PANELS]
    across = min(columns, len(titles))
    down = math.ceil(len(titles) / across)

    def draw_all(figure: "Figure") -> None:
        for place, title in enumerate(titles, 1):
            axes = figure.add_subplot(down, across, place)
            axes.locator_params(nbins=4)
            draw(axes, title)
        handles, labels = figure.axes[0].get_legend_handles_labels()
        if handles:
            figure.legend(handles, labels, loc="outside upper center", ncols=min(len(handles), 4))

    width = 9.6 / columns
    return Picture(draw_all, caption, (max(width * across, 4.5), width * aspect * down + 0.3))


def panel_pages(
    draw: Callable[["Axes", str], object], titles: Sequence[str], caption: str, columns: int = 3, aspect: float = 0.9
) -> list[Picture]:
    """As `panels`, on as many pictures as all the titles need."""
    pages = [titles[start : start + MOST_PANELS] for start in range(0, len(titles), MOST_PANELS)]
    return [panels(draw, page, caption, columns, aspect) for page in pages]
