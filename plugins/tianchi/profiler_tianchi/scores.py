"""F1 over pairs, for each day and pooled."""

from typing import Any

import pandas as pd

from profiler.evaluate import precision_recall_f1, ratio_interval
from profiler_tianchi.days import written

TARGET = "bought"


def figures(tally: pd.DataFrame) -> dict[str, Any]:
    """Score a tally, which has a row a day: ``hits``, ``predicted`` and ``purchases``."""
    pooled = _scored(tally.sum())
    interval = ratio_interval(
        2 * tally["hits"].to_numpy(), (tally["predicted"] + tally["purchases"]).to_numpy()
    )
    days = [{"day": written(day), **_scored(tally.loc[day])} for day in tally.index]
    return {"metric": "f1", **pooled, "f1_interval": interval, "days": days}


def _scored(counts: Any) -> dict[str, float]:
    whole = {name: int(counts[name]) for name in ("hits", "predicted", "purchases")}
    return {**precision_recall_f1(*whole.values()), **whole}
