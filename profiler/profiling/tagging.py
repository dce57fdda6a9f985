"""From predictions to the columns that users get."""

from collections.abc import Mapping
from typing import Any

from profiler.errors import ProfilerError
from profiler.io.columns import SOGOU_TARGETS, key
from profiler.learn.targets import Prediction
from profiler.model.model import Model


def tag_columns(predictions: Mapping[str, Prediction], probabilities: bool) -> dict[str, Any]:
    """Each target, its confidence, and if asked the probability of each of its classes."""
    columns: dict[str, Any] = {}
    for name, prediction in predictions.items():
        columns[name] = prediction.labels
        if prediction.probabilities is not None and prediction.confidence is not None:
            columns[f"{name}_confidence"] = prediction.confidence.round(4)
            for position, label in enumerate(prediction.target.classes if probabilities else ()):
                columns[f"{name}_probability_{label}"] = prediction.probabilities[
                    :, position
                ].round(6)
    return columns


def submission_targets(model: Model) -> list[str]:
    """The model's names for age, gender and education, in the order of Sogou's submission."""
    names = {key(target.name): target.name for target in model.targets}
    if lacking := [name for name in SOGOU_TARGETS if name not in names]:
        raise ProfilerError(
            f"--format sogou needs age, gender and education, and the model lacks {', '.join(lacking)}"
        )
    return [names[name] for name in SOGOU_TARGETS]
