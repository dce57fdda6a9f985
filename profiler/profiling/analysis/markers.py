"""The words that most mark each class, found by asking the model about its common words."""

from typing import Any

import numpy as np

from profiler.form import Array
from profiler.model.model import Model
from profiler.profiling.analysis.rescoring import Rescorer, strengths_of
from profiler.profiling.forms import Record
from profiler.profiling.inputs import TEXT
from profiler.profiling.options import TOP
from profiler.profiling.record import record_of
from profiler.profiling.scoring import blank_user
from profiler.profiling.sogou import class_names

#: Each word is first scored alone. For each class, this many more than were asked for are then
#: scored again, added to synthetic background users.
SPARE_WORDS = 60
#: The most background users, the most characters in each, and the characters to score in all.
BACKGROUNDS, LONGEST_BACKGROUND, BUDGET = 8, 1_000, 4_000_000


def marking_words(model: Model, top: int = 10, names: str | None = None) -> dict[str, Any]:
    """For each target and class, the words that raise its log-odds most when a user adds them.

    A target of numbers has the classes "higher" and "lower", and its effects are in its own unit.
    """
    TOP.value(top)
    record, classes = record_of(model), class_names(model, names)
    rescorer = Rescorer(model, blank_user(model).drop(columns=TEXT))

    def strengths(versions: list[list[str]]) -> Array:
        """A column for each class of each target."""
        columns = [
            (one, strengths_of(one))
            for one in rescorer.predict(map(rescorer.writing, versions)).values()
        ]
        return np.hstack([own if one.target.classes else np.c_[own, -own] for one, own in columns])

    alone = strengths([[word] for word in record.vocabulary.words])
    likely = np.unique(np.argsort(-alone, axis=0, kind="stable")[: top + SPARE_WORDS])
    words = [record.vocabulary.words[row] for row in likely]
    # A one-word user is unlike any in training, so a word's effect is measured among other words.
    scored = [
        strengths([others, *([*others, word] for word in words)])
        for others in _backgrounds(record, words)
    ]
    effects = iter(np.mean([rows[1:] - rows[0] for rows in scored], axis=0).T)
    return {
        name: [
            {"class": label, "words": _strongest(words, next(effects), top)}
            for label in labels or ["higher", "lower"]
        ]
        for name, labels in classes.items()
    }


def _backgrounds(record: Record, tried: list[str]) -> list[list[str]]:
    """Users of the usual length, made of common words other than those being measured."""
    vocabulary, left_out = record.vocabulary, set(tried)
    weights = vocabulary.users * [word not in left_out for word in vocabulary.words]
    if not weights.any():
        return [[]]
    characters = min(record.characters.mean, LONGEST_BACKGROUND)
    size = round(characters / np.average(list(map(len, vocabulary.words)), weights=weights))
    count = int(np.clip(BUDGET // (characters * len(tried)), 1, BACKGROUNDS))
    drawn = np.random.default_rng(0).choice(len(weights), (count, size), p=weights / weights.sum())
    return [[vocabulary.words[row] for row in rows] for rows in drawn]


def _strongest(words: list[str], effects: Array, top: int) -> list[dict[str, Any]]:
    best = np.argsort(-effects, kind="stable")[:top]
    return [{"word": words[row], "effect": float(effects[row])} for row in best if effects[row] > 0]
