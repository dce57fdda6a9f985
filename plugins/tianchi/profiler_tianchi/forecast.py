"""Predicting a day, and backtesting: predicting each of several from the days before it."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from profiler import Model, ProfilerError, step
from profiler.io import STRING
from profiler_tianchi import candidates, features
from profiler_tianchi.forms import Decision, unsampled
from profiler_tianchi.log import Log
from profiler_tianchi.needs import features_of, pairs_of
from profiler_tianchi.scores import TARGET

PAIR = ["user_id", "item_id"]


def decision_of(model: Model) -> Decision:
    decision = model.extras.get("decision")
    if not isinstance(decision, Decision):
        raise ProfilerError("the model has no cut-off; train it again")
    return decision


def predict(log: Log, model: Model, day: int) -> pd.DataFrame:
    """The pairs that the model expects to be bought on a day, each once, sorted."""
    candidates.select_for_day(log, pairs_of(model.recipe), day)
    if not model.members:
        return candidates.selected(log)[PAIR].astype(STRING)
    with step("Predicting"):
        parts = [*_likely(log, model)] or [pd.DataFrame(columns=PAIR, dtype=STRING)]
    return pd.concat(parts, ignore_index=True)


def _likely(log: Log, model: Model) -> Iterator[pd.DataFrame]:
    decision = decision_of(model)
    for part in features.compute(log, features_of(model.recipe)):
        probabilities = model.predict(part.drop(columns=features.KEYS))[TARGET].probabilities
        assert probabilities is not None
        yield part.loc[unsampled(probabilities[:, 1], decision.one_in) >= decision.cutoff, PAIR]


def backtest(log: Log, model_for: Callable[[int], Model], days: Sequence[int]) -> pd.DataFrame:
    """The tally of each day's predictions against all its purchases."""
    rows = []
    with step("Backtesting", len(days)) as advance:
        for day in days:
            predicted, bought = predict(log, model_for(day), day), log.bought(day).astype(STRING)
            rows.append((len(predicted.merge(bought)), len(predicted), len(bought)))
            advance(1)
    return pd.DataFrame(rows, days, ["hits", "predicted", "purchases"])
