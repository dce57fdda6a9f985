"""The check that a new log's events mean to a model what those of its training did."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.events.arrays import count_users, hash_ids, ids_of, numbers_of
from profiler.events.forms import ItemTable, SummaryScaler
from profiler.events.measures import DAY
from profiler.form import Array
from profiler.io.fields import ACTION, ITEM, TIME, VALUE, column_of, event_fields, flatten, kind_of
from profiler.model.model import Model
from profiler.progress import notices
from profiler.tabular.seen import check_inputs, checked_batches
from profiler.tasks.job import Dataset
from profiler.text.hashing import lookup_table, positions_in

#: Fewer users than this may lack what the model knows by chance.
FEWEST_USERS = 20
#: A field is judged if at least this share of its events was usable in training.
LEAST_TRAINED_SHARE = 0.2
#: As parts of that share: a field is lost below the first, and weakened below the second.
LOST, WEAKENED = 0.05, 0.5

_USABLE = {
    ITEM: "an item that the model knows",
    ACTION: "an action that the model knows",
    VALUE: "a value",
    TIME: "a time of day",
}


class EventCheck:
    """Counts, over the batches of one run, the events of each field that a model can use."""

    def __init__(self, model: Model) -> None:
        self._model, self._users = model, 0
        self._usable, self._events = Counter[str](), Counter[str]()

    def add(self, inputs: pd.DataFrame, training: bool = False) -> None:
        """Count a batch. A ``training`` user's item is unknown if it is known thanks to them."""
        if not (fields := event_fields(inputs.columns)):
            return
        self._users += int(np.count_nonzero(np.diff(flatten(inputs[fields[0]])[0])))
        for field in fields:
            if (usable := self._usable_in(inputs, field, training)) is not None:
                self._usable[field] += int(usable.sum())
                self._events[field] += max(len(usable), len(flatten(inputs[field])[1]))

    def shares(self) -> dict[str, float]:
        """Each field's share of usable events, to two digits."""
        return {field: round(self._usable[field] / n, 2) for field, n in self._events.items() if n}

    def finish(self) -> None:
        """Refuse a field that has lost its meaning, and warn of one that has lost much of it."""
        trained = getattr(self._model.extras.get("record"), "usable_events", {})
        for field, events in self._events.items() if self._users >= FEWEST_USERS else ():
            usual, share = trained.get(field, 0.0), self._usable[field] / max(events, 1)
            if usual < LEAST_TRAINED_SHARE or share >= WEAKENED * usual:
                continue
            column, wanted = column_of(field), _USABLE[str(kind_of(field))]
            fault = (
                f"column {column!r}: {share:.0%} of the events have {wanted}, against "
                f"{usual:.0%} in training"
            )
            advice = "write the column as it was in training, or train on a log like this one"
            if share < LOST * usual:
                raise ProfilerError(f"{fault}; {advice}")
            notices.warning("%s, so confidence and precision may not hold; %s", fault, advice)

    def _usable_in(self, inputs: pd.DataFrame, field: str, training: bool) -> Array | None:
        if kind_of(field) in (VALUE, TIME):
            numbers = numbers_of(inputs, field)[1]
            # A date alone is read as midnight.
            return np.asarray(numbers % DAY > 0 if kind_of(field) == TIME else ~np.isnan(numbers))
        for view in self._model.views.values():
            if getattr(view, "column", None) != field:
                continue
            if isinstance(view, ItemTable) and view.names:
                return known_ids(inputs, field, view.keys, training)[1]
            if isinstance(view, SummaryScaler) and view.actions:
                return known_ids(inputs, field, hash_ids(view.actions), training)[1]
        return None


def known_ids(inputs: pd.DataFrame, field: str, keys: Array, training: bool) -> tuple[Array, Array]:
    """For each id in a field: its user, and whether its hash is among ``keys``."""
    ids = ids_of(inputs, field)
    if training:
        hashes, users = count_users(ids.hashes, ids.owners, None)
        keys = np.intersect1d(keys, hashes[users > limits.READABLE_TERM_USERS])
    return ids.owners, positions_in(ids.hashes, lookup_table(keys)) >= 0


def check_users(model: Model | None, inputs: pd.DataFrame) -> None:
    """Compare new users' side columns and events with those of a model's training."""
    check_inputs(model, inputs)
    if model is not None:
        check = EventCheck(model)
        check.add(inputs)
        check.finish()


def checked_users(model: Model, batches: Iterable[Dataset]) -> Iterator[Dataset]:
    """`check_users` for a stream of batches. Any warning or error comes after the last."""
    check = EventCheck(model)
    for batch in checked_batches(model, batches):
        check.add(batch.inputs)
        yield batch
    check.finish()
