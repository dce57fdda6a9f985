"""The engine's third stage: fitting the stack and the decision thresholds on out-of-fold scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from profiler.errors import blaming
from profiler.form import Array, Scorer
from profiler.learn.blend import Blender
from profiler.learn.forms import Blend
from profiler.learn.heads import log_probabilities
from profiler.learn.learner import Learner
from profiler.learn.targets import Prediction, Target
from profiler.learn.thresholds import goal_score, offsets_for
from profiler.model.folds import NestedFolds, Selection, rows_of
from profiler.model.labels import Labels, fit_learner
from profiler.model.model import Member, Top
from profiler.model.out_of_fold import OutOfFold
from profiler.model.recipe import Recipe, build_part
from profiler.parallel import in_order
from profiler.progress import notices, step
from profiler.registry import LEARNERS

#: None where one member stands alone.
Stack = Blender | Learner | None


@dataclass(frozen=True, eq=False)
class Stacked:
    """The members of the best resampling method, their stack, and how well the whole predicts."""

    members: dict[str, Member]
    final_stage: Top
    #: The rows that ``held_out`` predicts, in order.
    rows: Array
    held_out: dict[str, Prediction]
    #: Each member's score and weight, and the choice of resampling, as JSON.
    summary: dict[str, Any]


def build_stack(recipe: Recipe, members: int) -> Stack:
    """The recipe's stack, not yet fitted."""
    if recipe.stack is None:
        return Blender() if members > 1 else None
    kind = recipe.stack["kind"]
    maker = Blender if kind == "blend" else LEARNERS.get(kind)
    stack: Stack = build_part(maker, "stack", recipe.stack)
    return stack


def learns_from_labels(stack: Stack, goal: str, targets: Sequence[Target]) -> bool:
    """Whether this stage has a stack to fit or a threshold to tune."""
    return stack is not None or any(one != "accuracy" for one in _goal_of_each_head(goal, targets))


def fit_stack(
    stack: Stack,
    goal: str,
    results: Mapping[str, OutOfFold],
    labels: Labels,
    folds: NestedFolds,
    seed: int,
    jobs: int,
) -> Stacked:
    """Fit a stack for each resampling method's ``results``, and keep the best for ``goal``.

    All of that is repeated in each of the folds' stack splits, for the held-out predictions.
    """

    def fit_and_test(
        split: tuple[Selection, Selection],
    ) -> tuple[str, Top, dict[str, float], dict[str, Prediction]]:
        training, test = split
        y, final_stages, compared = labels.take(rows_of(training)), {}, {}
        for method, result in results.items():
            scores = folds.select(result.scores, training)
            final_stages[method] = _fit_stack_and_thresholds(stack, goal, scores, y, seed)
            if len(results) > 1:
                by_target = _goal_scores(goal, final_stages[method].predict(_flat(scores)), y)
                compared[method] = float(np.mean([*by_target.values()]))
        best = max(final_stages, key=lambda method: compared.get(method, 0))
        scores = _flat(folds.select(results[best].scores, test))
        return (
            best,
            final_stages[best],
            compared,
            labels.in_given_units(final_stages[best]).predict(scores),
        )

    splits: list[tuple[Selection, Selection]] = [(folds.held_out, []), *folds.stack_splits()]
    with step("Stacking"), blaming("the stack"):
        fitted = list(in_order(fit_and_test, splits, jobs))
    best, final_stage, compared, _ = fitted[0]
    if compared:
        listed = ", ".join(f"{method} {score:.3f}" for method, score in compared.items())
        message = "For %s, picked resampling %r with tuned decision thresholds (%s)."
        notices.info(message, goal, best, listed)

    rows = np.concatenate([rows_of(test) for _, test in splits])
    order = np.argsort(rows, kind="stable")
    held_out = {
        target.name: Prediction.joined([tested[target.name] for *_, tested in fitted]).take(order)
        for target in labels.targets
    }
    for name, gain in _expected_gains(final_stage, results[best], labels, folds).items():
        held_out[name] = replace(held_out[name], expected_gain=gain)
    members, scores = results[best].members, folds.select(results[best].scores, folds.held_out)
    described = _describe_members(
        [*members], scores, labels.take(rows_of(folds.held_out)), final_stage
    )
    summary = {"members": described, "optimize": goal, "resample": best}
    return Stacked(
        members, final_stage, rows[order], held_out, summary | {"resampling_scores": compared}
    )


def _goal_of_each_head(goal: str, targets: Sequence[Target]) -> list[str]:
    goals = {"class": goal, "tags": "tag-f1", "number": "accuracy"}
    return [goals[target.type] for target in targets for _ in target.heads]


def _fit_stack_and_thresholds(
    stack: Stack, goal: str, scores: Array, labels: Labels, seed: int
) -> Top:
    """Fit the stack on ``scores`` (rows x members x columns), and the thresholds on its output."""
    scorer: Scorer | None = None
    if isinstance(stack, Blender):
        scorer = stack.fit(scores, labels.codes, labels.heads, labels.weights)
    elif stack is not None:
        all_rows = [np.arange(len(scores))]
        scorer = next(fit_learner(stack, _flat(scores), labels, all_rows, "none", seed, 1))
    stacked = _flat(scores) if scorer is None else scorer.scores(_flat(scores))
    offsets, goals = [], _goal_of_each_head(goal, labels.targets)
    for (classes, columns), y, own_goal in zip(labels.heads, labels.codes.T, goals, strict=True):
        known = ~np.isnan(y)
        logs, weights = log_probabilities(stacked[known, columns]), labels.weights[known]
        offsets.append(offsets_for(own_goal, logs, y[known], weights)[:classes])
    return Top(labels.targets, scorer, offsets)


def _expected_gains(
    final_stage: Top, result: OutOfFold, labels: Labels, folds: NestedFolds
) -> dict[str, float]:
    """The accuracy that each class target gains when the members are trained on all rows.

    The fits without two folds and without one give two points of a learning curve, which is taken
    to be linear in the logarithm of the rows.
    """
    if not folds.held_out_in_pairs:
        return {}
    sizes, accuracies = [], []
    for selection in (folds.held_out_in_pairs, folds.held_out):
        sizes.append(np.mean([len(folds.training[fit]) for fit, _ in selection]))
        predictions = final_stage.predict(_flat(folds.select(result.scores, selection)))
        accuracies.append(_goal_scores("accuracy", predictions, labels.take(rows_of(selection))))
    if not 0 < sizes[0] < sizes[1]:
        return {}
    onward = float(np.log(len(labels.labelled) / sizes[1]) / np.log(sizes[1] / sizes[0]))
    fewer, more = accuracies
    return {name: max(0.0, more[name] - fewer[name]) * onward for name in more}


def _goal_scores(
    goal: str, predictions: Mapping[str, Prediction], labels: Labels
) -> dict[str, float]:
    """The score of each class target."""
    results = {}
    for target, y in zip(_target_of_each_head(labels), labels.codes.T, strict=True):
        if target.type == "class":
            known, decisions = ~np.isnan(y), predictions[target.name].decisions
            truth = np.eye(len(target.classes))[y[known].astype(np.intp)]
            results[target.name] = goal_score(goal, truth, decisions[known], labels.weights[known])
    return results


def _describe_members(
    names: Sequence[str], scores: Array, labels: Labels, final_stage: Top
) -> list[dict[str, Any]]:
    """For each target and member: its out-of-fold score alone, and its weight in a blend.

    The weight is the member's share of the spread of the blend's sum. Other stacks have none.
    """
    alone: dict[Target, list[Array]] = {}
    spreads = {target: np.zeros(len(names)) for target in labels.targets}
    heads = _target_of_each_head(labels), labels.heads, labels.codes.T, labels.unit
    for target, (classes, columns), y, unit in zip(*heads, strict=True):
        own, y = scores[~np.isnan(y)][:, :, columns], y[~np.isnan(y)]
        if not len(y):
            continue
        if classes:
            right = [log_probabilities(one).argmax(axis=1) == y for one in own.swapaxes(0, 1)]
            alone.setdefault(target, []).append(np.mean(right, axis=1))
        else:
            alone[target] = [np.sqrt(np.mean((own[:, :, 0].T - y) ** 2, axis=1)) * unit]
        if isinstance(final_stage.stack, Blend):
            own = own - own.mean(axis=2, keepdims=True) if classes > 2 else own
            spreads[target] += (own.std(axis=0) * final_stage.stack.weights[:, columns]).mean(
                axis=1
            )
    return [
        {
            "member": name,
            "target": target.name,
            "metric": "rmse" if target.type == "number" else "accuracy",
            "score": float(score),
            "weight": float(spread / (spreads[target].sum() or 1))
            if isinstance(final_stage.stack, Blend)
            else None,
        }
        for target, by_head in alone.items()
        for name, score, spread in zip(names, np.mean(by_head, 0), spreads[target], strict=True)
    ]


def _target_of_each_head(labels: Labels) -> list[Target]:
    return [target for target in labels.targets for _ in target.heads]


def _flat(scores: Array) -> Array:
    """Rows x members x columns as the stack reads it: the members side by side."""
    return scores.reshape(len(scores), scores.shape[1] * scores.shape[2])
