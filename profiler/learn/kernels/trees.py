"""The compiled walk through `Trees`."""

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array


@compiled
def add_leaves(
    rows: Array,
    roots: Array,
    feature: Array,
    threshold: Array,
    missing_right: Array,
    children: Array,
    leaves: Array,
    at: Array,
    walking: Array,
    sums: Array,
) -> None:
    """Add to ``sums`` the leaves that each row reaches. ``at`` and ``walking`` are scratch."""
    values = leaves.shape[1]
    for tree in range(roots.size):
        column = tree % roots.shape[1]
        root = roots[tree // roots.shape[1], column]
        for row in range(len(rows)):
            at[row], walking[row] = root, row
        # All rows step down together, with no branch to mispredict.
        count = len(rows) if root >= 0 else 0
        while count:
            still = 0
            for position in range(count):
                row = walking[position]
                split = np.uint32(at[row])
                value = rows[row, np.uint32(feature[split])]
                right = (value > threshold[split]) | (np.isnan(value) & missing_right[split])
                at[row] = child = children[split, np.uint32(right)]
                walking[still] = row
                still += child >= 0
            count = still
        for row in range(len(rows)):
            for value in range(values):
                sums[row, column * values + value] += leaves[~at[row], value]
