"""Why a match may fail, before the waves and after them."""

import itertools

import numpy as np
import pandas as pd

from myocast.contracts import Array, Box
from myocast.reporting import cell_text
from myocast_plugins.calibration.calibrators.history_matching.criteria import Criteria
from myocast_plugins.calibration.calibrators.history_matching.waves import Waves
from myocast_plugins.calibration.calibrators.runs import unit_table

CLOSEST = 20  # runs that stand for the best that the ranges allow


def each_observation(waves: Waves, candidates: Array) -> tuple[pd.DataFrame, list[str]]:
    """What the first wave says of each observation alone, and warnings of any that cannot be matched."""
    criteria, first = waves.criteria, waves.done[0]
    runs = pd.DataFrame(waves.values[: first.runs], columns=criteria.names)
    hits = pd.DataFrame(criteria.misfits(runs.to_numpy()) <= criteria.threshold, columns=criteria.names)
    table = pd.DataFrame({"lowest run": runs.min(), "highest run": runs.max(), "runs that match": hits.sum()})
    table = criteria.observations.rename(columns={"mean": "observed", "sd": "SD"}).join(table)
    passes = {}
    if first.validated:
        inputs, inflation = unit_table(candidates, waves.parameters), first.validated.inflation
        for name in first.validated.usable:
            rule = waves.rule(name, criteria.threshold, inflation[name])
            passes[name] = first.validated.fitted.passes(inputs, {name: rule})
    warnings = [
        f"{name} looks out of reach: no run and no emulated point comes near it."
        for name, passed in passes.items()
        if not passed.any() and not hits[name].any()
    ]
    warnings += [
        f"{one} and {other} look in conflict: each can be matched, but no point matches both."
        for one, other in itertools.combinations(passes, 2)
        if passes[one].sum() * passes[other].mean() > 20 and not (passes[one] & passes[other]).any()
    ]
    return table.rename_axis("output").reset_index(), warnings


def blockers(criteria: Criteria, box: Box, points: Array, values: Array) -> tuple[str, pd.DataFrame]:
    """Which observations the closest runs miss, and which ranges they press on."""
    closest = np.argsort(criteria.worst(values))[: min(CLOSEST, max(int(np.isfinite(values[:, 0]).sum()) // 10, 1))]
    table = criteria.observations.assign(
        closest=np.median(values[closest], axis=0), misfit=np.median(criteria.misfits(values[closest]), axis=0)
    ).sort_values("misfit", ascending=False)
    blocking = table[table["misfit"] >= min(criteria.threshold, table["misfit"].max())]

    def miss(name: str, mean: float, sd: float, value: float, misfit: float) -> str:
        low, high = criteria.limits.loc[name].to_numpy(float)
        if not low <= value <= high or np.isnan(mean):
            return f"{name} ({cell_text(value)}, against limits of {low:g} to {high:g})"
        return f"{name} ({cell_text(value)}, against {mean:g} ± {sd:.3g}: {misfit:.1f} SD)"

    message = f"The closest runs miss {', '.join(miss(*row) for row in blocking.head(6).itertuples())}."
    shares = np.median(points[closest], axis=0)
    pressed = [
        f"{name} (at {box[name].range[int(share > 0.5)]:g})"
        for name, share in zip(box, shares, strict=True)
        if not 0.03 < share < 0.97
    ]
    if pressed:
        message += f" They press on the range of {', '.join(pressed)}."
    table = table.set_axis(["observed", "SD", "closest runs", "misfit in SD"], axis=1)
    return message, table.rename_axis("output").reset_index()
