"""Learning from sliding days, and choosing the cut-off on the last of them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from profiler import Array, Model, ProfilerError, Recipe, step
from profiler.learn import Target, best_f1_threshold
from profiler.model import Top
from profiler_tianchi import candidates, features
from profiler_tianchi.days import training_days, written
from profiler_tianchi.forms import Decision, unsampled
from profiler_tianchi.log import Log
from profiler_tianchi.needs import features_of, pairs_of
from profiler_tianchi.scores import TARGET

TASK = "tianchi"

_FEWEST_NEGATIVES = 50_000
_NEGATIVES_A_PURCHASE = 5
# With fewer held-out purchases of listed items than this, all items choose the cut-off.
_ENOUGH_LISTED = 200


@dataclass(frozen=True, eq=False)
class Sample:
    """The candidates of the training days. Each unbought one stands for ``one_in``."""

    #: ``day``, ``user_id``, ``item_id``, ``bought`` and ``listed``.
    pairs: pd.DataFrame
    inputs: pd.DataFrame
    days: list[int]
    one_in: int


def draw_sample(log: Log, recipe: Recipe, before: int, seed: int) -> Sample:
    """Sample the days before ``before``, and only then compute features: most pairs are dropped."""
    purchases = log.purchases[log.purchases.index < before]
    days = training_days(purchases)
    negatives = max(_FEWEST_NEGATIVES, _NEGATIVES_A_PURCHASE * int(purchases[days].sum()))
    with step("Computing features"):
        one_in = candidates.select_for_training(log, pairs_of(recipe), days, negatives, seed)
        pairs = candidates.selected(log)
        if pairs.loc[pairs["bought"], "day"].nunique() < 2 or pairs["bought"].all():
            raise ProfilerError(
                f"the log is too short to train on: from {written(days[0])} to {written(days[-1])} "
                "it needs two days on which a user bought an item met on an earlier day, and some "
                "items that were met and not bought"
            )
        parts = features.compute(log, features_of(recipe))
        inputs = pd.concat((part.drop(columns=features.KEYS) for part in parts), ignore_index=True)
    return Sample(pairs, inputs, days, one_in)


def rule(recipe: Recipe) -> Model:
    """The model of a recipe with no members: it predicts every one of its candidates."""
    pairs_of(recipe)
    top = Top([Target(TARGET, "class", [False, True])], None, [np.zeros(2)])
    return Model(TASK, recipe.to_dict(), {}, {}, top, extras={"decision": Decision(1, 0.0, None)})


def train(
    log: Log, recipe: Recipe, before: int, seed: int, jobs: int | None
) -> tuple[Model, pd.DataFrame]:
    """Learn from the events before a day. Also give the tally of the held-out days."""
    # The engine brings scikit-learn, which predicting does without.
    from profiler.model import fit

    sample = draw_sample(log, recipe, before, seed)
    pairs = sample.pairs
    # The last third of the days, but with purchases on both sides.
    fruitful = pairs.loc[pairs["bought"], "day"].unique()
    is_held = (pairs["day"] >= fruitful[-max(1, len(fruitful) // 3)]).to_numpy()
    splits = [(np.flatnonzero(~is_held), np.flatnonzero(is_held))]
    labels = pairs[["bought"]].set_axis([TARGET], axis=1)
    result = fit(recipe, sample.inputs, labels, task=TASK, splits=splits, seed=seed, jobs=jobs)

    probabilities = result.held_out[TARGET].probabilities
    assert probabilities is not None
    held = pairs.iloc[result.rows].assign(
        probability=unsampled(probabilities[:, 1], sample.one_in),
        weight=lambda rows: np.where(rows["bought"], 1, sample.one_in),
    )
    held_days = [day for day in sample.days if day >= held["day"].min()]
    listed = pd.Series({day: len(log.bought(day)) for day in held_days})
    if listed.sum() >= _ENOUGH_LISTED:
        judges, purchases = held[held["listed"]], listed.sum()
    else:
        judges, purchases = held, log.purchases[held_days].sum()
    calibrated = result.model.top.stack is not None

    # Each half of the rows is scored at the cut-off that the other half chose.
    halves = [
        _cutoff(judges[judges.index % 2 != half], purchases / 2, calibrated) for half in (0, 1)
    ]
    chosen = held[held["listed"] & (held["probability"] >= np.take(halves, held.index % 2))]
    tally = chosen.groupby("day").agg(hits=("bought", "sum"), predicted=("weight", "sum"))

    last_day = int(log.purchases.loc[: before - 1].index[-1])
    decision = Decision(sample.one_in, _cutoff(judges, purchases, calibrated), last_day)
    record = {
        "training_days": [written(day) for day in sample.days],
        "pairs": len(pairs),
        "purchases": int(pairs["bought"].sum()),
    }
    # A member's accuracy says nothing where hardly any pair is bought.
    members = [
        {key: one[key] for key in ("member", "weight")} for one in result.model.summary["members"]
    ]
    summary = {"members": members, "data": record, "cutoff": decision.cutoff}
    model = replace(result.model, summary=summary, extras={"decision": decision})
    return model, tally.reindex(held_days, fill_value=0).assign(purchases=listed)


def _cutoff(held: pd.DataFrame, purchases: float, calibrated: bool) -> float:
    """The probability from which F1 is best, counting the purchases that no candidate foresaw."""
    probability: Array = held["probability"].to_numpy().repeat(held["weight"])
    truth: Array = held["bought"].to_numpy(float).repeat(held["weight"])
    if calibrated:
        # With few purchases, F1 is noisy in the cut-off. Averaging each label with its calibrated
        # probability smooths it.
        truth = (truth + probability) / 2
    return best_f1_threshold(probability, truth, purchases)
