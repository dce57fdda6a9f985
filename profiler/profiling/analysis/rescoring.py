"""Scoring many versions of one user, each with something left out or put in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from profiler.form import Array
from profiler.io.fields import (
    EVENT_TYPES,
    TEXT,
    as_lists,
    event_fields,
    flatten,
    inputs_of,
    kind_of,
    text_fields,
)
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.text.segmenter import Segmenter
from profiler.text.tokens import BATCH_CHARACTERS, GAP, Tokens

#: Characters to score for one explanation, over all versions of the user.
BUDGET = 2_000_000
#: Scoring an event takes about as long as scoring this many characters.
EVENT_CHARACTERS = 4

#: The columns in which a version differs from the user: a list of texts for a column of text, an
#: array for a field of events, and a value for a side column.
Version = Mapping[str, Any]
#: A target, and the column of one of its classes or tags.
Claim = tuple[str, int]


class Rescorer:
    """Gives what `Model.predict` does, but tokenises a text once however many versions have it.

    ``user`` is one row of the model's inputs. ``own`` has its cells, as a `Version` has them.
    """

    def __init__(self, model: Model, user: pd.DataFrame) -> None:
        self._model = model
        self.own: dict[str, Any] = {name: _cell(name, user[name]) for name in user.columns}
        self.text_columns = text_fields(self.own)
        self.event_fields = event_fields(self.own)
        self._tokenisers: dict[str, tuple[Segmenter, Callable[[str], str]]] = {
            name: (view, _remembering(view))
            for name, view in model.views.items()
            if isinstance(view, Segmenter)
            and view.column in (TEXT, *self.text_columns)
            and "source" not in model.settings["views"][name]
        }

    @property
    def is_slow(self) -> bool:
        """Whether tokenising is most of the cost."""
        return any(view.engine == "jieba" for view, _ in self._tokenisers.values())

    def events(self, version: Version) -> int:
        """The number of events in a version."""
        return max((len(version.get(n, self.own[n])) for n in self.event_fields[:1]), default=0)

    def cost(self, version: Version) -> int:
        """The work of scoring a version, in characters."""
        characters = sum(map(len, version.get(TEXT, self.own[TEXT])))
        return characters + EVENT_CHARACTERS * self.events(version)

    def writing(self, texts: Sequence[str]) -> Version:
        """The version that wrote only these texts, in any column that may know their words."""
        return dict.fromkeys([TEXT, *self.text_columns], texts)

    def predict(self, versions: Iterable[Version]) -> dict[str, Prediction]:
        """Each target's predictions, with a row for each version."""
        parts = [self._predict(some) for some in self._batches(versions)]
        return {name: Prediction.joined([part[name] for part in parts]) for name in parts[0]}

    def inputs(self, versions: Sequence[Version]) -> pd.DataFrame:
        """The versions as the model takes them."""
        columns = {
            name: _column(name, [one.get(name, own) for one in versions])
            for name, own in self.own.items()
        }
        return inputs_of(columns.pop(TEXT), fields=pd.DataFrame(columns))

    def _batches(self, versions: Iterable[Version]) -> Iterator[list[Version]]:
        batch: list[Version] = []
        cost = 0
        for version in versions:
            if cost > BATCH_CHARACTERS:
                yield batch
                batch, cost = [], 0
            batch.append(version)
            cost += self.cost(version) + 1
        yield batch

    def _predict(self, versions: list[Version]) -> dict[str, Prediction]:
        inputs, done = self.inputs(versions), {}
        for name, (view, cut) in self._tokenisers.items():
            users = (one.split("\t") for one in inputs[view.column].tolist())
            done[name] = Tokens([f"{GAP}\t{GAP}".join(map(cut, one)) for one in users], view.tag)
        return self._model.predict(inputs, done)


def _cell(name: str, column: pd.Series) -> Any:
    if TEXT in (name, kind_of(name)):
        return column.iloc[0].split("\t") if column.iloc[0] else []
    return flatten(column)[1].to_numpy(zero_copy_only=False) if kind_of(name) else column.iloc[0]


def _column(name: str, cells: list[Any]) -> pd.Series:
    kind = kind_of(name)
    if TEXT in (name, kind):
        return pd.Series(["\t".join(filter(None, texts)) for texts in cells], dtype=object)
    if kind is None:
        return pd.Series(cells)
    offsets = np.cumsum([0, *map(len, cells)])
    return as_lists(offsets, pa.array(np.concatenate(cells), EVENT_TYPES[kind]))


def _remembering(segmenter: Segmenter) -> Callable[[str], str]:
    return cache(lambda text: segmenter.cut([text])[0])


def blank_events(field: str, count: int) -> Array:
    """Events that have nothing in this field."""
    is_number = pa.types.is_floating(EVENT_TYPES[str(kind_of(field))])
    return np.full(count, np.nan) if is_number else np.full(count, "", object)


def values_of(prediction: Prediction) -> Array:
    """Rows x classes or tags of probabilities, or one column of numbers."""
    numbers = prediction.probabilities is None
    return np.asarray(prediction.decisions[:, None] if numbers else prediction.probabilities)


def strengths_of(prediction: Prediction) -> Array:
    """`values_of`, with probabilities as log-odds: near 0 and 1 they hardly move themselves."""
    if prediction.probabilities is None:
        return values_of(prediction)
    probabilities = prediction.probabilities.clip(1e-15, 1 - 1e-15)
    return np.asarray(np.log(probabilities) - np.log1p(-probabilities))


def claim_strengths(predictions: Mapping[str, Prediction], claims: Sequence[Claim]) -> Array:
    """Rows x claims of `strengths_of`."""
    strengths = {name: strengths_of(prediction) for name, prediction in predictions.items()}
    return np.column_stack([strengths[name][:, column] for name, column in claims])


def effects_on(claim: Claim, predictions: Mapping[str, Prediction]) -> list[dict[str, float]]:
    """For each row after the first, which is the whole user: what was lost, and what is left."""
    name, column = claim
    strengths = strengths_of(predictions[name])[:, column]
    pairs = zip(strengths[0] - strengths[1:], values_of(predictions[name])[1:, column], strict=True)
    return [{"effect": float(effect), "without": float(without)} for effect, without in pairs]


def strongest(rows: Iterable[dict[str, Any]], sign: int, top: int) -> list[dict[str, Any]]:
    """The rows with the largest effects of this sign."""
    moved = (row for row in rows if sign * row["effect"] > 1e-6)
    return sorted(moved, key=lambda row: -sign * row["effect"])[:top]


def ranks_of(strengths: Array) -> Array:
    """Each row's best place in any column, from 0."""
    return np.asarray(np.argsort(-strengths, axis=0, kind="stable").argsort(axis=0).min(axis=1))
