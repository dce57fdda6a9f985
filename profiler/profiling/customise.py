"""Applying the everyday options to a recipe, so that they need no TOML file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from profiler import limits
from profiler.errors import ProfilerError
from profiler.model.recipe import Part, Recipe
from profiler.profiling.inputs import TEXT
from profiler.registry import VIEWS
from profiler.text.tokenizer import Tokenizer, tag_list, word_list

SIDE_VIEW = "side"


def customised(recipe: Recipe, options: Mapping[str, Any], text_columns: Sequence[str]) -> Recipe:
    """``recipe`` with a job's ``options``, for users whose text is from ``text_columns``."""
    features = list(options["feature"])
    views = {n: _with_column(n, view, features, text_columns) for n, view in recipe.views.items()}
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
    return _with_side_columns(recipe, features) if features else recipe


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
