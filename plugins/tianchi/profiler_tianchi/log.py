"""A behaviour log in DuckDB, boiled down to visits: what one user did with one item on one day.

A day is a number, counted from 1970-01-01. The hours of a day are the bits of an integer.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

import duckdb
import pandas as pd
import pyarrow as pa

from profiler import Model, ProfilerError, step, thread_count
from profiler.io import ScratchDatabase
from profiler_tianchi.clock import replacement_hours
from profiler_tianchi.coverage import Coverage

#: In the order of their codes, 1 to 4.
BEHAVIOURS = ("view", "favourite", "cart", "buy")
#: Events from this hour on count as late in the day.
LATE_HOUR = 21
#: No feature looks further back than this many days, however long the log.
HISTORY = 28
#: Distinct counts look back at most this many days.
WEEK = 7
#: Whether an item is one of those to predict and score.
LISTED = "(NOT $has_items OR item_id IN (SELECT item_id FROM items))"

#: The most memory that DuckDB takes, beside that of each thread.
SHARED_BYTES = 1_400_000_000
_THREAD_BYTES = 200_000_000


def each_behaviour(template: str) -> str:
    """A SQL list, with ``{b}`` as the name of each behaviour in turn and ``{code}`` as its code."""
    return ", ".join(template.format(b=b, code=code) for code, b in enumerate(BEHAVIOURS, 1))


_TABLES = """
CREATE TABLE events (user_id TEXT, item_id TEXT, category TEXT, behaviour INT1, day INT, hour INT1);
CREATE TABLE places (user_id TEXT, day INT, hour INT1, geohash TEXT);
CREATE TABLE items (item_id TEXT, geohash TEXT);
"""

_VISITS = f"""
CREATE TABLE visits AS
WITH by_day AS (
    SELECT user_id, item_id, day, min(category) AS category,
        {each_behaviour("sum((behaviour = {code})::INT)::INT AS {b}s")},
        {each_behaviour("sum((behaviour = {code} AND late)::INT)::INT AS late_{b}s")},
        {each_behaviour("bit_or((behaviour = {code})::INT << hour) AS {b}_hours")}
    FROM (SELECT *, hour >= {LATE_HOUR} AS late FROM events) GROUP BY ALL
)
SELECT *, view_hours | favourite_hours | cart_hours | buy_hours AS hours FROM by_day;
DROP TABLE events;

-- Days since the pair's previous visit, and since its previous behaviour of each kind. Few pairs
-- have a second visit, and only those are sorted.
CREATE TABLE returns AS
WITH again AS (SELECT user_id, item_id FROM visits GROUP BY ALL HAVING count(*) > 1)
SELECT user_id, item_id, day, day - max(day) OVER earlier AS gap,
    {each_behaviour("day - max(if({b}s > 0, day, NULL)) OVER earlier AS {b}_gap")}
FROM visits SEMI JOIN again USING (user_id, item_id)
WINDOW earlier AS (
    PARTITION BY user_id, item_id ORDER BY day ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
)
QUALIFY gap <= {HISTORY};
"""


@dataclass(frozen=True, eq=False)
class Log:
    """An open log. Its tables are ``visits``, ``returns``, ``places`` and ``items``."""

    database: duckdb.DuckDBPyConnection
    events: int
    #: Whether an item list limits what is predicted and scored.
    has_items: bool
    coverage: Coverage

    @cached_property
    def purchases(self) -> pd.Series:
        """The number of pairs bought on each whole day, in order."""
        query = "SELECT day, count_if(buys > 0)::INT AS n FROM visits GROUP BY day ORDER BY day"
        return self.database.execute(query).df().set_index("day")["n"].loc[self.coverage.whole_days]

    @property
    def first_day(self) -> int:
        return int(self.purchases.index[0])

    @property
    def last_day(self) -> int:
        return int(self.purchases.index[-1])

    def bought(self, day: int) -> pd.DataFrame:
        """Every pair bought on a day, of the listed items if there is a list."""
        query = f"SELECT user_id, item_id FROM visits WHERE day = $day AND buys > 0 AND {LISTED}"
        return self.database.execute(query, {"day": day, "has_items": self.has_items}).df()


@contextmanager
def open_log(
    events: Iterable[pa.Table],
    items: Iterable[pa.Table] | None = None,
    jobs: int | None = None,
    model: Model | None = None,
) -> Iterator[Log]:
    """Load what `read_events` and `read_items` yield, for ``model`` or else for training.

    Nothing stays on disk afterwards.
    """
    threads = thread_count(jobs)
    scratch = ScratchDatabase("the log", SHARED_BYTES + threads * _THREAD_BYTES, threads)
    with closing(scratch), scratch.explained():
        yield _load(scratch.connection, events, items, model)


def _load(
    database: duckdb.DuckDBPyConnection,
    events: Iterable[pa.Table],
    items: Iterable[pa.Table] | None,
    model: Model | None,
) -> Log:
    database.execute(f"SET preserve_insertion_order = false; {_TABLES}")
    for batch in items or ():
        database.register("batch", batch)
        database.execute("INSERT INTO items SELECT DISTINCT item_id, geohash FROM batch")
    count = 0
    with step("Reading events") as advance:
        for batch in events:
            database.register("batch", batch)
            database.execute("INSERT INTO events BY NAME SELECT * EXCLUDE geohash FROM batch")
            if items is not None:
                database.execute(
                    "INSERT INTO places SELECT DISTINCT user_id, day, hour, geohash "
                    "FROM batch WHERE geohash <> ''"
                )
            count += len(batch)
            advance(len(batch))
    coverage = _coverage(database)
    coverage.report()
    days, hour = replacement_hours(coverage, model)
    for table in ("events", "places") if days else ():
        update = (
            f"UPDATE {table} SET hour = $hour WHERE hour <> $hour AND day IN (FROM unnest($days))"
        )
        database.execute(update, {"hour": hour, "days": days})
    with step("Summing events by day"):
        database.execute(_VISITS)
    known = "FROM items SEMI JOIN visits USING (item_id) LIMIT 1"
    if items is not None and not database.execute(known).fetchall():
        raise ProfilerError("no item of --items is in the log, so there is nothing to predict")
    return Log(database, count, items is not None, coverage)


def _coverage(database: duckdb.DuckDBPyConnection) -> Coverage:
    counts = database.execute("SELECT day, hour, count(*) AS n FROM events GROUP BY ALL").df()
    by_hour = counts.pivot_table("n", "day", "hour", "sum", fill_value=0)
    return Coverage(by_hour.reindex(columns=range(24), fill_value=0))
