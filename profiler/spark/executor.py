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
from profiler.io.ids import clean_ids
from profiler.io.strings import to_pandas
from profiler.io.texts import Texts, check_length, tidy
from profiler.io.users.grouping import merged
from profiler.io.users.optout import OptOut
from profiler.io.users.reading import BATCH_CHARACTERS
from profiler.io.users.records import ID, TEXT
from profiler.model.model import Model
from profiler.profiling.inputs import inputs_of, open_model, side_columns
from profiler.profiling.tagging import Tagging, tag_users
from profiler.profiling.vectors import encode_users
from profiler.spark.arrow import Batches
from profiler.spark.rows import POSITION, cell, finish_rows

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
    #: The name of the data, its first ids and its opt-outs, as in `Rows`.
    name: str
    examples: list[str]
    opt_out: OptOut | None
    #: Takes, for each side column, the number of users whose rows have several values.
    report_varied: Callable[[Counter[str]], None] | None = None

    def tag(self, batches: Batches) -> Batches:
        rows, varied = (finish_rows(batch, self.opt_out) for batch in batches), Counter[str]()
        for users in merged(map(_by_user, _whole_users(rows)), varied):
            # This refuses rounded ids. A few users alone could look rounded by chance.
            clean_ids(pd.Series([*self.examples, *users[ID].tolist()]), lambda row: self.name)
            tags = tagged(shipped_model(self.model_name), users, self.tagging, self.vectors)
            columns = [pa.array(tags[one.name], one.type, from_pandas=True) for one in self.output]
            yield from pa.table(columns, schema=self.output).to_batches()
        if self.report_varied:
            self.report_varied(varied)


def model_inputs(model: Model, users: pd.DataFrame) -> pd.DataFrame:
    """What the model scores, from merged rows of `Rows.select`."""
    written = zip(users[ID].tolist(), users[TEXT].tolist(), strict=True)
    texts = Texts([check_length(tidy(text), repr(user)) for user, text in written])
    side = {name: users[cell(n)].str.strip() for n, name in enumerate(side_columns(model))}
    return inputs_of(texts, pd.DataFrame(side))


def tagged(model: Model, users: pd.DataFrame, tagging: Tagging, vectors: bool) -> pd.DataFrame:
    """The output of ``predict`` for a row a user, then any `VECTOR`, then `POSITION`."""
    users, ids = users.reset_index(drop=True), users[ID].tolist()
    inputs = model_inputs(model, users)
    done: dict[str, Any] = {}
    tags = tag_users(model, ids, inputs, tagging, model.predict(inputs, done) if vectors else None)
    if vectors:
        tags[VECTOR] = list(np.asarray(encode_users(model, inputs, done), float).round(6))
    return tags.assign(**{POSITION: users[POSITION]})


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
    if held:
        yield pa.Table.from_batches(held)


def _by_user(rows: pa.Table) -> pd.DataFrame:
    """Each user's rows together, even if two ids have one hash, and in the order of the input."""
    users = rows[ID].combine_chunks().dictionary_encode().indices.to_numpy()
    order = np.lexsort((rows[POSITION].to_numpy(), users))
    frame: pd.DataFrame = to_pandas(rows.drop_columns(HASH).take(order))
    return frame
