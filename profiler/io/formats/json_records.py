"""JSON Lines."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from profiler.errors import ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats.cells import cell_text
from profiler.io.formats.sheet import batch, check_width, chosen, transposed
from profiler.io.header import Header, distinct_names


class JsonLines:
    """One JSON object a line, as a `Sheet`. Numbers keep their spelling."""

    format = "jsonl"
    delimiter: str | None = None

    def __init__(self, text: TextFile) -> None:
        self.name, self._text = text.file.name, text
        keys: dict[str, None] = {}
        for records in self._records():  # all of them: a label may first appear on the last line
            keys.update({name: None for record in records.values() for name in record})
            check_width(len(keys), text.file.name)
        self._keys = list(keys)
        names = [name.encode(errors="replace").decode() for name in keys]
        self.header = Header(distinct_names(names), 0, self._keys)

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        wanted = chosen(self.header, columns)
        keys = [self._keys[position] for position in wanted.values()]
        for records in self._records():
            rows = [[cell_text(each.get(name)) for name in keys] for each in records.values()]
            yield batch(list(wanted), transposed(rows, len(keys)), list(records))

    def _records(self) -> Iterator[dict[int, dict[str, Any]]]:
        decode = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).decode
        number = 0
        for lines in self._text.lines():
            records = {}
            for line in lines:
                number += 1
                if not line.strip():
                    continue
                try:
                    records[number] = {**decode(line)}
                except (ValueError, TypeError, RecursionError) as error:
                    raise ProfilerError(
                        f"{self.name}, row {number}: not one whole JSON object"
                    ) from error
            yield records
