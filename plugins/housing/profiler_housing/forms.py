"""Features of a block from the blocks that were trained on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from profiler import Array, Encoder
from profiler_housing.kriging import LIKENESS, PLACE, TRAITS, dots, krige

#: Kilometres in a degree of longitude and of latitude, in California.
KILOMETRES = (90, 111)
#: Kriging runs twice, on the nearest blocks and on the most similar ones. Each run has the
#: kilometres that one unit of difference in traits counts as, and the number of blocks to use.
SEARCHES = ((3, 64), (25, 32))
#: Sizes of the rings of nearest blocks whose values are averaged.
RINGS = (3, 8, 25, 100)
#: The rings that a block's traits are also compared with.
COMPARED_RINGS = (8, 100)
CHUNK_ROWS = 64


def measurements(rows: pd.DataFrame) -> Array:
    """A block's place in kilometres, then its traits; NaN where a count is missing or zero."""
    counts = ["median_income", "total_rooms", "total_bedrooms", "population", "households"]
    income, rooms, bedrooms, people, homes = (
        np.log(rows[counts].where(rows[counts] > 0)).to_numpy().T
    )
    place = rows[["longitude", "latitude"]].to_numpy(float) * KILOMETRES
    ratios = [rooms - homes, people - homes, bedrooms - rooms, rooms - people]
    return np.column_stack([place, income, rows["housing_median_age"], *ratios, homes])


@dataclass(frozen=True, eq=False)
class Space(Encoder, kind="housing.space"):
    """Places in kilometres and standardised traits, with the mean for what is missing."""

    centres: Array
    spreads: Array

    def transform(self, rows: Any) -> Array:
        points: Array = np.nan_to_num(measurements(rows) - self.centres)
        points[:, TRAITS] = np.clip(points[:, TRAITS] / self.spreads[TRAITS], -4, 4)
        return points


@dataclass(frozen=True, eq=False)
class Neighbourhood(Encoder, kind="housing.neighbourhood"):
    """The distinct blocks that were trained on, as points of a `Space`, and their values."""

    space: Space
    blocks: Array
    values: Array

    def __post_init__(self) -> None:
        shape = len(self.values), 2 + len(LIKENESS)
        self.require(self.blocks.shape == shape, "blocks do not match values")
        self.require(self.space.centres.shape == self.space.spreads.shape == shape[1:], "bad space")

    def transform(self, rows: Any) -> Array:
        measured, points = measurements(rows), self.space.transform(rows)
        # Trees cut along axes, and the coast runs along a diagonal.
        diagonals = measured[:, PLACE] @ np.array([[1, 1], [1, -1]])
        own = [measured, diagonals, rows[["total_rooms", "total_bedrooms", "population"]]]
        if len(self.values) < 2:
            return np.hstack(own, dtype=np.float32)
        chunks = [
            self._features(chunk, *(self._nearest(chunk, *search) for search in self._searches))
            for chunk in np.array_split(points, len(points) // CHUNK_ROWS + 1)
        ]
        return np.hstack([*own, np.vstack(chunks)], dtype=np.float32)

    @cached_property
    def _searches(self) -> list[tuple[KDTree, Array, int]]:
        searches = [(np.r_[1, 1, LIKENESS * reach], count) for reach, count in SEARCHES]
        # Rings are ordered by distance. Many blocks share a location, and similarity breaks those
        # ties.
        searches.append((np.r_[1, 1, LIKENESS * 1e-6], max(RINGS)))
        return [(KDTree(self.blocks * scale), scale, count) for scale, count in searches]

    def _nearest(self, points: Array, tree: KDTree, scale: Array, count: int) -> Array:
        """The nearest blocks to each point, leaving out the one that it is."""
        count = min(count, len(self.blocks) - 1)
        distances, found = tree.query(points * scale, count + 1)
        return np.asarray(np.where(distances[:, :1] < 1e-11, found[:, 1:], found[:, :-1]))

    def _features(self, points: Array, close: Array, alike: Array, around: Array) -> Array:
        (weights, by_close), (_, by_alike) = (
            self._kriged(points, close),
            self._kriged(points, alike),
        )
        nearest = [self.values[close[:, :size]].mean(axis=1) for size in (3, 10)]
        differences = self._differences(points, close, weights)
        return np.column_stack(
            [by_close, *nearest, differences, by_alike, *self._rings(points, around)]
        )

    def _kriged(self, points: Array, found: Array) -> tuple[Array, Array]:
        """The weights, and by them the value, its logarithm and the doubt."""
        weights, doubt = krige(points, self.blocks[found])
        values = self.values[found]
        logs = np.log(values.clip(1e-9))
        return weights, np.c_[dots(weights, values), dots(weights, logs), doubt]

    def _rings(self, points: Array, around: Array) -> list[Array]:
        distances = np.linalg.norm(self.blocks[:, PLACE][around] - points[:, None, PLACE], axis=2)
        features = []
        for size in RINGS:
            weights, values = 1 / (distances[:, :size] + 0.5), self.values[around[:, :size]]
            weights /= weights.sum(axis=1, keepdims=True)
            radius = distances[:, :size].max(axis=1)
            features.append(np.c_[dots(weights, values), values.std(axis=1), radius])
            if size in COMPARED_RINGS:
                features.append(self._differences(points, around[:, :size], weights))
        return features

    def _differences(self, points: Array, found: Array, weights: Array) -> Array:
        """How a block's traits differ from those of the blocks that it is priced by."""
        return np.asarray(points - np.einsum("rn,rnc->rc", weights, self.blocks[found]))[:, TRAITS]
