"""Dual coordinate descent for `LANES` linear models on one sparse matrix at once.

The matrix is given as its CSR arrays. ``y``, ``cost`` and ``dual`` are samples x models.
``weights`` and ``model_scales`` are features x models. ``scales`` has one value for each feature,
which all models share. A model leaves out the samples whose cost is 0.
"""

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array
from profiler.learn.kernels.simd import LANES, add_scaled, load, multiply, store
from profiler.learn.matrices import row_blocks


@compiled
def run_epoch(
    indptr: Array,
    indices: Array,
    data: Array,
    order: Array,
    y: Array,
    cost: Array,
    active: Array,
    hinge: Array,
    scales: Array,
    model_scales: Array | None,
    dual: Array,
    weights: Array,
    bias: Array,
    bias_scale: float,
    scratch: Array,
    gradient: Array,
) -> None:
    """Run one epoch of dual coordinate descent (Hsieh et al. 2008) over the rows in ``order``.

    A model minimises ``sum(weights**2 / scales / model_scales) / 2 + sum(cost * loss)``, where the
    loss is the squared hinge if ``hinge`` and the squared error otherwise. Only ``active`` models
    are updated. ``gradient`` sums each model's squared projected gradients, for the stopping test.
    ``scratch`` is four rows of zeros, through which single lanes are read and written.
    """
    zero, score, norm, change = 0, 1, 2, 3
    for row in order:
        is_used = False
        for lane in range(LANES):
            is_used |= active[lane] & (cost[row, lane] > 0)
        if not is_used:
            continue

        scores, norms, shared_norm = load(scratch, zero), load(scratch, zero), np.float32(0)
        # With unsigned indices, numba does not check for negative ones.
        entries = range(np.uint64(indptr[row]), np.uint64(indptr[row + 1]))
        for entry in entries:
            column, value = np.uint32(indices[entry]), data[entry]
            scores = add_scaled(scores, load(weights, column), value)
            square = value * value * scales[column]
            if model_scales is None:
                shared_norm += square
            else:
                norms = add_scaled(norms, load(model_scales, column), square)
        store(scratch, score, scores)
        store(scratch, norm, norms)

        moved = False
        for lane in range(LANES):
            step = 0.0
            if active[lane] and cost[row, lane] > 0:
                diagonal = 0.5 / cost[row, lane]
                curvature = scratch[norm, lane] + shared_norm + bias_scale + diagonal
                error = y[row, lane] - scratch[score, lane] - bias[lane]
                step = (error - diagonal * dual[row, lane]) / curvature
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
            scaled = steps if model_scales is None else multiply(steps, load(model_scales, column))
            value = data[entry] * scales[column]
            store(weights, column, add_scaled(load(weights, column), scaled, value))


def best_bias(errors: Array, sides: Array, cost: Array, bias: Array, bias_scale: float) -> Array:
    """Each model's best bias for its weights, by Newton's method.

    ``errors`` are the scores without a bias, minus ``y``. ``sides`` is ``y`` under the hinge loss,
    and otherwise 0. When descent stops early, the last few samples have shifted all of a model's
    scores. The stack cannot correct that, because the shift differs in every fold.
    """
    active = np.ones(LANES, bool)
    for _ in range(4):
        slope, curvature = bias / bias_scale, np.full(LANES, 1 / bias_scale)
        for error, side, weight in zip(*map(row_blocks, (errors, sides, cost)), strict=True):
            shifted, twice = error + bias.astype(np.float32), np.full(len(error), 2, np.float32)
            active_cost = weight * (shifted * side <= 0)
            slope += twice @ (active_cost * shifted)
            curvature += twice @ active_cost
        step = slope / curvature
        bias = bias - step * active
        active &= np.abs(step) > 0.01
        if not active.any():
            break
    return bias
