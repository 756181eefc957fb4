"""The cohort report: who fits, what the data pin down, and how groups differ."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from myocast.contracts import OK, Column, Picture, Section
from myocast.reporting import panels
from myocast_plugins.cohorts.report.descriptive import compare_groups
from myocast_plugins.heart.twin.estimates import INFORMED, firmness
from myocast_plugins.population import Population

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LISTED = 200


def sections(
    population: Population,
    twins: pd.DataFrame,
    quantities: list[str],
    who: "pd.Series",
    groups: "pd.Series[str] | None",
) -> list[Section]:
    """`twins` has no prefix on its columns."""
    flagged = pd.DataFrame({who.name: who, "misfit": twins["misfit"], "status": twins["status"]})[twins["status"] != OK]
    caption = "The largest error of each patient's best fitting heart. Above 2 SD, a patient is flagged."
    fit: list[Picture | pd.DataFrame] = [panels(partial(_histogram, twins["misfit"]), ["misfit"], caption, 2, 0.6)]
    if len(flagged):
        fit.append(flagged.head(MOST_LISTED))
    found = [Section("Who fits", fit)]
    fitted = twins[twins["status"] == OK]
    if fitted.empty:
        return found
    pinned = _pinned(population, fitted, quantities)
    intro = f"For the median patient. {INFORMED}"
    found.append(Section("What the data pin down", [intro, pinned]))
    if groups is not None and (groups := groups[fitted.index]).count():
        informed = list(pinned["quantity"][pinned["verdict"] != "known"].head(12))
        caption = "The medians of the twins that fit, by group, for the quantities that the data inform most."
        boxes = panels(partial(_boxes, fitted, groups), informed, caption, 3, 0.75)
        table = compare_groups(fitted[quantities], dict.fromkeys(quantities, Column()), groups)
        found.append(Section(f"By {groups.name}", [boxes, table.drop(columns="missing")]))
    return found


def _pinned(population: Population, twins: pd.DataFrame, quantities: list[str]) -> pd.DataFrame:
    rows = []
    for name in quantities:
        quantity, informed = population.quantity(name), twins[f"{name}_informed"].median()
        verdict = "known" if twins[f"{name}_lower"].equals(twins[f"{name}_upper"]) else firmness(informed)
        rows.append([name, quantity.meaning, quantity.unit, twins[name].median(), informed, verdict])
    table = pd.DataFrame(rows, columns=["quantity", "meaning", "unit", "median", "informed", "verdict"])
    table = table.sort_values("informed", ascending=False)
    return table.assign(informed=table["informed"].map("{:.0%}".format))


def _histogram(misfits: "pd.Series[float]", axes: "Axes", title: str) -> None:
    axes.hist(misfits.dropna().clip(upper=5), bins=25, range=(0, 5))
    axes.axvline(2, color="C1", linestyle="--", linewidth=1)
    axes.set(xlabel="misfit in SDs, up to 5", ylabel="patients")


def _boxes(twins: pd.DataFrame, groups: "pd.Series[str]", axes: "Axes", name: str) -> None:
    parts = dict(list(twins[name].groupby(groups)))
    axes.boxplot(list(parts.values()), tick_labels=list(map(str, parts)), flierprops={"markersize": 3})
    axes.set_xticks(range(1, len(parts) + 1), list(map(str, parts)), rotation=30 * (len(parts) > 5))
    axes.set_title(name)
