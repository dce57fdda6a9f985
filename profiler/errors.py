"""The exceptions that stand for a user's mistake."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager


class ProfilerError(ValueError):
    """Bad input, a bad option or a bad model file. The message names the cause and the remedy.

    The command line prints it on one line and exits with status 2.
    """


class AmbiguousError(ProfilerError):
    """Input that can be read in several ways, each with the options that ask for it.

    ``readings`` maps a few words, such as "each row is a user", to keyword options, such as
    ``{"no_id": True}``. The command line prints the whole command for each.
    """

    def __init__(self, cause: str, readings: Mapping[str, Mapping[str, object]]) -> None:
        self.cause, self.readings = cause, readings
        ways = (f"{shlex.join(flags(options))} if {way}" for way, options in readings.items())
        super().__init__(f"{cause}; give {', or '.join(ways)}")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.cause, self.readings)


def flags(options: Mapping[str, object]) -> list[str]:
    """Keyword options as they are typed on the command line."""
    words = []
    for name, given in options.items():
        flag = name.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            else:
                words += [f"--{flag}", str(value)]
    return words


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
