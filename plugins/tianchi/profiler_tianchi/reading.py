"""The log and the item list, checked and typed a part at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from profiler import Array, ProfilerError, notices
from profiler.io import STRING, Source, Table, label_key, parse_dates, stream_table
from profiler_tianchi.log import BEHAVIOURS

LOG_COLUMNS = ("user_id", "item_id", "behavior_type", "user_geohash", "item_category", "time")
ITEM_COLUMNS = ("item_id", "item_geohash", "item_category")

# Parsing times has a cost for each part, whatever its size.
_PART_ROWS = 500_000
_CODES = {str(code): code for code, _ in enumerate(BEHAVIOURS, 1)}


def read_events(source: Source, assume_utc: bool = False) -> Iterator[pa.Table]:
    """Yield events in the columns that `open_log` takes. The geohash column may be left out.

    ``assume_utc`` is for models from before zones: times that need a zone are then not refused.
    """
    required = [name for name in LOG_COLUMNS if name != "user_geohash"]
    offsets: set[pd.Timedelta] = set()
    zone = source.timezone
    for part in _parts(stream_table(source, columns=LOG_COLUMNS, layouts=[required])):
        table = Table(part, timezone=zone)
        table.require(required)
        try:
            times = table.dates("time", required=True)
        except ProfilerError:
            if zone or not assume_utc:
                raise
            zone = "UTC"
            times = Table(part, timezone=zone).dates("time", required=True)
            notices.warning("This older model takes days in UTC; --timezone gives another zone.")
        if not (zone or assume_utc):
            _require_one_zone(table, times, offsets)
        hours = times.to_numpy("datetime64[h]").astype(np.int64)
        yield pa.table(
            {
                "user_id": _ids(table, "user_id"),
                "item_id": _ids(table, "item_id"),
                "category": table.frame["item_category"],
                "behaviour": _behaviours(table),
                "day": hours // 24,
                "hour": hours % 24,
                "geohash": _geohashes(table, "user_geohash"),
            }
        )


def read_items(path: Path) -> Iterator[pa.Table]:
    """Yield items and their places. An item has a row for each place that it is sold at."""
    for part in _parts(stream_table(path, columns=ITEM_COLUMNS, layouts=[["item_id"]])):
        table = Table(part)
        table.require(["item_id"])
        yield pa.table(
            {"item_id": _ids(table, "item_id"), "geohash": _geohashes(table, "item_geohash")}
        )


def _parts(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    part: list[pa.RecordBatch] = []
    for batch in batches:
        part.append(batch)
        if sum(map(len, part)) >= _PART_ROWS:
            yield part
            part = []
    if part:
        yield part


def _require_one_zone(table: Table, times: pd.Series, offsets: set[pd.Timedelta]) -> None:
    """Refuse offsets that differ by more than daylight saving, adding these to those seen."""
    cells = table.frame["time"]
    stated = cells[cells.str.contains(":.*[+-]")].drop_duplicates()
    if stated.empty:
        return
    found = times[stated.index] - parse_dates(stated, timezone="UTC")
    for position, offset in found.drop_duplicates().items():
        offsets.add(offset)
        if max(offsets) - min(offsets) > pd.Timedelta(hours=1):
            reason = "is in another zone than earlier rows; give the shop's with --timezone"
            table.fail(position, "time", reason)


def _ids(table: Table, column: str) -> pd.Series:
    ids = table.frame[column]
    if (blank := ids == "").any():
        table.fail(int(blank.argmax()), column, "is not an id")
    return ids


def _behaviours(table: Table) -> Array:
    positions, written = pd.factorize(table.frame["behavior_type"])
    codes: Array = np.array([_CODES.get(label_key(one), 0) for one in written], np.int8)[positions]
    if not codes.all():
        known = ", ".join(f"{code} {name}" for code, name in zip(_CODES, BEHAVIOURS, strict=True))
        table.fail(int(codes.argmin()), "behavior_type", f"is not a behaviour code ({known})")
    return codes


def _geohashes(table: Table, column: str) -> pd.Series:
    return table.frame[column] if column in table else pd.Series("", table.frame.index, STRING)
