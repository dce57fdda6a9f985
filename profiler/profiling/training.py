"""Training a profiling model: the one path behind the command and the estimator."""

from dataclasses import replace
from pathlib import Path

from profiler.model.engine import Fit, fit
from profiler.model.model import masked
from profiler.model.recipe import Part, Recipe
from profiler.profiling.copies import with_copies
from profiler.profiling.inputs import TASK, TEXT
from profiler.profiling.record import make_record
from profiler.tasks.job import Dataset, labels_of
from profiler.text.tokenizer import word_list


def train(data: Dataset, recipe: Recipe, seed: int, jobs: int | None) -> Fit:
    """Run ``recipe``, and add to the model what tagging and analysis need."""
    data = with_copies(data)
    unlabelled = None if data.unlabelled is None else masked(data.unlabelled, [TEXT])
    data = replace(data, inputs=masked(data.inputs, [TEXT]), unlabelled=unlabelled)
    fitted = fit(
        recipe,
        data.inputs,
        labels_of(data),
        task=TASK,
        types=data.types,
        unlabelled=data.unlabelled,
        groups=data.groups,
        seed=seed,
        jobs=jobs,
    )
    extras = {
        "side_columns": [name for name in data.inputs if name != TEXT],
        "record": make_record(fitted.model, data, fitted.rows, fitted.held_out),
    }
    settings = recipe.to_dict() | {"views": {n: _portable(v) for n, v in recipe.views.items()}}
    model = replace(fitted.model, settings=settings, extras=extras, masked=[TEXT])
    return replace(fitted, model=model)


def _portable(view: Part) -> Part:
    """A view's settings without the folders of this machine. The model holds what was read."""
    lists = {key: word_list(view[key]) for key in ("user_words", "stop_words") if key in view}
    file = {"pretrained": Path(view["pretrained"]).name} if view.get("pretrained") else {}
    return {**view, **lists, **file}
