"""Sobol indices in the report of an explanation or of a screened stage, made from the saved tables."""

from typing import TYPE_CHECKING

import pandas as pd
from attrs import frozen

from myocast.contracts import Picture, ReportSection, Section
from myocast.runs import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SOBOL = "sobol"  # the table's name
NOISE = "(noise)"  # in place of a parameter


@frozen
class SobolReport(ReportSection):
    def sections(self, run: Run, trust: bool) -> list[Section]:
        if run.summary["format"] == 1:  # its page already has these
            return []
        sections = []
        for held in run.summary["holds"]:
            stage, _, file = held.rpartition("/")
            if file == f"{SOBOL}.csv":
                table = run.table(held.removesuffix(".csv"))
                title = f"Sobol indices ({stage})" if stage else "Sobol indices"
                position = Section.DETAILS if stage else Section.RESULTS
                sections.append(Section(title, [_picture(total_indices(table).clip(lower=0)), table], position))
        return sections


def total_indices(table: pd.DataFrame) -> pd.DataFrame:
    """The total indices of a table of Sobol indices, with a row for each parameter and a column for each output."""
    rows = table[table["parameter"] != NOISE]
    total = rows.pivot(index="parameter", columns="output", values="total")
    return total.loc[rows["parameter"].unique(), rows["output"].unique()]


def _picture(total: pd.DataFrame) -> Picture:
    shares = (total / total.sum()).fillna(0).mean(axis=1).sort_values(ascending=False)
    ranked = total.loc[shares.index]

    def draw(figure: "Figure") -> None:
        matrix, bars = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
        image = matrix.imshow(ranked, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        matrix.set_xticks(range(ranked.shape[1]), ranked.columns, rotation=45, ha="right", rotation_mode="anchor")
        matrix.set_yticks(range(len(ranked)), ranked.index)
        figure.colorbar(image, ax=matrix, location="top", shrink=0.5, label="total index")
        bars.barh(range(len(shares)), shares)
        bars.set_xlabel("mean share")

    caption = "Total indices, and the ranking by each parameter's mean share of an output's total indices."
    return Picture(draw, caption, (9, 2.4 + 0.32 * len(total)))
