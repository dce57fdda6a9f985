"""Where input comes from: files, folders and standard input, compressed or not."""

import bz2
import gzip
import lzma
import os
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from profiler.errors import ProfilerError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
#: Candidate encodings for users' text. With cp1252 among them, damaged GB18030 would pass for it.
TEXT_ENCODINGS = (*_UNICODE, "gb18030", "big5", "cp932")
#: Candidate encodings for tables of numbers and categories.
TABLE_ENCODINGS = (*TEXT_ENCODINGS, "cp1252")

#: The fields of a `Source` that every reading command takes as options.
SOURCE_OPTIONS = ("encoding", "delimiter", "header", "quotes", "timezone")

Location = str | os.PathLike[str]

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "\\x01": "\x01", "\\001": "\x01", "space": " "}
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


@dataclass(frozen=True)
class File:
    """One input that can be read more than once, and the name to give it in messages."""

    name: str
    path: Path
    #: The columns that folders such as ``dt=2024-03-01`` give to every row.
    partitions: dict[str, str] = field(default_factory=dict, compare=False)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, decompressed."""
        try:
            with self.path.open("rb") as stored:
                start = stored.peek(8)
                magic = next((magic for magic in _DECOMPRESSORS if start.startswith(magic)), None)
                with _DECOMPRESSORS[magic](stored) if magic else stored as stream:
                    yield stream
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise ProfilerError(f"cannot read {self.name}: {cause}") from error


@dataclass(frozen=True)
class Source:
    """Files, folders or ``"-"`` for standard input, and how to read them.

    ``encoding`` and ``delimiter`` are found from the data unless given; ``encodings`` are the
    candidates, by default those of the reader. ``header`` says whether the first row holds
    headings, and ``quotes`` whether a quotation mark at the start of a cell quotes that cell; both
    are judged from the data unless given. ``timezone`` is the zone of times that state none.
    """

    paths: Location | Sequence[Location]
    encoding: str | None = None
    delimiter: str | None = None
    encodings: Sequence[str] | None = None
    header: bool | None = None
    quotes: bool | None = None
    timezone: str | None = None

    def __post_init__(self) -> None:
        if self.delimiter is not None:
            delimiter = _DELIMITER_NAMES.get(self.delimiter.lower(), self.delimiter)
            if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
                raise ProfilerError(
                    f"--delimiter must be one ASCII character or 'tab', not {self.delimiter!r}"
                )
            object.__setattr__(self, "delimiter", delimiter)

    @classmethod
    def of(cls, data: "Readable", **options: Any) -> "Source":
        """Make a source of a path, or give an existing one the options that are not None."""
        source = data if isinstance(data, Source) else cls(data)
        changed = {n: v for n, v in options.items() if v not in (None, "", getattr(source, n))}
        return replace(source, **changed) if changed else source

    @property
    def locations(self) -> list[Path]:
        """The paths as they were given."""
        given = [self.paths] if isinstance(self.paths, str | os.PathLike) else self.paths
        return [Path(path) for path in given]

    @property
    def name(self) -> str:
        """What to call the source in a message."""
        return ", ".join(map(_name, self.locations))

    @cached_property
    def files(self) -> list[File]:
        """Every file, those of a folder in name order."""
        try:
            files = [file for path in self.locations for file in _files(path)]
        except OSError as error:
            raise ProfilerError(f"cannot read {self.name}: {error.strerror}") from error
        if not files:
            raise ProfilerError(f"there are no files in {self.name or 'the list of inputs'}")
        return files


Readable = Source | Location | Sequence[Location]


def is_data_file(path: Path, folder: Path) -> bool:
    """Whether reading a folder takes this path: not hidden, a Hadoop marker or an Office lock."""
    return not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)


def _name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def _files(path: Path) -> list[File]:
    if str(path) == "-":
        return [_spool(_name(path), sys.stdin.buffer)]
    if path.is_dir():
        inside = sorted(each for each in path.rglob("*") if is_data_file(each, path))
        return [File(str(each), each) for each in inside if each.is_file()]
    if not path.exists():
        raise ProfilerError(f"cannot read {path}: there is no such file or folder")
    if path.is_file():
        return [File(str(path), path)]
    with path.open("rb") as pipe:
        return [_spool(str(path), pipe)]


def _spool(name: str, pipe: IO[bytes]) -> File:
    """Copy a pipe to a private file, as grouping users takes two passes."""
    handle, path = tempfile.mkstemp(prefix="profiler-")
    file = File(name, Path(path))
    weakref.finalize(file, file.path.unlink, missing_ok=True)
    with os.fdopen(handle, "wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return file
