"""Kriging: the weights that best estimate a block's value from its neighbours'.

The weights depend on places and traits alone. The constants maximise the leave-one-out likelihood
of three fifths of the census, none of it in the benchmark's test part.
"""

import numpy as np

from profiler import Array

#: The columns of a point, and the trait that is its number of households.
PLACE, TRAITS, HOUSEHOLDS = slice(0, 2), slice(2, None), -1
#: How much each standardised trait counts: income, age, rooms a home, people a home, share of
#: bedrooms, rooms a person, households.
LIKENESS = np.array([0.32, 0.28, 0.12, 0.37, 0.5, 0.28, 0.14])
#: The variance that is due to place alone, and the kilometres over which it fades.
LOCAL_VARIANCE, LOCAL_KILOMETRES = 0.085, 7.0
#: The variance of a block's own noise, and what a small block adds to it.
NOISE, SMALL_BLOCK_NOISE = 0.04, 0.006
#: The variance of a neighbourhood's mean: large, since it is unknown.
LEVEL_VARIANCE = 10.0


def krige(points: Array, neighbours: Array) -> tuple[Array, Array]:
    """Each point's weights on its ``neighbours`` (points x neighbours x columns), and its doubt."""
    together = np.concatenate([points[:, None], neighbours], axis=1) - points[:, None]
    # Coordinates relative to the point are small enough for float32, whose exponentials are faster.
    places, traits = (
        part.astype(np.float32) for part in (together[..., PLACE], together[..., TRAITS] * LIKENESS)
    )
    unlike = _distances(traits)
    kernel = LEVEL_VARIANCE + (1 + unlike) * np.exp(-unlike)
    kernel += LOCAL_VARIANCE * np.exp(_distances(places) / -LOCAL_KILOMETRES)
    among, towards = kernel[:, 1:, 1:], kernel[:, 1:, 0]
    each = np.arange(among.shape[1])
    among[:, each, each] += NOISE + SMALL_BLOCK_NOISE * np.exp(-neighbours[..., HOUSEHOLDS])
    weights = np.linalg.solve(among, towards[..., None])[..., 0]
    doubt = kernel[:, 0, 0] - dots(weights, towards)
    return weights / weights.sum(axis=1, keepdims=True), doubt


def dots(left: Array, right: Array) -> Array:
    """The dot products along the last axis, which NumPy 2 calls ``vecdot``."""
    return (left[..., None, :] @ right[..., None])[..., 0, 0]


def _distances(points: Array) -> Array:
    squares = dots(points, points)
    squared = squares[:, :, None] + squares[:, None] - 2 * points @ points.swapaxes(1, 2)
    return np.asarray(np.sqrt(np.maximum(squared, 0)))
