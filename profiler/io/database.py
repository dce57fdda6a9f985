"""A DuckDB database for work that may not fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory, gettempdir

from profiler.errors import ProfilerError

_UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB")


class ScratchDatabase:
    """A DuckDB database that spills to a temporary folder, and never fetches an extension.

    Parameters
    ----------
    what : str
        What it holds, for the error when there is no room.
    memory : int
        The most bytes to take before working on disk. A small machine gives it less.
    threads : int, default 1
        How many threads its queries use.

    Attributes
    ----------
    connection : duckdb.DuckDBPyConnection
        The open database.

    Examples
    --------
    >>> from contextlib import closing
    >>> from profiler.io import ScratchDatabase
    >>> with closing(ScratchDatabase("the log", 10**8)) as scratch, scratch.explained():
    ...     scratch.connection.execute("SELECT count(*) FROM range(3)").fetchall()
    [(3,)]
    """

    def __init__(self, what: str, memory: int, threads: int = 1) -> None:
        import duckdb

        self._what = what
        self._folder = TemporaryDirectory(prefix="profiler-", ignore_cleanup_errors=True)
        self.connection = duckdb.connect(
            config={
                "threads": threads,
                "temp_directory": self._folder.name,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )
        # DuckDB's default is most of the machine's memory, which would leave none for training.
        [(default,)] = self.connection.execute("SELECT current_setting('memory_limit')").fetchall()
        amount, unit = default.split()
        limit = min(memory, int(float(amount) * 1024 ** _UNITS.index(unit)) // 2)
        self.connection.execute(f"SET memory_limit = '{limit:d}B'; SET enable_progress_bar = false")

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Within this context, a lack of memory or disk raises a `ProfilerError`."""
        import duckdb

        try:
            yield
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise ProfilerError(
                f"no room for {self._what} in memory and {gettempdir()}; set TMPDIR to a larger "
                f"disk ({str(error).splitlines()[0]})"
            ) from error

    def close(self) -> None:
        """Close the database and delete what it spilled."""
        self.connection.close()
        self._folder.cleanup()
