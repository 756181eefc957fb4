"""A simulator whose outputs include the modes of some recordings."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import NDArray

from myocast.contracts import OK, Quantity, Simulator
from myocast.execution import run_here
from myocast.tables import frame
from myocast_plugins.calibration.curves.matching import match
from myocast_plugins.calibration.curves.recordings import Recording

MOST_ROWS = 256  # of a batch, so that its cycles stay in the processor's cache


@frozen(eq=False)
class WithCurves(Simulator):
    original: Simulator
    recordings: Sequence[Recording]

    def simulate(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        columns = {name: column for column, name in enumerate(outputs)}
        values, status = np.full((len(table), len(outputs)), np.nan), np.full(len(table), OK, object)
        for recording in self.recordings:
            asked = {place: columns.pop(label) for place, label in enumerate(recording.labels) if label in columns}
            if asked:
                found = match(self.original, table, recording)
                modes = np.hstack([found.samples[signal] @ curve.modes for signal, curve in recording.curves.items()])
                values[np.flatnonzero(found.ran)[:, None], list(asked.values())] = modes[:, list(asked)]
                status[~found.ran] = f"no traces: the simulation failed for {recording.name}"
        if columns:
            plain = run_here(self.original, table, list(columns))
            values[:, list(columns.values())] = plain[list(columns)].to_numpy(float)
            status = np.where(plain["status"] == OK, status, plain["status"].to_numpy(object))
        return frame(values, outputs, status)

    def parameters(self) -> Mapping[str, Quantity] | None:
        return self.original.parameters()

    def parameter_values(self, table: pd.DataFrame, name: str) -> NDArray[np.float64]:
        return self.original.parameter_values(table, name)

    @property
    def threadsafe(self) -> bool:
        return self.original.threadsafe

    def stop(self) -> None:
        self.original.stop()

    def batch_rows(self, parameters: Sequence[str], outputs: Sequence[str]) -> int:
        return min(self.original.batch_rows(parameters, outputs), MOST_ROWS)

    def takes_days(self, parameter: str) -> bool:
        return self.original.takes_days(parameter)
