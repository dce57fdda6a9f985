"""The one exception that stands for a user's mistake."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class ProfilerError(ValueError):
    """Bad input, a bad option or a bad model file. The message names the cause and the remedy.

    The command line prints it on one line and exits with status 2.
    """


def require_choice(name: str, value: object, allowed: Collection[object]) -> None:
    """Refuse a setting that is not one of ``allowed``."""
    if value not in list(allowed):
        raise ProfilerError(f"{name} must be one of {', '.join(map(str, allowed))}; got {value!r}")


@contextmanager
def blaming(part: str) -> Iterator[None]:
    """Name ``part`` when a library refuses the options that a user's recipe passed on to it."""
    try:
        yield
    except ProfilerError:
        raise
    except (ValueError, TypeError) as error:
        raise ProfilerError(f"{part}: {error}") from error
