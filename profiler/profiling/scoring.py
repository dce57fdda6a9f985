"""Scoring any number of users, a part at a time and on every core."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import accumulate, pairwise
from typing import Any

import pandas as pd

from profiler.io import Source
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.processes import Helpers
from profiler.profiling.inputs import TEXT, inputs_of, side_columns
from profiler.text.tokens import batches
from profiler.threads import in_order, thread_count

#: A helper process takes over a second to start, which pays from about this much input.
HELPED_BYTES = 16_000_000
#: Each holds the model and the tokeniser, and one reader cannot keep more of them busy.
MOST_HELPERS = 7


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


@dataclass(frozen=True, eq=False, kw_only=True)
class _Helped(Model):
    helpers: Callable[[pd.DataFrame], dict[str, Prediction]]

    def predict(
        self, inputs: pd.DataFrame, done: dict[str, Any] | None = None
    ) -> dict[str, Prediction]:
        return self.helpers(inputs) if done is None else super().predict(inputs, done)


@contextmanager
def helped(model: Model, source: Source, jobs: int | None) -> Iterator[Model]:
    """The model, for ``jobs`` threads. If ``source`` is large, all but one score in a process.

    Making a str of every token holds the GIL, and so does much else: a third of the time in all.
    """
    count = min(thread_count(jobs) - 1, MOST_HELPERS)
    if not count or sum(file.path.stat().st_size for file in source.files) < HELPED_BYTES:
        yield model
        return
    sample = inputs_of(["预热"], pd.DataFrame({name: [""] for name in side_columns(model)}))
    parts = {one.name: getattr(model, one.name) for one in fields(model)}
    with Helpers(model.predict, sample, count) as helpers:
        yield _Helped(**parts, helpers=helpers)
