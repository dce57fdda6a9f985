"""Why one user got their tags: leave out each text and each word, and ask the model again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io.events import fields_of
from profiler.io.fields import has_data, text_fields, thing_fields
from profiler.io.schema import Schema
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.profiling.analysis.behaviour import Titles, behaviour_evidence
from profiler.profiling.analysis.rescoring import (
    BUDGET,
    Claim,
    Rescorer,
    Version,
    claim_strengths,
    effects_on,
    ranks_of,
    strongest,
    values_of,
)
from profiler.profiling.analysis.titles import titles_in
from profiler.profiling.inputs import TEXT, field_columns, inputs_of, schema_of, side_columns
from profiler.profiling.options import TOP
from profiler.profiling.sogou import class_names
from profiler.profiling.vocabulary import places, word_cutter

#: The original jieba is this many times slower than scoring, so its characters cost more.
SLOWNESS = 40
#: A user who wrote more characters than this is explained by their most telling passages.
LONGEST_USER, LONGEST_PASSAGE = 20_000, 500
#: If not everything can be tried, words for a tag get this many times the places of texts, and of
#: words against it.
LESSER = 3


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
    fields: Mapping[str, Any] | None = None,
    titles: Titles | None = None,
    top: int = 10,
    names: str | None = None,
) -> dict[str, Any]:
    """The evidence for each of one user's tags, as JSON. docs/analysis.md describes it.

    ``side`` has the user's value of each side column, and ``fields`` their cell of each named
    field, if the model reads any. ``titles`` give the items their names.
    """
    TOP.value(top)
    classes, inputs = class_names(model, names), _one_user(model, texts, side or {}, fields or {})
    rescorer, predictions = Rescorer(model, inputs), model.predict(inputs)
    written = rescorer.own[TEXT]
    claims = _claims(predictions) if has_data(inputs)[0] else []
    found, complete = _evidence(model, rescorer, written, claims, top)
    lists, counts = ["words", "against", "texts"], {}
    if field_columns(model):
        lists, counts = (
            [*lists, "items", "items_against", "fields"],
            {"events": rescorer.events({})},
        )
        if claims:
            more, tried_all = behaviour_evidence(rescorer, claims, titles or {}, top)
            found, complete = (
                {one: found[one] | more[one] for one in claims},
                complete and tried_all,
            )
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
        entries += own or [blank | {title: [] for title in lists}]
    return {"texts": written, **counts, "complete": complete, "targets": entries}


def explain_row(
    model: Model,
    inputs: pd.DataFrame,
    tables: Iterable[Any],
    schema: Schema | None = None,
    *,
    top: int = 10,
    names: str | None = None,
) -> dict[str, Any]:
    """`explain_user` for one row of inputs. ``tables`` and ``schema`` are as for `titles_in`."""
    row = {str(name): inputs[name].tolist()[0] for name in inputs.columns}
    wanted = {name: {*"\t".join(row[name]).split("\t")} - {""} for name in thing_fields(row)}
    titles = titles_in(model, tables, wanted, schema)
    return explain_user(model, row[TEXT], row, fields=row, titles=titles, top=top, names=names)


def _one_user(
    model: Model, texts: str | Sequence[str], side: Mapping[str, Any], fields: Mapping[str, Any]
) -> pd.DataFrame:
    columns, named = side_columns(model), field_columns(model)
    if lacking := [n for n in columns if n not in side] + [n for n in named if n not in fields]:
        raise ProfilerError(f"the model also needs the user's {lacking[0]!r}")
    row = pd.DataFrame({name: [side[name]] for name in columns})
    own = fields_of({name: [fields[name]] for name in named}, schema_of(model)) if named else None
    if text_fields(named) and not len(texts):
        texts = [fields[name] for name in text_fields(named)]
    return inputs_of([texts], row, own)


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
    version = _versions(rescorer, texts, passages)
    shortened = (version(clue.left_out(contents)) for clue in clues)
    predictions = rescorer.predict(chain([version(contents)], shortened))
    spans = [{"places": _places(clue, passages)} for clue in clues]
    lists = {"words": ("word", 1), "against": ("word", -1), "texts": ("text", 1)}
    found = {}
    for claim in claims:
        rows = [
            {clue.kind: clue.content} | effect | where
            for clue, effect, where in zip(
                clues, effects_on(claim, predictions), spans, strict=True
            )
        ]
        found[claim] = {
            title: strongest((row for row in rows if kind in row), sign, top)
            for title, (kind, sign) in lists.items()
        }
    return found, not is_long and len(clues) == len(all_clues)


def _versions(
    rescorer: Rescorer, texts: list[str], passages: list[Passage]
) -> Callable[[list[str]], Version]:
    """Makes a version from new contents of the passages, in the merged text and in each column."""
    cut = defaultdict(list)
    for number, passage in enumerate(passages):
        cut[passage.text].append(number)
    # Equal texts are changed alike, so the first of them stands for all.
    of_text = {texts[text]: numbers for text, numbers in reversed(cut.items())}
    columns = {
        name: [number for text in rescorer.own[name] for number in of_text.get(text, ())]
        for name in rescorer.text_columns
    }
    if sum(len(passage.content) for passage in passages) < sum(map(len, texts)):
        columns = {name: sorted(set(own)) for name, own in columns.items()}  # An excerpt.

    def version(contents: list[str]) -> Version:
        return {TEXT: contents} | {
            name: [contents[n] for n in own] for name, own in columns.items()
        }

    return version


def _places(clue: Clue, passages: list[Passage]) -> list[list[int]]:
    return [
        [passages[number].text, passages[number].start + start, passages[number].start + end]
        for number, spans in clue.spans.items()
        for start, end in spans
    ]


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
    whole = rescorer.cost({TEXT: passages})
    costs = whole + np.array(cut_again) * (SLOWNESS if rescorer.is_slow else 1)
    if costs.sum() <= BUDGET:
        return clues
    alone = _alone(rescorer, [clue.content for clue in clues], claims)
    ranks, is_word = np.zeros(len(clues)), np.array([clue.kind == "word" for clue in clues])
    ranks[is_word] = _telling(alone[is_word])
    ranks[~is_word] = LESSER * ranks_of(alone[~is_word])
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
    no_events = {name: rescorer.own[name][:0] for name in rescorer.event_fields}
    versions = ({**no_events, **rescorer.writing([text])} for text in texts)
    return claim_strengths(rescorer.predict(versions), claims)


def _telling(strengths: Array) -> Array:
    """Ranks that take in what is most against a claim, as well as what is most for it."""
    return np.asarray(np.minimum(ranks_of(strengths), LESSER * ranks_of(-strengths)))


def _within(ranks: Array, costs: Array, budget: int) -> Array:
    """The positions of the best ranks whose costs come to the budget."""
    order = np.argsort(ranks, kind="stable")
    return np.sort(order[: np.searchsorted(costs[order].cumsum(), budget) + 1])
