"""Nested cross-validation: which rows each fit of the members trains on, and which it scores.

The stack learns from the members' out-of-fold scores. To test it on one fold, it must not learn
from the other folds' ordinary scores, because the members that made those were trained on this
fold's labels.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from profiler.evaluate.splits import Split
from profiler.form import Array
from profiler.model.labels import Labels

#: Out-of-fold scores to read: pairs of a fit's number, and some of the rows that it scored.
Selection = list[tuple[int, Array]]

# A fold of this many rows a class, or in all, is large enough to train a stack by itself, so the
# stack is cross-validated within it, in `PARTS` parts. With smaller folds that would understate the
# model, so the members are also fitted without each pair of folds.
FOLD_ROWS_A_CLASS, LARGE_FOLD = 125, 1500
PARTS = 4


class NestedFolds:
    """The members' fits: one for each split, any for pairs of splits, and last one on all rows.

    ``nested`` is whether the stack or the thresholds learn from labels, and so need testing too.
    """

    def __init__(self, splits: Sequence[Split], labels: Labels, nested: bool, seed: int) -> None:
        labelled = labels.labelled
        splits = [(np.intersect1d(a, labelled), np.intersect1d(b, labelled)) for a, b in splits]
        self.splits = [(training, held) for training, held in splits if len(training) and len(held)]
        self._groups, self._nested, self._seed = labels.groups, nested, seed
        #: For each fit, the rows that it trains on, and those that it scores.
        self.training = [training for training, _ in self.splits]
        self.scored = [held for _, held in self.splits]
        #: The out-of-fold scores that the final stack is trained on.
        self.held_out: Selection = list(enumerate(self.scored))

        self._fit_without: dict[frozenset[int], int] = {}
        enough = min(FOLD_ROWS_A_CLASS * max(*labels.heads.classes, 2), LARGE_FOLD)
        if nested and any(len(np.unique(labels.groups[held])) < enough for held in self.scored):
            for (a, first), (b, second) in combinations(enumerate(self.splits), 2):
                self._fit_without[frozenset((a, b))] = len(self.training)
                self.training.append(np.intersect1d(first[0], second[0]))
                self.scored.append(np.union1d(first[1], second[1]))
        self.training.append(labelled)
        self.scored.append(labelled[:0])

    @property
    def held_out_in_pairs(self) -> Selection:
        """The scores of the fits that left out two folds, if there are any."""
        return [(fit, self.scored[fit]) for fit in self._fit_without.values()]

    def stack_splits(self) -> Iterator[tuple[Selection, Selection]]:
        """Scores to train a stack on, and to test it on. Each held-out row is tested once."""
        for fold, (training, held) in enumerate(self.splits):
            if not self._nested:
                yield [], [(fold, held)]
            elif self._fit_without:
                inner = [
                    (self._fit_without[frozenset((fold, other))], np.intersect1d(rows, training))
                    for other, rows in self.held_out
                    if other != fold
                ]
                yield inner, [(fold, held)]
            else:
                distinct, group = np.unique(self._groups[held], return_inverse=True)
                part = np.random.default_rng(self._seed).permutation(len(distinct))[group] % PARTS
                for test in np.unique(part):
                    yield [(fold, held[part != test])], [(fold, held[part == test])]

    def select(self, scores: Sequence[Array], selection: Selection) -> Array:
        """Pick the selected rows out of each fit's scores."""
        found = [scores[fit][np.searchsorted(self.scored[fit], rows)] for fit, rows in selection]
        return np.concatenate([scores[-1][:0], *found])


def rows_of(selection: Selection) -> Array:
    return np.concatenate([np.empty(0, np.intp), *(rows for _, rows in selection)])
