"""What runs in an executor's Python process: sorted rows in, tags out."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import SparkFiles

from profiler import limits
from profiler.io.fields import event_fields
from profiler.io.ids import clean_ids
from profiler.io.strings import to_pandas
from profiler.io.users.grouping import merged
from profiler.io.users.reading import BATCH_CHARACTERS, EVENT_CHARACTERS
from profiler.io.users.records import ID, TEXT
from profiler.model.model import Model
from profiler.profiling.inputs import open_model
from profiler.profiling.tagging import Tagging, tag_users
from profiler.profiling.vectors import encode_users
from profiler.spark.arrow import Batches
from profiler.spark.finishing import Finisher
from profiler.spark.rows import POSITION

VECTOR = "vector"
#: The hash of the id, by which a partition is sorted.
HASH = " hash"


@lru_cache(maxsize=4)
def shipped_model(name: str) -> Model:
    """Spark keeps a Python process from task to task, so each reads the model once."""
    return open_model(SparkFiles.get(name))


@dataclass(frozen=True)
class PartitionTagger:
    """Tags the users of one partition, which is sorted by `HASH`."""

    model_name: str
    tagging: Tagging
    vectors: bool
    output: pa.Schema
    finisher: Finisher
    #: The data's first ids, as in `Rows`.
    examples: list[str]
    #: Takes, for each side column, the number of users whose rows have several values.
    report_varied: Callable[[Counter[str]], None] | None = None

    def tag(self, batches: Batches) -> Batches:
        rows, varied = map(self.finisher.finish, batches), Counter[str]()
        for users in merged(map(_by_user, _whole_users(rows)), varied):
            ids, inputs = users[ID].tolist(), self.finisher.inputs([users])
            # This refuses rounded ids. A few users alone could look rounded by chance.
            clean_ids(pd.Series([*self.examples, *ids]), lambda row: self.finisher.name)
            tags = tagged(shipped_model(self.model_name), ids, inputs, self.tagging, self.vectors)
            tags[POSITION] = users[POSITION].to_numpy()
            columns = [pa.array(tags[one.name], one.type, from_pandas=True) for one in self.output]
            yield from pa.table(columns, schema=self.output).to_batches()
        if self.report_varied:
            self.report_varied(varied)


def tagged(
    model: Model, ids: list[str], inputs: pd.DataFrame, tagging: Tagging, vectors: bool
) -> pd.DataFrame:
    """The output of ``predict``, and then any `VECTOR`."""
    done: dict[str, Any] = {}
    tags = tag_users(model, ids, inputs, tagging, model.predict(inputs, done) if vectors else None)
    if vectors:
        tags[VECTOR] = list(np.asarray(encode_users(model, inputs, done), float).round(6))
    return tags


def _whole_users(batches: Batches) -> Iterator[pa.Table]:
    """Spark cuts a batch at 10,000 rows, which of a log is too few users to be worth a call."""
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in filter(len, batches):
        hashes = batch[HASH].to_numpy()
        last_user = int(np.searchsorted(hashes, hashes[-1]))
        starts_here = last_user > 0 or (held and held[-1][HASH][-1].as_py() != hashes[0])
        # Past the limit on one user, `merged` is given the rows so that it can refuse them.
        if size >= (BATCH_CHARACTERS if starts_here else 5 * limits.USER_CHARACTERS):
            yield pa.Table.from_batches([*held, batch[:last_user]])
            held, size, batch = [], 0, batch[last_user:]
        held.append(batch)
        size += batch[TEXT].nbytes
        size += EVENT_CHARACTERS * len(batch) if event_fields(batch.schema.names) else 0
    if held:
        yield pa.Table.from_batches(held)


def _by_user(rows: pa.Table) -> pd.DataFrame:
    """Each user's rows together, even if two ids have one hash, and in the order of the input."""
    users = rows[ID].combine_chunks().dictionary_encode().indices.to_numpy()
    order = np.lexsort((rows[POSITION].to_numpy(), users))
    frame: pd.DataFrame = to_pandas(rows.drop_columns(HASH).take(order))
    return frame
