"""The one exception that stands for a user's mistake."""

from collections.abc import Collection


class ProfilerError(ValueError):
    """Bad input, a bad option or a bad model file. The message names the cause and the remedy.

    The command line prints it on one line and exits with status 2.
    """


def require_choice(name: str, value: object, allowed: Collection[object]) -> None:
    """Refuse a setting that is not one of ``allowed``."""
    if value not in list(allowed):
        raise ProfilerError(f"{name} must be one of {', '.join(map(str, allowed))}; got {value!r}")
