"""The exceptions that stand for a user's mistake."""

import os
import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager


class ProfilerError(ValueError):
    """Bad input, a bad option or a bad model file. The message names the cause and the remedy.

    It is a ``ValueError``. The command line prints it on one line and exits with status 2.

    Examples
    --------
    >>> from profiler import ProfilerError, Recipe
    >>> try:
    ...     Recipe("mine", folds=1)
    ... except ProfilerError as error:
    ...     print(error)
    folds must be a whole number from 2 up; got 1
    """


class AmbiguousError(ProfilerError):
    """Input that can be read in several ways. The user must choose, as a guess could be wrong.

    The command line prints the whole command for each reading.

    Parameters
    ----------
    cause : str
        What is unclear.
    readings : mapping
        For each reading, a few words that describe it, and the keyword options that ask for it.

    Examples
    --------
    >>> from profiler import AmbiguousError
    >>> readings = {"n is the id": {"id_column": "n"}, "each row is a user": {"no_id": True}}
    >>> print(AmbiguousError("n may be an id", readings))
    n may be an id; give --id-column n if n is the id, or --no-id if each row is a user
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
    """Raise a `ProfilerError` that lists the choices, unless a setting is one of them.

    Parameters
    ----------
    name : str
        What the message calls the setting.
    value : object
        What the user gave.
    allowed : collection
        The values that are accepted.

    Examples
    --------
    >>> from profiler import require_choice
    >>> require_choice("unit", "line", ["word", "char"])
    Traceback (most recent call last):
    profiler.errors.ProfilerError: unit must be one of word, char; got 'line'
    """
    if value not in list(allowed):
        raise ProfilerError(f"{name} must be one of {', '.join(map(str, allowed))}; got {value!r}")


def require_file_name(output: object) -> None:
    """Refuse an output that ends in a slash. Call it before `Path`, which drops the slash."""
    if str(output).endswith(("/", os.sep)):
        raise ProfilerError(f"cannot write {output}: it is a folder; give a file name")


@contextmanager
def blaming(part: str) -> Iterator[None]:
    """Name ``part`` when a library refuses the options that a user's recipe passed on to it."""
    try:
        yield
    except ProfilerError:
        raise
    except (ValueError, TypeError) as error:
        raise ProfilerError(f"{part}: {error}") from error
