"""Every format's values as text, so that one reader of numbers, dates and labels serves all."""

import json
import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

#: A list of strings, or of two or more numbers. ``[1]`` is more often a footnote or a query.
_JSON_LIST = r'(?s)^\s*\[\s*(?:(?:null\s*,\s*)*".*|-?\d[\d.\s]*,[-\d.,\s]+)?\]\s*$'


def as_text(column: pa.Array) -> pa.Array:
    """A column as strings. Missing is empty, and the items of a list are joined by tabs."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_text(column.dictionary_decode())
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        lists = column.cast(pa.list_(kind.value_type))
        starts = pc.subtract(lists.offsets, lists.offsets[0])
        items = lists.values[lists.offsets[0].as_py() : lists.offsets[-1].as_py()]
        joined = pc.binary_join(pa.ListArray.from_arrays(starts, as_text(items)), "\t")
        return pc.if_else(lists.is_null(), "", joined)
    if pa.types.is_floating(kind):
        return _floats_as_text(column.cast(pa.float32()) if kind == pa.float16() else column)
    if pa.types.is_timestamp(kind) and re.fullmatch(r"[+-]\d\d:\d\d", kind.tz or ""):
        # Older versions of Arrow write times only in a zone that has a name.
        offset = pa.scalar(datetime.strptime(kind.tz, "%z").utcoffset(), pa.duration(kind.unit))
        clock = pc.add(column.cast(pa.timestamp(kind.unit)), offset).cast(pa.string())
        return pc.binary_join_element_wise(clock, kind.tz.replace(":", ""), "").fill_null("")
    if not pa.types.is_decimal(kind):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return column.cast(pa.string()).fill_null("")
    # Decimals, maps, structs and bytes that are not all text.
    return pa.array(map(cell_text, column.to_pylist()), pa.string())


def _floats_as_text(column: pa.Array) -> pa.Array:
    # pandas makes floats of whole numbers that have gaps; 13800138000 is not 1.38e+10.
    whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 1e15))
    digits = pc.if_else(whole, column, None).cast(pa.int64()).cast(pa.string())
    if pa.types.is_float32(column.type):  # It rounds from 2**24 on, and an exponent says so.
        is_rounded = pc.greater(pc.abs(column), 2.0**24)
        digits = pc.if_else(is_rounded, pc.binary_join_element_wise(digits, "e+0", ""), digits)
    others = pc.if_else(pc.is_nan(column), None, column).cast(pa.string())
    return pc.coalesce(digits, others, "")


def cell_text(value: Any) -> str:
    """One value of a workbook, a JSON record or a nested column, by the same rules."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\t".join(map(cell_text, value))
    if isinstance(value, float) and value.is_integer():
        # From 16 digits on a float has been rounded, and the exponent says so.
        return str(int(value)) if abs(value) < 1e15 else f"{Decimal(repr(value)).normalize():e}"
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()  # still one value for each, as an id needs
    return "" if value is None or value != value else str(value)


def unpack_lists(column: pa.Array) -> pa.Array:
    """Join the items of each cell that is a JSON list by tabs, as those of a real list are."""
    if not pc.any(pc.starts_with(column, "[")).as_py():
        return column
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    listed = pc.match_substring_regex(column, _JSON_LIST)
    items = [_items(cell).encode(errors="replace") for cell in column.filter(listed).to_pylist()]
    return pc.replace_with_mask(column, listed, pa.array(items, pa.binary()).view(pa.string()))


def _items(cell: str) -> str:
    try:
        return cell_text(JSON.decode(cell))
    except (ValueError, RecursionError):
        return cell


#: Reads JSON so that numbers keep their spelling.
JSON = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
