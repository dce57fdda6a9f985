"""Where input comes from: files, folders and standard input, compressed or not."""

import io
import os
import re
import shutil
import stat
import sys
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from profiler.errors import ProfilerError
from profiler.io.packing import DAMAGE, is_hidden, unpacked

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
#: The encodings that are found unasked, for users' text and for tables alike.
ENCODINGS = (*_UNICODE, "gb18030", "big5", "cp932", "cp1252")

#: The fields of a `Source` that every reading command takes as options.
SOURCE_OPTIONS = ("encoding", "delimiter", "header", "quotes", "timezone")

Location = str | os.PathLike[str]

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "\\x01": "\x01", "\\001": "\x01", "space": " "}
_HIVE_MISSING = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    """One input that reads the same each time, and the name to give it in messages."""

    name: str
    path: Path
    #: The columns that folders such as ``dt=2024-03-01`` give to every row.
    partitions: dict[str, str] = field(default_factory=dict, compare=False)
    #: The copy of a pipe, which is read in place of ``path``.
    copy: IO[bytes] | None = field(default=None, compare=False, repr=False)
    _first_seen: os.stat_result = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        seen = os.fstat(self.copy.fileno()) if self.copy else self.path.stat()
        object.__setattr__(self, "_first_seen", seen)

    @property
    def size(self) -> int:
        """The number of bytes as stored."""
        return self._first_seen.st_size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, decompressed. Reading fails if it has changed since it was listed."""
        try:
            with ExitStack() as opened:
                stored = self.copy or opened.enter_context(self.path.open("rb", buffering=0))
                stream = io.BufferedReader(_Unchanged(stored, self._first_seen, self.name))
                yield unpacked(stream, self.name, opened)
        except DAMAGE as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise ProfilerError(f"cannot read {self.name}: {cause}") from error


class _Unchanged(io.RawIOBase):
    """Reads an open file from a position of its own, and checks each time that it is the same."""

    _lock = threading.Lock()  # the readers of a pipe's copy share one open file

    def __init__(self, stored: Any, first_seen: os.stat_result, name: str) -> None:
        self._stored, self._first_seen, self._name = stored, first_seen, name
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = (0, self._position, self._first_seen.st_size)[whence] + offset
        if position < 0:
            raise OSError("a position before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            self._stored.seek(self._position)
            count: int = self._stored.readinto(buffer)
        if _version(os.fstat(self._stored.fileno())) != _version(self._first_seen):
            raise ProfilerError(
                f"{self._name} changed while it was being read; run again when it is complete, "
                "or on a copy"
            )
        self._position += count
        return count


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Source:
    r"""Input files, and how to read them. Whatever takes a path to data also takes a source.

    Parameters
    ----------
    paths : path or sequence of paths
        Files, folders, or ``"-"`` for standard input.
    encoding : str, optional
        The encoding of text files. By default it is detected.
    delimiter : str, optional
        What separates the columns: ``"tab"``, one character, or symbols such as ``"||"``. By
        default it is detected.
    encodings : sequence of str, optional
        The candidates for detection. By default, Unicode, GB18030, Big5, cp932 and cp1252.
    header : bool, optional
        Whether the first row holds headings. By default it is judged from the data.
    quotes : bool, optional
        Whether a quotation mark at the start of a cell quotes it. By default it is judged from the
        data.
    timezone : str, optional
        The zone that times are read in, as an IANA name or an offset.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler.io import Source, read_table
    >>> _ = Path("cities.txt").write_text("1|杭州\n2|成都\n", "gb18030")
    >>> read_table(Source("cities.txt", "gb18030", "|", header=False)).frame.values.tolist()
    [['1', '杭州'], ['2', '成都']]
    """

    paths: "Location | Sequence[Location | File | Source]"
    encoding: str | None = None
    delimiter: str | None = None
    encodings: Sequence[str] | None = None
    header: bool | None = None
    quotes: bool | None = None
    timezone: str | None = None

    def __post_init__(self) -> None:
        for name in ("encoding", "delimiter", "timezone"):
            if not isinstance(value := getattr(self, name), str | None):
                raise ProfilerError(f"--{name} must be text; got {value!r}")
        if self.delimiter is not None:
            delimiter = _DELIMITER_NAMES.get(self.delimiter.lower(), self.delimiter)
            if not re.fullmatch(r'[^"\r\n\0]|[^\w"\r\n\0]{2,}', delimiter.replace("_", "-")):
                raise ProfilerError(
                    "--delimiter must be 'tab', one character, or symbols such as '||', not "
                    f"{self.delimiter!r}"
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
        return [one.path if isinstance(one, File) else one for one in self._parts]

    @property
    def _parts(self) -> list[Path | File]:
        given = [self.paths] if isinstance(self.paths, str | os.PathLike) else self.paths
        nested = (one._parts if isinstance(one, Source) else [one] for one in given)
        return [one if isinstance(one, File) else Path(one) for some in nested for one in some]

    @property
    def name(self) -> str:
        """What to call the source in a message."""
        return ", ".join(map(_name, self._parts))

    @cached_property
    def files(self) -> list[File]:
        """Every file once, however many links lead to it; those of a folder in name order."""
        seen: set[Path] = set()
        try:
            files = [file for path in self._parts for file in _files(path, seen)]
        except OSError as error:
            place = error.filename or self.name
            raise ProfilerError(f"cannot read {place}: {error.strerror}") from error
        if not files:
            raise ProfilerError(f"there are no files in {self.name or 'the list of inputs'}")
        return files


Readable = Source | Location | Sequence[Location]


def is_data_file(path: Path, folder: Path) -> bool:
    """Whether reading a folder takes this path: not hidden, a Hadoop marker or an Office lock."""
    return not is_hidden(path.relative_to(folder).parts)


def _name(path: Path | File) -> str:
    if isinstance(path, File):
        return path.name
    return "standard input" if str(path) == "-" else str(path)


def _files(path: Path | File, seen: set[Path]) -> list[File]:
    if isinstance(path, File):
        return [path]
    if str(path) == "-":
        return [spool(_name(path), sys.stdin.buffer)]
    if not path.exists():
        raise ProfilerError(f"cannot read {path}: there is no such file or folder")
    if not path.is_dir() and not path.is_file():
        with path.open("rb") as pipe:
            return [spool(str(path), pipe)]
    folder = Path(os.path.abspath(path if path.is_dir() else path.parent))  # noqa: PTH100
    above = list(takewhile(lambda name: "=" in name, reversed(folder.parts)))[::-1]
    return [
        File(str(file), file, _partitions([*above, *file.relative_to(path).parts[:-1]]))
        for file in sorted(_walk(path, seen))
    ]


def _walk(top: Path, seen: set[Path]) -> Iterator[Path]:
    """The data files at or below a path. Links come last, so that a file keeps its real name."""
    waiting = deque([top])
    while waiting:
        path = waiting.popleft()
        mode = path.stat().st_mode  # a broken link is an error: it may stand for a day's users
        if (real := path.resolve()) in seen:
            continue
        seen.add(real)
        if stat.S_ISREG(mode):
            yield path
        elif stat.S_ISDIR(mode):
            for inner in sorted(path.iterdir()):
                if not is_hidden((inner.name,)):
                    (waiting.append if inner.is_symlink() else waiting.appendleft)(inner)


def _partitions(folders: Sequence[str]) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
    return {unquote(k): "" if v == _HIVE_MISSING else unquote(v) for k, v in pairs if k}


def spool(name: str, pipe: IO[bytes]) -> File:
    """Copy a pipe, as grouping users takes two passes.

    The copy has no name in any folder, so it is gone however the process ends.
    """
    copy = tempfile.TemporaryFile(prefix="profiler-")  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    copy.flush()
    file = File(name, Path(f"/dev/fd/{copy.fileno()}"), copy=copy)
    weakref.finalize(file, copy.close)
    return file
