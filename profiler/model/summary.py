"""How each member did alone, and how much the stack leans on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from profiler.form import Array
from profiler.learn.forms import Blend
from profiler.learn.heads import log_probabilities
from profiler.model.model import Top, heads_of


def describe_members(
    names: Sequence[str], scores: Array, codes: Array, top: Top
) -> list[dict[str, Any]]:
    """A row for each target and member, from held-out ``scores`` (rows x members x columns).

    The weight is the member's share of the spread of a blend's sum; other stacks have none.
    """
    rows, by_head = [], zip(heads_of(top.targets), codes.T, strict=True)
    for target in top.targets:
        results, pulls = [], np.zeros(len(names))
        for _, ((classes, columns), y) in zip(target.heads, by_head, strict=False):
            own = scores[~np.isnan(y)][:, :, columns]
            if len(own):
                results.append(
                    [_score(one, y[~np.isnan(y)], classes) for one in own.swapaxes(0, 1)]
                )
                if isinstance(top.stack, Blend):
                    own = own - own.mean(axis=2, keepdims=True) if classes > 2 else own
                    pulls += (own.std(axis=0) * top.stack.weights[:, columns]).mean(axis=1)
        if not results:
            continue
        shares = pulls / (pulls.sum() or 1)
        for name, score, share in zip(names, np.mean(results, axis=0), shares, strict=True):
            rows.append(
                {
                    "member": name,
                    "target": target.name,
                    "metric": "rmse" if target.type == "number" else "accuracy",
                    "score": float(score),
                    "weight": float(share) if isinstance(top.stack, Blend) else None,
                }
            )
    return rows


def _score(scores: Array, y: Array, classes: int) -> float:
    if not classes:
        return float(np.sqrt(np.mean((scores[:, 0] - y) ** 2)))
    return float(np.mean(log_probabilities(scores).argmax(axis=1) == y))
