"""Lay simulated cycles over a recording. Each simulation gets the start and the offsets that suit it best.

The calibrators therefore never see these, and a start near the cycle's end is no harder than any other.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from myocast.contracts import Array, Simulator
from myocast.errors import InputError
from myocast_plugins.calibration.curves.recordings import PHASE, Curve, Recording

TRIAL_STARTS = 32  # evenly through the cycle
TRIAL_SAMPLES = 24  # of each curve, by which those are judged
REFINEMENTS = 4  # Gauss-Newton steps from the best of them
SHORTEST = 0.01  # of a cycle; a shorter recording has the wrong unit


class Match(NamedTuple):
    """Each array has a first axis for the rows that `ran`."""

    ran: np.ndarray
    start: Array  # in the recording's unit
    offsets: Mapping[str, Array]  # by signal: what the sensor adds
    samples: Mapping[str, Array]  # by signal: the simulated values at the curve's times, with the offset


def match(simulator: Simulator, table: pd.DataFrame, recording: Recording) -> Match:
    durations, values = simulator.cycles(table, list(recording.curves), recording.day)
    ran = np.isfinite(values).all(axis=(1, 2)) & (durations > 0)
    cycle = np.ones(ran.sum()) if recording.clock == PHASE else durations[ran]
    overlays = [_Overlay(curve, values[ran, place], cycle) for place, curve in enumerate(recording.curves.values())]
    span = max(np.ptp(curve.times) for curve in recording.curves.values())
    if ran.any() and span < SHORTEST * cycle.min():
        raise InputError(f"{recording.name} lasts {span:g}, and a cycle {cycle.min():.4g}. Is its unit of time right?")
    shift = _best_shift(overlays) if recording.start is None else recording.start / cycle
    offsets, samples = {}, {}
    for signal, overlay in zip(recording.curves, overlays, strict=True):
        simulated = overlay.at(shift)[0]
        offsets[signal] = overlay.offset(overlay.curve.values - simulated)
        samples[signal] = simulated + offsets[signal][:, None]
    return Match(ran, shift % 1 * cycle, offsets, samples)


class _Overlay:
    """One signal's simulated cycles, of shape (rows, samples), beside its curve. A shift is a share of the cycle."""

    def __init__(self, curve: Curve, cycles: Array, cycle: Array) -> None:
        self.curve = curve
        self.steps = cycles.shape[1] - 1
        self.flat = cycles.astype(float).ravel()
        self.firsts = np.arange(len(cycles))[:, None] * cycles.shape[1]
        self.phases = curve.times / cycle[:, None]
        self.whitener = curve.modes / curve.mode_sd
        constant = self.whitener.sum(axis=0)
        estimator = self.whitener @ constant / (constant @ constant)
        self.to_offset = estimator if curve.has_offset else np.zeros_like(estimator)

    def at(self, shift: Array) -> tuple[Array, Array]:
        """The values at the curve's times, and their derivatives by the shift."""
        phases = self.phases + shift[:, None]
        places = self.steps * np.where(phases == 1, 1, phases - np.floor(phases))
        before = np.minimum(places.astype(int), self.steps - 1)
        low = self.flat[self.firsts + before]
        rise = self.flat[self.firsts + before + 1] - low
        return low + (places - before) * rise, rise * self.steps

    def offset(self, misfits: Array) -> Array:
        """By generalised least squares; 0 for a sensor that has none."""
        return misfits @ self.to_offset

    def in_sds(self, misfits: Array) -> Array:
        """Of each mode, after the offset."""
        return (misfits - self.offset(misfits)[:, None]) @ self.whitener

    def trial_costs(self) -> Array:
        """A rough sum of squares, of shape (rows, TRIAL_STARTS)."""
        few = np.unique(np.linspace(0, len(self.curve.times) - 1, TRIAL_SAMPLES, dtype=int))
        shifts = np.rint(np.arange(TRIAL_STARTS) / TRIAL_STARTS * self.steps).astype(int)
        places = (np.rint(self.phases[:, None, few] * self.steps).astype(int) + shifts[:, None]) % self.steps
        misfits = self.flat[self.firsts[:, None] + places] - self.curve.values[few]
        # Without their mean: a simulation's level may be far off, and the shape still shows where it starts.
        return misfits.var(axis=2) / self.curve.sd**2


def _best_shift(overlays: list[_Overlay]) -> Array:
    shift = np.argmin(sum(overlay.trial_costs() for overlay in overlays), axis=1) / TRIAL_STARTS
    for _ in range(REFINEMENTS):
        gradient, curvature = np.zeros_like(shift), np.zeros_like(shift)
        for overlay in overlays:
            values, slopes = overlay.at(shift)
            slopes = overlay.in_sds(slopes)
            gradient += (slopes * overlay.in_sds(overlay.curve.values - values)).sum(axis=1)
            curvature += (slopes**2).sum(axis=1)
        step = np.divide(gradient, curvature, out=np.zeros_like(shift), where=curvature > 0)
        shift = shift + np.clip(step, -1 / TRIAL_STARTS, 1 / TRIAL_STARTS)
    return np.asarray(shift)
