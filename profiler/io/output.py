"""Outputs are written whole or not at all, and never over an input."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from profiler.errors import ProfilerError, require_file_name
from profiler.io.source import Location, Readable, Source, is_data_file


def check_output(path: Location, inputs: Iterable[Readable | None] | Readable = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    if str(path) == "-":
        return
    require_file_name(path)
    sources = [inputs] if isinstance(inputs, Source | str | os.PathLike) else inputs
    with _explained(path):
        target = Path(os.path.realpath(path))
        if target.is_dir():
            raise ProfilerError(f"cannot write {path}: it is a folder; give a file name")
        if not target.parent.is_dir():
            raise ProfilerError(f"cannot write {path}: there is no folder {Path(path).parent}")
        for source in filter(None, sources):
            for given in Source.of(source).locations:
                _check_apart(target, Path(os.path.realpath(given)), path)
        if target.exists() and not os.access(target, os.W_OK):
            raise ProfilerError(f"cannot write {path}: it is read-only")
        if not _is_device(Path(path)):
            tempfile.TemporaryFile(dir=target.parent).close()


@contextmanager
def atomic_output(path: Location) -> Iterator[Path]:
    """Give a temporary path, which replaces ``path`` only if the block ends without an error."""
    require_file_name(path)
    with _explained(path):
        if _is_device(Path(path)):
            yield Path(path)
            return
        target = Path(os.path.realpath(path))  # write through a link, not over it
        draft = target.with_name(f".profiler-{secrets.token_hex(6)}{target.suffix}")
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _check_apart(target: Path, given: Path, shown: Location) -> None:
    if given.is_dir() and target.is_relative_to(given) and is_data_file(target, given):
        raise ProfilerError(f"cannot write {shown}: it is inside the input folder {given}")
    # A folder may link to files that lie outside it.
    files = Source(given).files if target.exists() and (given.is_file() or given.is_dir()) else []
    if any(target.samefile(file.path) for file in files):
        raise ProfilerError(f"cannot write {shown}: it is also an input; choose another name")


def _is_device(path: Path) -> bool:
    """A pipe or /dev/null has no old content to protect, and must not be replaced."""
    return path.is_char_device() or path.is_fifo()


@contextmanager
def _explained(path: Location) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ProfilerError(f"cannot write {path}: {error.strerror or error}") from error
