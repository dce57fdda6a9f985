"""The engine that runs every recipe, in three stages: `fit_views`, `out_of_fold`, `fit_stack`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from profiler.errors import ProfilerError
from profiler.evaluate.splits import Split, announce_copies, stratified
from profiler.form import Array
from profiler.learn.targets import Prediction, TargetType
from profiler.model.fit_stack import build_stack, fit_stack, learns_from_labels
from profiler.model.fit_views import fit_views
from profiler.model.folds import NestedFolds
from profiler.model.labels import Labels
from profiler.model.model import Model
from profiler.model.out_of_fold import build_members, out_of_fold
from profiler.model.recipe import RESAMPLING, Recipe
from profiler.model.shrink import shrink
from profiler.parallel import thread_count, thread_pool, training_context

# SMOTE's neighbour search is quadratic, so past this many rows it is used only when asked for.
SMOTE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of training: a model, and its out-of-fold predictions.

    Parameters
    ----------
    model : Model
        The trained model.
    rows : array of int
        The positions of the training rows that were held out in some fold.
    held_out : dict of Prediction
        Each target's predictions for ``rows``, made without those rows' labels.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import Recipe
    >>> from profiler.model import fit
    >>> recipe = Recipe("r", {"x": {"kind": "columns"}}, {"m": {"kind": "linear", "views": ["x"]}})
    >>> people = pd.DataFrame({"age": [8, 40] * 10, "adult": ["no", "yes"] * 10})
    >>> fitted = fit(recipe, people[["age"]], people[["adult"]], task="example")
    >>> right = fitted.held_out["adult"].labels == people["adult"].to_numpy()[fitted.rows]
    >>> float(right.mean())
    1.0
    """

    model: Model
    rows: Array
    held_out: dict[str, Prediction]


def fit(
    recipe: Recipe,
    inputs: pd.DataFrame,
    labels: pd.DataFrame,
    *,
    task: str,
    types: Mapping[str, TargetType] | None = None,
    splits: Sequence[Split] | None = None,
    unlabelled: pd.DataFrame | None = None,
    groups: Array | None = None,
    sample_weight: Array | Sequence[float] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Fit:
    """Train a recipe.

    Parameters
    ----------
    recipe : Recipe
        The views, members and stack to train.
    inputs : DataFrame
        What the views read, a row an example.
    labels : DataFrame
        A column for each target. A missing label is unknown.
    task : str
        The name of the task, which the model keeps.
    types : mapping, optional
        ``"tags"`` or ``"number"`` for each target that is not a class.
    splits : sequence of (array, array), optional
        Training and held-out rows; stratified folds by default. An empty list trains once, which
        a recipe without a stack allows.
    unlabelled : DataFrame, optional
        More inputs, for the views and self-training to learn from.
    groups : array, optional
        A number for each row, the same for copies of one row. The default folds keep copies
        together, and they share the weight of one row.
    sample_weight : array, optional
        How much each row counts in the members, the stack and the decision thresholds. Only the
        ratios matter. The label of a row of weight 0 is not read.
    seed : int, default 0
        Fixes the folds and every learner.
    jobs : int, optional
        Threads to use; all cores by default. The result does not depend on it.

    Returns
    -------
    Fit
        The model, and its held-out predictions.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import Recipe
    >>> from profiler.model import fit
    >>> recipe = Recipe("r", {"x": {"kind": "columns"}}, {"m": {"kind": "linear", "views": ["x"]}})
    >>> flats = pd.DataFrame({"area": range(20, 60), "rent": range(200, 600, 10)})
    >>> fitted = fit(recipe, flats[["area"]], flats[["rent"]], task="r", types={"rent": "number"})
    >>> fitted.model.predict(pd.DataFrame({"area": [40]}))["rent"].labels.round(-1).tolist()
    [400.0]
    """
    if len(inputs) != len(labels):
        raise ProfilerError(f"there are {len(inputs):,} rows and {len(labels):,} rows of labels")
    if unlabelled is not None:
        inputs = pd.concat([inputs, unlabelled], ignore_index=True)
    y = Labels.encode(labels, types or {}, groups, sample_weight, len(inputs))
    announce_copies(y.groups)

    jobs = thread_count(jobs)
    members = build_members(recipe, y)
    stack = build_stack(recipe, len(members))
    if splits is None:
        splits = _default_splits(recipe, labels, y, seed)
    folds = NestedFolds(splits, y, learns_from_labels(stack, recipe.goal, y.targets), seed)
    if stack is not None and not folds.splits:
        raise ProfilerError("a stack needs held-out rows to learn from, and there are none")

    used = [view for member in members for view in member.views]
    settings = {"random_state": seed, "n_jobs": jobs, "n_outputs": y.heads.width}
    with training_context(), thread_pool(1) as pool:
        views = fit_views(recipe, used, inputs, y.groups, settings, pool if jobs > 1 else None)
        scores = out_of_fold(members, views, y, folds, _resampling_methods(recipe, y), seed, jobs)
        stacked = fit_stack(stack, recipe.goal, scores, y, folds, seed, jobs)

    kept, final_stage = shrink(stacked.members, stacked.final_stage)
    summary = stacked.summary | {"seed": seed}
    model = Model(
        task, recipe.to_dict(), views.forms(), kept, y.in_given_units(final_stage), summary
    )
    return Fit(model, stacked.rows, stacked.held_out)


def _default_splits(recipe: Recipe, labels: pd.DataFrame, y: Labels, seed: int) -> list[Split]:
    rows = y.labelled
    strata = labels.iloc[rows][[target.name for target in y.targets if target.type == "class"]]
    splits = stratified(strata, recipe.folds, seed, y.groups[rows]) if len(rows) > 1 else []
    if recipe.one_fold_from is not None and len(rows) >= recipe.one_fold_from:
        splits = splits[:1]
    return [(rows[training], rows[held]) for training, held in splits]


def _resampling_methods(recipe: Recipe, y: Labels) -> list[str]:
    """The recipe's own method, or all those that could serve its goal."""
    if recipe.resample is not None:
        return [recipe.resample]
    if recipe.goal == "accuracy" or all(target.type != "class" for target in y.targets):
        return ["none"]
    return [method for method in RESAMPLING if method != "smote" or len(y.labelled) <= SMOTE_ROWS]
