"""Compiled loops that train `LANES` linear models on one sparse matrix at once.

A matrix is given as its CSR parts. ``y``, ``cost`` and ``dual`` have a row for each row of it, and
``weights`` and ``own_scales`` one for each column; all have a column for each model. The models
share ``scales``. A model leaves out the rows whose cost is 0.
"""

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array
from profiler.learn.lanes.vector import LANES, add_scaled, load, store, times
from profiler.learn.matrices import row_blocks


@compiled
def add_column_totals(indices: Array, data: Array, entries: Array, squares: Array) -> None:
    """Count the entries in each column, and sum their squares."""
    for entry in range(len(indices)):
        entries[indices[entry]] += 1
        squares[indices[entry]] += data[entry] * data[entry]


@compiled
def descend(
    indptr: Array,
    indices: Array,
    data: Array,
    order: Array,
    y: Array,
    cost: Array,
    pending: Array,
    hinge: Array,
    scales: Array,
    own_scales: Array | None,
    dual: Array,
    weights: Array,
    bias: Array,
    bias_scale: float,
    scratch: Array,
    gradient: Array,
) -> None:
    """Run one epoch of dual coordinate descent (Hsieh et al. 2008) over the rows in ``order``.

    A model minimises ``sum(weights**2 / scales / own_scales) / 2 + sum(cost * loss)``, where the
    loss is the squared hinge if ``hinge`` and the squared error otherwise. Each model's squared
    ``gradient`` is added up as it is met. Only the ``pending`` models move. ``scratch`` is four
    rows of zeros.
    """
    zero, score, norm, change = 0, 1, 2, 3
    for row in order:
        wanted = False
        for lane in range(LANES):
            wanted |= pending[lane] & (cost[row, lane] > 0)
        if not wanted:
            continue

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
            if pending[lane] and cost[row, lane] > 0:
                softness = 0.5 / cost[row, lane]
                curvature = scratch[norm, lane] + plain_norm + bias_scale + softness
                error = y[row, lane] - scratch[score, lane] - bias[lane]
                step = (error - softness * dual[row, lane]) / curvature
                if hinge[lane] and (dual[row, lane] + step) * y[row, lane] < 0:
                    step = -dual[row, lane]
                dual[row, lane] += step
                bias[lane] += step * bias_scale
                gradient[lane] += step * curvature * step * curvature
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


def best_bias(errors: Array, sides: Array, cost: Array, bias: Array, bias_scale: float) -> Array:
    """Each model's best bias for its weights, by Newton's method.

    ``errors`` are its scores without a bias, less ``y``. ``sides`` is ``y`` for a hinge, else 0.
    Descent that ends early leaves all of a model's scores shifted by its last few rows. The stack
    cannot learn that shift, as the folds' models and the final one each have their own.
    """
    pending = np.ones(LANES, bool)
    for _ in range(4):
        slope, curvature = bias / bias_scale, np.full(LANES, 1 / bias_scale)
        for error, side, weight in zip(*map(row_blocks, (errors, sides, cost)), strict=True):
            shifted, twice = error + bias.astype(np.float32), np.full(len(error), 2, np.float32)
            pull = weight * (shifted * side <= 0)
            slope += twice @ (pull * shifted)
            curvature += twice @ pull
        step = slope / curvature
        bias = bias - step * pending
        pending &= np.abs(step) > 0.01
        if not pending.any():
            break
    return bias
