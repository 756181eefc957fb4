"""A Python function, and a section that adds its result to a calibration's report."""

from pathlib import Path

import pandas as pd
from attrs import frozen

import myocast
from myocast.contracts import Picture, ReportSection, Section


def pulse(run: myocast.Run | Path | str) -> pd.DataFrame:
    """The pulse pressure (mmHg) of each draw of a calibration to systolic and diastolic pressure."""
    draws = myocast.load(run).draws()
    if not {"systolic", "diastolic"} <= set(draws):
        raise myocast.InputError(f"{run} was not calibrated to systolic and diastolic pressure")
    return pd.DataFrame({"pulse": draws["systolic"] - draws["diastolic"]})


@frozen
class PulseSection(ReportSection):
    def sections(self, run: myocast.Run, trust: bool) -> list[Section]:
        try:
            pressures = pulse(run)["pulse"]
        except myocast.InputError:  # another kind of study, or one that found no draws
            return []
        histogram = Picture(lambda figure: figure.subplots().hist(pressures), "Pulse pressure of the draws, in mmHg.")
        return [Section("Pulse pressure", [f"The median is {pressures.median():.0f} mmHg.", histogram])]
