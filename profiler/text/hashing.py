"""Compiled loops that hash tokens' n-grams and count the known ones.

Saved models hold these hashes, so a change to them needs a new model format.
"""

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array

_TAB, _GAP, _SPACE = 9, 31, 32
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
# Characters from here up, Han among them, say about as much as two letters.
_WIDE = 0x2E80


@compiled
def _extend(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * _PRIME
    return state ^ (state >> np.uint64(29))


@compiled
def hash_words(codes: Array, ends: Array, longest: int) -> tuple[Array, Array]:
    """Hash each run of 1 to ``longest`` words within a text. Also gives each user's end."""
    hashes = np.empty((len(codes) // 2 + len(ends) + 1) * longest, np.uint32)
    stops = np.empty(len(ends), np.int64)
    open_runs = np.empty(longest, np.uint64)
    count, start = 0, 0
    for user in range(len(ends)):
        word, has_word, runs = _SEED, False, 0
        for code in codes[start : ends[user]]:
            if code > _SPACE:
                word, has_word = _extend(word, np.uint64(code)), True
                continue
            if has_word:
                runs = min(runs + 1, longest)
                for length in range(runs - 1, -1, -1):
                    open_runs[length] = _extend(open_runs[length - 1] if length else _PRIME, word)
                    hashes[count] = open_runs[length] >> _HALF
                    count += 1
                word, has_word = _SEED, False
            if code == _TAB:
                runs = 0
        start, stops[user] = ends[user], count
    return hashes[:count], stops


@compiled
def hash_characters(codes: Array, ends: Array, widest: int) -> tuple[Array, Array]:
    """Hash each run of characters within a text, up to ``widest`` columns on a screen.

    A Han character takes two columns, and the start and end of a text count as spaces.
    """
    hashes = np.empty(len(codes) * widest * 3 // 2 + 1, np.uint32)
    stops = np.empty(len(ends), np.int64)
    text = np.empty(len(codes) + 2, np.uint32)
    text[0] = _SPACE
    count, start = 0, 0
    for user in range(len(ends)):
        length = 1
        for code in codes[start : ends[user]]:
            if code != _GAP:
                text[length] = _SPACE if code == _TAB else code
                length += 1
            if code != _TAB:
                continue
            for first in range(length if length > 2 else 0):
                state, columns = _SEED, 0
                for at in range(first, length):
                    character = text[at]
                    columns += 2 if character >= _WIDE else 1
                    if columns > widest:
                        break
                    state = _extend(state, np.uint64(character))
                    hashes[count] = state >> _HALF
                    count += 1
            length = 1
        start, stops[user] = ends[user], count
    return hashes[:count], stops


@compiled
def lookup_table(keys: Array) -> Array:
    """An open-addressed table, at most half full, of rows (key, its position plus 1)."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    table = np.zeros((size, 2), np.uint32)
    for position, key in enumerate(keys):
        slot = key & (size - 1)
        while table[slot, 1]:
            slot = (slot + 1) & (size - 1)
        table[slot, 0], table[slot, 1] = key, position + 1
    return table


@compiled
def count_known(hashes: Array, stops: Array, table: Array) -> tuple[Array, Array, Array]:
    """Count each user's hashes that are in ``table``, as the data, indices and indptr of CSR."""
    mask = len(table) - 1
    # Finding all positions first lets the processor wait for many cache misses at once.
    found = np.empty(len(hashes), np.int32)
    for at, key in enumerate(hashes):
        slot = key & mask
        while table[slot, 1] and table[slot, 0] != key:
            slot = (slot + 1) & mask
        found[at] = np.int64(table[slot, 1]) - 1
    counts, indices = np.empty(len(hashes), np.float32), np.empty(len(hashes), np.int32)
    indptr = np.zeros(len(stops) + 1, np.int32)
    seen = np.zeros(len(table) // 2 + 1, np.int32)
    entries, start = 0, 0
    for user, stop in enumerate(stops):
        for position in found[start:stop]:
            if position >= 0:
                indices[entries] = position
                entries += seen[position] == 0
                seen[position] += 1
        for entry in range(indptr[user], entries):
            counts[entry] = seen[indices[entry]]
            seen[indices[entry]] = 0
        start, indptr[user + 1] = stop, entries
    return counts[:entries], indices[:entries], indptr


@compiled
def weigh(counts: Array, indices: Array, indptr: Array, weights: Array, shared: int) -> None:
    """Turn counts into ``(1 + log(count)) * weight`` in place, and scale each row to length 1.

    Columns from ``shared`` on would be unknown without this row: they get half the weight, and do
    not count in the length unless they make up most of it.
    """
    for row in range(len(indptr) - 1):
        squares, own_squares = 0.0, 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            damped = 1 + np.log(counts[entry]) if counts[entry] > 1 else 1.0
            value = damped * weights[indices[entry]]
            if indices[entry] < shared:
                squares += value**2
            else:
                value /= 2
                own_squares += value**2
            counts[entry] = value
        length = np.sqrt(max(squares, squares / 4 + own_squares))
        shrink = np.float32(1 / length if length > 0 else 1)
        # As a slice, this would take two seconds longer to compile.
        for entry in range(indptr[row], indptr[row + 1]):
            counts[entry] *= shrink
