"""Which format a file has, and so which reader opens it."""

from collections.abc import Collection

from profiler.errors import ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats.columnar import Orc, Parquet
from profiler.io.formats.delimited import Delimited
from profiler.io.formats.jsonl import JsonLines
from profiler.io.formats.sheet import Sheet
from profiler.io.formats.workbook import Workbook
from profiler.io.source import Source


def open_sheet(text: TextFile, source: Source, expected: Collection[str]) -> Sheet:
    """Open a file by what it holds, whatever it is called."""
    match format_of(text):
        case "parquet":
            return Parquet(text.file)
        case "orc":
            return Orc(text.file)
        case "workbook":
            return Workbook(text.file, source, expected)
        case "jsonl":
            return JsonLines(text)
    return Delimited(text, source, expected)


def format_of(text: TextFile) -> str:
    """One of parquet, workbook, jsonl and delimited."""
    with text.file.open() as stream:
        magic = stream.read(5)
    if magic == b"PAR1\x15":
        return "parquet"
    if magic.startswith(b"ORC") and not magic.decode("latin-1").isprintable():
        return "orc"
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    start = "".join(text.head[:1000].split())
    if start.startswith('[{"'):
        raise ProfilerError(f"{text.file.name} is one JSON array; save it as JSON Lines or CSV")
    return "jsonl" if start.startswith('{"') or text.file.name.endswith(".jsonl") else "delimited"
