"""A vector a user, for clustering and look-alikes."""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io import write_table
from profiler.model.model import Model
from profiler.parallel import in_order
from profiler.profiling.scoring import parts_of, scoring_threads
from profiler.profiling.tagging import ID
from profiler.progress import step
from profiler.tasks.job import Dataset, Job
from profiler.tasks.task import Task
from profiler.text.forms import Projection, VectorTable


def vector_view(model: Model) -> str:
    """The name of the view that gives users' vectors: the word vectors, or else the LSA."""
    for form in (VectorTable, Projection):
        for name, view in model.views.items():
            if isinstance(view, form):
                return name
    raise ProfilerError(
        f"the model's recipe, {model.recipe.name!r}, has no vectors or lsa view for user vectors"
    )


def user_vectors(model: Model, inputs: pd.DataFrame) -> Array:
    """A row a user."""
    view = vector_view(model)
    return np.vstack([model.encode(part, view) for part in parts_of(inputs)])


def predict_with_vectors(task: Task, model: Model, job: Job) -> Iterator[pd.DataFrame]:
    """Yield each batch's tags. Its vectors wait on disk, and are written after the last."""
    view, path = vector_view(model), job.options["vectors_out"]

    def predict(batch: Dataset) -> tuple[pd.DataFrame, pa.Buffer]:
        done: dict[str, Any] = {}
        tags = task.tabulate(batch, model.predict(batch.inputs, done), job)
        vectors = pd.DataFrame(model.encode(batch.inputs, view, done).astype(float).round(6))
        return tags, pa.ipc.serialize_pandas(tags[[ID]].join(vectors.add_prefix("vector_")))

    with tempfile.TemporaryFile() as spool, step("Predicting") as advance:
        sizes = []
        for tags, packed in in_order(predict, task.read_batches(job), scoring_threads(job.jobs)):
            sizes.append(spool.write(packed))
            advance(len(tags))
            yield tags
        spool.seek(0)
        write_table((pa.ipc.deserialize_pandas(spool.read(size)) for size in sizes), path)
