"""Which format a file has, and so which reader opens it."""

import re
from collections.abc import Collection

from profiler.errors import ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats.box import Box, is_box
from profiler.io.formats.columnar import Orc, Parquet
from profiler.io.formats.delimited import Delimited
from profiler.io.formats.fasttext import FastText, is_fasttext
from profiler.io.formats.json_records import JsonRecords, json_format
from profiler.io.formats.sheet import Sheet
from profiler.io.formats.workbook import Workbook
from profiler.io.source import Source

_BINARY = {
    "parquet": rb"PAR1\x15",
    "orc": rb"(?s)ORC.{0,20}[\0\x02-\x08]",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
}
_UNPACK = "unpack it, and give the file or the folder"
_EXPORT = "export the table as CSV or Parquet"
#: Formats of data that are not read, with the way out. chardet names images, audio and the like.
_NOT_READ = {
    rb"\x80[\x02-\x05][\x95c(\]})X]": ("a Python pickle", _EXPORT),
    rb"7z\xbc\xaf": ("a 7z archive", _UNPACK),
    rb"Rar!\x1a": ("a RAR archive", _UNPACK),
    rb"(?s).{257}ustar(\0| {2}\0)": ("a tar archive", _UNPACK),
    rb"\x04\x22\x4d\x18|\x89LZO|\xff\x06\0\0sNaPpY": ("compressed by LZ4, LZO or Snappy", _UNPACK),
    rb"SQLite format 3\0": ("an SQLite database", _EXPORT),
    rb"(?s).{8}DUCK.\0": ("a DuckDB database", _EXPORT),
    rb"%PDF-": ("a PDF document", _EXPORT),
    rb"Obj\x01\x02|Obj\x01[\x03-\x1f].avro": ("an Avro file", _EXPORT),
    rb"SEQ[\x04-\x06]|RCF\x01": ("a Hadoop SequenceFile or RCFile", _EXPORT),
    rb"\$FL[23]@": ("an SPSS file", _EXPORT),
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0": ("a Stata file", _EXPORT),
    rb"\0{12}\xc2\xea\x81\x60": ("a SAS file", _EXPORT),
    rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]": ("an R data file", _EXPORT),
    rb"ARROW1\0|FEA1\0|\xff{4}": ("a Feather or Arrow file", _EXPORT),
    rb"\x89HDF": ("an HDF5 file", _EXPORT),
    rb"\x93NUMPY": ("a NumPy array", _EXPORT),
}
_MARKUP = re.compile(r"(?i)\s*<(?:(\?xml)\s|!doctype html|html[\s>]|table[\s>]|meta\s)")


def open_sheet(text: TextFile, source: Source, expected: Collection[str]) -> Sheet:
    """Open a file by what it holds, whatever it is called."""
    match found := format_of(text):
        case "parquet":
            return Parquet(text.file)
        case "orc":
            return Orc(text.file)
        case "workbook":
            return Workbook(text.file, source, expected)
        case "jsonl" | "json":
            return JsonRecords(text, found)
        case "fasttext" if source.delimiter is None:
            return FastText(text)
        case "box":
            return Box(text, source)
    return Delimited(text, source, expected)


def format_of(text: TextFile) -> str:
    """One of parquet, orc, workbook, jsonl, json, fasttext, box and delimited.

    A format that is not read is refused by its name.
    """
    with text.file.open() as stream:
        start = stream.read(1024)
    for name, signature in _BINARY.items():
        if re.match(signature, start):
            return name
    for signature, (kind, remedy) in _NOT_READ.items():
        if re.match(signature, start):
            raise ProfilerError(f"{text.file.name} is {kind}, which is not read; {remedy}")
    if markup := _MARKUP.match(text.head):
        kind = "XML" if markup[1] else "HTML"
        raise ProfilerError(f"{text.file.name} is {kind}, which is not read; {_EXPORT}")
    if found := json_format(text):
        return found
    return "fasttext" if is_fasttext(text) else "box" if is_box(text) else "delimited"
