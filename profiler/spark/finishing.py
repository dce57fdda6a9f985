"""The part of reading Spark's rows that needs Python. It is done by the code that reads files."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from profiler.io.events import read_events
from profiler.io.fields import EVENT_KINDS, kind_of, text_fields
from profiler.io.formats.cells import unpack_lists
from profiler.io.schema import Schema
from profiler.io.strings import to_arrow, to_pandas
from profiler.io.users.file import written_cells
from profiler.io.users.optout import OptOut
from profiler.io.users.reading import users_of
from profiler.io.users.records import ID, ONCE, TEXT, Reading
from profiler.spark.cells import NO_ID

#: The number of the table that a row is from, where there are several.
TABLE = " table"


@dataclass(frozen=True)
class Finisher:
    """Turns batches of `Rows.select` into the rows that `Log.frames` gives, and then into users."""

    name: str
    #: That of each table.
    schemas: list[Schema]
    #: The side column or the field that each selected cell is for.
    names: dict[str, str]
    opt_out: OptOut | None = None

    def finish(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Rows with one `TEXT` and with their events read, less those of no id or excluded."""
        unwanted = pc.is_in(batch[ID], pa.array(NO_ID))
        if self.opt_out:
            unwanted = pc.or_(unwanted, pa.array(self.opt_out.covers(to_pandas(batch[ID]))))
        if pc.any(unwanted).as_py():
            batch = batch.filter(pc.invert(unwanted))
        if not len(batch):
            return batch
        columns, texts = {}, []
        for name, cells in zip(batch.schema.names, batch.columns, strict=True):
            if name.startswith(TEXT):
                texts.append(written_cells(_unpacked(cells)))
            elif name in self.names:
                columns[self.names[name]] = self._read(self.names[name], _unpacked(cells), batch)
            elif name != TABLE:
                columns[name] = cells
        texts = texts or [pa.repeat("", len(batch))]
        columns[TEXT] = pc.binary_join_element_wise(*texts, "\t") if texts[1:] else texts[0]
        return pa.record_batch(columns)

    def inputs(self, users: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """What the model scores, from finished rows that have been merged."""
        names, schema = self.names.values(), self.schemas[0]
        side = [name for name in names if not (kind_of(name) or name.startswith(ONCE))]
        with_fields = len(side) < len(names)
        return users_of(users, schema, side, Reading(), with_fields=with_fields).to_frame()

    def _read(self, name: str, cells: pa.Array, batch: pa.RecordBatch) -> pa.Array:
        if text_fields([name]) or name.startswith(ONCE):
            return written_cells(cells)
        if kind_of(name) not in EVENT_KINDS or name not in self.schemas[0].fields:
            return cells
        tables = batch[TABLE].to_numpy() if self.schemas[1:] else pd.Series(0, range(len(batch)))
        parts = []
        for number, own in to_pandas(cells).groupby(tables):
            schema = self.schemas[number]
            parts.append(
                read_events(name, own.rename(schema.fields[name]), schema, lambda row: self.name)
            )
        return to_arrow(pd.concat(parts).sort_index())


def _unpacked(cells: pa.Array) -> pa.Array:
    return unpack_lists(cells.cast(pa.string()).fill_null(""))
