"""The engine that runs every recipe: views, members, held-out scores, stack."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError, blaming
from profiler.evaluate.splits import Split, announce_copies, stratified
from profiler.form import Array
from profiler.learn.blend import Blender
from profiler.learn.forms import Rescaled
from profiler.learn.heads import Heads, width
from profiler.learn.learner import Learner
from profiler.learn.targets import Prediction, Target, TargetType, working_scale
from profiler.learn.teach import Teacher
from profiler.model import parts
from profiler.model.features import Features
from profiler.model.members import Candidate, Trained, train_members
from profiler.model.model import Model, Top, heads_of
from profiler.model.recipe import RESAMPLING, Recipe
from profiler.model.rounds import Rounds, Trial, rows_of
from profiler.model.shrink import shrink
from profiler.model.summary import describe_members
from profiler.model.top import Choice, TopTrainer, flat
from profiler.parallel import in_order, thread_count, training_context
from profiler.progress import notices, step
from profiler.registry import LEARNERS

# SMOTE's neighbour search is quadratic, so past this many rows it is used only when asked for.
SMOTE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, and predictions for ``rows`` that owe nothing to those rows' labels."""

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
    seed: int = 0,
    jobs: int | None = None,
) -> Fit:
    """Train ``recipe``. A missing label is unknown; a target is a class unless ``types`` says.

    ``splits`` are pairs of training and held-out rows, stratified folds by default. An empty list
    trains once, which a recipe without a stack allows. The result does not depend on ``jobs``.

    ``groups`` has a number for each row of ``inputs``, the same for copies of one row.
    """
    if len(inputs) != len(labels):
        raise ProfilerError(f"there are {len(inputs):,} rows and {len(labels):,} rows of labels")
    if labels.columns.empty:
        raise ProfilerError("there is no target to learn")
    targets = [Target.of(name, labels[name], (types or {}).get(name, "class")) for name in labels]
    codes = np.hstack([target.encode(labels[target.name]) for target in targets])
    unit, centre = _working_scales(heads_of(targets), codes)
    codes = codes / unit - centre / unit
    if unlabelled is not None:
        inputs = pd.concat([inputs, unlabelled], ignore_index=True)
        codes = np.vstack([codes, np.full((len(unlabelled), codes.shape[1]), np.nan)])
    groups = _group_numbers(groups, len(labels), len(inputs))
    has_label = ~np.isnan(codes).all(axis=1)
    labelled, jobs = np.flatnonzero(has_label), thread_count(jobs)

    announce_copies(groups)
    # Copies share the weight of one row. One with no label would only echo its labelled twin.
    copies = np.bincount(groups, has_label)[groups]
    weights = 1 / np.maximum(copies, 1)
    without_label = np.flatnonzero((copies == 0) & (groups == np.arange(len(groups))))

    teacher = Teacher(heads_of(targets), codes, weights, groups, seed, jobs, without_label)
    given = {"random_state": seed, "n_jobs": jobs, "n_outputs": teacher.heads.width}
    features = Features(recipe, inputs, _label_frame(targets, codes), groups, given)
    candidates = _candidates(recipe, teacher.heads.width, with_unlabelled=len(without_label) > 0)
    used = [view for one in candidates for view in one.views]
    trainer = TopTrainer(
        targets, _stack(recipe, len(candidates)), recipe.goal, seed, codes, weights, groups
    )
    if splits is None:
        splits = _folds(recipe, targets, labels, labelled, groups, seed)
    rounds = Rounds(splits, labelled, groups, trainer.learns, max(teacher.heads.classes), seed)
    if trainer.stack is not None and not rounds.splits:
        raise ProfilerError("a stack needs held-out rows to learn from, and there are none")

    with training_context(), ThreadPoolExecutor(1) as background:
        if jobs > 1:
            features.start_serial_views(used, background)
        trained = train_members(
            candidates, features, teacher, rounds, _methods(recipe, targets, len(labelled))
        )
        with step("Stacking"), blaming("the stack"):
            choice, rows, held_out = _fit_top(trainer, trained, rounds, jobs)
    chosen = trained[choice.resample]
    summary = _summary(recipe, choice, chosen, rounds, codes) | {"seed": seed}
    members, top = shrink(chosen.members, choice.top)
    if (unit != 1).any() or centre.any():
        top, held_out, summary = _in_given_units(top, held_out, summary, unit, centre)
    views = features.encoders(used)
    return Fit(Model(task, recipe.to_dict(), views, members, top, summary), rows, held_out)


def _working_scales(heads: Heads, codes: Array) -> tuple[Array, Array]:
    """Each head's unit and centre. Class positions stay as they are."""
    scales = [
        (1.0, 0.0) if classes else working_scale(y[~np.isnan(y)])
        for classes, y in zip(heads.classes, codes.T, strict=True)
    ]
    unit, centre = np.array(scales).T
    return unit, centre


def _in_given_units(
    top: Top, held_out: dict[str, Prediction], summary: dict[str, Any], unit: Array, centre: Array
) -> tuple[Top, dict[str, Prediction], dict[str, Any]]:
    names = [target.name for target in top.targets for _ in target.heads]
    for name, own_unit, own_centre in zip(names, unit, centre, strict=True):
        if name in held_out and held_out[name].target.type == "number":
            decisions = held_out[name].decisions * own_unit + own_centre
            held_out[name] = replace(held_out[name], decisions=decisions)
            for row in summary["members"]:
                row["score"] *= float(own_unit) if row["target"] == name else 1
    widths = [width(classes) for classes in heads_of(top.targets).classes]
    stack = Rescaled(top.stack, unit.repeat(widths), centre.repeat(widths))
    return replace(top, stack=stack), held_out, summary


def _group_numbers(groups: Array | None, rows: int, with_unlabelled: int) -> Array:
    """Number each row's group by its first row. A row with no group is a group of its own."""
    numbers = np.arange(with_unlabelled)
    if groups is not None:
        if len(groups) != rows:
            raise ProfilerError(f"there are {rows:,} rows and {len(groups):,} group numbers")
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        numbers[:rows] = first[group]
    return numbers


def _label_frame(targets: Sequence[Target], codes: Array) -> pd.DataFrame:
    """Encoded labels as a view sees them: a column a target, or a column a tag."""
    names = [
        name
        for one in targets
        for name in (
            [f"{one.name}={tag}" for tag in one.classes] if one.type == "tags" else [one.name]
        )
    ]
    return pd.DataFrame(codes, columns=names)


def _candidates(recipe: Recipe, outputs: int, with_unlabelled: bool) -> list[Candidate]:
    candidates = []
    for name, member in recipe.members.items():
        options = dict(member)
        most = options.pop("max_outputs", outputs)
        learner: Learner = parts.build(LEARNERS.get(member["kind"]), name, options)
        if outputs > most:
            notices.info("%s is left out: it takes %d score columns, not %d", name, most, outputs)
        elif with_unlabelled or not learner.needs_unlabelled:
            candidates.append(Candidate(name, tuple(member["views"]), learner))
    if not candidates:
        raise ProfilerError(f"recipe {recipe.name!r} has no member to train")
    return candidates


def _stack(recipe: Recipe, members: int) -> Blender | Learner | None:
    if recipe.stack is None:
        return Blender() if members > 1 else None
    kind = recipe.stack["kind"]
    maker = Blender if kind == "blend" else LEARNERS.get(kind)
    stack: Blender | Learner = parts.build(maker, "stack", recipe.stack)
    return stack


def _folds(
    recipe: Recipe,
    targets: Sequence[Target],
    labels: pd.DataFrame,
    labelled: Array,
    groups: Array,
    seed: int,
) -> list[Split]:
    strata = labels.iloc[labelled][[target.name for target in targets if target.type == "class"]]
    folds = stratified(strata, recipe.folds, seed, groups[labelled]) if len(labelled) > 1 else []
    if recipe.one_fold_from is not None and len(labelled) >= recipe.one_fold_from:
        folds = folds[:1]
    return [(labelled[train], labelled[held]) for train, held in folds]


def _methods(recipe: Recipe, targets: Sequence[Target], rows: int) -> list[str]:
    if recipe.resample is not None:
        return [recipe.resample]
    if recipe.goal == "accuracy" or all(target.type != "class" for target in targets):
        return ["none"]
    return [method for method in RESAMPLING if method != "smote" or rows <= SMOTE_ROWS]


def _fit_top(
    trainer: TopTrainer, trained: Mapping[str, Trained], rounds: Rounds, jobs: int
) -> tuple[Choice, Array, dict[str, Prediction]]:
    """Fit the top on all held-out scores, and make held-out predictions for the whole model."""

    def run(trial: Trial) -> tuple[Choice, dict[str, Prediction]]:
        taught = {
            method: rounds.gather(one.scores, trial.taught) for method, one in trained.items()
        }
        choice = trainer.choose(taught, rows_of(trial.taught))
        tried = rounds.gather(trained[choice.resample].scores, trial.tried)
        return choice, choice.top.predict(flat(tried))

    trials = [Trial(rounds.held_out, []), *rounds.trials()]
    choices, predictions = zip(*in_order(run, trials, jobs), strict=True)
    rows = np.concatenate([rows_of(trial.tried) for trial in trials])
    order = np.argsort(rows, kind="stable")
    held_out = {
        name: Prediction.joined([one[name] for one in predictions]).take(order)
        for name in predictions[0]
    }
    return choices[0], rows[order], held_out


def _summary(
    recipe: Recipe, choice: Choice, chosen: Trained, rounds: Rounds, codes: Array
) -> dict[str, Any]:
    if choice.compared:
        tried = ", ".join(f"{method} {score:.3f}" for method, score in choice.compared.items())
        notices.info(
            "For %s, picked resampling %r with tuned decision thresholds (%s).",
            recipe.goal,
            choice.resample,
            tried,
        )
    scores = rounds.gather(chosen.scores, rounds.held_out)
    return {
        "members": describe_members(
            [*chosen.members], scores, codes[rows_of(rounds.held_out)], choice.top
        ),
        "optimize": recipe.goal,
        "resample": choice.resample,
        "resampling_scores": choice.compared,
    }
