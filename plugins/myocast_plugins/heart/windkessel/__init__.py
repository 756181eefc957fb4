"""The `windkessel` featurizer: resistances, compliance and wave reflection from flow with pressure or area."""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from attrs import Factory, frozen

from myocast import InputError
from myocast.contracts import OK, Array, Features, Featurizer, Picture, Section, Workers
from myocast.errors import unknown
from myocast.options import option
from myocast.reporting import panel_pages
from myocast.tables import Column, cell_error, find_column, has_column, identifiers
from myocast_plugins.heart import units
from myocast_plugins.heart.windkessel.beats import Unusable, whole_beats
from myocast_plugins.heart.windkessel.fit import backward_share, fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNITS = {"time": "s", "flow": "mL/s", "pressure": "mmHg", "area": "cm²"}
FEATURES = ["Rc", "C", "Rd", "Rtot", "Wb_Wtot", "rmse", "rac"]
PRESSURES = ["mean pressure", "highest pressure", "lowest pressure"]
MOST_MMHG = 500
STIFFNESS, DIASTOLIC = 120, 10
SURROGATES = (
    "Pressure is derived from area with an assumed stiffness and diastolic pressure, so the values are surrogates."
)


class Result(NamedTuple):
    values: dict[str, Any]
    curves: Array | None = None  # [time, pressure, fitted]


@frozen
class Windkessel(Featurizer):
    units: dict[str, str | float] = option(
        Factory(dict), help='of other columns, as in { time = "ms", flow = "L/min" }'
    )
    from_area: bool = option(False, help="use the area even if there is a pressure")
    stiffness: float = option(STIFFNESS, help="mmHg for a doubling of the radius, in the tube law", low=1, high=1e5)
    diastolic: float = option(DIASTOLIC, help="mmHg at the smallest area, in the tube law", low=0, high=MOST_MMHG)
    distal: float = option(0, help="mmHg beyond Rd, such as the venous or wedge pressure", low=0, high=MOST_MMHG)
    zc: float | None = option(None, help="the characteristic impedance in mmHg s/mL; by default Rc", low=1e-9, high=1e9)

    def __attrs_post_init__(self) -> None:
        for name, unit in self.units.items():
            if name not in UNITS:
                raise unknown("column in units:", name, UNITS)
            units.factor(unit, UNITS[name])

    def features(self, table: pd.DataFrame, id_column: str | None, seed: int, workers: Workers) -> Features:
        present = [name for name in ("pressure", "area") if has_column(table, name)]
        if not present:
            raise InputError(f"it needs a column 'pressure' or 'area'. The columns are {', '.join(table.columns)}")
        names = ["time", "flow", *(["area"] if self.from_area else present)]
        if "area" not in names and (self.stiffness, self.diastolic) != (STIFFNESS, DIASTOLIC):
            raise InputError("stiffness and diastolic turn an area into a pressure, and there is no column 'area'")
        values = np.column_stack([self._read(table, name) for name in names])
        patient, ids = pd.factorize(identifiers(table[id_column])) if id_column else (np.zeros(len(table), int), [""])
        recordings = np.split(values[np.argsort(patient, kind="stable")], np.bincount(patient).cumsum()[:-1])
        results = [self._patient(names, recording) for recording in recordings]  # too quick to be worth sending away

        found = pd.DataFrame([result.values for result in results]).reindex(columns=[*FEATURES, *PRESSURES, "status"])
        shown = found[[*FEATURES, "status"]].copy()
        if id_column:
            shown.insert(0, id_column, ids)
        pictures = _pictures({name: r.curves for name, r in zip(ids, results, strict=True) if r.curves is not None})
        return Features(
            shown,
            [name for name in FEATURES if name != "rmse"],
            [find_column(table, name) for name in names],
            measured=found[PRESSURES] if "pressure" in names else None,
            notes=[] if "pressure" in names else [SURROGATES],
            sections=[Section("Features", [shown.head(200)]), Section("The first fits", pictures[:1])],
            pictures=pictures,
        )

    def _read(self, table: pd.DataFrame, name: str) -> Array:
        column = find_column(table, name)
        values = Column().read(table, column).to_numpy() * units.factor(self.units.get(name, 1), UNITS[name])
        if name == "area" and (values <= 0).any():
            raise cell_error(table[column], int(np.argmax(values <= 0)), "is not positive")
        if name == "pressure" and (values > MOST_MMHG).any():
            complaint = 'is too high for mmHg. Declare its unit, as in units.pressure="Pa"'
            raise cell_error(table[column], int(np.argmax(values > MOST_MMHG)), complaint)
        return values

    def _patient(self, names: list[str], recording: Array) -> Result:
        held = [True, True, *(np.isfinite(signal).any() for signal in recording.T[2:])]
        held[-1] = held[-1] or not any(held[2:])  # a patient may lack either signal
        names = [name for name, kept in zip(names, held, strict=True) if kept]
        try:
            beats = whole_beats(recording[:, 0], recording[:, held][:, 1:])
            signals = dict(zip(names[1:], beats.signals.T, strict=True))
            area = recording[:, -1] if "area" in signals else np.full(1, np.nan)
            rac = np.nanmax(area) / np.nanmin(area) - 1 if "area" in signals else np.nan
            pressure = (
                signals["pressure"]
                if "pressure" in signals
                else self._tube_law(signals["area"], float(np.nanmin(area)))
            )
            if self.distal and pressure.mean() <= self.distal:
                raise Unusable(f"no drop in pressure: its mean is not above the distal {self.distal:g} mmHg")
            found = fit(signals["flow"], pressure, beats.seconds, beats.number, self.distal)
        except Unusable as reason:
            return Result({"status": str(reason)})
        rmse = np.sqrt(np.mean((found.pressure - pressure) ** 2))
        impedance = self.zc or found.rc
        share = backward_share(signals["flow"], pressure, impedance, beats.number) if impedance else np.nan
        numbers = [found.rc, found.compliance, found.rd, found.rc + found.rd, share, rmse, rac]
        numbers += [pressure.mean(), pressure.max(), pressure.min()]
        status = OK if impedance else "no waves: Rc is 0, so they cannot be separated. Does the pressure lag the flow?"
        if rmse > 0.7 * pressure.std():
            status = "poor fit: it explains under half of the pressure's variance"
        time = beats.seconds * np.arange(len(pressure)) / len(pressure)
        values = dict(zip([*FEATURES, *PRESSURES], numbers, strict=True)) | {"status": status}
        return Result(values, np.array([time, pressure, found.pressure]))

    def _tube_law(self, area: Array, smallest: float) -> Array:
        return self.diastolic + self.stiffness * (np.sqrt(area / smallest) - 1)


def _pictures(curves: dict[str, Array]) -> list[Picture]:
    caption = "Pressure, and the Windkessel's answer to the flow."
    return panel_pages(partial(_draw, curves), list(curves), caption, 4 if len(curves) > 1 else 2, 0.75)


def _draw(curves: dict[str, Array], axes: "Axes", patient: str) -> None:
    time, pressure, fitted = curves[patient]
    axes.plot(time, pressure, color="0.2", label="pressure")
    axes.plot(time, fitted, color="C1", label="fit")
    axes.set(title=patient, xlabel="s", ylabel="mmHg")
