"""What is assumed of adult patients and of their measurements."""

import math
from typing import Any


def log_normal(low: float, high: float) -> dict[str, Any]:
    """Log-normal, cut off at these bounds, which are 3 SD from its median."""
    return {"range": [low, high], "prior": "log-normal", "mean": math.sqrt(low * high), "sd": math.log(high / low) / 6}


PRIORS = {
    "hr": log_normal(42, 125),
    "sf_act": log_normal(0.018, 0.3),
    "sf_act_rfw": log_normal(0.015, 0.3),
    "c3": log_normal(1.5e-5, 2e-3),
    "tad": log_normal(280, 480),
    "am_ref_lfw": log_normal(3600, 18_000),
    "vw_lfw": log_normal(25_000, 250_000),
    "thickness_sw": log_normal(5, 22),
    "area_ratio_rfw": log_normal(0.65, 3.2),
    "thickness_rfw": log_normal(1.6, 8),
    "area_ratio_la": log_normal(0.33, 1),
    "area_ratio_ra": log_normal(0.33, 1),
    "sbv": log_normal(400, 2600),
    "ras": log_normal(0.4, 3.6),
    "rap": log_normal(0.01, 1.6),
    "cas": log_normal(0.4, 3.6),
    "cap": log_normal(0.5, 12),
    "rmvb": log_normal(0.05, 1000),
    "rtvb": log_normal(0.01, 600),
}

#: Means and SDs. Independent parameters alone would give many hearts that no living patient has.
TYPICAL = {"MAP": (92.0, 15.0), "LAP": (10.0, 7.0), "RAP": (5.0, 5.0), "CO": (5.0, 1.6)}

#: Columns of these names are measurements, unless they are AMBIGUOUS.
ERRORS = {
    **dict.fromkeys(["LVEDV", "LVESV", "LVSV"], "7% + 3"),
    **dict.fromkeys(["RVEDV", "RVESV", "RVSV", "LAMaxV", "LAMinV", "RAMaxV", "RAMinV"], "10% + 3"),
    **dict.fromkeys(["LVEF", "RVEF"], "0.05"),
    **dict.fromkeys(["LVRF", "RVRF"], "0.06"),
    **dict.fromkeys(["LVIDd", "LVIDs", "LAD"], "3"),
    **dict.fromkeys(["EDWthLfw", "EDWthSw", "ESWthLfw", "ESWthSw"], "1.2"),
    **dict.fromkeys(["EDWthRfw", "ESWthRfw"], "0.8"),
    **dict.fromkeys(["LVET", "IVRT", "IVCT"], "20"),
    "LVM": "8% + 3",
    "RVM": "15% + 2",
    "SBP": "8",
    "DBP": "6",
    "MAP": "6",
    "CO": "12%",
    "EA": "20%",
}
#: In a clinic these also name an artery, an elastance, an obstruction, an ectopic beat and so on.
AMBIGUOUS = ("LAD", "RAD", "EA", "CI", *(f"{valve}{event}" for valve in ("MV", "AV", "TV", "PV") for event in "OC"))
#: No living heart has none of these, so a 0 stands for something else.
NEVER_ZERO = {*ERRORS, "CI"} - {"LVRF", "RVRF"}
KNOWN = ("hr",)
HIDDEN = ("mPAP", "LVEDP", "LAP", "MAP", "CO", "LVRF", "peak_stress_lfw", "peak_stress_rfw")
NONINVASIVE_PRESSURES = ("SBP", "DBP", "MAP")

#: Beside its sources, such a measurement is the same reading again.
REDUNDANT = {
    **{f"{side}{name}": (f"{side}EDV", f"{side}ESV") for side in ("LV", "RV") for name in ("EF", "SV")},
    "MAP": ("SBP", "DBP"),
}
