"""Why one user got their tags: leave out each text and each word, and ask the model again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io.texts import Texts
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.profiling.analysis.rescoring import Rescorer, strengths_of, values_of
from profiler.profiling.inputs import TEXT, has_text, inputs_of, side_columns
from profiler.profiling.options import TOP
from profiler.profiling.sogou import class_names
from profiler.profiling.vocabulary import places, word_cutter

#: Characters to score for one explanation, over all versions of the user.
BUDGET = 2_000_000
#: The original jieba is this many times slower than scoring, so its characters cost more.
SLOWNESS = 40
#: A user who wrote more characters than this is explained by their most telling passages.
LONGEST_USER, LONGEST_PASSAGE = 20_000, 500
#: If not everything can be tried, words for a tag get this many times the places of texts, and of
#: words against it.
LESSER = 3

#: A target, and the column of one of its classes or tags.
Claim = tuple[str, int]


@dataclass(frozen=True)
class Passage:
    """A text, or the part of it from ``start``."""

    text: int
    start: int
    content: str


@dataclass(frozen=True)
class Clue:
    """A word or a text, and its starts and ends in each passage that has it."""

    kind: str
    content: str
    spans: dict[int, list[tuple[int, int]]]

    def left_out(self, passages: list[str]) -> list[str]:
        rest = passages.copy()
        for passage, spans in self.spans.items():
            starts, ends = zip(*spans, strict=True)
            gaps = zip((0, *ends), (*starts, None), strict=True)
            rest[passage] = "".join(passages[passage][start:end] for start, end in gaps)
        return rest


def explain_user(
    model: Model,
    texts: str | Sequence[str],
    side: Mapping[str, Any] | None = None,
    *,
    top: int = 10,
    names: str | None = None,
) -> dict[str, Any]:
    """The evidence for each of one user's tags, as JSON. docs/analysis.md describes it.

    ``side`` has the user's value of each side column, if the model reads any.
    """
    TOP.value(top)
    columns, classes = side_columns(model), class_names(model, names)
    if lacking := [name for name in columns if name not in (side or {})]:
        raise ProfilerError(f"the model also needs the user's {lacking[0]!r}")
    row = pd.DataFrame({name: [(side or {})[name]] for name in columns})
    inputs = inputs_of([texts], row)
    written = Texts(inputs[TEXT].tolist())[0]
    predictions = model.predict(inputs)
    claims = _claims(predictions) if has_text(inputs)[0] else []
    found, complete = _evidence(model, Rescorer(model, row), written, claims, top)
    entries = []
    for name, prediction in predictions.items():
        values, blank = values_of(prediction)[0], {"target": name, "tag": None, "probability": None}
        own = [
            {**blank, "tag": classes[name][column], "probability": float(values[column])} | evidence
            if classes[name]
            else {**blank, "tag": float(values[column])} | evidence
            for (target, column), evidence in found.items()
            if target == name
        ]
        entries += own or [{**blank, "words": [], "against": [], "texts": []}]
    return {"texts": written, "complete": complete, "targets": entries}


def _claims(predictions: Mapping[str, Prediction]) -> list[Claim]:
    claims = []
    for name, prediction in predictions.items():
        decision, type = prediction.decisions[0], prediction.target.type
        columns = np.flatnonzero(decision) if type == "tags" else [decision * (type == "class")]
        claims += [(name, int(column)) for column in columns]
    return claims


def _evidence(
    model: Model, rescorer: Rescorer, texts: list[str], claims: list[Claim], top: int
) -> tuple[dict[Claim, dict[str, Any]], bool]:
    """Each claim's evidence, and whether every text and word was tried."""
    if not claims:
        return {}, True
    is_long = sum(map(len, texts)) + len(texts) > LONGEST_USER
    passages = (
        _excerpt(rescorer, texts, claims)
        if is_long
        else [Passage(number, 0, text) for number, text in enumerate(texts)]
    )
    contents = [passage.content for passage in passages]
    all_clues = _clues(model, contents)
    clues = _affordable(rescorer, all_clues, contents, claims)
    predictions = rescorer.predict([contents, *(clue.left_out(contents) for clue in clues)])
    found = {}
    for name, column in claims:
        strengths = strengths_of(predictions[name])[:, column]
        effects, without = strengths[0] - strengths[1:], values_of(predictions[name])[1:, column]

        def strongest(kind: str, sign: int, effects: Array = effects) -> list[int]:
            order = np.argsort(-sign * effects, kind="stable")
            return [n for n in order if clues[n].kind == kind and sign * effects[n] > 1e-6][:top]

        lists = {"words": ("word", 1), "against": ("word", -1), "texts": ("text", 1)}
        found[name, column] = {
            title: [
                _described(clues[n], passages, effects[n], without[n]) for n in strongest(*which)
            ]
            for title, which in lists.items()
        }
    return found, not is_long and len(clues) == len(all_clues)


def _described(
    clue: Clue, passages: list[Passage], effect: float, without: float
) -> dict[str, Any]:
    spans = [
        [passages[number].text, passages[number].start + start, passages[number].start + end]
        for number, spans in clue.spans.items()
        for start, end in spans
    ]
    figures = {"effect": float(effect), "without": float(without)}
    return {clue.kind: clue.content, **figures, "places": spans}


def _clues(model: Model, passages: list[str]) -> list[Clue]:
    """Each distinct text and word. What is repeated is left out everywhere at once."""
    cutter = word_cutter(model)
    spans: dict[tuple[str, str], Any] = defaultdict(lambda: defaultdict(list))
    for number, passage in enumerate(passages):
        spans["text", passage][number].append((0, len(passage)))
        for word, start, end in places(cutter, passage):
            spans["word", word][number].append((start, end))
    return [Clue(kind, content, where) for (kind, content), where in spans.items()]


def _affordable(
    rescorer: Rescorer, clues: list[Clue], passages: list[str], claims: list[Claim]
) -> list[Clue]:
    """All the clues or, past the budget, those that say most when they stand alone."""
    cut_again = [sum(len(passages[n]) for n in c.spans) if c.kind == "word" else 0 for c in clues]
    costs = sum(map(len, passages)) + np.array(cut_again) * (SLOWNESS if rescorer.is_slow else 1)
    if costs.sum() <= BUDGET:
        return clues
    alone = _alone(rescorer, [clue.content for clue in clues], claims)
    ranks, is_word = np.zeros(len(clues)), np.array([clue.kind == "word" for clue in clues])
    ranks[is_word] = _telling(alone[is_word])
    ranks[~is_word] = LESSER * _ranks(alone[~is_word])
    return [clues[n] for n in _within(ranks, costs, BUDGET)]


def _excerpt(rescorer: Rescorer, texts: list[str], claims: list[Claim]) -> list[Passage]:
    distinct: dict[str, Passage] = {}
    for number, text in enumerate(texts):
        for start in range(0, len(text), LONGEST_PASSAGE):
            if (content := text[start : start + LONGEST_PASSAGE]) not in distinct:
                distinct[content] = Passage(number, start, content)
    passages, ranks = list(distinct.values()), _telling(_alone(rescorer, list(distinct), claims))
    lengths = np.array([len(content) + 1 for content in distinct])
    return [passages[n] for n in _within(ranks, lengths, LONGEST_USER)]


def _alone(rescorer: Rescorer, texts: list[str], claims: list[Claim]) -> Array:
    """Texts x claims: how strongly each text, as all that a user wrote, points to each claim."""
    predictions = rescorer.predict([[text] for text in texts])
    strengths = {name: strengths_of(prediction) for name, prediction in predictions.items()}
    return np.column_stack([strengths[name][:, column] for name, column in claims])


def _telling(strengths: Array) -> Array:
    """Ranks that take in what is most against a claim, as well as what is most for it."""
    return np.asarray(np.minimum(_ranks(strengths), LESSER * _ranks(-strengths)))


def _ranks(strengths: Array) -> Array:
    """Each row's best place in any column, from 0."""
    return np.asarray(np.argsort(-strengths, axis=0, kind="stable").argsort(axis=0).min(axis=1))


def _within(ranks: Array, costs: Array, budget: int) -> Array:
    """The positions of the best ranks whose costs come to the budget."""
    order = np.argsort(ranks, kind="stable")
    return np.sort(order[: np.searchsorted(costs[order].cumsum(), budget) + 1])
