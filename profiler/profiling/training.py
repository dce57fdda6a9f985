"""What training on users does before the engine runs, and after it."""

from dataclasses import replace
from pathlib import Path

from profiler.io.fields import named_fields, side_fields, text_fields
from profiler.model.engine import Fit
from profiler.model.model import Model, masked
from profiler.model.recipe import Part, Recipe
from profiler.profiling.copies import with_copies
from profiler.profiling.inputs import TEXT
from profiler.profiling.record import make_record
from profiler.tasks.job import Dataset
from profiler.text.forms import LoadedVectors, VectorTable
from profiler.text.masking import TOKENS, mask
from profiler.text.tokenizer import word_list


def prepare_users(data: Dataset) -> Dataset:
    """Mark the users who are copies, and mask private numbers and addresses."""
    data = with_copies(data)
    texts = _text_columns(data)
    unlabelled = None if data.unlabelled is None else masked(data.unlabelled, texts)
    return replace(data, inputs=masked(data.inputs, texts), unlabelled=unlabelled)


def finish_model(fitted: Fit, data: Dataset) -> Fit:
    """Add to the engine's model what tagging and analysis need."""
    extras = {
        "side_columns": side_fields(data.inputs.columns),
        "record": make_record(fitted.model, data, fitted.rows, fitted.held_out),
    }
    if fields := named_fields(data.inputs.columns):
        extras["fields"] = fields
    settings = fitted.model.settings
    settings = settings | {"views": {n: _portable(v) for n, v in settings["views"].items()}}
    model = replace(fitted.model, settings=settings, extras=extras, masked=_text_columns(data))
    return replace(fitted, model=model)


def recipe_to_retrain(model: Model) -> Recipe:
    """The model's recipe, with the pretrained vectors that it holds in place of their files."""
    views = dict(model.recipe.views)
    for name, form in model.views.items():
        if isinstance(form, VectorTable) and (file := views[name].get("pretrained")):
            loaded = LoadedVectors(file)
            loaded.table = form
            views[name] = {**views[name], "pretrained": loaded}
    return replace(model.recipe, views=views)


def _text_columns(data: Dataset) -> list[str]:
    """The texts, and any side column that has something to mask, or had before it was masked."""
    side = side_fields(data.inputs.columns)
    values = {name: data.inputs[name].dropna().unique() for name in side}
    written = {
        name: "\n".join(v for v in cells if isinstance(v, str)) for name, cells in values.items()
    }
    private = [name for name in side if any(token in mask(written[name]) for token in TOKENS)]
    return [TEXT, *text_fields(data.inputs.columns), *private]


def _portable(view: Part) -> Part:
    """A view's settings without the folders of this machine. The model holds what was read."""
    lists = {key: word_list(view[key]) for key in ("user_words", "stop_words") if key in view}
    file = {"pretrained": Path(view["pretrained"]).name} if view.get("pretrained") else {}
    return {**view, **lists, **file}
