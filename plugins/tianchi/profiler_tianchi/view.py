"""The view that a recipe names as ``behaviour``."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from profiler import Array, Encoder, View, require_choice
from profiler_tianchi.forms import Scaled
from profiler_tianchi.needs import matching

# Scales are taken from about this many rows.
_SAMPLE_ROWS = 50_000


class Behaviour(View):
    """The ``features`` whose names match these patterns, for a set of candidate ``pairs``.

    ``scale`` is ``"log"``, which keeps a few heavy users from ruling the fit, or ``"mean+3sd"``,
    which divides each feature by that.
    """

    def __init__(
        self, pairs: str = "recent", features: Sequence[str] = ("*",), scale: str = "log"
    ) -> None:
        self.pairs = pairs
        self.features = features
        self.scale = scale

    def learn(self, X: pd.DataFrame, y: Any) -> Encoder:
        require_choice("scale", self.scale, ("log", "mean+3sd"))
        names = matching(self.features)
        rows = X.iloc[:: 1 + len(X) // _SAMPLE_ROWS]
        values = rows[names].astype(np.float64)
        log = self.scale == "log"
        units = (
            values.abs().replace(0, np.nan).median() / 2
            if log
            else values.mean() + 3 * values.std()
        )
        zeros = np.zeros(len(names), np.float32)
        form = Scaled(names, _positive(units.to_numpy()), log, zeros, zeros + 1)
        if not log:
            return form
        flat = form.transform(rows).astype(np.float64)
        return replace(
            form, centre=flat.mean(axis=0).astype(np.float32), spread=_positive(flat.std(axis=0))
        )


def _positive(scales: Array) -> Array:
    return np.where(scales > 1e-9, scales, 1).astype(np.float32)
