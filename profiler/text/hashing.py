"""Compiled loops that hash tokens' n-grams and count the known ones.

Saved models hold these hashes, so a change to them needs a new model format. The loops are
given their arrays, as to make them inside would double the time to compile.
"""

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array
from profiler.text.tokens import code_points

_TAB, _GAP, _SPACE = 9, 31, 32
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
# Characters from here up, Han among them, say about as much as two letters.
_WIDE = 0x2E80


def hash_ngrams(users: list[str], unit: str, size: int) -> tuple[Array, Array]:
    """The hashes of the n-grams in users' joined tokens, and where each user's end."""
    return _hash(*code_points(users), unit, size)


def hash_within_words(codes: Array, unit: str, size: int) -> tuple[Array, Array, Array]:
    """The hashes of each token alone, and where each token ends: in them, and in ``codes``."""
    alone = np.where(codes == _GAP, np.uint32(_TAB), codes)
    alone.flags.writeable = False  # As `code_points` gives them, or the loops would compile twice.
    ends = np.flatnonzero(alone == _TAB) + 1
    return *_hash(alone, ends, unit, size), ends


def _hash(codes: Array, ends: Array, unit: str, size: int) -> tuple[Array, Array]:
    stops = np.zeros(len(ends) + 1, np.int64)
    if unit == "word":
        hashes = np.empty((len(codes) // 2 + len(ends) + 1) * size, np.uint32)
        _hash_words(codes, ends, np.empty(size, np.uint64), hashes, stops[1:])
    else:
        hashes = np.empty(len(codes) * size * 3 // 2 + 1, np.uint32)
        _hash_characters(codes, ends, size, np.empty(len(codes) + 2, np.uint32), hashes, stops[1:])
    return hashes[: stops[-1]], stops[1:]


def hash_whole(data: Array, offsets: Array) -> Array:
    """A hash for each run of bytes from one offset to the next."""
    hashes = np.empty(len(offsets) - 1, np.uint32)
    _hash_runs(data.copy(), offsets, hashes)  # A copy is writable, and so compiles only once.
    return hashes


def lookup_table(keys: Array) -> Array:
    """An open-addressed table, at most half full, of rows (key, its position plus 1)."""
    table = np.zeros((2 << max(len(keys) - 1, 0).bit_length(), 2), np.uint32)
    _fill(table, keys.copy())  # A copy is writable, whoever gave it, and so compiles only once.
    return table


def positions_in(hashes: Array, table: Array) -> Array:
    """Each hash's position among the keys of ``table``, or -1."""
    positions = np.empty(len(hashes), np.int32)
    _find(hashes, table, positions)
    return positions


def count_known(hashes: Array, stops: Array, table: Array) -> tuple[Array, Array, Array]:
    """Count each user's hashes that are in ``table``, as the data, indices and indptr of CSR."""
    # Finding all positions first lets the processor wait for many cache misses at once.
    counts, indices = np.empty(len(hashes), np.float32), positions_in(hashes, table)
    indptr, seen = np.zeros(len(stops) + 1, np.int32), np.zeros(len(table) // 2 + 1, np.int32)
    _count(stops, seen, counts, indices, indptr)
    return counts[: indptr[-1]], indices[: indptr[-1]], indptr


@compiled
def _extend(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * _PRIME
    return state ^ (state >> np.uint64(29))


@compiled
def _hash_words(codes: Array, ends: Array, open_runs: Array, hashes: Array, stops: Array) -> None:
    """Hash each run of words within a text, up to as many as ``open_runs`` has room for."""
    longest = len(open_runs)
    count, start = 0, 0
    for user in range(len(ends)):
        word, has_word, runs = _SEED, False, 0
        for code in codes[start : ends[user]]:
            if code > _SPACE:
                word, has_word = _extend(word, np.uint64(code)), True
                continue
            if has_word:
                runs += runs < longest
                for length in range(runs - 1, -1, -1):
                    open_runs[length] = _extend(open_runs[length - 1] if length else _PRIME, word)
                    hashes[count] = open_runs[length] >> _HALF
                    count += 1
                word, has_word = _SEED, False
            if code == _TAB:
                runs = 0
        start, stops[user] = ends[user], count


@compiled
def _hash_characters(
    codes: Array, ends: Array, widest: int, text: Array, hashes: Array, stops: Array
) -> None:
    """Hash each run of characters within a text, up to ``widest`` columns on a screen.

    A Han character takes two columns, and the start and end of a text count as spaces.
    """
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


@compiled
def _hash_runs(data: Array, offsets: Array, hashes: Array) -> None:
    for run in range(len(hashes)):
        state = _SEED
        for at in range(offsets[run], offsets[run + 1]):
            state = _extend(state, np.uint64(data[at]))
        hashes[run] = _extend(_PRIME, state) >> _HALF


@compiled
def _fill(table: Array, keys: Array) -> None:
    mask = len(table) - 1
    for position in range(len(keys)):
        slot = keys[position] & mask
        while table[slot, 1]:
            slot = (slot + 1) & mask
        table[slot, 0], table[slot, 1] = keys[position], position + 1


@compiled
def _find(hashes: Array, table: Array, positions: Array) -> None:
    mask = len(table) - 1
    for at in range(len(hashes)):
        key = hashes[at]
        slot = key & mask
        while table[slot, 1] and table[slot, 0] != key:
            slot = (slot + 1) & mask
        positions[at] = np.int64(table[slot, 1]) - 1


@compiled
def _count(stops: Array, seen: Array, counts: Array, indices: Array, indptr: Array) -> None:
    entries, start = 0, 0
    for user in range(len(stops)):
        for position in indices[start : stops[user]]:
            if position >= 0:
                indices[entries] = position
                entries += seen[position] == 0
                seen[position] += 1
        for entry in range(indptr[user], entries):
            counts[entry] = seen[indices[entry]]
            seen[indices[entry]] = 0
        start, indptr[user + 1] = stops[user], entries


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
                squares += value * value
            else:
                value /= 2
                own_squares += value * value
            counts[entry] = value
        length = np.sqrt(max(squares, squares / 4 + own_squares))
        shrink = np.float32(1 / length if length > 0 else 1)
        # As a slice, this would take two seconds longer to compile.
        for entry in range(indptr[row], indptr[row + 1]):
            counts[entry] *= shrink
