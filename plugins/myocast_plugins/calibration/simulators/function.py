"""The `function` simulator: a user's Python function."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from attrs import field, frozen

from myocast import names
from myocast.components import UserFunction
from myocast.contracts import Quantity, Simulator
from myocast.errors import InputError, unknown
from myocast.options import option


@frozen
class Function(Simulator):
    target: str | Callable[..., Any] = option(
        help='a DataFrame -> DataFrame function, as "model.py:run" or "module:run"', file=True, code=True
    )
    inputs: tuple[str, ...] | None = option(None, help="its parameters' names, so that a misspelt one is refused")
    batch: int = option(1024, help="the most rows for one call", low=1)
    parallel: bool = option(False, help="whether it may be called from several threads at once")
    _function: UserFunction = field(init=False, eq=False, repr=False)
    _constants: set[Hashable] = field(factory=set, init=False, eq=False, repr=False)  # outputs that were found to be

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "_function", UserFunction(self.target))

    def parameters(self) -> Mapping[str, Quantity] | None:
        return None if self.inputs is None else dict.fromkeys(names.bases_of(self.inputs), Quantity())

    @property
    def threadsafe(self) -> bool:
        return self.parallel

    @property
    def keeps_whole_numbers(self) -> bool:
        return True

    def batch_rows(self, parameters: Sequence[str], outputs: Sequence[str]) -> int:
        return self.batch

    def simulate(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        result = self._call(table)
        if isinstance(result, pd.DataFrame) and len(result) == len(table) > 1:
            self._refuse_one_value_for_all(table, result)
        return result

    def _refuse_one_value_for_all(self, table: pd.DataFrame, result: pd.DataFrame) -> None:
        """A function that is written for one row at a time gives one value for a batch. A true constant is kept."""
        numbers = result.select_dtypes("number")
        uniform = [name for name, same in (numbers == numbers.iloc[0]).all().items() if same]
        if self._constants.issuperset(uniform):
            return
        for row in 0, len(table) - 1:
            alone = self._call(table.iloc[[row]].reset_index(drop=True)).reindex(columns=uniform)
            for name in uniform:
                if not np.isclose(alone[name].iloc[0], result[name].iloc[0], rtol=1e-9, atol=0):
                    raise InputError(
                        f"the function gives one value of {name!r} for a whole table of {len(table)} rows. It must give"
                        " one for each row or, if it is written for one row at a time, have `batch = 1`"
                    )
        if len(table.drop_duplicates()) > 1:
            self._constants.update(uniform)

    def _call(self, table: pd.DataFrame) -> pd.DataFrame:
        function = self._function.load()
        try:
            result = function(table.copy())
        except (KeyError, AttributeError) as error:
            if (column := _column_sought(error, table)) is None:
                raise
            raise InputError(f"the function needs an {unknown('parameter', column, table.columns)}") from error
        if isinstance(result, Mapping):
            result = pd.DataFrame(result, index=table.index)
        if isinstance(result, pd.DataFrame) and len(result) == len(table) and set(result.index) == set(table.index):
            return result.loc[table.index]  # it may have sorted its rows
        return result


def _column_sought(error: KeyError | AttributeError, table: pd.DataFrame) -> str | None:
    """The name, if the error comes from asking pandas for a column that the table lacks."""
    if isinstance(error, AttributeError):
        return error.name if isinstance(error.obj, pd.DataFrame | pd.Series) else None
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    in_pandas = frame is not None and frame.tb_frame.f_globals.get("__name__", "").startswith("pandas")
    return error.args[0] if in_pandas and error.args and isinstance(error.args[0], str) else None
