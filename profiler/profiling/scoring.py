"""Scoring any number of users that are in memory."""

from itertools import accumulate, pairwise

import pandas as pd

from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.profiling.inputs import TEXT
from profiler.text.tokens import batches
from profiler.threads import in_order


def score(model: Model, inputs: pd.DataFrame, jobs: int | None) -> dict[str, Prediction]:
    """Each target's predictions, made a batch at a time so that the features stay small."""
    ends = list(accumulate(map(len, batches(inputs[TEXT].tolist())), initial=0))
    if len(ends) == 2:
        return model.predict(inputs)
    parts = list(in_order(model.predict, (inputs.iloc[a:b] for a, b in pairwise(ends)), jobs))
    return {name: Prediction.joined([part[name] for part in parts]) for name in parts[0]}
