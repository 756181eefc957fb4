"""The figure and tables in the report of a forecast, made from its saved results."""

import pandas as pd
from attrs import frozen

from myocast.contracts import ReportSection, Section
from myocast.runs import Run
from myocast_plugins.calibration.report.curves import CURVES, curves_pictures

OBSERVED = "observed"  # the table of the observations that are drawn over the curves
MOST_ROWS = 300  # of a table on the page
TITLES = {
    "chances": "Chances",
    "against": "Against the observations",
    "differences": "Scenarios minus unchanged, draw by draw",
    "outcomes": "Outcomes",
}


@frozen
class ForecastReport(ReportSection):
    def sections(self, run: Run, trust: bool) -> list[Section]:
        if run.summary["format"] == 1:  # its page already has these
            return []
        sections = []
        if f"{CURVES}.csv" in run.summary["holds"]:
            curves = {str(name): rows for name, rows in run.table(CURVES).groupby("scenario", sort=False)}
            whose = "Each scenario's" if len(curves) == len(run.summary["failed"]) else "The leading scenarios'"
            pictures = curves_pictures(curves, run.table(OBSERVED).set_index("output"), whose)
            sections.append(Section("Answer", pictures, Section.ANSWER))
        for name, title in TITLES.items():
            if f"{name}.csv" in run.summary["holds"] and len(table := run.table(name)):
                sections.append(Section(title, _blocks(table, name), Section.RESULTS))
        return sections


def _blocks(table: pd.DataFrame, name: str) -> list[str | pd.DataFrame]:
    bounds = (
        {"lower": "failed as no", "upper": "failed as yes"} if name == "chances" else {"lower": "5%", "upper": "95%"}
    )
    titled = table.rename(columns=lambda column: bounds.get(column, column.replace("_", " ")))
    if len(table) <= MOST_ROWS:
        return [titled]
    return [f"The first {MOST_ROWS} of the {len(table):,} rows in {name}.csv:", titled.head(MOST_ROWS)]
