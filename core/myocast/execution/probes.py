"""Trial runs of a simulator, to see that it still gives stored results and that it reads a dated setting."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from myocast import names
from myocast.contracts import OK, Simulator
from myocast.contracts.simulator import look_up
from myocast.errors import InputError
from myocast.execution import batches
from myocast.execution.executors import Executor

TRIED_ROWS = 3


def still_gives(simulate: Callable[[], np.ndarray], before: np.ndarray, tolerance: np.ndarray) -> bool:
    """Whether `simulate` gives the values that it gave `before`, within the `tolerance` or its own noise.

    All three arrays have the shape (rows, outputs), with NaN in a failed row.
    """
    first = simulate()
    if np.isclose(first, before, rtol=0, atol=np.nan_to_num(tolerance), equal_nan=True).all():
        return True
    noise, change = pd.DataFrame(simulate() - first), pd.DataFrame(first - before)
    spread = np.sqrt((noise**2).mean())
    if not (spread > 0).any():
        return False
    # A few rows measure the noise roughly, so the margin widens for them.
    margin = (3 + 12 / len(before)) * spread / np.sqrt(len(before)) + pd.DataFrame(tolerance).max()
    return not ((change.mean().abs() > margin) | (np.sqrt((change**2).mean()) > spread + margin)).any()


def refuse_unread_days(
    simulator: Simulator, inputs: pd.DataFrame, dated: Sequence[str], outputs: Sequence[str], executor: Executor
) -> None:
    """Refuse a parameter with a day, among `dated`, whose value changes nothing in the first rows of `inputs`."""
    unread = [name for name in dated if "@" in name and not simulator.takes_days(names.split(name)[0])]
    if not unread:
        return
    if simulator.outputs():
        later = min(2 * names.days_of(unread)[-1] + 1, names.LAST_DAY)
        outputs = list(dict.fromkeys([*outputs, *simulator.default_outputs([later])]))
    tried = False
    for row in range(min(len(inputs), TRIED_ROWS)):
        given = inputs.iloc[[row]].reset_index(drop=True)
        usual = batches.run(simulator, given, outputs, executor, outputs_exist=True)
        if usual["status"].iloc[0] == OK:
            tried = True
            unread = [name for name in unread if _is_idle(simulator, given, name, outputs, usual, executor)]
        if not unread:
            return
    if tried:
        raise InputError(
            f"the simulator does not read {unread[0]}: no output changes with it. Can {names.split(unread[0])[0]}"
            " change over time in this simulator?"
        )


def _is_idle(
    simulator: Simulator, row: pd.DataFrame, name: str, outputs: Sequence[str], usual: pd.DataFrame, executor: Executor
) -> bool:
    output_days = names.days_of(usual.columns)
    if output_days and output_days[-1] <= names.days_of([name])[0]:
        return False  # no output comes late enough to show it
    quantity, value = look_up("parameter", name, simulator.parameters())[1], row[name].iloc[0]
    others = np.clip([2 * value, 0 * value, 10 * value + 1] if np.isfinite(value) else [1], quantity.low, quantity.high)
    changed = (row.assign(**{name: other}).astype(row.dtypes) for other in dict.fromkeys(others) if other != value)
    return all(batches.run(simulator, table, outputs, executor, outputs_exist=True).equals(usual) for table in changed)
