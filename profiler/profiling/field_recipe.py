"""Fitting a recipe to the fields that the users have. The result is still plain data."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from profiler import limits
from profiler.io.fields import (
    TEXT,
    action_fields,
    event_counts,
    event_fields,
    item_fields,
    kind_of,
    named_fields,
    text_fields,
    time_fields,
    value_fields,
)
from profiler.model.recipe import Part, Recipe
from profiler.profiling.inputs import has_text

#: The options by which a view names a field.
FIELD_OPTIONS = ("column", "cross", "pairs", "weight", "order", "by")
#: The options that bound the cost of a text view. Single columns share one more of each.
BUDGETS = ("max_entries", "entries_a_user", "ample_characters")

#: Crosses multiply the fields, so one family has at most this many views of them. An item column
#: after the first meets the values and times only while those views read this many events in all.
MOST_CROSSES, CROSSED_EVENTS = 6, 2_000_000
#: The item columns share these: latent topics, and the events that word2vec learns from in full.
TOPICS, AMPLE_EVENTS = 96, 50_000
EVENTS_RECIPE = Path(__file__).with_name("recipes") / "events.toml"

#: The options of some views of one kind, by the fields that tell them apart.
Family = dict[str, dict[str, Any]]


def for_fields(recipe: Recipe, inputs: pd.DataFrame) -> Recipe:
    """Add views and members for the fields of ``inputs``, and drop those of text if there is none.

    A recipe that already reads an event, or a single text column, gets no more views of those.
    """
    fields, is_written = named_fields(inputs.columns), has_text(inputs).any()
    named = [field for view in recipe.views.values() for field in fields_named(view)]
    if is_written and not text_fields(named):
        recipe = _with_text_columns(recipe, text_fields(fields))
    if event_fields(fields) and not event_fields(named):
        recipe = _with_events(recipe, _event_views(fields, int(event_counts(inputs).sum())))
    if not event_fields(fields):
        return recipe
    return _without_rows(recipe if is_written else _without_text(recipe))


def fields_named(view: Part) -> list[str]:
    """The fields that a view's options name, such as ``item:app``."""
    return [view[option] for option in FIELD_OPTIONS if kind_of(view.get(option, ""))]


def _with_events(recipe: Recipe, allowed: Mapping[str, Family]) -> Recipe:
    template = tomllib.loads(EVENTS_RECIPE.read_text("utf-8"))
    families = {
        family: {
            f"{family} {label}": template["views"][family] | own for label, own in views.items()
        }
        for family, views in allowed.items()
    }
    members = {}
    for name, member in template["members"].items():
        if views := [view for family in member["views"] for view in families[family]]:
            members[name] = member | {"views": views}
    if recipe.stack is not None and recipe.stack["kind"] == template["stack"]["kind"]:
        recipe = replace(recipe, stack=template["stack"] | dict(recipe.stack))
    every_view = {name: view for family in families.values() for name, view in family.items()}
    return _extended(recipe, every_view, members)


def _event_views(fields: Sequence[str], event_count: int) -> dict[str, Family]:
    """The views of each family that these fields allow."""
    items, actions, values = item_fields(fields), action_fields(fields), value_fields(fields)
    times, events = time_fields(fields), event_fields(fields)
    # Without items, the actions are what the users did.
    things = items or actions

    def each(columns: list[str], **options: Any) -> Family:
        given = {name: value for name, value in options.items() if value}
        return {column: {"column": column, **given} for column in columns}

    def crossed(columns: list[str], option: str, others: list[str]) -> Family:
        pairs = [*product(columns, others)][:MOST_CROSSES]
        return {f"{one} {other}": {"column": one, option: other} for one, other in pairs}

    affordable = things[: max(CROSSED_EVENTS // max(event_count * len([*values, *times]), 1), 1)]
    order, by = next(iter(times), None), next(iter(actions), None)
    share, length = max(len(things), 1), round(len(events) ** -0.5, 3)
    topics = min(max(TOPICS // share, 16), 64)
    return {
        "items": each(things),
        "topics": {one: {"source": f"items {one}", "dimensions": topics} for one in things},
        "item-vectors": each(items, order=order, ample_events=AMPLE_EVENTS // share),
        "pairs": crossed([*items, *actions], "pairs", times),
        "actions": crossed(items, "cross", actions),
        "crosses": crossed(affordable, "cross", values),
        "weights": crossed(affordable, "weight", values),
        "recent": crossed(affordable, "weight", times),
        "summary": each([one for one in events if one not in values], length=length)
        | each(values, by=by, length=length),
    }


def _with_text_columns(recipe: Recipe, columns: Sequence[str]) -> Recipe:
    """Copy the views and members of the merged text for each column."""
    # Pretrained vectors would be stored once more for each column.
    pretrained = _derived(recipe, [n for n, view in recipe.views.items() if view.get("pretrained")])
    copied = [name for name in _text_views(recipe) if name not in pretrained]
    views, members = {}, {}
    for column in columns:
        for name in copied:
            view: dict[str, Any] = dict(recipe.views[name])
            view |= {key: max(view[key] // len(columns), 1) for key in BUDGETS if view.get(key)}
            source = view.get("source")
            reads = {"column": column} if source is None else {"source": f"{source} {column}"}
            views[f"{name} {column}"] = view | reads
        for name, member in recipe.members.items():
            if set(member["views"]) <= set(copied):
                own = [f"{view} {column}" for view in member["views"]]
                members[f"{name} {column}"] = {**member, "views": own}
    return _extended(recipe, views, members)


def _without_text(recipe: Recipe) -> Recipe:
    gone, members = _text_views(recipe), {}
    for name, member in recipe.members.items():
        if left := [view for view in member["views"] if view not in gone]:
            members[name] = {**member, "views": left}
    views = {name: view for name, view in recipe.views.items() if name not in gone}
    return replace(recipe, views=views, members=members)


def _without_rows(recipe: Recipe) -> Recipe:
    """Make each SVM's landmarks means of several users, so that the model holds no user's row."""
    means = {"landmark_rows": limits.READABLE_TERM_USERS}
    members = {
        name: means | dict(member) if member["kind"] == "svm" and "landmarks" in member else member
        for name, member in recipe.members.items()
    }
    return replace(recipe, members=members)


def _text_views(recipe: Recipe) -> list[str]:
    """The views that read the merged text, directly or through their sources."""
    kinds = ("tokens", "ngrams", "vectors", "style")
    first = [
        name
        for name, view in recipe.views.items()
        if view["kind"] in kinds and "source" not in view and view.get("column", TEXT) == TEXT
    ]
    return _derived(recipe, first)


def _derived(recipe: Recipe, names: Iterable[str]) -> list[str]:
    """These views and all that are made from them, in the recipe's order."""
    found = set(names)
    for name, view in recipe.views.items():
        if view.get("source") in found:
            found.add(name)
    return [name for name in recipe.views if name in found]


def _extended(recipe: Recipe, views: Mapping[str, Part], members: Mapping[str, Part]) -> Recipe:
    return replace(recipe, views={**recipe.views, **views}, members={**recipe.members, **members})
