"""Scoring any number of users, a part at a time, in parallel and in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from profiler.io import Source
from profiler.io.events import fields_of
from profiler.io.fields import event_counts
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.parallel import Worker, in_order, thread_count
from profiler.profiling.inputs import TEXT, field_columns, inputs_of, side_columns
from profiler.text.tokens import batches

#: Smaller input is scored in less time than it takes to count the cores.
THREADS_FROM_BYTES = 50_000
#: A worker process takes over a second to start, which pays from about this much input.
WORKER_FROM_BYTES = 16_000_000
#: Scoring must fit in 1.5 GB on any machine. This process takes about 0.45 GB, sorting a log 0.4,
#: a worker 0.35 and each further thread 0.045, so there is room for one worker and these threads.
MAX_THREADS = 6
#: Users are scored in parts of about this many events.
PART_EVENTS = 100_000


def parts_of(inputs: pd.DataFrame) -> list[pd.DataFrame]:
    """Runs of users whose features are small enough to hold at once."""
    ends = list(accumulate(map(len, batches(inputs[TEXT].tolist())), initial=0))
    if (events := event_counts(inputs)).sum() > PART_EVENTS:
        ends = sorted({*ends, *(np.flatnonzero(np.diff(events.cumsum() // PART_EVENTS)) + 1)})
    return [inputs] if len(ends) == 2 else [inputs.iloc[a:b] for a, b in pairwise(ends)]


def score(model: Model, inputs: pd.DataFrame, jobs: int | None) -> dict[str, Prediction]:
    """Each target's predictions, made a part at a time."""
    if len(parts := parts_of(inputs)) == 1:
        return model.predict(inputs)
    scored = list(in_order(model.predict, parts, scoring_threads(jobs)))
    return {name: Prediction.joined([part[name] for part in scored]) for name in scored[0]}


def blank_user(model: Model) -> pd.DataFrame:
    """The inputs of one user who has nothing in any of the model's columns."""
    side = pd.DataFrame({name: [""] for name in side_columns(model)})
    return inputs_of([""], side, fields_of({name: [[]] for name in field_columns(model)}))


def scoring_threads(jobs: int | None) -> int:
    """How many batches to score at once."""
    return min(thread_count(jobs), MAX_THREADS)


@dataclass(frozen=True, eq=False, kw_only=True)
class _ModelWithWorker(Model):
    worker: Callable[[pd.DataFrame], dict[str, Prediction]]

    def predict(
        self, inputs: pd.DataFrame, done: dict[str, Any] | None = None
    ) -> dict[str, Prediction]:
        return self.worker(inputs) if done is None else super().predict(inputs, done)


@contextmanager
def parallel_scoring(model: Model, source: Source, jobs: int | None) -> Iterator[tuple[Model, int]]:
    """The model to score ``source`` with, and the number of threads to call it from.

    Scoring holds the GIL a third of the time, mostly to make a str of every token. So for a large
    source, half of the threads pass their batches to a worker process.
    """
    size = sum(file.size for file in source.files)
    threads = scoring_threads(jobs) if size >= THREADS_FROM_BYTES else 1
    if threads == 1 or size < WORKER_FROM_BYTES:
        yield model, threads
        return
    sample = blank_user(model).assign(**{TEXT: "预热"})
    parts = {one.name: getattr(model, one.name) for one in fields(model)}
    with Worker(model.predict, sample, threads // 2) as worker:
        yield _ModelWithWorker(**parts, worker=worker), threads
