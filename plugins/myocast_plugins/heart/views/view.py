"""The view of `triseg`."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import pandas as pd
from attrs import frozen

from myocast.contracts import Case, Chart, Control, Drawing, Event, Form, Reading, Simulator, View
from myocast_plugins.heart.patient import EARLIER
from myocast_plugins.heart.patient.lesions import PRESENT
from myocast_plugins.heart.triseg import TriSeg
from myocast_plugins.heart.views import controls, figures, readings
from myocast_plugins.heart.views.patient_form import FORM
from myocast_plugins.population.adults import TYPICAL

PRESETS = {
    "Adult, 16 segments": "human-16",
    "Adult, three walls": "human",
    "Dog, 16 segments": "canine-16",
    "Dog, three walls": "canine",
    "Rat": "rat",
    "Mouse": "mouse",
}


@frozen
class HeartView(View):
    def titles(self) -> tuple[str, str, str]:
        return "The beat", "The years", "The patient"

    def variants(self, over_time: bool) -> Mapping[str, Mapping[str, Any]]:
        first = "human" if over_time else "human-16"  # years of many hearts are quicker with three walls
        ordered = sorted(PRESETS.items(), key=lambda item: item[1] != first)
        return {label: {"use": "triseg", "preset": preset} for label, preset in ordered}

    def controls(self, simulator: Simulator, row: pd.DataFrame) -> Sequence[Control]:
        return controls.beat_controls(cast(TriSeg, simulator), row)

    def cases(self, simulator: Simulator) -> Sequence[Case]:
        return controls.diseases(cast(TriSeg, simulator))

    def last_day(self) -> float:
        return 1825

    def readings(self, simulator: Simulator) -> Sequence[Reading]:
        return readings.HUMAN if controls.is_human(cast(TriSeg, simulator)) else readings.ANIMAL

    def figures(self, simulator: Simulator, row: pd.DataFrame, day: float | None) -> Sequence[Chart | Drawing]:
        return figures.beat_figures(cast(TriSeg, simulator).heart, row, day)

    def changes(self, simulator: Simulator, row: pd.DataFrame) -> Sequence[Control]:
        return controls.lesions_and_treatments(cast(TriSeg, simulator))

    def events(self, simulator: Simulator) -> Sequence[Event]:
        return controls.first_time_line(cast(TriSeg, simulator))

    def followed(self, simulator: Simulator) -> Sequence[str]:
        return ["LVEDV", "LVEF", "LVM", "LAP", "mPAP"]

    def observed(self, observations: pd.DataFrame) -> pd.DataFrame:
        """A twin's earlier visits are before day 0, and its typical values were never seen."""
        points = super().observed(observations)
        earlier = points["output"].astype(str).str.extract(EARLIER)
        points["day"] = points["day"].fillna(-earlier[1].astype(float))
        points["output"] = earlier[0].fillna(points["output"])
        is_typical = points["output"].isin(list(TYPICAL)) & points["day"].isna()
        return points[~is_typical & ~points["output"].isin(PRESENT)]

    def form(self) -> Form | None:
        return FORM
