"""Sparse matrix products, `LANES` columns at a time, and column totals."""

from typing import Any

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array
from profiler.learn.kernels import simd
from profiler.learn.kernels.simd import LANES, add_scaled, load, load_from, store


def csr_parts(matrix: Any) -> tuple[Array, Array, Array]:
    """The indptr, indices and data of a float32 CSR matrix, in the types of the compiled loops."""
    return matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32), matrix.data


def product(matrix: Any, weights: Array) -> Array:
    """``matrix @ weights``, for C-ordered float32 weights."""
    rows, width, flat = matrix.shape[0], weights.shape[1], weights.ravel()
    blocks = -(-width // LANES)
    # A zero-padded copy of the last weights, so that no vector is read past the array's end.
    tail = np.zeros(2 * LANES, np.float32)
    tail[LANES - min(len(flat), LANES) : LANES] = flat[-LANES:]
    sums = simd.zeros(rows * blocks)
    _add_products(*csr_parts(matrix), flat, tail, width, blocks, sums)
    return sums.reshape(rows, blocks * LANES)[:, :width]


def column_sums(matrix: Any, by_row: Array, *, presence: bool = False) -> Array:
    """``matrix.T @ by_row``. With ``presence``, every entry of the matrix counts as 1."""
    blocks = []
    for first in range(0, by_row.shape[1], LANES):
        some = by_row[:, first : first + LANES]
        amounts, totals = simd.zeros(len(some)), simd.zeros(matrix.shape[1])
        amounts[:, : some.shape[1]] = some
        _add_rows(*csr_parts(matrix), presence, np.flatnonzero(some.any(axis=1)), amounts, totals)
        blocks.append(totals[:, : some.shape[1]])
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


@compiled
def add_column_totals(indices: Array, data: Array, entries: Array, squares: Array) -> None:
    """Count the entries in each column, and sum their squares."""
    for entry in range(len(indices)):
        entries[indices[entry]] += 1
        squares[indices[entry]] += data[entry] * data[entry]


@compiled
def _add_products(
    indptr: Array,
    indices: Array,
    data: Array,
    weights: Array,
    tail: Array,
    width: int,
    blocks: int,
    sums: Array,
) -> None:
    last = len(weights) - LANES
    for row in range(len(indptr) - 1):
        for block in range(blocks):
            # Lanes past the width read the next feature's weights, and are thrown away.
            total = load(sums, row * blocks + block)
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                first = indices[entry] * width + block * LANES
                some = load_from(weights, first) if first <= last else load_from(tail, first - last)
                total = add_scaled(total, some, data[entry])
            store(sums, row * blocks + block, total)


@compiled
def _add_rows(
    indptr: Array,
    indices: Array,
    data: Array,
    presence: bool,
    rows: Array,
    amounts: Array,
    totals: Array,
) -> None:
    for row in rows:
        amount = load(amounts, row)
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column, value = indices[entry], np.float32(1) if presence else data[entry]
            store(totals, column, add_scaled(load(totals, column), amount, value))
