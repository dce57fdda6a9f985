"""A vector a user, for clustering and look-alikes."""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from profiler.errors import ProfilerError
from profiler.events.forms import SummaryScaler
from profiler.form import Array
from profiler.io import write_table
from profiler.io.fields import TEXT, kind_of
from profiler.model.model import Model
from profiler.parallel import in_order
from profiler.profiling.scoring import parts_of, scoring_threads
from profiler.profiling.tagging import ID
from profiler.progress import step
from profiler.tasks.job import Dataset, Job
from profiler.tasks.task import Task
from profiler.text.forms import Projection, VectorTable


def vector_tables(model: Model) -> dict[str, str]:
    """For the text and for each field that has word or item vectors, the first view of them."""
    return _first_views(model, VectorTable)


def vector_views(model: Model) -> list[str]:
    """The views that make up a user's vector: each field's vectors, or else its LSA.

    A model with neither, such as one of values alone, has its summaries.
    """
    views = vector_tables(model)
    views |= {n: view for n, view in _first_views(model, Projection).items() if n not in views}
    if views := views or _first_views(model, SummaryScaler):
        return list(views.values())
    raise ProfilerError(
        f"the model's recipe, {model.recipe.name!r}, has no vectors or lsa view for user vectors"
    )


def _first_views(model: Model, form: type) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, view in model.views.items():
        if isinstance(view, form):
            root = name
            while source := model.settings["views"][root].get("source"):
                root = source
            column = model.settings["views"][root].get("column", TEXT)
            found.setdefault(column if kind_of(column) else TEXT, name)
    return found


def encode_users(model: Model, inputs: pd.DataFrame, done: dict[str, Any] | None = None) -> Array:
    """A row for each user of one batch. ``done`` is as for `Model.encode`."""
    done = {} if done is None else done
    return np.hstack([model.encode(inputs, view, done) for view in vector_views(model)])


def user_vectors(model: Model, inputs: pd.DataFrame) -> Array:
    """A row a user, for any number of users."""
    return np.vstack([encode_users(model, part) for part in parts_of(inputs)])


def predict_with_vectors(task: Task, model: Model, job: Job) -> Iterator[pd.DataFrame]:
    """Yield each batch's tags. Its vectors wait on disk, and are written after the last."""
    vector_views(model)  # A model that has none is refused before any user is read.
    path = job.options["vectors_out"]

    def predict(batch: Dataset) -> tuple[pd.DataFrame, pa.Buffer]:
        done: dict[str, Any] = {}
        tags = task.tabulate(batch, model.predict(batch.inputs, done), job)
        vectors = pd.DataFrame(encode_users(model, batch.inputs, done).astype(float).round(6))
        return tags, pa.ipc.serialize_pandas(tags[[ID]].join(vectors.add_prefix("vector_")))

    with tempfile.TemporaryFile() as spool, step("Predicting") as advance:
        sizes = []
        for tags, packed in in_order(predict, task.read_batches(job), scoring_threads(job.jobs)):
            sizes.append(spool.write(packed))
            advance(len(tags))
            yield tags
        spool.seek(0)
        write_table((pa.ipc.deserialize_pandas(spool.read(size)) for size in sizes), path)
