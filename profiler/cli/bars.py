"""The progress of long steps on stderr: bars on a terminal, and a plain line in a log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from profiler.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress

#: A step that ends sooner than this is not worth a line in a log.
QUIET_SECONDS = 3.0


@contextmanager
def announcing(title: str) -> Iterator[Advance]:
    """Name a step once it has run for a while."""
    timer = threading.Timer(QUIET_SECONDS, lambda: sys.stderr.write(f"{title}...\n"))
    timer.daemon = True
    timer.start()
    try:
        yield lambda done: None
    finally:
        timer.cancel()


class Bars:
    """A bar for each step under way. They vanish when the last one ends."""

    def __init__(self) -> None:
        self.progress: Progress | None = None

    @contextmanager
    def step(self, title: str, total: int | None) -> Iterator[Advance]:
        progress = self.progress = self.progress or _started()
        bar = progress.add_task(title, total=total)
        try:
            yield lambda done: progress.advance(bar, done)
        finally:
            progress.remove_task(bar)
            if not progress.tasks:
                self.close()

    def close(self) -> None:
        """Give the terminal back, even if an error left a step open inside a generator."""
        if self.progress:
            self.progress.stop()
        self.progress = None


def _started() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(text_format_no_percentage="{task.completed:,.0f}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    )
    progress.start()
    return progress
