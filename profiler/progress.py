"""How the library reports on its work without printing: notices, and the progress of long steps.

Notices go to the ``profiler`` logger: ``warning`` where data was lost or changed, ``info`` for a
choice made on the user's behalf. Progress goes to whatever display the caller has installed.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

notices = logging.getLogger("profiler")
"""The logger ``profiler``, through which the library and its plugins tell the user things.

Use ``warning`` where data was lost or changed, and ``info`` for a choice made on the user's behalf.
The command line shows both on standard error.

Examples
--------
>>> from profiler import notices
>>> notices.info("took %r as the id", "customer")
"""

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)

#: The highest level of notice that the current thread leaves out.
muted_up_to = ContextVar("muted_up_to", default=logging.NOTSET)


def step(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Mark a long step, so that the command line shows its progress. Elsewhere it does nothing.

    Parameters
    ----------
    title : str
        What is being done, such as "Reading orders".
    total : int, optional
        The amount of work, if it is known in advance.

    Returns
    -------
    context manager
        It gives a function to call with each amount done.

    Examples
    --------
    >>> from profiler import step
    >>> with step("Reading orders", total=5) as advance:
    ...     for batch in ([1, 2, 3], [4, 5]):
    ...         advance(len(batch))
    """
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
