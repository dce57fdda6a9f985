"""Learning many lessons `LANES` columns at a time, whichever lessons the columns belong to."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from profiler.form import Array
from profiler.learn.lanes.vector import LANES
from profiler.learn.learner import Lesson
from profiler.parallel import in_order

#: Lessons, each with the number of one of its columns.
Block = Sequence[tuple[Lesson, int]]


def in_blocks(
    solve: Callable[[Block], Array], lessons: Sequence[Lesson], widths: Sequence[int], jobs: int
) -> Iterator[Array]:
    """Yield each lesson's columns. ``solve`` gives a column for each item of a block."""
    columns = [(one, n) for one, width in zip(lessons, widths, strict=True) for n in range(width)]
    blocks = (columns[at : at + LANES] for at in range(0, len(columns), LANES))
    solved, left = in_order(solve, blocks, jobs), np.empty((0, 0))
    for wanted in widths:
        parts = []
        while wanted:
            left = left if left.shape[1] else next(solved)
            parts.append(left[:, :wanted])
            left, wanted = left[:, wanted:], wanted - parts[-1].shape[1]
        yield parts[0] if len(parts) == 1 else np.hstack(parts)
