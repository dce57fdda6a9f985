"""The features of the Tianchi plugin's default recipe, in pandas: LOG WANTED.parquet OUT.parquet.

It has the product's savings: events are summed by day once, only the wanted pairs' keys are
aggregated, and only the wanted features are computed. It is also handed the candidates, and
reads ids as integers.
"""

import re
import sys
from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from profiler_tianchi.catalogue import DISTINCT_WINDOWS, LEVELS, NEVER, SIGNALS, WINDOWS
from profiler_tianchi.log import BEHAVIOURS, HISTORY, LATE_HOUR, WEEK

PAIR = ["user_id", "item_id"]
KEYS = ["day", *PAIR]
#: How to make a column of the visits, and how to aggregate it.
Measure = tuple[Callable[[], pd.Series], str]


def read_events(path: str) -> pd.DataFrame:
    columns = [*PAIR, "behavior_type", "item_category", "time"]
    log = pd.read_csv(path, engine="pyarrow", usecols=columns, dtype={"time": "str"})
    time = pd.to_datetime(log.pop("time"), format="%Y-%m-%d %H")
    hours = time.to_numpy("datetime64[h]").astype(np.int32)
    return log.assign(day=hours // 24, hour=hours % 24).rename(
        columns={"item_category": "category"}
    )


def sum_by_day(events: pd.DataFrame) -> pd.DataFrame:
    first_in_hour = ~events.duplicated([*KEYS, "behavior_type", "hour"])
    sums, lasts = {}, {"category": events["category"], "last_visit": events["hour"]}
    for code, b in enumerate(BEHAVIOURS, 1):
        did = events["behavior_type"] == code
        sums[f"{b}s"], sums[f"{b}_hours"] = did, did & first_in_hour
        sums[f"late_{b}s"] = did & (events["hour"] >= LATE_HOUR)
        lasts[f"last_{b}"] = events["hour"].where(did)
    groups = events[KEYS].assign(**sums, **lasts).groupby([*PAIR, "day"])
    visits = pd.concat([groups[[*sums]].sum(), groups[[*lasts]].max()], axis=1).reset_index()
    visits["pair"] = visits.groupby(PAIR).ngroup()
    visits["gap"] = visits.groupby("pair")["day"].diff()
    visits["buy_gap"] = visits[visits["buys"] > 0].groupby("pair")["day"].diff()
    visits["last_intent"] = visits[["last_cart", "last_favourite"]].max(axis=1)
    return visits


def measures(rows: pd.DataFrame, level: str) -> dict[str, Measure]:
    age, bought = rows["age"], rows["buys"] > 0

    def within(column: str, days: int) -> pd.Series:
        return rows[column] * (age <= days)

    def pairs(behaviour: str, days: int) -> pd.Series:
        return rows["pair"].where((age <= days) & (rows[f"{behaviour}s"] > 0))

    def since(what: str) -> pd.Series:
        return age * 24 - rows[f"last_{what}"]

    found: dict[str, Measure] = {
        "visits": (lambda: age, "count"),
        "cart_visits": (lambda: rows["carts"] > 0, "sum"),
        "buy_visits": (lambda: bought, "sum"),
        "next_day_visits": (lambda: rows["gap"] == 1, "sum"),
        "delayed_buys": (lambda: bought & (rows["gap"] <= WEEK), "sum"),
        "rebuys": (lambda: rows["buy_gap"] <= HISTORY, "sum"),
        "age": (lambda: age, "max"),
        "days": (lambda: age, "nunique"),
        "buy_days": (lambda: age.where(bought), "nunique"),
    }
    for what in (*BEHAVIOURS, "visit", "intent"):
        found[f"since_{what}"] = partial(since, what), "min"
    for b in BEHAVIOURS:
        found[f"late_{b}s"] = partial(within, f"late_{b}s", 1), "sum"
        for days in WINDOWS:
            found[f"{b}s_{days}d"] = partial(within, f"{b}s", days), "sum"
        for days in DISTINCT_WINDOWS:
            found[f"distinct_{b}s_{days}d"] = (
                (partial(within, f"{b}_hours", days), "sum")
                if level == "pair"
                else (partial(pairs, b, days), "nunique")
            )
    return {f"{level}_{name}": measure for name, measure in found.items()}


def day_features(
    visits: pd.DataFrame, wanted: pd.DataFrame, names: Collection[str]
) -> pd.DataFrame:
    day = wanted["day"].iloc[0]
    history = visits[visits["day"].between(day - HISTORY, day - 1)]
    history = history.assign(age=day - history["day"])
    own = history.merge(wanted[PAIR]).sort_values("day").drop_duplicates(PAIR, keep="last")
    own = own[[*PAIR, "category", "day", "views", "last_visit"]].rename(columns={"day": "last_day"})
    for level, columns in LEVELS.items():
        keys = list(columns)
        rows = history.merge(own[keys].drop_duplicates())
        chosen = {name: one for name, one in measures(rows, level).items() if name in names}
        table = rows[keys].assign(**{name: make() for name, (make, _) in chosen.items()})
        sums = table.groupby(keys).agg({name: how for name, (_, how) in chosen.items()})
        own = own.join(sums, on=keys)
    return own.assign(day=day)


def ranks(own: pd.DataFrame, visits: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """How each pair's last visit stands among the user's others of that day."""
    mine = own[["user_id", "last_day", "category", "views", "last_visit"]].reset_index()
    mine, same_day = mine.rename(columns={"last_day": "day"}), ["user_id", "day"]
    others = visits[[*same_day, "category", "views", "last_visit", "last_cart"]]
    both = mine.merge(others, on=same_day, suffixes=("", "_other"))
    more, later = both["views_other"] > both["views"], both["last_visit_other"] > both["last_visit"]
    alike = both["category_other"] == both["category"]
    counts = pd.DataFrame(
        {
            "rank_by_views": more,
            "rank_by_recency": later,
            "category_rank_by_views": more & alike,
            "category_rank_by_recency": later & alike,
            "later_carts": both["last_cart"] > both["last_visit"],
        }
    )
    hours = mine.merge(events[[*same_day, "hour"]].drop_duplicates())
    later_hours = (hours["hour"] > hours["last_visit"]).groupby(hours["index"]).sum()
    return counts.groupby(both["index"]).sum().assign(later_hours=later_hours)


def main(log: str, wanted_file: str, output: str) -> None:
    columns = pq.read_schema(wanted_file).names
    wanted = pd.read_parquet(wanted_file, columns=KEYS).astype(np.int64)
    signals = {name: formula for name, formula in SIGNALS.items() if name in columns}
    names = {*columns, *re.findall(r"\w+", " ".join(signals.values()))}
    events = read_events(log)
    visits = sum_by_day(events)
    days = [day_features(visits, pairs, names) for _, pairs in wanted.groupby("day")]
    table = pd.concat(days, ignore_index=True)
    for level in LEVELS:
        if (intent := f"{level}_since_intent") in table:
            table[intent] = table[intent].fillna(table[f"{level}_since_visit"])
    # There is no item file, so no nearness.
    table = table.fillna(NEVER).join(ranks(table, visits, events)).assign(nearness=-1)
    values = dict(table.items())
    for name, formula in signals.items():
        values[name] = pd.eval(formula, resolvers=[values]).astype(float)
    pd.DataFrame({name: values[name] for name in columns}).to_parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
