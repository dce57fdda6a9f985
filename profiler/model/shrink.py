"""Making a blended model smaller and faster without changing what it predicts."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from profiler.learn.forms import Blend, Linear
from profiler.model.model import Member, Top

# Weights this many are kept in half precision, which moves a probability by about 0.0001.
HALF_PRECISION_FROM = 100_000


def shrink(members: Mapping[str, Member], top: Top) -> tuple[dict[str, Member], Top]:
    """Drop the members that have no weight, and sum the linear ones that read the same views."""
    if type(top.stack) is not Blend:
        return dict(members), top
    weighted = dict(zip(members, top.stack.weights, strict=True))
    used = [name for name in members if weighted[name].any()] or [next(iter(members))]
    kept, weights = {}, []
    sums: dict[tuple[str, ...], dict[str, Linear]] = {}
    for name in used:
        scorer = members[name].scorer
        if type(scorer) is Linear:  # A subclass may score in its own way.
            sums.setdefault(tuple(members[name].views), {})[name] = scorer
        else:
            kept[name] = members[name]
            weights.append(weighted[name])
    for views, linear in sums.items():
        summed = sum(
            one.weights * weighted[name].astype(np.float32) for name, one in linear.items()
        )
        bias = sum(one.bias * weighted[name] for name, one in linear.items())
        summed, scale = np.asarray(summed), np.ones(top.stack.bias.shape)
        if summed.size >= HALF_PRECISION_FROM:
            scale = np.maximum(np.abs(summed).max(axis=0), 1e-20)
            summed = (summed / scale).astype(np.float16)
        kept[" + ".join(linear)] = Member(list(views), Linear(summed, bias / scale))
        weights.append(scale)
    return kept, replace(top, stack=replace(top.stack, weights=np.array(weights, np.float64)))
