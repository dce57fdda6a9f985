"""pandas DataFrames as sources, so that they are read by the same code as files."""

import io
from typing import Any

import pandas as pd
import pyarrow as pa

from profiler.io.formats.cells import cell_text
from profiler.io.header import distinct_names
from profiler.io.source import Source, spool


def with_sources(given: Any, name: str) -> Any:
    """``given`` with a `Source` in place of any DataFrame or Series, alone or in a list."""
    if isinstance(given, list | tuple):
        names = [f"{name} {n}" for n in range(1, len(given) + 1)] if given[1:] else [name]
        return type(given)(map(with_sources, given, names))
    if not isinstance(given, pd.DataFrame | pd.Series):
        return given
    from pyarrow.parquet import write_table

    frame = given.to_frame() if isinstance(given, pd.Series) else given
    # An index with a name holds ids. One without only numbers the rows, unless it is of text.
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif pd.api.types.is_string_dtype(frame.index) and "id" not in frame.columns:
        frame = frame.rename_axis("id").reset_index()
    names = distinct_names([str(column) for column in frame.columns])
    stored = io.BytesIO()
    table = pa.table([_column(cells) for _, cells in frame.items()], names)
    write_table(table, stored, compression="none", write_statistics=False)
    stored.seek(0)
    return Source([spool(name, stored)])


def _column(cells: pd.Series) -> pa.Array:
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, UnicodeError, OverflowError):  # Cells of several types.
        texts = map(cell_text, cells.astype(object).where(cells.notna(), None))
        return pa.array([text.encode(errors="replace").decode() for text in texts], pa.string())
