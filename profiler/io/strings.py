"""Columns of text that behave the same in pandas 2 and 3."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

STRING = pd.StringDtype("pyarrow", na_value=np.nan)
"""The dtype of every column of text that the library makes.

It is what pandas 3 calls ``"str"``. In pandas 2 that name means objects, and turns NaN into "nan",
so use this to work under both.

Examples
--------
>>> import pandas as pd
>>> from profiler.io import STRING
>>> pd.Series(["a", None], dtype=STRING).isna().tolist()
[False, True]
"""

_PANDAS_TYPES = {pa.string(): STRING, pa.large_string(): STRING}


def to_pandas(arrow: pa.Table | pa.RecordBatch | pa.Array) -> Any:
    """An Arrow table as a frame, or an array as a series, with its text as `STRING`."""
    return arrow.to_pandas(types_mapper=_PANDAS_TYPES.get)


def to_arrow(cells: pd.Series) -> pa.Array:
    """A series as one array, with its text as large strings. NaN stays a number."""
    is_text = pd.api.types.is_string_dtype(cells.dtype)
    array = pa.array(cells, pa.large_string()) if is_text else pa.array(cells, from_pandas=False)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
