"""The form for a patient's echo or MRI reports, and the table of the twin's estimates."""

from typing import Any

import pandas as pd

from myocast.contracts import Event, Field, Form, Reading
from myocast_plugins.heart.views.controls import WOOD_UNIT

FIELDS = [
    Field("hr", "Heart rate", "/min", 25, 200),
    Field("SBP", "Systolic pressure", "mmHg", 50, 280),
    Field("DBP", "Diastolic pressure", "mmHg", 20, 170),
    Field("LVEDV", "LVEDV", "mL", 20, 800),
    Field("LVESV", "LVESV", "mL", 5, 700),
    Field("LVEF", "LVEF", "%", 5, 95, 100),
    Field("LVM", "LV mass", "g", 30, 700),
    Field("RVEDV", "RVEDV", "mL", 20, 800),
    Field("RVESV", "RVESV", "mL", 5, 700),
]
EXAMPLE = "hr,SBP,DBP,LVEDV,LVESV,LVM\n72,150,92,150,68,165"
ESTIMATES = [
    Reading("LVEDP", "LV end-diastolic pressure", unit="mmHg", decimals=0),
    Reading("mPAP", "Mean PA pressure", unit="mmHg", decimals=0),
    Reading("ras", "Systemic resistance", unit="WU", factor=1 / WOOD_UNIT, decimals=1),
    Reading("rap", "Pulmonary resistance", unit="WU", factor=1 / WOOD_UNIT, decimals=1),
]


def _estimates(twin: "pd.Series[Any]") -> pd.DataFrame:
    def row(reading: Reading) -> dict[str, str]:
        median, lower, upper = (
            f"{reading.factor * twin[f'twin_{reading.output}{end}']:.{reading.decimals}f}"
            for end in ("", "_lower", "_upper")
        )
        return {"Estimate": reading.label, "Median": f"{median} {reading.unit}", "90% interval": f"{lower}–{upper}"}

    return pd.DataFrame([row(reading) for reading in ESTIMATES if f"twin_{reading.output}" in twin])


def _treatment(reports: pd.DataFrame) -> list[Event]:
    return [Event("Vasodilator", 80, 0)]


FORM = Form("twin", FIELDS, EXAMPLE, _estimates, events=_treatment)
