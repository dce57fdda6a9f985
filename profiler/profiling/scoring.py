"""Scoring any number of users that are in memory."""

from itertools import accumulate, pairwise

import pandas as pd

from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.profiling.inputs import TEXT
from profiler.text.tokens import batches
from profiler.threads import in_order


def parts_of(inputs: pd.DataFrame) -> list[pd.DataFrame]:
    """Runs of users whose features are small enough to hold at once."""
    ends = list(accumulate(map(len, batches(inputs[TEXT].tolist())), initial=0))
    return [inputs] if len(ends) == 2 else [inputs.iloc[a:b] for a, b in pairwise(ends)]


def score(model: Model, inputs: pd.DataFrame, jobs: int | None) -> dict[str, Prediction]:
    """Each target's predictions, made a part at a time."""
    if len(parts := parts_of(inputs)) == 1:
        return model.predict(inputs)
    scored = list(in_order(model.predict, parts, jobs))
    return {name: Prediction.joined([part[name] for part in scored]) for name in scored[0]}
