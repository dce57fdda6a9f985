"""Lining true labels up with a model's classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from profiler.form import Array
from profiler.io.values import label_key
from profiler.learn.targets import Prediction, Target


def known_rows(labels: pd.Series, prediction: Prediction) -> tuple[pd.Series, Prediction]:
    """Leave out the rows whose label is unknown."""
    rows = np.flatnonzero(labels.notna())
    return labels.iloc[rows].reset_index(drop=True), prediction.take(rows)


def class_truth(labels: pd.Series, target: Target) -> tuple[Array, list[Any]]:
    """Each label's position in a list, and that list: the target's classes, then unseen labels."""
    codes, distinct = pd.factorize(labels)
    names = list(target.classes)
    exact = {name: position for position, name in enumerate(names)}
    # Another file may spell a class in another way: "Male" for "male", "1" for 1.
    alike = {label_key(str(name)): position for name, position in exact.items()}
    positions = []
    for label in distinct.tolist():
        position = exact.get(label, alike.setdefault(label_key(str(label)), len(names)))
        if position == len(names):
            names.append(label)
        positions.append(position)
    return np.array(positions, dtype=np.intp)[codes], names


def tag_truth(labels: pd.Series, target: Target) -> tuple[Array, list[Any]]:
    """Whether each row has each tag of a list, and that list: the target's, then unseen tags."""
    tags = labels.reset_index(drop=True).explode().dropna()
    columns, names = class_truth(tags, target)
    true = np.zeros((len(labels), len(names)), dtype=bool)
    true[tags.index.to_numpy(), columns] = True
    return true, names


def pooled(parts: Sequence[Prediction]) -> Prediction:
    """Join the predictions of several folds' models, some of which may have missed a rare class."""
    first = parts[0].target
    if first.type == "number":
        return Prediction.joined(parts)
    each = pd.Series([part.target.classes for part in parts])
    target = Target.of(first.name, each if first.type == "tags" else each.explode(), first.type)
    position = {name: column for column, name in enumerate(target.classes)}

    def spread(part: Prediction, values: Array) -> Array:
        columns = [position[name] for name in part.target.classes]
        if values.ndim == 1:
            return np.array(columns)[values]
        wide = np.zeros((len(values), len(position)), dtype=values.dtype)
        wide[:, columns] = values
        return wide

    def aligned(part: Prediction) -> Prediction:
        probabilities = None if part.probabilities is None else spread(part, part.probabilities)
        return Prediction(target, spread(part, part.decisions), probabilities)

    return Prediction.joined([aligned(part) for part in parts])
