"""The view of a block among its neighbours."""

from typing import Any

import numpy as np
import pandas as pd

from profiler import View
from profiler_housing.forms import Neighbourhood, Space, measurements


class Neighbours(View):
    """A block's ratios, and what the blocks near it and like it are worth.

    A block is never its own neighbour, so its value reaches none of its own features.
    """

    uses_labels = True

    def learn(self, X: Any, y: Any) -> Neighbourhood:
        measured = pd.DataFrame(measurements(X))
        spreads = measured.std().to_numpy()
        space = Space(measured.mean().fillna(0).to_numpy(), np.where(spreads > 0, spreads, 1))
        values = np.asarray(y, float).ravel()
        known = ~np.isnan(values)
        # Copies of a block become one, so that leaving one out leaves out them all.
        blocks, copy_of = np.unique(space.transform(X)[known], axis=0, return_inverse=True)
        means = np.bincount(copy_of, values[known]) / np.bincount(copy_of)
        return Neighbourhood(space, blocks, means)
