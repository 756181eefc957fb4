"""Tables of numbers from arrays. pandas' own constructor can take longer than a fast simulator's run."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks


def frame(values: np.ndarray, columns: Sequence[str], status: Sequence[str] | np.ndarray | None = None) -> pd.DataFrame:
    """A DataFrame over `values`, of shape (rows, columns), without a copy. `status` becomes a last column."""
    blocks = [(values.T, np.arange(len(columns)))] if len(columns) else []
    if status is not None:
        blocks.append((pd.array(status, dtype="str"), np.array([len(columns)])))  # type: ignore[arg-type]
        columns = [*columns, "status"]
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(len(values)), _labels(tuple(columns)).view())


@lru_cache(maxsize=64)
def _labels(columns: tuple[str, ...]) -> pd.Index:
    return pd.Index(columns, dtype="str")
