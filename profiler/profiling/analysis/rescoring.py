"""Scoring many versions of one user, each with something left out or put in."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from profiler.form import Array
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.profiling.inputs import TEXT, inputs_of
from profiler.text.segmenter import Segmenter
from profiler.text.tokens import GAP, Tokens, batches


class Rescorer:
    """Gives what `Model.predict` does, but tokenises a text once however many versions have it.

    ``side`` is one row of the model's side columns and fields, which all versions share.
    """

    def __init__(self, model: Model, side: pd.DataFrame) -> None:
        self._model, self._side = model, side
        self._tokenisers: dict[str, tuple[Segmenter, Callable[[str], str]]] = {
            name: (view, _remembering(view))
            for name, view in model.views.items()
            if isinstance(view, Segmenter)
            and view.column == TEXT
            and "source" not in model.settings["views"][name]
        }

    @property
    def is_slow(self) -> bool:
        """Whether tokenising is most of the cost."""
        return any(view.engine == "jieba" for view, _ in self._tokenisers.values())

    def predict(self, versions: Sequence[Sequence[str]]) -> dict[str, Prediction]:
        """Each version is a list of texts."""
        joined = ["\t".join(filter(None, texts)) for texts in versions]
        parts = [self._predict(some) for some in batches(joined)]
        return {name: Prediction.joined([part[name] for part in parts]) for name in parts[0]}

    def _predict(self, users: list[str]) -> dict[str, Prediction]:
        done: dict[str, Any] = {
            name: Tokens(
                [f"{GAP}\t{GAP}".join(map(cut, one.split("\t"))) for one in users], view.tag
            )
            for name, (view, cut) in self._tokenisers.items()
        }
        inputs = inputs_of(users)
        if not self._side.empty:
            inputs = inputs.join(self._side.iloc[[0] * len(users)].reset_index(drop=True))
        return self._model.predict(inputs, done)


def _remembering(segmenter: Segmenter) -> Callable[[str], str]:
    return cache(lambda text: segmenter.cut([text])[0])


def values_of(prediction: Prediction) -> Array:
    """Rows x classes or tags of probabilities, or one column of numbers."""
    numbers = prediction.probabilities is None
    return np.asarray(prediction.decisions[:, None] if numbers else prediction.probabilities)


def strengths_of(prediction: Prediction) -> Array:
    """`values_of`, with probabilities as log-odds: near 0 and 1 they hardly move themselves."""
    if prediction.probabilities is None:
        return values_of(prediction)
    probabilities = prediction.probabilities.clip(1e-15, 1 - 1e-15)
    return np.asarray(np.log(probabilities) - np.log1p(-probabilities))
