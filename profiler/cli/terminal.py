"""Results go to stdout; notices and progress go to stderr. Nothing printed can drive a terminal."""

import io
import json
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from profiler import progress
from profiler.cli.bars import Bars, announcing
from profiler.evaluate.tables import Rows, grid

# Control characters but for tab and line feed, those that reorder text, and lone surrogates.
_HARMFUL = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"


def harmless(text: str, *, one_line: bool = False) -> str:
    """Spell out control characters, in the way that JSON does."""
    pattern = f"[\t\n{_HARMFUL}]" if one_line else f"[{_HARMFUL}]"
    return re.sub(pattern, lambda found: f"\\u{ord(found[0]):04x}", text)


def show(text: str = "") -> None:
    """Print a result."""
    print(harmless(text), flush=True)


def tell(text: str) -> None:
    """Print a notice."""
    print(harmless(text, one_line=True), file=sys.stderr, flush=True)


def show_json(result: Any) -> None:
    """Print a result as JSON."""
    show(json.dumps(result, ensure_ascii=False, indent=2))


def show_table(rows: Rows, title: str | None = None) -> None:
    """Print dicts as aligned columns under their keys, and then a blank line."""
    if rows:
        columns, cells, numeric = grid(rows)
        show_grid([columns, *cells], numeric, title)


def show_grid(cells: Sequence[Sequence[str]], numeric: Sequence[bool], title: str | None) -> None:
    """Print rows of text as columns. Unlike a rich table, it never wraps or cuts a cell."""
    from rich.cells import cell_len

    safe = [[harmless(text, one_line=True) for text in row] for row in cells]
    widths = [max(map(cell_len, column)) for column in zip(*safe, strict=True)]

    def padded(text: str, width: int, right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if right else text + space

    lines = ["  ".join(map(padded, row, widths, numeric)).rstrip() for row in safe]
    show("\n".join([*([harmless(title, one_line=True)] if title else []), *lines, ""]))


def prepare_streams() -> None:
    """Whatever the locale, write UTF-8 to a pipe or file, and escape what a terminal lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notices and progress while a command runs."""
    handler, level = _Notices(), progress.notices.level
    progress.notices.addHandler(handler)
    progress.notices.setLevel(logging.INFO)
    bars = Bars()

    def display(title: str, total: int | None) -> Any:
        title = harmless(title, one_line=True)
        return bars.step(title, total) if sys.stderr.isatty() else announcing(title)

    try:
        with progress.showing(display):
            yield
    finally:
        bars.close()
        progress.notices.removeHandler(handler)
        progress.notices.setLevel(level)


class _Notices(logging.Handler):
    """Says each thing once, however many folds or batches find it."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if text not in self.said:
            self.said.add(text)
            tell(text)
