"""JSON records: one a line, one after another, or in an array. Numbers keep their spelling."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from profiler.errors import ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats.cells import JSON, cell_text, unpack_lists
from profiler.io.formats.sheet import batch, check_width, chosen, transposed
from profiler.io.header import Header, distinct_names

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_ADVICE = "save a list of records, as pandas does with to_json(orient='records'), or CSV"

Records = dict[int, dict[str, Any]]


def json_format(text: TextFile) -> str | None:
    """The name of a JSON file's format: jsonl for a record a line, else json. None if not JSON."""
    head = text.head.lstrip()
    if re.match(r'(?:(?:```|//|#).*\n\s*)+(?:\[\s*)?\{\s*"', head):
        raise ProfilerError(f"{text.file.name} is JSON under a comment or a fence; remove those")
    if re.match(r'\[\s*\{\s*["}]|\{\s*\n\s*"', head):
        return "json"
    if head.startswith("[") and (text.file.name.endswith(".json") or _is_list(head)):
        return "json"
    if re.match(r'\{\s*"', head) or text.file.name.endswith(".jsonl"):
        return "json" if re.match(r"[^\n]*[,:\[{]\s*\n", head) else "jsonl"
    return None


def _is_list(text: str) -> bool:
    try:
        return len(JSON.decode(text)) > 1
    except (ValueError, RecursionError):
        return False


class JsonRecords:
    """A file of JSON records, as a `Sheet`. A list of plain values is one column."""

    delimiter: str | None = None

    def __init__(self, text: TextFile, format: str) -> None:
        self.name, self.format, self._text = text.file.name, format, text
        self._in_array = text.head.lstrip().startswith("[")
        keys: dict[str, None] = {}
        last: dict[str, Any] = {}
        count = 0
        for records in self._records():  # all of them: a label may first appear on the last line
            keys.update({name: None for record in records.values() for name in record})
            count, last = count + len(records), next(reversed(records.values()), last)
            if count > 1:
                check_width(len(keys), self.name)
        if count == 1 and not self._in_array and _holds_table(last):
            raise ProfilerError(
                f"{self.name} is one JSON object that holds a whole table, by columns, by index or "
                f"under a key; {_ADVICE}"
            )
        check_width(len(keys), self.name)
        self._keys = list(keys)
        names = [name.encode(errors="replace").decode() for name in keys]
        self.header = Header(distinct_names(names), 0, None if names == [""] else self._keys)

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        wanted = chosen(self.header, columns)
        keys = [self._keys[position] for position in wanted.values()]
        for records in self._records():
            rows = [[cell_text(each.get(name)) for name in keys] for each in records.values()]
            cells = [unpack_lists(column) for column in transposed(rows, len(keys))]
            yield batch(list(wanted), cells, list(records))

    def _records(self) -> Iterator[Records]:
        """The records of each block, by row number."""
        return self._from_lines() if self.format == "jsonl" else self._from_stream()

    def _from_lines(self) -> Iterator[Records]:
        number = 0
        for lines in self._text.lines():
            records = {}
            for line in lines:
                number += 1
                if not line.strip():
                    continue
                try:
                    records[number] = {**JSON.decode(line)}
                except (ValueError, TypeError, RecursionError) as error:
                    raise self._broken(number) from error
            yield records

    def _from_stream(self) -> Iterator[Records]:
        """Decode a value at a time, so that an array of any size is read in bounded memory."""
        rest, number, is_open = "", 1, False
        for block in chain(self._text.blocks(), [None]):
            text, position = rest + (block or ""), 0
            records: Records = {}
            while (position := _skip(text, position)) < len(text):
                if text[position] == ("]" if is_open else "["):
                    position, is_open = position + 1, not is_open
                    continue
                try:
                    value, end = JSON.raw_decode(text, position)
                except (ValueError, RecursionError):
                    break  # the value may go on in the next block
                if block is not None and not isinstance(value, dict) and len(text) - end < 3:
                    break  # and so may a number
                if isinstance(value, list):
                    raise ProfilerError(f"{self.name} is a JSON list of lists; {_ADVICE}")
                records[number] = value if isinstance(value, dict) else {"": value}
                number, position = number + 1, end
            rest = text[position:]
            self._text.check_row(rest)
            yield records
        if rest or is_open:
            raise self._broken(number)

    def _broken(self, number: int) -> ProfilerError:
        return ProfilerError(f"{self.name}, row {number}: not one whole JSON object")


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _holds_table(record: dict[str, Any]) -> bool:
    """Whether a file's only object is a table in one of pandas' other forms, or wraps one."""
    nested = [value for value in record.values() if isinstance(value, list | dict)]
    wraps = any(isinstance(item, list | dict) for value in nested for item in value)
    return wraps or 0 < len(nested) == len(record)
