"""Which rows each training of the members learns from, and which it scores.

The stack learns from held-out scores. To score it honestly on a fold, it must learn from scores
that owe nothing to that fold's labels, and the other folds' scores do: their members saw this one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from profiler.evaluate.splits import Split
from profiler.form import Array

#: Rows, each with the round that scored them.
Scored = list[tuple[int, Array]]

# A large fold can teach a stack by itself, a part at a time. With smaller ones that would
# understate the model, so the members are also trained without each pair of folds.
FOLD_ROWS_A_CLASS, LARGE_FOLD = 125, 1500
PARTS = 4


@dataclass(frozen=True, eq=False)
class Trial:
    """A stack is taught on some held-out scores and tried on others."""

    taught: Scored
    tried: Scored


class Rounds:
    """The members' trainings: one a split, any for pairs of splits, and last, one on all rows."""

    def __init__(
        self,
        splits: Sequence[Split],
        labelled: Array,
        groups: Array,
        tuned: bool,
        classes: int,
        seed: int,
    ) -> None:
        self._groups = groups
        self.splits = [
            (np.intersect1d(a, labelled), np.intersect1d(b, labelled)) for a, b in splits
        ]
        self.splits = [(train, held) for train, held in self.splits if len(train) and len(held)]
        self._tuned, self._seed = tuned, seed
        self.training = [train for train, _ in self.splits]
        self.scored = [held for _, held in self.splits]
        self._pairs: dict[frozenset[int], int] = {}
        enough = min(FOLD_ROWS_A_CLASS * max(classes, 2), LARGE_FOLD)
        if tuned and any(len(np.unique(groups[held])) < enough for held in self.scored):
            for (a, first), (b, second) in combinations(enumerate(self.splits), 2):
                self._pairs[frozenset((a, b))] = len(self.training)
                self.training.append(np.intersect1d(first[0], second[0]))
                self.scored.append(np.union1d(first[1], second[1]))
        self.training.append(labelled)
        self.scored.append(labelled[:0])

    @property
    def held_out(self) -> Scored:
        """Each split's held-out rows."""
        return [(round_, held) for round_, (_, held) in enumerate(self.splits)]

    def trials(self) -> Iterator[Trial]:
        """Trials that between them try every held-out row once."""
        for own, (train, held) in enumerate(self.splits):
            if not self._tuned:
                yield Trial([], [(own, held)])
            elif self._pairs:
                others = [(other, rows) for other, rows in self.held_out if other != own]
                taught = [
                    (self._pairs[frozenset((own, o))], np.intersect1d(r, train)) for o, r in others
                ]
                yield Trial(taught, [(own, held)])
            else:
                distinct, group = np.unique(self._groups[held], return_inverse=True)
                part = np.random.default_rng(self._seed).permutation(len(distinct))[group] % PARTS
                for tried in np.unique(part):
                    yield Trial([(own, held[part != tried])], [(own, held[part == tried])])

    def gather(self, scores: Sequence[Array], scored: Scored) -> Array:
        """Pick rows' scores out of each round's."""
        found = [scores[one][np.searchsorted(self.scored[one], rows)] for one, rows in scored]
        return np.concatenate([scores[-1][:0], *found])


def rows_of(scored: Scored) -> Array:
    return np.concatenate([np.empty(0, np.intp), *(rows for _, rows in scored)])
