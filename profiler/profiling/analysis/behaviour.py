"""The evidence in one user's behaviour: leave out each item and each field, and score again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from profiler.form import Array
from profiler.io.fields import TEXT, thing_fields
from profiler.profiling.analysis.rescoring import (
    BUDGET,
    Claim,
    Rescorer,
    Version,
    blank_events,
    claim_strengths,
    effects_on,
    ranks_of,
    strongest,
)

#: So many items are tried however long the user's log is.
FEWEST_ITEMS = 20

#: For some fields, the title of each id.
Titles = Mapping[str, Mapping[str, str]]
#: A field, and an id in it.
Item = tuple[str, str]


def behaviour_evidence(
    rescorer: Rescorer, claims: list[Claim], titles: Titles, top: int
) -> tuple[dict[Claim, dict[str, Any]], bool]:
    """Each claim's items and fields, and whether every item was tried."""
    events = _events_of_items(rescorer)
    items, fields = _affordable(rescorer, events, claims), dict(_without_fields(rescorer))
    versions = (_without_item(rescorer, item, events[item], titles) for item in items)
    predictions = rescorer.predict(chain([{}], versions, fields.values()))
    described: list[dict[str, Any]] = [
        {"field": field, "item": id, "name": titles.get(field, {}).get(id)}
        | {"events": len(events[field, id])}
        for field, id in items
    ] + [{"field": field} for field in fields]
    found = {}
    for claim in claims:
        rows = [a | b for a, b in zip(described, effects_on(claim, predictions), strict=True)]
        found[claim] = {
            "items": strongest(rows[: len(items)], 1, top),
            "items_against": strongest(rows[: len(items)], -1, top),
            "fields": sorted(rows[len(items) :], key=itemgetter("effect"), reverse=True),
        }
    return found, len(items) == len(events)


def _events_of_items(rescorer: Rescorer) -> dict[Item, list[int]]:
    """The positions of the events that have each item."""
    events = defaultdict(list)
    for field in thing_fields(rescorer.event_fields):
        for number, cell in enumerate(rescorer.own[field]):
            for id in set(cell.split("\t")) - {""}:
                events[field, id].append(number)
    return dict(sorted(events.items()))


def _affordable(
    rescorer: Rescorer, events: Mapping[Item, list[int]], claims: list[Claim]
) -> list[Item]:
    """All the items or, past the budget, those that say most when they stand alone."""
    items, count = list(events), max(BUDGET // max(rescorer.cost({}), 1), FEWEST_ITEMS)
    if len(items) <= count:
        return items

    def alone(field: str, id: str) -> Version:
        first = events[field, id][0]
        others = {name: rescorer.own[name][first : first + 1] for name in rescorer.event_fields}
        others |= {name: blank_events(name, 1) for name in thing_fields(others)}
        return {**rescorer.writing([]), **others, field: np.array([id], object)}

    strengths = claim_strengths(rescorer.predict(alone(*item) for item in items), claims)
    # An item counts for more the more often the user has it.
    repeats = 1 + np.log([len(own) for own in events.values()])
    strengths = (strengths - np.median(strengths, axis=0)) * repeats[:, None]
    best = np.argsort(ranks_of(np.c_[strengths, -strengths]), kind="stable")[:count]
    return [items[n] for n in np.sort(best)]


def _without_item(rescorer: Rescorer, item: Item, events: list[int], titles: Titles) -> Version:
    """The user without an item's events and their titles. In a list, only the item itself goes."""
    (field, id), own = item, rescorer.own
    cells = own[field].copy()
    cells[events] = ["\t".join(one for one in cells[n].split("\t") if one != id) for n in events]
    kept = np.ones(len(cells), bool)
    kept[events] = cells[events] != ""
    version = {name: own[name][kept] for name in rescorer.event_fields} | {field: cells[kept]}
    lost: Counter[str] = Counter()
    for name in titles.keys() & version.keys():
        ids = [id] * len(events) if name == field else "\t".join(own[name][~kept]).split("\t")
        lost.update(titles[name][one] for one in ids if one in titles[name])
    return version | {name: _less(own[name], lost) for name in (TEXT, *rescorer.text_columns)}


def _without_fields(rescorer: Rescorer) -> Iterator[tuple[str, Version]]:
    """Each field that the user has anything in, and the user with that field empty."""
    own = rescorer.own
    for name, cell in own.items():
        if name in rescorer.event_fields:
            if _is_filled(cell):
                yield name, {name: blank_events(name, len(cell))}
        elif name in rescorer.text_columns:
            if cell:
                yield name, {name: [], TEXT: _less(own[TEXT], Counter(cell))}
        elif name == TEXT:
            if cell and not rescorer.text_columns:
                yield name, {name: []}
        elif _is_filled(np.array([cell], object)):
            yield name, {name: ""}


def _is_filled(cells: Array) -> bool:
    return any(cell != "" for cell in cells[pd.notna(cells)])


def _less(texts: Iterable[str], lost: Counter[str]) -> list[str]:
    """The texts, with each of the ``lost`` taken out as often as it is counted there."""
    left, kept = lost.copy(), []
    for text in texts:
        if left[text] > 0:
            left[text] -= 1
        else:
            kept.append(text)
    return kept
