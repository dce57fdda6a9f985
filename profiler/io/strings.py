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
