"""Finding copies of a user among events: bots, replayed logs and second accounts.

Two users are copies if they have nearly the same events, whatever their times, and what they share
is too detailed to be chance. One book is not, nor is a course that many others took.
"""

from math import log2

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from profiler.events.arrays import combined, distinct_pairs, ids_of, numbers_of
from profiler.form import Array
from profiler.io.fields import (
    ACTION,
    VALUE,
    event_counts,
    item_fields,
    kind_of,
    named_fields,
    time_fields,
)
from profiler.text.copies import BINS, DETAIL_BITS, EMPTY, similar_pairs

#: Copies share at least this many terms, which are this part of each one's.
FEWEST_TERMS, SHARED_PART = 3, 0.85
#: How often items go together is judged on this many of the users who have the rarest.
SAMPLE_USERS = 200
#: Whether a text describes the items is judged on this many of them.
SAMPLE_ITEMS = 200


def copied_events(inputs: pd.DataFrame) -> Array:
    """Pairs of rows that are copies of one user, by the fields of events."""
    fields, owners = inputs.columns, np.repeat(np.arange(len(inputs)), event_counts(inputs))
    items = [ids_of(inputs, field) for field in item_fields(fields)]
    # A term is an item of the finest column, with all else that its event holds.
    finest = max(items, key=lambda ids: len(pd.unique(ids.hashes)), default=None)
    events = np.arange(len(owners)) if finest is None else finest.events
    terms = np.zeros(len(events), np.uint32) if finest is None else finest.hashes
    for field in named_fields(fields, ACTION, VALUE):
        terms = combined(terms, _cell_hashes(inputs, field)[events])
    # A replayed log has other times. But where there are few items, only the times tell.
    timed = [combined(terms, _cell_hashes(inputs, field)[events]) for field in time_fields(fields)]
    presences = (_presence(owners[events], one, len(inputs)) for one in (terms, *timed))
    return np.concatenate([*map(_copies, presences)])


def describes_items(inputs: pd.DataFrame, column: str) -> bool:
    """Whether a text, such as a title, comes with the items and is not written by their users."""
    texts = inputs[column].tolist()
    is_written = np.array(list(map(bool, texts)), bool)

    def share_a_text(first: Array, second: Array) -> float:
        pairs = ((texts[a], texts[b]) for a, b in zip(first, second, strict=True))
        return float(np.mean([bool({*a.split("\t")} & {*b.split("\t")}) for a, b in pairs]))

    for field in item_fields(inputs.columns) if is_written.any() else ():
        items = ids_of(inputs, field)
        kept = is_written[items.owners]
        hashes, owners, _ = distinct_pairs(items.hashes[kept], items.owners[kept])
        firsts = np.flatnonzero(np.diff(hashes, prepend=-1)[:-1] * (np.diff(hashes) == 0))
        if len(firsts := firsts[:SAMPLE_ITEMS]):
            # Two users of one item share its title, far more often than any two users share a text.
            anyone = np.random.default_rng(0).choice(np.flatnonzero(is_written), len(firsts))
            chance = share_a_text(owners[firsts], anyone)
            if share_a_text(owners[firsts], owners[firsts + 1]) >= (1 + chance) / 2:
                return True
    return False


def _cell_hashes(inputs: pd.DataFrame, field: str) -> Array:
    """A hash of each event's action, value or time."""
    if kind_of(field) != ACTION:
        return np.asarray(pd.util.hash_array(numbers_of(inputs, field)[1]).astype(np.uint32))
    actions = ids_of(inputs, field)
    sums = np.bincount(actions.events, actions.hashes, event_counts(inputs).sum())
    return np.asarray(sums.astype(np.uint64), np.uint32)


def _presence(owners: Array, hashes: Array, users: int) -> csr_array:
    """Users x distinct terms, with 1 where a user has the term."""
    hashes, owners, _ = distinct_pairs(hashes, owners)
    columns = (np.diff(hashes, prepend=-1) > 0).cumsum() - 1
    shape = users, columns.max(initial=0) + 1
    return csr_array((np.ones(len(owners), np.float32), (owners, columns)), shape=shape)


def _copies(terms: csr_array) -> Array:
    """Pairs of rows that share nearly all their terms, and more than chance explains."""
    sizes = np.diff(terms.indptr)
    sketches, contents = _sketches(terms)
    contents[sizes < FEWEST_TERMS] = 0
    pairs = np.array(similar_pairs(sketches, contents), np.intp).reshape(-1, 2)
    shared = terms[pairs[:, 0]].multiply(terms[pairs[:, 1]]).tocsr()
    is_near = np.diff(shared.indptr) >= SHARED_PART * sizes[pairs].max(axis=1)
    pairs, shared = pairs[is_near], shared[np.flatnonzero(is_near)]
    if not len(pairs):
        return np.asarray(pairs)
    # Among many users, some two match by chance on more bits.
    needed, chance = max(DETAIL_BITS, 2 * log2(len(sizes)) + 5), _Chance(terms, contents)
    _, first, same = np.unique(_sketches(shared)[1], return_index=True, return_inverse=True)
    bits = [chance.bits(shared.indices[shared.indptr[n] : shared.indptr[n + 1]]) for n in first]
    return np.asarray(pairs[np.array(bits)[same] >= needed])


class _Chance:
    """Judges by all the users how unlikely it is that someone else has some set of terms."""

    def __init__(self, terms: csr_array, contents: Array) -> None:
        # Exact copies count once, so that a bot does not make its own items popular.
        self._by_user = terms[np.flatnonzero((contents == 0) | ~pd.Index(contents).duplicated())]
        self._by_term = self._by_user.tocsc()
        self._users = np.diff(self._by_term.indptr)

    def bits(self, terms: Array) -> float:
        """The information in the rarest term, plus that in each other one given the rarest."""
        rarest = terms[self._users[terms].argmin()]
        rows = self._by_term.indices[self._by_term.indptr[rarest] :][: self._users[rarest]]
        theirs = self._by_user[rows[:SAMPLE_USERS]]
        has = theirs[:, terms].toarray()
        # Likely copies of this very user say nothing about chance.
        is_alike = has.all(axis=1) & (len(terms) >= SHARED_PART * np.diff(theirs.indptr))
        others, total = has[~is_alike], self._by_user.shape[0]
        shares = np.maximum(self._users[terms] - has[is_alike].sum(axis=0), 1) / total
        given = (others.sum(axis=0) + shares) / (len(others) + 1)
        return float(-np.log2(given[terms != rarest]).sum() - np.log2(shares.min()))


def _sketches(terms: csr_array) -> tuple[Array, Array]:
    """Each row's MinHash sketch, and a hash of all its terms."""
    owners = np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr))
    hashes = pd.util.hash_array(terms.indices.astype(np.int64) + 1)
    sketches = np.full(terms.shape[0] * BINS, EMPTY, np.uint32)
    bins = (hashes % np.uint64(BINS)).astype(np.intp)
    np.minimum.at(sketches, owners * BINS + bins, (hashes >> np.uint64(32)).astype(np.uint32))
    contents = np.zeros(terms.shape[0], np.uint64)
    np.add.at(contents, owners, hashes)
    return sketches.reshape(-1, BINS), contents
