"""Cells as events: items, actions, values and times, from files or from Python lists."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from profiler.io import fields
from profiler.io.texts import Texts


def fields_of(users: Mapping[str, Iterable[Any]]) -> pd.DataFrame:
    """A frame of fields from plain lists, such as ``{"item:app": [["a", "b"], []]}``."""
    frame = {}
    for name, cells in users.items():
        kind = fields.kind_of(name)
        if kind == fields.TEXT:
            frame[name] = pd.Series(Texts.of(cells).joined, dtype=object)
            continue
        lists = [list(events) for events in cells]
        flat = [event for events in lists for event in events]
        if kind in (fields.ITEM, fields.ACTION):
            events = pa.array(Texts.of(flat).joined, pa.large_string())
        else:
            events = pa.array(np.array(flat, float))
        frame[name] = fields.as_lists(np.cumsum([0, *map(len, lists)]), events)
    return pd.DataFrame(frame)
