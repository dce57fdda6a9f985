"""Compiled loops that train `LANES` linear models on one sparse matrix at once.

A matrix is given as its CSR parts. ``y``, ``cost`` and ``dual`` have a row for each row of it, and
``weights`` and ``own_scales`` one for each column; all have a column for each model. The models
share ``scales``. A model leaves out the rows whose cost is 0.
"""

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array
from profiler.learn.lanes import LANES, add_scaled, load, store, times


@compiled
def count_rows(indptr: Array, indices: Array, by_row: Array, totals: Array) -> None:
    """For each column, add up ``by_row`` over the rows that have it."""
    for row in range(len(by_row)):
        if by_row[row].any():
            amount = load(by_row, row)
            for column in indices[indptr[row] : indptr[row + 1]]:
                store(totals, column, add_scaled(load(totals, column), amount, np.float32(1)))


@compiled
def column_totals(indices: Array, data: Array, columns: int) -> tuple[Array, Array]:
    """The number of entries in each column, and the sum of their squares."""
    entries, squares = np.zeros(columns, np.float32), np.zeros(columns, np.float32)
    for entry, column in enumerate(indices):
        entries[column] += 1
        squares[column] += data[entry] ** 2
    return entries, squares


@compiled
def descend(
    indptr: Array,
    indices: Array,
    data: Array,
    order: Array,
    y: Array,
    cost: Array,
    hinge: Array,
    scales: Array,
    own_scales: Array | None,
    dual: Array,
    weights: Array,
    bias: Array,
    bias_scale: float,
) -> Array:
    """Run one epoch of dual coordinate descent (Hsieh et al. 2008) over the rows in ``order``.

    A model minimises ``sum(weights**2 / scales / own_scales) / 2 + sum(cost * loss)``, where the
    loss is the squared hinge if ``hinge`` and the squared error otherwise. Returns, for each model,
    the size of the gradient that was met, relative to its size at the start of training.
    """
    scratch = np.zeros((4, LANES), np.float32)
    zero, score, norm, change = 0, 1, 2, 3
    met, at_start = np.zeros(LANES), np.full(LANES, 1e-30)
    for row in order:
        scores, norms, plain_norm = load(scratch, zero), load(scratch, zero), np.float32(0)
        # Unsigned indices spare the check for counting from the end.
        entries = range(np.uint64(indptr[row]), np.uint64(indptr[row + 1]))
        for entry in entries:
            column, value = np.uint32(indices[entry]), data[entry]
            scores = add_scaled(scores, load(weights, column), value)
            square = value * value * scales[column]
            if own_scales is None:
                plain_norm += square
            else:
                norms = add_scaled(norms, load(own_scales, column), square)
        store(scratch, score, scores)
        store(scratch, norm, norms)

        moved = False
        for lane in range(LANES):
            step = 0.0
            if cost[row, lane] > 0:
                softness = 0.5 / cost[row, lane]
                curvature = scratch[norm, lane] + plain_norm + bias_scale + softness
                error = y[row, lane] - scratch[score, lane] - bias[lane]
                step = (error - softness * dual[row, lane]) / curvature
                if hinge[lane] and (dual[row, lane] + step) * y[row, lane] < 0:
                    step = -dual[row, lane]
                dual[row, lane] += step
                bias[lane] += step * bias_scale
                met[lane] += (step * curvature) ** 2
                at_start[lane] += y[row, lane] ** 2
                moved |= step != 0
            scratch[change, lane] = step
        if not moved:
            continue

        steps = load(scratch, change)
        for entry in entries:
            column = np.uint32(indices[entry])
            scaled = steps if own_scales is None else times(steps, load(own_scales, column))
            value = data[entry] * scales[column]
            store(weights, column, add_scaled(load(weights, column), scaled, value))
    remaining: Array = np.sqrt(met / at_start)
    return remaining


@compiled
def best_bias(
    indptr: Array,
    indices: Array,
    data: Array,
    y: Array,
    cost: Array,
    hinge: Array,
    weights: Array,
    bias: Array,
    bias_scale: float,
) -> None:
    """Move each model's bias to the minimum for its weights, by Newton's method.

    Descent that ends early leaves all of a model's scores shifted by its last few rows. The stack
    cannot learn that shift, as the folds' models and the final one each have their own.
    """
    scores = np.zeros_like(y)
    for row in range(len(y)):
        total = load(scores, row)
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            total = add_scaled(total, load(weights, np.uint32(indices[entry])), data[entry])
        store(scores, row, total)
    for _ in range(4):
        slope, curvature = bias / bias_scale, np.full(LANES, 1 / bias_scale)
        for row in range(len(y)):
            for lane in range(LANES):
                error = scores[row, lane] + bias[lane] - y[row, lane]
                pull = 2 * cost[row, lane] * (not hinge[lane] or error * y[row, lane] < 0)
                slope[lane] += pull * error
                curvature[lane] += pull
        bias -= slope / curvature
