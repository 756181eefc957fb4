"""The draws' pair plot. All cells share one set of axes, which draws many times faster than a grid of them."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from myocast.contracts import Box, Picture
from myocast.reporting import cell_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PARAMETERS = 12
CELL = 0.9  # of the distance between cells


def pair_plot(box: Box, draws: pd.DataFrame) -> Picture:
    shown = Box(list(box.items())[:MOST_PARAMETERS])
    points = shown.points(draws.head(2000)) * CELL

    def draw(figure: "Figure") -> None:
        axes = figure.add_subplot(aspect="equal")
        frame = np.array([[0, CELL, CELL, 0, 0, np.nan], [0, 0, CELL, CELL, 0, np.nan]])
        frames, dots = [], [np.empty((2, 0))]
        for row, (name, span) in enumerate(shown.items()):
            for column in range(row + 1):
                frames.append(frame + np.array([[column], [-row]]))
                if column < row:
                    dots.append(np.array([column + points[:, column], points[:, row] - row]))
            counts, edges = np.histogram(points[:, row], 14, (0, CELL))
            axes.stairs(0.85 * CELL * counts / counts.max() - row, edges + row, baseline=-row, fill=True, color="C0")
            axes.text(row + 1, CELL / 2 - row, " to ".join(map(cell_text, span.range)), va="center", color="0.35")
            axes.text(-0.08, CELL / 2 - row, name, ha="right", va="center")
            axes.text(
                row + CELL / 2, 0.92 - len(shown), name, ha="right", va="top", rotation=35, rotation_mode="anchor"
            )
        axes.plot(*np.hstack(frames), color="0.75", linewidth=0.7)
        axes.plot(*np.hstack(dots), ".", color="C0", markersize=2.5, markeredgewidth=0, alpha=0.6)
        axes.margins(0.005)
        axes.set_axis_off()

    side = min(9.0, 2.5 + 1.1 * len(shown))
    caption = "The draws, two parameters at a time. Each cell spans the whole ranges, on their scales."
    if len(box) > len(shown):
        caption += f" Only the first {len(shown)} of {len(box)} parameters are shown."
    return Picture(draw, caption, (side + 0.6, side - 0.9))
