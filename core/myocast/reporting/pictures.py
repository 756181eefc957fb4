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
    """A grid with one panel for each title, and the first panel's legend above it."""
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
