"""Every format's values as text, so that one reader of numbers, dates and labels serves all."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


def as_text(column: pa.Array) -> pa.Array:
    """A column as strings. Missing is empty, and the items of a list are joined by tabs."""
    kind = column.type
    listed = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    if listed and not pa.types.is_nested(kind.value_type):
        lists = column.cast(pa.list_(pa.string()))
        lists = lists.combine_chunks() if isinstance(lists, pa.ChunkedArray) else lists
        items = pa.ListArray.from_arrays(lists.offsets, lists.values.fill_null(""))
        return pc.binary_join(items, "\t")
    if pa.types.is_nested(kind):
        return pa.array(map(cell_text, column.to_pylist()), pa.string())
    if pa.types.is_floating(kind):
        # pandas makes floats of whole numbers that have gaps; 13800138000 is not 1.38e+10.
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 1e15))
        digits = pc.if_else(whole, column, None).cast(pa.int64()).cast(pa.string())
        others = pc.if_else(pc.is_nan(column), None, column).cast(pa.string())
        return pc.coalesce(digits, others, "")
    return column.cast(pa.string()).fill_null("")


def cell_text(value: Any) -> str:
    """One value of a workbook or of a JSON record, by the same rules."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\t".join(map(cell_text, value))
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None or value != value else str(value)
