"""Whether new users look like the training users: their words, items, volume and scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from profiler.form import Array
from profiler.learn.targets import Prediction
from profiler.model.model import Model, masked
from profiler.profiling.forms import Distribution
from profiler.profiling.inputs import TEXT, has_text
from profiler.profiling.record import event_measures, record_of
from profiler.profiling.vocabulary import sample_words, unknown_shares, word_cutter

#: A measure has drifted if, at some value, the shares of users below it differ by this much.
LARGE_GAP = 0.2
#: The gap must also be significant. This is the Kolmogorov-Smirnov critical value for p = 0.001.
CHANCE = 1.95
#: The mean must also move by this much (by this share, for a mean above 1), because users who are
#: nearly all alike show a large gap after the slightest move.
LEAST_MOVE = 0.05
#: This many characters of each batch are tokenised again, to count unknown words.
SAMPLE_CHARACTERS = 100_000

#: A measure's name, and its target if it has one.
Measure = tuple[str, str | None]


class Drift:
    """Compares users, a batch at a time, with the record that a model has of its own."""

    def __init__(self, model: Model) -> None:
        record = record_of(model)
        self._cutter, self._vocabulary = word_cutter(model), record.vocabulary
        self._model = model
        self._known = frozenset(record.vocabulary.words)
        self._training: dict[Measure, Distribution] = {
            ("unknown_words", None): record.unknown_words,
            ("characters", None): record.characters,
            **{(name, None): training for name, training in record.events.items()},
            **{("confidence", name): training for name, training in record.confidence.items()},
        }
        # For each measure: the number of users, the sum of their values, and the count up to each
        # edge.
        self._totals = {key: np.zeros(2 + len(one.edges)) for key, one in self._training.items()}

    def measure(
        self, inputs: pd.DataFrame, predictions: Mapping[str, Prediction]
    ) -> dict[Measure, Any]:
        """Each measure of some users. It changes nothing, so any thread may call it."""
        # The model recorded its training users with their private numbers masked.
        texts = masked(inputs[has_text(inputs)], self._model.masked)[TEXT].tolist()
        sample = sample_words(self._cutter, texts, self._vocabulary.characters, SAMPLE_CHARACTERS)
        return {
            ("unknown_words", None): unknown_shares(sample, self._known),
            ("characters", None): np.array([len(text) for text in texts]),
            **{(name, None): one for name, one in event_measures(self._model, inputs).items()},
            **{("confidence", name): one.confidence for name, one in predictions.items()},
        }

    def add(self, measures: Mapping[Measure, Array]) -> None:
        for key, training in self._training.items():
            below = (measures[key][:, None] <= training.edges).sum(axis=0)
            self._totals[key] += np.r_[len(measures[key]), measures[key].sum(), below]

    def figures(self) -> list[dict[str, Any]]:
        """For each measure: its mean in training and now, the gap, and whether that is drift."""
        rows = []
        for (measure, target), training in self._training.items():
            users, total, *below = self._totals[measure, target]
            if users and training.users:
                gap = float(np.abs(np.array(below) / users - training.below).max())
                chance = CHANCE * (1 / users + 1 / training.users) ** 0.5
                moved = abs(total / users - training.mean) > LEAST_MOVE * max(1, training.mean)
                rows.append(
                    {
                        "measure": measure,
                        "target": target,
                        "training": training.mean,
                        "now": float(total / users),
                        "gap": gap,
                        "drifted": bool(moved and gap > max(LARGE_GAP, chance)),
                    }
                )
        return rows
