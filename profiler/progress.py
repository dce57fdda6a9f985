"""How the library reports on its work without printing: notices, and the progress of long steps.

Notices go to the ``profiler`` logger: ``warning`` where data was lost or changed, ``info`` for a
choice made on the user's behalf. Progress goes to whatever display the caller has installed.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

notices = logging.getLogger("profiler")

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def step(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Mark a long step. The context gives a function to call with each amount done."""
    display = _display.get()
    return display(title, total) if display else nullcontext(lambda done: None)


@contextmanager
def showing(display: Display) -> Iterator[None]:
    """Send the steps taken inside this context to ``display``."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
