"""What is known of a candidate pair on the eve of its day: every feature, by name, as SQL.

A measure is an aggregate over the earlier visits that share a level's keys with the candidate. In
it, ``age`` is 1 for yesterday. The feature ``user_carts_7d`` is the measure ``carts_7d`` at the
level ``user``. A signal is arithmetic on other features.
"""

from profiler_tianchi.log import BEHAVIOURS, HISTORY, WEEK

LEVELS = {
    "pair": ("user_id", "item_id"),
    "user_category": ("user_id", "category"),
    "user": ("user_id",),
    "item": ("item_id",),
    "category": ("category",),
}
WINDOWS = (1, 3, WEEK, HISTORY)
DISTINCT_WINDOWS = (1, 3, WEEK)
#: The hours since something that did not happen within the history.
NEVER = (HISTORY + 1) * 24


def last_hour(hours: str) -> str:
    """The last of a day's hours; NULL if there is none."""
    return f"floor(log2(nullif({hours}, 0)))::INT"


def _distinct(level: str, behaviour: str, days: int) -> str:
    """Distinct pairs with a behaviour: a user's items, an item's users. For a pair, its hours."""
    if level == "pair":
        return f"sum(if(age <= {days}, bit_count({behaviour}_hours), 0))"
    # Only a pair's first visit in the window counts, and so days can be summed ahead of time.
    return f"sum(if(age <= {days} AND age + {behaviour}_gap > {days}, {behaviour}_visits, 0))"


def measures(level: str) -> dict[str, str]:
    """A level's measures. They read the columns of its daily sums."""
    found: dict[str, str] = {}
    for b in BEHAVIOURS:
        found |= {f"{b}s_{days}d": f"sum(if(age <= {days}, {b}s, 0))" for days in WINDOWS}
        found |= {f"distinct_{b}s_{n}d": _distinct(level, b, n) for n in DISTINCT_WINDOWS}
        found[f"late_{b}s"] = f"sum(if(age = 1, late_{b}s, 0))"
        found[f"since_{b}"] = f"coalesce(min(age * 24 - last_{b}), {NEVER})"
    totals = ("visits", "cart_visits", "buy_visits", "next_day_visits", "delayed_buys", "rebuys")
    return (
        found
        | {name: f"sum({name})" for name in totals}
        | {
            "since_visit": "min(age * 24 - last_visit)",
            "since_intent": "coalesce(min(age * 24 - last_intent), min(age * 24 - last_visit))",
            "age": "max(age)",
            "days": "bit_count(bit_or(1 << age))",
            "buy_days": "bit_count(bit_or((buys > 0)::INT << age))",
        }
    )


#: Aggregates over the ``other`` visits that the user made on the day of the pair's last one.
RANKS = {
    "rank_by_views": "count_if(other.views > own.views)",
    "rank_by_recency": "count_if(other.hours >= own.later)",
    "category_rank_by_views": "count_if(other.views > own.views AND other.category = own.category)",
    "category_rank_by_recency": (
        "count_if(other.hours >= own.later AND other.category = own.category)"
    ),
    "later_carts": "count_if(other.cart_hours >= own.later)",
    "later_hours": "bit_count(bit_or(other.hours & -own.later))",
}

# A rate starts from a typical shop's, with the weight of a few visits, so that a newcomer has one.
_RATES = {
    "buy_rate": "({0}_buy_visits + 1) / ({0}_visits + 60)",
    "cart_rate": "({0}_cart_visits + 2) / ({0}_visits + 40)",
    "cart_to_buy_rate": "({0}_buy_visits + 1) / ({0}_cart_visits + 4)",
    "return_rate": "({0}_next_day_visits + 2) / ({0}_visits + 50)",
    "delayed_buy_rate": "({0}_delayed_buys + 1) / ({0}_visits + 200)",
    "delayed_share": "({0}_delayed_buys + 1) / ({0}_buy_visits + 3)",
    "rebuy_rate": "({0}_rebuys + 0.3) / ({0}_buy_visits + 6)",
}

SIGNALS = {
    **{
        f"{level}_{name}": rate.format(level)
        for level in ("user", "item", "category")
        for name, rate in _RATES.items()
    },
    "user_buy_frequency": "(user_buy_days + 0.5) / (user_age + 2)",
    "user_visit_frequency": "(user_days + 1) / (user_age + 2)",
    "user_trend": "(user_views_1d + 10) / (user_views_28d / user_age + 10)",
    "user_depth": "(user_views_28d + 20) / (user_visits + 10)",
    "open_cart": "pair_since_cart < pair_since_buy",
    "bought_before": "pair_buys_28d > 0",
    "bought_in_category": "user_category_buys_28d > 0",
    # Whoever has checked out since, and left this item behind, has probably decided against it.
    "bought_since_in_category": "user_category_since_buy <= pair_since_intent",
    "bought_since": "user_since_buy <= pair_since_intent",
    "hours_to_last_visit": "pair_since_visit - user_since_visit",
    "hours_to_last_in_category": "pair_since_visit - user_category_since_visit",
    "hours_since_intent_to_visit": "pair_since_intent - pair_since_visit",
    "share_of_category": "pair_views_3d / (user_category_views_3d + 1)",
    "share_of_day": "pair_views_1d / (user_views_1d + 3)",
    "category_share_of_day": "user_category_views_1d / (user_views_1d + 3)",
    "share_of_carts": "open_cart / (user_category_distinct_carts_7d + 0.5)",
    "depth": "(pair_views_7d + 0.5) / user_depth",
    "fresh_cart": "open_cart / pair_since_cart ** 0.5",
    "converting_cart": "fresh_cart * user_cart_to_buy_rate * (1 - bought_since_in_category)",
    "interest": (
        "(0.6 * pair_views_1d + 0.3 * pair_views_3d + 0.1 * pair_views_28d + 4 * open_cart"
        " + 2 * pair_favourites_3d + 0.1) / pair_since_visit ** 0.5"
    ),
    "converting_interest": "interest * user_buy_rate",
}

MEASURES = [f"{level}_{name}" for level in LEVELS for name in measures(level)]
#: ``nearness`` is how many characters the user's and the item's geohashes share, or -1.
FEATURES = [*MEASURES, *RANKS, "nearness", *SIGNALS]
