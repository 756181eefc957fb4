"""The numbers of an echo and catheter report. docs/explore.md says where the normal ranges are from."""

from math import inf

from myocast.contracts import Reading

LEFT, RIGHT, VALVES, CATHETER = "Left heart", "Right heart", "Valves", "Catheter"

HUMAN = [
    Reading("LVEDV", "LV end-diastolic volume", LEFT, "mL", 1, 0, (46, 150)),
    Reading("LVESV", "LV end-systolic volume", LEFT, "mL", 1, 0, (14, 61)),
    Reading("LVEF", "LV ejection fraction", LEFT, "%", 100, 0, (52, 74)),
    Reading("LVIDd", "LV diastolic diameter", LEFT, "mm", 1, 0, (38, 58)),
    Reading("LVIDs", "LV systolic diameter", LEFT, "mm", 1, 0, (22, 40)),
    Reading("EDWthSw", "Septal thickness", LEFT, "mm", 1, 1, (6, 10)),
    Reading("LVM", "LV mass", LEFT, "g", 1, 0, (67, 224)),
    Reading("LAMaxVi", "LA volume index", LEFT, "mL/m²", 1, 0, (16, 34)),
    Reading("EA", "Mitral E/A", LEFT, "", 1, 1, (0.8, 2)),
    Reading("RVEDVi", "RV end-diastolic volume index", RIGHT, "mL/m²", 1, 0, (32, 87)),
    Reading("RVEF", "RV ejection fraction", RIGHT, "%", 100, 0, (45, inf)),
    Reading("EDWthRfw", "RV wall thickness", RIGHT, "mm", 1, 1, (-inf, 5)),
    Reading("RAMaxVi", "RA volume index", RIGHT, "mL/m²", 1, 0, (-inf, 39)),
    Reading("AVVmax", "Aortic peak velocity", VALVES, "m/s", 1, 1, (-inf, 2)),
    Reading("AVMeanG", "Aortic mean gradient", VALVES, "mmHg", 1, 0, (-inf, 10)),
    Reading("MVMeanG", "Mitral mean gradient", VALVES, "mmHg", 1, 0, (-inf, 5)),
    Reading("MVRVol", "Mitral regurgitant volume", VALVES, "mL", 1, 0),
    Reading("AVRVol", "Aortic regurgitant volume", VALVES, "mL", 1, 0),
    Reading("TVRVol", "Tricuspid regurgitant volume", VALVES, "mL", 1, 0),
    Reading("SBP", "Systolic pressure", CATHETER, "mmHg", 1, 0, (90, 140)),
    Reading("DBP", "Diastolic pressure", CATHETER, "mmHg", 1, 0, (60, 90)),
    Reading("LVEDP", "LV end-diastolic pressure", CATHETER, "mmHg", 1, 0, (-inf, 16)),
    Reading("LAP", "Mean LA pressure", CATHETER, "mmHg", 1, 0, (-inf, 12)),
    Reading("PCWP", "Wedge pressure", CATHETER, "mmHg", 1, 0, (-inf, 15)),
    Reading("mPAP", "Mean PA pressure", CATHETER, "mmHg", 1, 0, (8, 20)),
    Reading("RAP", "Mean RA pressure", CATHETER, "mmHg", 1, 0, (2, 6)),
    Reading("CO", "Cardiac output", CATHETER, "L/min", 1, 1, (4, 8)),
]
ANIMAL = [reading._replace(decimals=None, usual=(-inf, inf)) for reading in HUMAN]
