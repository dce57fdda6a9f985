"""Columns of text that behave the same in pandas 2 and 3."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

#: What pandas 3 calls "str". In pandas 2 that name means objects, and turns NaN into "nan".
STRING = pd.StringDtype("pyarrow", na_value=np.nan)

_PANDAS_TYPES = {pa.string(): STRING, pa.large_string(): STRING}


def to_pandas(arrow: pa.Table | pa.RecordBatch | pa.Array) -> Any:
    """An Arrow table as a frame, or an array as a series, with its text as `STRING`."""
    return arrow.to_pandas(types_mapper=_PANDAS_TYPES.get)
