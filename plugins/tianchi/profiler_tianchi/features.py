"""The query that computes the catalogue's features for the table ``candidates``.

Every part reaches the log through `_earlier`, or through the pair's last visit that it finds, so
no feature sees the candidate's day. DuckDB drops the aggregates that no chosen feature needs.
"""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from profiler_tianchi.catalogue import FEATURES, LEVELS, RANKS, SIGNALS, last_hour, measures
from profiler_tianchi.log import HISTORY, WEEK, Log, each_behaviour

KEYS = ["day", "user_id", "item_id"]
_BATCH_VECTORS = 50  # DuckDB's vectors, of 2,048 rows each
_GEOHASH_LENGTH = 12


def _columns(formulas: Mapping[str, str], prefix: str = "") -> str:
    return ", ".join(f"({sql})::FLOAT AS {prefix}{name}" for name, sql in formulas.items())


def _earlier(table: str, wanted: str) -> str:
    return f"{wanted}.day - {table}.day BETWEEN 1 AND {HISTORY}"


# Each candidate pair with its last visit. Hours are held as a bit mask, so a mask of `later` or
# more has an hour after that visit.
_OWN = f"""
    SELECT candidates.day, user_id, item_id, max(visits.day) AS last_day,
        arg_max(category, visits.day) AS category, arg_max(views, visits.day) AS views,
        2 << {last_hour("arg_max(hours, visits.day)")} AS later
    FROM candidates JOIN visits USING (user_id, item_id)
    WHERE {_earlier("visits", "candidates")} GROUP BY ALL
"""

_RANKS = f"""
    SELECT own.day, own.user_id, own.item_id,
        {_columns(RANKS)}
    FROM own JOIN visits AS other ON other.user_id = own.user_id AND other.day = own.last_day
    GROUP BY ALL
"""

_NEARNESS = f"""
    WITH located AS (SELECT day, user_id, item_id, geohash FROM own JOIN items USING (item_id)
                     WHERE geohash <> ''),
    whereabouts AS (
        SELECT wanted.day, user_id, max((places.day, hour, geohash))[3] AS place
        FROM (SELECT DISTINCT day, user_id FROM located) AS wanted JOIN places USING (user_id)
        WHERE {_earlier("places", "wanted")} GROUP BY ALL
    )
    SELECT day, user_id, item_id,
        max(if(size <= length(place) AND starts_with(geohash, place[:size]), size, 0)) AS shared
    FROM located JOIN whereabouts USING (day, user_id), range(1, {_GEOHASH_LENGTH + 1}) AS _(size)
    GROUP BY ALL
"""


def _level(level: str) -> str:
    """A level's measures for each day and key that a candidate has.

    Visits are summed by day first, so a category's thousands are read once and not once a day.
    """
    keys = ", ".join(LEVELS[level])
    return f"""
        WITH wanted AS (SELECT DISTINCT day, {keys} FROM own),
        daily AS (
            SELECT {keys}, day, {each_behaviour(f"least({{b}}_gap, {WEEK}) AS {{b}}_gap")},
                {each_behaviour("sum({b}s)::INT AS {b}s, sum(late_{b}s)::INT AS late_{b}s")},
                {each_behaviour("sum(({b}s > 0)::INT)::INT AS {b}_visits")},
                {each_behaviour("bit_or({b}_hours) AS {b}_hours")},
                {each_behaviour(last_hour("bit_or({b}_hours)") + " AS last_{b}")},
                {last_hour("bit_or(hours)")} AS last_visit,
                {last_hour("bit_or(cart_hours | favourite_hours)")} AS last_intent,
                count(*)::INT AS visits,
                sum(if(gap = 1, 1, 0))::INT AS next_day_visits,
                sum(if(buys > 0 AND gap <= {WEEK}, 1, 0))::INT AS delayed_buys,
                sum(if(buys > 0 AND buy_gap <= {HISTORY}, 1, 0))::INT AS rebuys
            FROM (FROM visits SEMI JOIN wanted USING ({keys}))
            LEFT JOIN returns USING (user_id, item_id, day)
            WHERE day >= $first - {HISTORY} AND day < $last GROUP BY ALL
        )
        SELECT day, {keys},
            {_columns(measures(level), f"{level}_")}
        FROM (
            SELECT wanted.day, daily.* EXCLUDE day, wanted.day - daily.day AS age
            FROM wanted JOIN daily USING ({keys}) WHERE {_earlier("daily", "wanted")}
        )
        GROUP BY ALL
    """


def compute(log: Log, names: Sequence[str] = FEATURES) -> Iterator[pd.DataFrame]:
    """Yield the candidates' `KEYS` and these features, in parts, sorted by the keys."""
    database = log.database
    database.execute(f"CREATE OR REPLACE TABLE own AS {_OWN}")
    [(first, last)] = database.execute("SELECT min(day), max(day) FROM own").fetchall()
    joins = "\n".join(
        f"JOIN ({_level(level)}) USING (day, {', '.join(keys)})" for level, keys in LEVELS.items()
    )
    # Names come from the catalogue, never from the caller.
    chosen = [name for name in FEATURES if name in names]
    query = f"""
        SELECT {", ".join([*KEYS, *chosen])} FROM (
            SELECT *, coalesce(shared, -1)::FLOAT AS nearness,
                {_columns(SIGNALS)}
            FROM own {joins}
            JOIN ({_RANKS}) USING (day, user_id, item_id)
            LEFT JOIN ({_NEARNESS}) USING (day, user_id, item_id)
        )
        ORDER BY day, user_id, item_id
    """
    # Not through a relation: in DuckDB 1, one with parameters may lose the order of its rows.
    with database.cursor() as cursor:
        cursor.execute(query, {"first": first, "last": last})
        while len(batch := cursor.fetch_df_chunk(_BATCH_VECTORS)):
            yield batch
