"""The pairs that are worth scoring for a day. Each comes from a visit on an earlier day."""

from collections.abc import Sequence

import pandas as pd

from profiler_tianchi.log import LISTED, Log

#: For each set of candidates that a recipe can name: how many days a (user, item) pair stays in the
#: set after a visit.
REACH = {
    # A single view predicts little after a day, while a purchase may be repeated weeks later.
    "recent": """CASE WHEN buys > 0 THEN 14 WHEN carts + favourites > 0 THEN 7
                      WHEN views >= 4 THEN 3 ELSE 1 END""",
    "yesterday": "1",
    "carted": "(carts > 0 AND buys = 0)::INT",
}


def _proposals(pairs: str) -> str:
    return f"""
        SELECT user_id, item_id, day + unnest(range(1, {REACH[pairs]} + 1))::INT AS day
        FROM visits WHERE day < $last AND day + {REACH[pairs]} >= $first
    """


def select_for_day(log: Log, pairs: str, day: int) -> None:
    """Make the table ``candidates`` hold one day's pairs, of listed items if there is a list."""
    query = f"""
        CREATE OR REPLACE TABLE candidates AS SELECT DISTINCT * FROM ({_proposals(pairs)})
        WHERE day = $last AND {LISTED}
    """
    log.database.execute(query, {"first": day, "last": day, "has_items": log.has_items})


def select_for_training(
    log: Log, pairs: str, days: Sequence[int], negatives: int, seed: int
) -> int:
    """Make ``candidates`` hold the days' pairs that were bought, and about ``negatives`` others.

    Return how many unbought pairs each of the latter stands for. The sample goes by a hash of the
    pair, so that neither the order of the log nor the number of threads changes it.
    """
    span = {"first": min(days), "last": max(days), "days": list(days)}
    proposals = f"SELECT * FROM ({_proposals(pairs)}) WHERE day IN (SELECT unnest($days))"
    [(proposed,)] = log.database.execute(f"SELECT count(*) FROM ({proposals})", span).fetchall()
    one_in = max(1, round(int(proposed) / negatives))
    query = f"""
        CREATE OR REPLACE TABLE candidates AS
        SELECT DISTINCT user_id, item_id, day, buys IS NOT NULL AS bought
        FROM ({proposals})
        LEFT JOIN (SELECT user_id, item_id, day, buys FROM visits WHERE buys > 0)
            USING (user_id, item_id, day)
        WHERE bought OR hash(hash(user_id, item_id, day, $seed::INT)) % $one_in = 0
    """
    log.database.execute(query, {**span, "seed": seed, "one_in": one_in})
    return one_in


def selected(log: Log) -> pd.DataFrame:
    """The table ``candidates``, in the order in which their features come."""
    query = f"SELECT *, {LISTED} AS listed FROM candidates ORDER BY day, user_id, item_id"
    return log.database.execute(query, {"has_items": log.has_items}).df()
