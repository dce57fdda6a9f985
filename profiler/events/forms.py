"""The fitted forms of the views of events."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from profiler.events.arrays import Ids, hash_ids, ids_of, numbers_of
from profiler.events.measures import Measures, measure_ids, measure_times, measure_values
from profiler.events.terms import Terms, crossed, pairs_in_time
from profiler.form import Array, Encoder
from profiler.io.fields import TIME, VALUE, kind_of
from profiler.text import hashing
from profiler.text.forms import VectorTable


@dataclass(frozen=True, eq=False)
class ItemTable(Encoder, kind="events.items"):
    """TF-IDF of the items, crosses or pairs whose hashes are ``keys``. See `Items`."""

    column: str
    cross: str | None
    pairs: str | None
    weight: str | None
    #: Those of the bands of the value that is crossed, or that weighs.
    edges: Array
    keys: Array
    weights: Array
    #: The ids of the first keys, where those are single items.
    names: list[str] = field(default_factory=list)
    #: A row's length is its number of terms over ``usual_terms``, to the power ``growth``.
    growth: float = 0.0
    usual_terms: float = 1.0

    def __post_init__(self) -> None:
        self.require(self.keys.dtype == np.uint32 and self.keys.ndim == 1, "keys are not hashes")
        self.require(self.keys.shape == self.weights.shape, "weights do not match keys")
        self.require(self.edges.ndim == 1 and len(self.names) <= len(self.keys), "bad shapes")
        self.require(self.growth >= 0 and self.usual_terms > 0, "bad growth")

    @cached_property
    def _lookup(self) -> tuple[Array, Array]:
        return hashing.lookup_table(self.keys), self.weights.astype(np.float32)

    def terms(self, items: Ids, rows: Any) -> Terms:
        if self.pairs is not None:
            return pairs_in_time(items, rows, self.pairs)
        if self.cross is not None:
            return crossed(items, rows, self.cross, self.edges)
        return items.hashes, items.owners

    def transform(self, rows: Any, shared: int | None = None) -> csr_array:
        """``shared`` is as for `NGramTable`."""
        items, (table, weights) = ids_of(rows, self.column), self._lookup
        terms, shape = self.terms(items, rows), (len(rows), len(self.keys))
        matrix = _add_up(terms, table, shape)
        if self.weight is not None:
            means = _add_up(terms, table, shape, self._event_weights(rows)[items.events]).data
            means /= matrix.data
        parts = matrix.data, matrix.indices, matrix.indptr
        hashing.weigh(*parts, weights, len(weights) if shared is None else shared)
        if self.weight is not None:
            matrix.data *= means
        if self.growth:
            sizes = np.diff(matrix.indptr)
            lengths = (sizes / self.usual_terms) ** self.growth
            matrix.data *= np.repeat(lengths.astype(np.float32), sizes)
        return matrix

    def _event_weights(self, rows: Any) -> Array:
        """From -1 for the lowest values to 1 for the highest; or 1 for a user's latest event."""
        assert self.weight is not None
        owners, numbers = numbers_of(rows, self.weight)
        if kind_of(self.weight) == TIME:
            first, last = np.full((2, len(rows)), np.nan)
            np.fmin.at(first, owners, numbers)
            np.fmax.at(last, owners, numbers)
            ranks = (numbers - first[owners] + 1) / ((last - first)[owners] + 1)
        else:
            sides = sum(np.searchsorted(self.edges, numbers, side) for side in ("left", "right"))
            ranks = np.where(np.isnan(numbers), 0, sides / max(len(self.edges), 1) - 1)
        # Multiples of a power of two add up exactly, and so to the same in any order.
        return np.asarray(np.nan_to_num(ranks * 64).round() / 64)


@dataclass(frozen=True, eq=False)
class ItemVectorTable(VectorTable, kind="events.vectors"):
    """A `VectorTable` whose ``words`` are the items of a field."""

    column: str = ""

    def _check_words(self) -> None:
        """An id may hold any character."""

    def _hashes(self) -> Array:
        return hash_ids(self.words)

    def counts(self, rows: Any) -> csr_array:
        items = ids_of(rows, self.column)
        return _add_up((items.hashes, items.owners), self._lookup[0], (len(rows), len(self.words)))


@dataclass(frozen=True, eq=False)
class SummaryScaler(Encoder, kind="events.summary"):
    """Standardised statistics of one field. See `Summary`."""

    column: str
    by: str | None
    totals: bool
    #: Those of the bands of a value.
    edges: Array
    #: The common actions: the field's own, or those of ``by``.
    actions: list[str]
    #: The measures that varied in training.
    names: list[str]
    centre: Array
    spread: Array
    #: What the standardised measures are multiplied by.
    scale: float = 1.0

    def __post_init__(self) -> None:
        self.require(self.centre.shape == self.spread.shape == (len(self.names),), "bad scaling")

    def measure(self, rows: Any) -> Measures:
        """Every measure of the field, not yet standardised."""
        if kind_of(self.column) == TIME:
            return measure_times(rows, self.column)
        if kind_of(self.column) != VALUE:
            return measure_ids(rows, self.column, self.actions, self.totals)
        measures = measure_values(rows, self.column, self.edges, self.totals)
        if self.by is not None:
            done = ids_of(rows, self.by)
            for action, key in zip(self.actions, hash_ids(self.actions), strict=True):
                events = done.events[done.hashes == key]
                own = measure_values(rows, self.column, np.zeros(0), self.totals, events)
                measures |= {f"{name} for {action}": one for name, one in own.items()}
        return measures

    def transform(self, rows: Any) -> Array:
        measures = self.measure(rows)
        self.require(measures.keys() >= set(self.names), "a measure is unknown")
        table = np.reshape([measures[name] for name in self.names], (len(self.names), len(rows)))
        standard = (table.T - self.centre) / self.spread
        return np.ascontiguousarray(np.nan_to_num(standard).clip(-4, 4) * self.scale, np.float32)


def _add_up(
    terms: Terms, table: Array, shape: tuple[int, int], amounts: Array | None = None
) -> csr_array:
    """Each user's count of each term in ``table``, or the sum of its ``amounts``."""
    columns = hashing.positions_in(terms[0], table)
    known = columns >= 0
    data = np.ones(known.sum(), np.float32) if amounts is None else amounts[known]
    indptr = np.searchsorted(terms[1][known], np.arange(shape[0] + 1)).astype(np.int32)
    matrix = csr_array((data.astype(np.float32), columns[known], indptr), shape=shape)
    matrix.sum_duplicates()  # This also sorts each row, so the order of the events leaves no trace.
    return matrix
