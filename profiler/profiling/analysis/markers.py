"""What most marks each class, found by asking the model about its common words and items."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from profiler.events.forms import ItemTable, SummaryScaler
from profiler.form import Array
from profiler.io.fields import action_fields, item_fields, thing_fields
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.profiling.analysis.rescoring import (
    Rescorer,
    Version,
    blank_events,
    strengths_of,
    strongest,
)
from profiler.profiling.analysis.titles import with_names
from profiler.profiling.forms import Record
from profiler.profiling.inputs import field_columns, side_columns
from profiler.profiling.options import TOP
from profiler.profiling.record import record_of
from profiler.profiling.scoring import blank_user
from profiler.profiling.sogou import class_names
from profiler.tabular.seen import Seen

#: Each word or item is first scored alone. For each class, this many more than were asked for are
#: then scored again, added to synthetic background users.
SPARE = 60
#: The most background users, the most characters in each, and the characters to score in all.
BACKGROUNDS, LONGEST_BACKGROUND, BUDGET = 8, 1_000, 4_000_000
#: The commonest items of a field that are tried, the most events in a background user, and the
#: events to score for one field.
COMMON_ITEMS, MOST_EVENTS, EVENT_BUDGET = 2_000, 50, 50_000

#: Some things that were tried, and things x classes of their effects.
Tried = tuple[list[dict[str, Any]], Array]


def marking_words(
    model: Model, top: int = 10, names: str | None = None, tables: Iterable[Any] = ()
) -> dict[str, Any]:
    """For each target and class, the words that raise its log-odds most when a user adds them.

    A model with fields also gets each field's ``items``, named from the ``tables``, and the traits
    of its ``fields``. A target of numbers has the classes "higher" and "lower", and its effects are
    in its own unit.
    """
    TOP.value(top)
    record, rescorer = record_of(model), Rescorer(model, blank_user(model))
    tried = {"words": [_words(rescorer, record, top)] if record.vocabulary.words else []}
    if field_columns(model):
        tried["items"] = [_items(model, rescorer, view, top) for view in _item_tables(model)]
        tried["fields"] = list(_traits(model, rescorer))
    result: dict[str, Any] = {}
    column = 0
    for name, labels in class_names(model, names).items():
        for label in labels or ["higher", "lower"]:
            lists = {title: _best(parts, column, top) for title, parts in tried.items()}
            if "fields" in lists:
                lists["fields"] = strongest(lists["fields"], 1, top)
            result.setdefault(name, []).append({"class": label, **lists})
            column += 1
    with_names(
        (row for one in chain(*result.values()) for row in one.get("items", ())), model, tables
    )
    return result


def _best(parts: list[Tried], column: int, top: int) -> list[dict[str, Any]]:
    """The strongest of each part, for one class."""
    return [
        things[row] | {"effect": float(effects[row, column])}
        for things, effects in parts
        for row in np.argsort(-effects[:, column], kind="stable")[:top]
        if effects[row, column] > 1e-9
    ]


def _strengths(predictions: Mapping[str, Prediction]) -> Array:
    """A column for each class of each target."""
    columns = [(one, strengths_of(one)) for one in predictions.values()]
    return np.hstack([own if one.target.classes else np.c_[own, -own] for one, own in columns])


def _likely(rescorer: Rescorer, alone: Iterable[Version], top: int) -> Array:
    """The positions of the versions that point most to some class."""
    strengths = _strengths(rescorer.predict(alone))
    return np.unique(np.argsort(-strengths, axis=0, kind="stable")[: top + SPARE])


def _gains(rescorer: Rescorer, backgrounds: Iterable[Iterable[Version]]) -> Array:
    """What each version adds to the first of its background, on average over the backgrounds."""
    scored = (_strengths(rescorer.predict(versions)) for versions in backgrounds)
    return np.asarray(np.mean([rows[1:] - rows[0] for rows in scored], axis=0))


def _words(rescorer: Rescorer, record: Record, top: int) -> Tried:
    known = record.vocabulary.words
    words = [known[n] for n in _likely(rescorer, (rescorer.writing([one]) for one in known), top)]
    # A one-word user is unlike any in training, so a word's effect is measured among other words.
    backgrounds = (
        map(rescorer.writing, [others, *([*others, word] for word in words)])
        for others in _backgrounds(record, words)
    )
    return [{"word": word} for word in words], _gains(rescorer, backgrounds)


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


def _item_tables(model: Model) -> list[ItemTable]:
    """For each field of items, a view that knows their ids."""
    views = {v.column: v for v in model.views.values() if isinstance(v, ItemTable) and v.names}
    return [views[name] for name in thing_fields(field_columns(model)) if name in views]


def _items(model: Model, rescorer: Rescorer, view: ItemTable, top: int) -> Tried:
    known, usual = view.names[:COMMON_ITEMS], _usual_actions(model)

    def having(ids: list[str]) -> Version:
        version = {name: blank_events(name, len(ids)) for name in rescorer.event_fields}
        version |= {name: np.full(len(ids), action, object) for name, action in usual.items()}
        return version | {view.column: np.array(ids, object)}

    ids = [known[n] for n in _likely(rescorer, (having([one]) for one in known), top)]
    size = int(np.clip(record_of(model).events["events"].mean, 1, MOST_EVENTS))
    count = int(np.clip(EVENT_BUDGET // (size * len(ids)), 1, BACKGROUNDS))
    # The weights are inverse document frequencies, so this is in proportion to an item's users.
    shares = np.exp(-view.weights[: len(known)].astype(float))
    drawn = np.random.default_rng(0).choice(known, (count, size), p=shares / shares.sum()).tolist()

    def gains(others: list[str]) -> Array:
        # A field may have so few items that a background cannot do without those being measured.
        rests = {id: [one for one in others if one != id] for id in ids if id in others}
        versions = [others, *([*rests.get(id, others), id] for id in ids), *rests.values()]
        rows = _strengths(rescorer.predict(map(having, versions)))
        without = dict(zip(rests, rows[len(ids) + 1 :], strict=True))
        return np.asarray(rows[1 : len(ids) + 1] - [without.get(id, rows[0]) for id in ids])

    effects = np.mean([gains(others) for others in drawn], axis=0)
    return [{"field": view.column, "item": id, "name": None} for id in ids], effects


def _usual_actions(model: Model) -> dict[str, str]:
    """The commonest action of each field, where the actions are done to items."""
    fields = field_columns(model)
    actions = action_fields(fields) if item_fields(fields) else []
    summaries = (view for view in model.views.values() if isinstance(view, SummaryScaler))
    return {v.column: v.actions[0] for v in summaries if v.column in actions and v.actions}


def _traits(model: Model, rescorer: Rescorer) -> Iterator[Tried]:
    """Each measure of a field, one deviation from its mean, and each value of a side column.

    They are tried on a user who is average in every other measure.
    """
    summaries = {n: view for n, view in model.views.items() if isinstance(view, SummaryScaler)}

    def gains(versions: list[Version], changed: Mapping[str, Array]) -> Array:
        rows = len(versions)
        done = {n: np.zeros((rows, len(v.names)), np.float32) for n, v in summaries.items()}
        strengths = _strengths(model.predict(rescorer.inputs(versions), done | dict(changed)))
        return np.asarray(strengths[1:] - strengths[0])

    for name, view in summaries.items():
        steps = np.eye(len(view.names), dtype=np.float32)
        steps = np.vstack([np.zeros((1, len(steps)), np.float32), steps, -steps])
        traits = [f"{way} {measure}" for way in ("high", "low") for measure in view.names]
        things = [{"field": view.column, "trait": trait} for trait in traits]
        yield things, gains([{}] * len(steps), {name: steps})
    seen = Seen.by(model.views.values())
    for name in side_columns(model):
        values = {value: value for value in seen.categories.get(name, [])[:COMMON_ITEMS]}
        if name in seen.ranges:
            values = {"high": str(seen.ranges[name].high), "low": str(seen.ranges[name].low)}
        things = [{"field": name, "trait": trait} for trait in values]
        yield things, gains([{}, *({name: value} for value in values.values())], {})
