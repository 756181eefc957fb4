"""The draws' curves beside the recorded ones, as the tables that a run saves."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from myocast import names
from myocast.reporting import cell_text
from myocast_plugins.calibration.curves.matching import match
from myocast_plugins.calibration.groups import Group

FITTED, RESIDUALS = "fitted-curves", "residuals"
MOST_DRAWS = 256
POOR_FIT = 2  # a residual, in SDs, beyond which the answer warns


def curve_tables(
    groups: Iterable[Group], parameters: pd.DataFrame, observed: "pd.Index[str]"
) -> dict[str, pd.DataFrame]:
    """The two tables, for the recordings whose modes are among the `observed` labels; none if there are none."""
    fitted, residuals = [], []
    for group in groups:
        for recording in group.recordings:
            if group.label(recording.labels[0]) not in observed:
                continue
            found = match(group.bound.simulator, group.inputs(parameters.head(MOST_DRAWS)), recording)
            name = group.label(names.join(recording.name, recording.day))
            # The start is on a circle, where a median would go wrong near 0. So take the draw that fits best.
            misfits = [(found.samples[signal] - own.values) / own.sd for signal, own in recording.curves.items()]
            start = found.start[np.argmin((np.hstack(misfits) ** 2).sum(axis=1))]
            for signal, curve in recording.curves.items():
                lower, median, upper = np.quantile(found.samples[signal], [0.05, 0.5, 0.95], axis=0)
                keys = {"recording": name, "signal": signal}
                samples = {"clock": recording.clock, "time": curve.times, "observed": curve.values}
                fitted.append(pd.DataFrame(keys | samples | {"lower": lower, "median": median, "upper": upper}))
                misfit = median - curve.values
                sizes = {"sd": curve.sd, "rms": np.sqrt(np.mean(misfit**2)), "largest": abs(misfit).max()}
                offset = np.median(found.offsets[signal]) if curve.has_offset else np.nan
                residuals.append(keys | {"samples": len(misfit)} | sizes | {"start": start, "offset": offset})
    return {FITTED: pd.concat(fitted, ignore_index=True), RESIDUALS: pd.DataFrame(residuals)} if fitted else {}


def curve_notes(residuals: pd.DataFrame) -> list[str]:
    poor = residuals[residuals["rms"] > POOR_FIT * residuals["sd"]]
    listed = ", ".join(f"{row.signal} of {row.recording} by {cell_text(row.rms)}" for row in poor.itertuples())
    warning = f"The fit misses {listed} (root mean square), which is over {POOR_FIT} SD. The draws are then too sure."
    return [warning] if listed else []
