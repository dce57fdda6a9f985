"""Fitting what stands on the members: the choice of resampling, the stack and the offsets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.blend import Blender
from profiler.learn.decide import goal_score, offsets_for
from profiler.learn.heads import log_probabilities
from profiler.learn.learner import Learner
from profiler.learn.targets import Target
from profiler.learn.teach import Teacher
from profiler.model.model import Top, heads_of


@dataclass(frozen=True, eq=False)
class Choice:
    """The best way to resample, its top, and the score of each way that was compared."""

    resample: str
    top: Top
    compared: dict[str, float]


@dataclass(frozen=True, eq=False)
class TopTrainer:
    targets: Sequence[Target]
    stack: Blender | Learner | None
    goal: str
    seed: int
    #: The labels, weights and groups of all rows.
    codes: Array
    weights: Array
    groups: Array

    @property
    def learns(self) -> bool:
        """Whether the top takes anything from labels."""
        return self.stack is not None or any(goal != "accuracy" for goal in self._goals())

    def choose(self, scores: Mapping[str, Array], rows: Array) -> Choice:
        """Fit a top on each way to resample's held-out scores (rows x members x columns)."""
        tops = {method: self._fit(held_out, rows) for method, held_out in scores.items()}
        if len(tops) == 1:
            return Choice(*tops.popitem(), {})
        compared = {method: self._score(top, scores[method], rows) for method, top in tops.items()}
        best = max(compared, key=compared.__getitem__)
        return Choice(best, tops[best], compared)

    def _goals(self) -> list[str]:
        goals = {"class": self.goal, "tags": "tag-f1", "number": "accuracy"}
        return [goals[target.type] for target in self.targets for _ in target.heads]

    def _fit(self, scores: Array, rows: Array) -> Top:
        codes, weights = self.codes[rows], self.weights[rows]
        heads, stack = heads_of(self.targets), self._fit_stack(scores, rows)
        stacked = flat(scores) if stack is None else stack.scores(flat(scores))
        offsets = []
        for (classes, columns), y, goal in zip(heads, codes.T, self._goals(), strict=True):
            known = ~np.isnan(y)
            logs = log_probabilities(stacked[known, columns])
            offsets.append(
                offsets_for(goal, logs, y[known].astype(np.intp), weights[known])[:classes]
            )
        return Top(list(self.targets), stack, offsets)

    def _fit_stack(self, scores: Array, rows: Array) -> Scorer | None:
        codes, weights = self.codes[rows], self.weights[rows]
        heads = heads_of(self.targets)
        if self.stack is None:
            return None
        if isinstance(self.stack, Blender):
            return self.stack.fit(scores, codes, heads, weights)
        teacher = Teacher(heads, codes, weights, self.groups[rows], self.seed)
        return next(teacher.teach(self.stack, flat(scores), [np.arange(len(codes))]))

    def _score(self, top: Top, scores: Array, rows: Array) -> float:
        codes, weights = self.codes[rows], self.weights[rows]
        predictions, results, head = top.predict(flat(scores)), [], 0
        for target in self.targets:
            known = ~np.isnan(codes[:, head])
            if target.type == "class":
                truth = np.eye(len(target.classes))[codes[known, head].astype(np.intp)]
                results.append(
                    goal_score(
                        self.goal, truth, predictions[target.name].decisions[known], weights[known]
                    )
                )
            head += len(target.heads)
        return float(np.mean(results))


def flat(scores: Array) -> Array:
    """Rows x members x columns as the stack reads it: the members side by side."""
    return scores.reshape(len(scores), scores.shape[1] * scores.shape[2])
