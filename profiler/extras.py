"""The message for an optional part of the product whose packages are missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from profiler.errors import ProfilerError


@contextmanager
def needing(*packages: str, purpose: str) -> Iterator[None]:
    """Around imports: if one of the packages is missing, give the command that installs them.

    The command names the packages and not the extra, because this project is not on PyPI.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] not in packages:
            raise
        raise ProfilerError(
            f"{purpose} needs {' and '.join(packages)}: pip install {' '.join(packages)}"
        ) from error
