"""Taking a table out of what it is compressed or archived in."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO, Any

from profiler.errors import ProfilerError

#: What reading damaged or incomplete compressed data raises.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_LAYERS = 3  # such as a gzip file in a zip
_NOTES = re.compile(r"(?i)(readme|licen[cs]e|说明).*|thumbs\.db|desktop\.ini")
#: Formats that are zips themselves, by a member that each has.
_NOT_TABLES = {
    "word/document.xml": "a Word document (docx)",
    "ppt/presentation.xml": "a PowerPoint presentation (pptx)",
    "model.json": "a profiler model",
}
_WORKBOOK_MEMBERS = ("[Content_Types].xml", "META-INF/manifest.xml")


def is_hidden(parts: tuple[str, ...]) -> bool:
    """Whether a path within a folder or a zip is hidden, a Hadoop marker or an Office lock."""
    return any(part.startswith((".", "_", "~$")) for part in parts)


def unpacked(stream: Any, name: str, opened: ExitStack) -> IO[bytes]:
    """The contents of a stream that can ``peek``. Closing ``opened`` closes every layer."""
    for _ in range(_LAYERS):
        inner = _inside(stream, name)
        if inner is None:
            break
        stream = opened.enter_context(inner)
    contents: IO[bytes] = stream
    return contents


def _inside(stream: Any, name: str) -> Any:
    start = stream.peek(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(stream)
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", start):
        return bz2.open(stream)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(stream)
    if re.match(rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18", start):
        import pyarrow as pa

        return io.BufferedReader(pa.CompressedInputStream(stream, "zstd"))
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _only_table(stream, name)
    return None


def _only_table(stream: IO[bytes], name: str) -> IO[bytes] | None:
    """The one table in a zip, or None if the zip is a workbook."""
    try:
        archive = zipfile.ZipFile(stream)
    except zipfile.BadZipFile as error:
        raise ProfilerError(
            f"cannot read {name} as a workbook or a zip: it is damaged or cut short"
        ) from error
    members = archive.namelist()
    for member, kind in _NOT_TABLES.items():
        if member in members and len(members) > 1:
            raise ProfilerError(f"{name} is {kind}, not a table; give the data as CSV or Parquet")
    if any(member in members for member in _WORKBOOK_MEMBERS):
        stream.seek(0)
        return None
    files = [m for m in members if not m.endswith("/") and not is_hidden(PurePosixPath(m).parts)]
    tables = [file for file in files if not _NOTES.fullmatch(PurePosixPath(file).name)] or files
    if len(tables) != 1:
        shown = f" ({', '.join(map(repr, tables[:5]))})" if tables else ""
        raise ProfilerError(
            f"{name} is a zip of {len(tables)} files{shown}, and only a zip of one table is read; "
            "unpack it, and give the file or the folder"
        )
    try:
        return archive.open(tables[0])
    except RuntimeError as error:  # a password, or a method that zipfile lacks
        cause = "it has a password" if "encrypted" in str(error) else error
        raise ProfilerError(f"cannot read the zip {name}: {cause}; unpack it first") from error
