"""Fitting a recipe to the fields that the users have. The result is still plain data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from profiler.io.fields import (
    TEXT,
    action_fields,
    event_fields,
    item_fields,
    kind_of,
    text_fields,
    time_fields,
    value_fields,
)
from profiler.model.recipe import Part, Recipe

#: The options by which a view names a field.
FIELD_OPTIONS = ("column", "cross", "pairs", "weight", "order", "by")
#: The options that bound the cost of a text view. Single columns share one more of each.
BUDGETS = ("max_entries", "entries_a_user", "ample_characters")

_RIDGE = {"kind": "sparse", "loss": "squared", "C": 0.12}
_SVM = {"kind": "svm", "C": 0.5, "landmarks": 128, "max_rows": 10_000}
#: For each family of the views of events, the members that read all of its views side by side.
MEMBERS: dict[str, dict[str, Part]] = {
    "items": {
        "ridge": _RIDGE,
        "bayes": {"kind": "bayes"},
        "common": {"kind": "sparse", "C": 0.3, "rarity": -1.5},
        "self-training": {"kind": "self-training"},
    },
    "pairs": {"ridge": _RIDGE},
    "crosses": {"ridge": _RIDGE},
    "weights": {"ridge": _RIDGE},
    "item-vectors": {"svm": _SVM},
    "summary": {"logistic": {"kind": "linear", "max_iter": 30, "max_rows": 10_000}},
}


def for_fields(recipe: Recipe, fields: Sequence[str], has_text: bool) -> Recipe:
    """Add views and members for the ``fields``, and drop those of text if there is none.

    A recipe that already reads an event, or a single text column, gets no more views of those.
    """
    named = [field for view in recipe.views.values() for field in fields_named(view)]
    if has_text and not text_fields(named):
        recipe = _with_text_columns(recipe, text_fields(fields))
    if event_fields(fields) and not event_fields(named):
        recipe = _with_events(recipe, fields)
    return recipe if has_text or not event_fields(fields) else _without_text(recipe)


def fields_named(view: Part) -> list[str]:
    """The fields that a view's options name, such as ``item:app``."""
    return [view[option] for option in FIELD_OPTIONS if kind_of(view.get(option, ""))]


def _with_events(recipe: Recipe, fields: Sequence[str]) -> Recipe:
    views, members = {}, {}
    for family, parts in _event_views(fields).items():
        own = {" ".join([family, *fields_named(part)]): part for part in parts}
        views |= own
        for name, member in MEMBERS[family].items() if own else ():
            members[f"{family}-{name}"] = {**member, "views": list(own)}
    return _extended(recipe, views, members)


def _event_views(fields: Sequence[str]) -> dict[str, list[Part]]:
    """The default views of these fields, by family."""
    items, actions, values = item_fields(fields), action_fields(fields), value_fields(fields)
    times = time_fields(fields)
    # Without items, the actions are what the users did.
    things = items or actions

    def counted(columns: list[str], option: str, others: list[str]) -> list[Part]:
        return [
            {"kind": "items", "column": one, option: other} for one in columns for other in others
        ]

    order = {"order": times[0]} if times else {}
    vectors = {"kind": "item-vectors", **order, "epochs": 3}
    by = {"by": actions[0]} if actions else {}
    return {
        "items": [{"kind": "items", "column": one} for one in things],
        "pairs": counted([*items, *actions], "pairs", times),
        "crosses": counted(items, "cross", actions) + counted(things, "cross", values),
        "weights": counted(things, "weight", [*values, *times]),
        "item-vectors": [
            {**vectors, "column": one, "ample_events": 100_000 // len(items)} for one in items
        ],
        "summary": [
            {"kind": "summary", "column": one, **(by if one in values else {})}
            for one in event_fields(fields)
        ],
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
