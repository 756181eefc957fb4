"""The heart's sliders, diseases, lesions and treatments, in clinical words and units."""

import math
from collections.abc import Callable, Mapping

import pandas as pd

from myocast import names
from myocast.contracts import Case, Control, Event
from myocast_plugins.heart.triseg import TriSeg
from myocast_plugins.heart.triseg.figures import AHA_SEPTUM

Settings = Callable[[float, float | None], Mapping[str, float | str]]
WOOD_UNIT = 0.06  # mmHg s/mL
ADULT_AVA = 3.5  # cm², by which valve areas are scaled to other species
ANTERIOR = ("p13", "p14", "p7", "p8", "p1", "p2", "p15", "p16")  # the LAD's segments, as an infarct takes them
YEAR = 365
NO_ROW = pd.DataFrame(index=[0])
RATE, VOLUME, SVR, COMPLIANCE = "Heart rate", "Stressed blood volume", "Systemic resistance", "Arterial compliance"
PVR, PA_COMPLIANCE = "Pulmonary resistance", "Pulmonary compliance"
CONTRACTILITY, STIFFNESS, DELAY = "Contractility", "Diastolic stiffness", "Delay of the LV free wall"
INFARCT, PERICARDIUM = "Anterior infarct", "Pericardial tightness"
AVA, MVA, MR, AR, TR = "Aortic valve area", "Mitral valve area", "Mitral leak", "Aortic leak", "Tricuspid leak"


def is_human(simulator: TriSeg) -> bool:
    bases = simulator.heart.preset.bases
    return "human" in bases and {"rat", "mouse"}.isdisjoint(bases)  # which are scaled from it


def _has_segments(simulator: TriSeg) -> bool:
    return simulator.heart.anatomy.patches("sw") == AHA_SEPTUM


def _linear(parameter: str, factor: float = 1, offset: float = 0) -> Settings:
    return lambda value, day: {names.join(parameter, day): float(f"{offset + factor * value:.4g}")}


def _percent_of_now(parameter: str) -> Settings:
    """Relative to each heart's own value, just before the change."""
    return lambda value, day: {(name := names.join(parameter, day)): f"{value / 100:g}*{name}"}


def _infarct(segments: float, day: float | None) -> dict[str, float]:
    return {names.join(f"ischemic_{patch}", day): 1 for patch in ANTERIOR[: round(segments)]}


def _step(size: float) -> float:
    return 10.0 ** math.floor(math.log10(size / 20))


def beat_controls(simulator: TriSeg, row: pd.DataFrame) -> list[Control]:
    """Scales are multiples of the preset's own values, so they suit every species. Normal ranges are an adult's."""

    def now(parameter: str) -> float:
        return float(simulator.parameter_values(row, parameter)[0])

    def scaled(
        label: str, group: str, parameter: str, unit: str, low: float, high: float, hint: str = "", per: float = 1
    ) -> Control:
        start = float(f"{now(parameter) / per:.4g}")
        step = _step(start)
        ends = [round(round(share * start / step) * step, 9) for share in (low, high)]
        return Control(label, group, unit, ends[0], ends[1], step, start, _linear(parameter, per), hint)

    def percent(label: str, parameter: str, low: float, high: float) -> Control:
        return Control(label, "Muscle", "%", low, high, 1, 100, _linear(parameter, now(parameter) / 100), "normal 100")

    def leak(label: str, parameter: str, severe: float) -> Control:
        size = now("ava") / ADULT_AVA
        high, hint = float(f"{0.8 * size:.1g}"), f"regurgitant orifice; severe from {severe}"
        return Control(label, "Valves", "cm²", 0, high, _step(high), now(parameter), _linear(parameter), hint)

    most_delay = float(f"{now('tad') / 4:.2g}")
    late = _linear("t_act_lfw", 1, now("t_act_lfw"))
    controls = [
        scaled(RATE, "Load", "hr", "/min", 0.5, 2.5, "normal 60–100"),
        scaled(VOLUME, "Load", "sbv", "mL", 0.4, 2.5, "the preload"),
        scaled(SVR, "Load", "ras", "WU", 0.3, 2.5, "normal 10–20", WOOD_UNIT),
        scaled(COMPLIANCE, "Load", "cas", "mL/mmHg", 0.3, 2.5, "falls with age"),
        percent(CONTRACTILITY, "sf_act", 25, 200),
        percent(STIFFNESS, "c3", 50, 800),
        Control(DELAY, "Muscle", "ms", 0, most_delay, _step(most_delay), 0, late, "about 70 in bundle branch block"),
    ]
    if _has_segments(simulator):
        controls.append(Control(INFARCT, "Muscle", "segments", 0, len(ANTERIOR), 1, 0, _infarct, "of 16"))
    if math.isfinite(now("ava") + now("mva")):
        controls += [
            scaled(AVA, "Valves", "ava", "cm²", 0.12, 1.3, "normal 3–4; severe below 1"),
            scaled(MVA, "Valves", "mva", "cm²", 0.12, 1.2, "normal 4–6; severe below 1.5"),
            leak(MR, "eroa_mv", 0.4),
            leak(AR, "eroa_av", 0.3),
            leak(TR, "eroa_tv", 0.4),
        ]
    controls += [
        scaled(PVR, "Lungs and pericardium", "rap", "WU", 0.3, 15, "normal up to 2", WOOD_UNIT),
        scaled(PA_COMPLIANCE, "Lungs and pericardium", "cap", "mL/mmHg", 0.15, 2, "normal above 2.3"),
    ]
    if now("pericardium"):
        tight = _linear("prestretch", now("prestretch") / 100, now("prestretch"))
        controls.append(Control(PERICARDIUM, "Lungs and pericardium", "%", 0, 20, 1, 0, tight, "extra stretch"))
    if is_human(simulator):
        return controls
    return [control._replace(hint="") for control in controls]


def diseases(simulator: TriSeg) -> list[Case]:
    """Each is a lesion, and the time for which the heart has lived with it."""
    if not is_human(simulator):
        return []
    cases = [
        Case("Hypertension", {SVR: 22, COMPLIANCE: 0.85}, 2 * YEAR),
        Case("Aortic stenosis", {AVA: 0.7}, 2 * YEAR),
        Case("Aortic regurgitation", {AR: 0.3}, 2 * YEAR),
        Case("Mitral regurgitation", {MR: 0.5}, 2 * YEAR),
        Case("Acute mitral regurgitation", {MR: 0.7, RATE: 100, VOLUME: 1350}),
        Case("Mitral stenosis", {MVA: 1.1}, 2 * YEAR),
        Case("Dilated cardiomyopathy", {CONTRACTILITY: 54}, 2 * YEAR),
        Case("HFpEF", {STIFFNESS: 350, SVR: 21, COMPLIANCE: 0.7, VOLUME: 1250}, 2 * YEAR),
        Case("Left bundle branch block", {DELAY: 70}, YEAR),
        Case("Pulmonary hypertension", {PVR: 8, PA_COMPLIANCE: 1}, 2 * YEAR),
        Case("Tamponade", {PERICARDIUM: 17, RATE: 110, VOLUME: 1800, SVR: 23}),
    ]
    return [*cases, Case("Anterior infarct", {INFARCT: 5}, 180)] if _has_segments(simulator) else cases


def lesions_and_treatments(simulator: TriSeg) -> list[Control]:
    def preset(parameter: str) -> float:
        return float(simulator.parameter_values(NO_ROW, parameter)[0])

    def area(label: str, group: str, settings: Settings, low: float, high: float, start: float, hint: str) -> Control:
        size = preset("ava") / ADULT_AVA
        low, high, start = (float(f"{size * value:.2g}") for value in (low, high, start))
        return Control(label, group, "cm²", low, high, _step(high) / 2, start, settings, hint)

    def percent(label: str, group: str, parameter: str, low: float, high: float, start: float, of: str) -> Control:
        return Control(label, group, "%", low, high, 1, start, _percent_of_now(parameter), f"of {of} until then")

    def new_aortic_valve(opening: float, day: float | None) -> dict[str, float]:
        return {names.join("ava", day): opening, names.join("eroa_av", day): 0}

    late, most_delay = _linear("t_act_lfw", 1, preset("t_act_lfw")), float(f"{preset('tad') / 4:.2g}")
    step, block = _step(most_delay), float(f"{0.15 * preset('tad'):.1g}")
    lesions = [
        percent("Hypertension", "Lesion", "ras", 100, 200, 140, "the systemic resistance"),
        percent("Cardiomyopathy", "Lesion", "sf_act", 40, 100, 60, "the contractility"),
        percent("Pulmonary vascular disease", "Lesion", "rap", 100, 1200, 700, "the pulmonary resistance"),
        Control("Left bundle branch block", "Lesion", "ms", 0, most_delay, step, block, late, "the free wall's delay"),
    ]
    treatments = [
        percent("Vasodilator", "Treatment", "ras", 50, 100, 80, "the systemic resistance"),
        percent("Diuretic", "Treatment", "sbv", 50, 100, 85, "the stressed volume"),
        percent("Rate control", "Treatment", "hr", 60, 100, 80, "the heart rate"),
        percent("Pulmonary vasodilator or endarterectomy", "Treatment", "rap", 10, 100, 50, "the pulmonary resistance"),
        Control("Resynchronisation", "Treatment", "ms", 0, most_delay, step, 0, late, "the delay that is left"),
    ]
    if _has_segments(simulator):
        lesions.append(Control(INFARCT, "Lesion", "segments", 1, len(ANTERIOR), 1, 5, _infarct, "of 16"))
    if math.isfinite(preset("ava")):
        lesions[:0] = [
            area("Mitral regurgitation", "Lesion", _linear("eroa_mv"), 0, 0.8, 0.5, "regurgitant orifice"),
            area("Aortic stenosis", "Lesion", _linear("ava"), 0.5, 2, 0.8, "valve area"),
            area("Aortic regurgitation", "Lesion", _linear("eroa_av"), 0, 0.6, 0.3, "regurgitant orifice"),
            area("Mitral stenosis", "Lesion", _linear("mva"), 0.7, 2.5, 1.2, "valve area"),
        ]
        treatments[:0] = [
            area("Mitral repair", "Treatment", _linear("eroa_mv"), 0, 0.3, 0, "the leak that is left"),
            area("Aortic valve replacement", "Treatment", new_aortic_valve, 1, 3, 1.8, "the new valve's area"),
        ]
    return [*lesions, *treatments]


def first_time_line(simulator: TriSeg) -> list[Event]:
    if not is_human(simulator):
        return []
    return [Event("Mitral regurgitation", 0.5, 0, "AB"), Event("Mitral repair", 0, 2 * YEAR, "B")]
