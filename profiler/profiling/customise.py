"""Applying the everyday options to a recipe, so that they need no TOML file."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from profiler import limits
from profiler.errors import ProfilerError
from profiler.model.recipe import Part, Recipe
from profiler.profiling.inputs import TEXT
from profiler.registry import VIEWS
from profiler.text.tokenizer import Tokenizer, Words, tag_list, word_list

SIDE_VIEW = "side"
#: The options that the command and the estimator both pass on, under these names.
RECIPE_OPTIONS = ("resample", "optimize", "user_dict", "stop_words", "pos", "vectors")


def customised(
    recipe: Recipe,
    *,
    resample: str | None = None,
    optimize: str | None = None,
    user_dict: Words | None = None,
    stop_words: Words | None = None,
    pos: str | Sequence[str] | None = None,
    vectors: str | PathLike[str] | None = None,
    features: Sequence[str] = (),
    text_columns: Sequence[str] = (),
) -> Recipe:
    """``recipe`` with each option that is given, for users whose text is from ``text_columns``."""
    views = {n: _with_column(n, view, features, text_columns) for n, view in recipe.views.items()}
    recipe = replace(recipe, views=views)
    recipe = replace(
        recipe, resample=resample or recipe.resample, optimize=optimize or recipe.optimize
    )
    if user_dict is not None:
        recipe = _set(recipe, "tokens", "user_words", word_list(user_dict))
    if stop_words is not None:
        recipe = _set(recipe, "tokens", "stop_words", word_list(stop_words))
    if pos is not None:
        # The filter is changed where the recipe has it: in `classic` that is the tokeniser.
        filtered = [view["kind"] for view in recipe.views.values() if "pos" in view]
        recipe = _set(recipe, next(iter(filtered), "vectors"), "pos", tag_list(pos))
    if vectors is not None:
        recipe = _set(recipe, "vectors", "pretrained", str(vectors))
    _check_tags(recipe)
    return _with_side_columns(recipe, list(features)) if features else recipe


def _with_column(name: str, view: Part, features: Sequence[str], texts: Sequence[str]) -> Part:
    """Refuse a view of a column that is not there. All of a user's texts are the one ``text``."""
    column = view.get("column", TEXT)
    if column in (TEXT, *features) or "source" in view:
        return view
    if [column] == list(texts):
        return {**view, "column": TEXT}
    raise ProfilerError(
        f"view {name!r} reads the column {column!r}, which is not there; a recipe can name "
        f"{TEXT!r}, which has all of a user's texts, or a column given to --feature"
    )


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
