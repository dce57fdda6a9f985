"""Applying the everyday options to a recipe, so that they need no TOML file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io.fields import column_of, field_name, kind_of, named_fields
from profiler.model.recipe import Part, Recipe
from profiler.profiling.field_recipe import fields_named, for_fields
from profiler.profiling.inputs import TEXT
from profiler.registry import VIEWS
from profiler.text.tokenizer import Tokenizer, tag_list, word_list

SIDE_VIEW = "side"


def customised(
    recipe: Recipe, options: Mapping[str, Any], inputs: pd.DataFrame, text_columns: Sequence[str]
) -> Recipe:
    """``recipe`` with a job's ``options``, for ``inputs`` whose text is from ``text_columns``."""
    features, fields = list(options["feature"]), named_fields(inputs.columns)
    views = {
        name: _with_fields(name, view, [*features, *fields], text_columns)
        for name, view in recipe.views.items()
    }
    recipe = replace(
        recipe,
        views=views,
        resample=options["resample"] or recipe.resample,
        optimize=options["optimize"] or recipe.optimize,
    )
    if options["user_dict"] is not None:
        recipe = _set(recipe, "tokens", "user_words", word_list(options["user_dict"]))
    if options["stop_words"] is not None:
        recipe = _set(recipe, "tokens", "stop_words", word_list(options["stop_words"]))
    if options["pos"] is not None:
        # The filter is changed where the recipe has it: in `classic` that is the tokeniser.
        filtered = [view["kind"] for view in recipe.views.values() if "pos" in view]
        recipe = _set(recipe, next(iter(filtered), "vectors"), "pos", tag_list(options["pos"]))
    if options["vectors"] is not None:
        recipe = _set(recipe, "vectors", "pretrained", str(options["vectors"]))
    _check_tags(recipe)
    recipe = for_fields(recipe, inputs)
    return _with_side_columns(recipe, features) if features else recipe


def _with_fields(name: str, view: Part, present: Sequence[str], texts: Sequence[str]) -> Part:
    """Refuse a view of a field that is not there. A text column may go by its bare name."""
    if "source" in view:
        return view
    column = view.get("column", TEXT)
    if column not in (TEXT, *present) and kind_of(column) in (None, TEXT):
        if [column_of(column)] == list(texts):
            view = {**view, "column": TEXT}
        elif field_name(TEXT, column) in present:
            view = {**view, "column": field_name(TEXT, column)}
    for column in (view.get("column", TEXT), *fields_named(view)):
        if column not in (TEXT, *present):
            fields = "".join(f"{field!r}, " for field in named_fields(present))
            raise ProfilerError(
                f"view {name!r} reads the column {column!r}, which is not there; a recipe can name "
                f"{fields}{TEXT!r}, which has all of a user's texts, or a column given to --feature"
            )
    return view


def _check_tags(recipe: Recipe) -> None:
    views = recipe.views.values()
    words = [line for view in views for line in word_list(view.get("user_words", ()))]
    filters = (view.get("pos", ()) for view in views if view["kind"] in VIEWS.built_in)
    segmenter = Tokenizer(user_words=words).learn([], None)
    segmenter.require_tags([tag for pos in filters for tag in tag_list(pos)])


def _set(recipe: Recipe, kind: str, option: str, value: Any) -> Recipe:
    changed = {
        name: {**view, option: value} for name, view in recipe.views.items() if view["kind"] == kind
    }
    if not changed:
        raise ProfilerError(f"recipe {recipe.name!r} has no view of kind {kind!r} to take {option}")
    return replace(recipe, views={**recipe.views, **changed})


def _with_side_columns(recipe: Recipe, columns: list[str]) -> Recipe:
    """Fill the view named ``side``. A recipe without one also gets two members that read it."""
    if absent := {*recipe.views.get(SIDE_VIEW, {}).get("columns", ())} - {*columns}:
        raise ProfilerError(f"view {SIDE_VIEW!r} names {min(absent)!r}, which is not a --feature")
    view = {"kind": "columns", **recipe.views.get(SIDE_VIEW, {}), "columns": columns}
    view["min_rows"] = max(view.get("min_rows", 0), limits.READABLE_TERM_USERS)
    forest = {"trees": 50, "max_depth": 12, "min_samples_leaf": 10, "max_rows": 20_000}
    members: dict[str, Part] = {
        "side-linear": {"kind": "linear", "views": [SIDE_VIEW]},
        "side-forest": {"kind": "forest", "views": [SIDE_VIEW], **forest},
    }
    return replace(
        recipe,
        views={**recipe.views, SIDE_VIEW: view},
        members={**recipe.members, **({} if SIDE_VIEW in recipe.views else members)},
    )
