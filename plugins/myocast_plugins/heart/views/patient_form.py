"""The form for a patient's echo or MRI reports, and the table of the twin's estimates."""

from typing import Any

import pandas as pd

from myocast import InputError
from myocast.contracts import Event, Field, Form, Reading
from myocast_plugins.heart.twin.estimates import firmness
from myocast_plugins.heart.views.controls import WOOD_UNIT, YEAR

FIELDS = [
    Field("date", "Date", "as 2025-09-30", pattern=r"\d{4}-\d\d-\d\d"),
    Field("modality", "If not MRI", "echo or CT", pattern="echo|mri|ct"),
    Field("sex", "Sex", "male or female", pattern="m|male|f|female"),
    Field("age", "Age", "years", 15, 110),
    Field("height", "Height", "cm", 120, 230),
    Field("weight", "Weight", "kg", 30, 250),
    Field("hr", "Heart rate", "/min", 25, 200),
    Field("SBP", "Systolic pressure", "mmHg", 50, 280),
    Field("DBP", "Diastolic pressure", "mmHg", 20, 170),
    Field("LVEDV", "LVEDV", "mL", 20, 800),
    Field("LVESV", "LVESV", "mL", 5, 700),
    Field("LVEF", "LVEF", "%", 5, 95, 100),
    Field("LVIDd", "LVIDd", "mm", 20, 100),
    Field("LVIDs", "LVIDs", "mm", 10, 90),
    Field("EDWthSw", "Septal thickness", "mm", 3, 35),
    Field("LVM", "LV mass", "g", 30, 700),
    Field("LAMaxV", "LA volume", "mL", 10, 500),
    Field("RVEDV", "RVEDV", "mL", 20, 800),
    Field("RVESV", "RVESV", "mL", 5, 700),
    Field("TRVmax", "Tricuspid jet", "m/s", 1, 7),
    Field("ava", "Aortic valve area", "cm²", 0.2, 6),
    Field("AVMeanG", "AV mean gradient", "mmHg", 0, 150),
    Field("eroa_mv", "Mitral leak's orifice", "cm²", 0, 1.5),
    Field("eroa_av", "Aortic leak's orifice", "cm²", 0, 1.5),
]
EXAMPLE = """date,modality,sex,age,height,weight,hr,SBP,DBP,LVEDV,LVESV,LVM,LAMaxV,eroa_mv,TRVmax
2024-03-04,MRI,male,56,178,80,70,122,71,197,63,162,127,0.41,2.62
2025-09-03,MRI,male,58,178,80,70,121,71,209,68,167,137,0.5,2.65"""
ESTIMATES = [
    Reading("LVEDP", "LV end-diastolic pressure", unit="mmHg", decimals=0),
    Reading("PCWP", "Wedge pressure", unit="mmHg", decimals=0),
    Reading("mPAP", "Mean PA pressure", unit="mmHg", decimals=0),
    Reading("RAP", "Mean RA pressure", unit="mmHg", decimals=0),
    Reading("CO", "Cardiac output", unit="L/min", decimals=1),
    Reading("LVRF", "Mitral regurgitant fraction", unit="%", factor=100, decimals=0),
    Reading("ras", "Systemic resistance", unit="WU", factor=1 / WOOD_UNIT, decimals=1),
    Reading("rap", "Pulmonary resistance", unit="WU", factor=1 / WOOD_UNIT, decimals=1),
    Reading("peak_stress_lfw", "Peak LV fibre stress", unit="kPa", decimals=0),
]


def _estimates(twin: "pd.Series[Any]") -> pd.DataFrame:
    def row(reading: Reading) -> dict[str, str]:
        name = f"twin_{reading.output}"
        median, lower, upper = (
            f"{reading.factor * twin[name + end]:z.{reading.decimals}f}" for end in ("", "_lower", "_upper")
        )
        return {
            f"Estimate (the twin's status is {twin['twin_status']})": reading.label,
            "Median": f"{median} {reading.unit}",
            "90% interval": f"{lower}–{upper}",
            "By the measurements": firmness(twin[f"{name}_informed"]),
        }

    return pd.DataFrame([row(reading) for reading in ESTIMATES])


def _options(reports: pd.DataFrame) -> dict[str, str]:
    """Several reports are visits, which are fitted together."""
    if len(reports) == 1:
        return {}
    if "date" not in reports or reports["date"].isna().any():
        raise InputError("Give each report its date, so that they can be fitted as visits.")
    return {"time": "date"}


def _treatment(reports: pd.DataFrame) -> list[Event]:
    """Something to start from, now and in a year, for the valve that the reports name. It is no advice."""
    valves = reports.reindex(columns=["ava", "eroa_av", "eroa_mv"])
    label, value = "Vasodilator", 80.0
    if valves["ava"].min() <= 1.5 or valves["eroa_av"].max() >= 0.1:  # moderate or worse
        label, value = "Aortic valve replacement", 1.8
    elif valves["eroa_mv"].max() >= 0.2:
        label, value = "Mitral repair", 0
    return [Event(label, value, 0, "A"), Event(label, value, YEAR, "B")]


FORM = Form("twin", FIELDS, EXAMPLE, _estimates, _options, _treatment)
