"""From users to the columns that they get: the one path of the command, the server and Spark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError, require_choice
from profiler.form import Array
from profiler.io.fields import event_counts, has_data
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.profiling.inputs import TEXT
from profiler.profiling.options import OUTPUT
from profiler.profiling.precision import Cut, cuts_for, warn_of_limits
from profiler.profiling.record import record_of
from profiler.profiling.scoring import score
from profiler.profiling.sogou import class_names, submission_targets

ID = "user_id"
#: A user's characters or, in a model without text, events. It is never written out.
AMOUNT = "_amount"
_OPTIONS = {
    option.name: option
    for option in OUTPUT
    if option.name in ("min_precision", "probabilities", "format", "tag_empty")
}


@dataclass(frozen=True)
class Tagging:
    """The options of ``predict`` that shape its output."""

    min_precision: float | None = None
    probabilities: bool = False
    #: "en" or "zh" puts Sogou's codes in words.
    names: str | None = None
    #: "sogou" gives a submission's columns, with every user tagged.
    format: str = "table"
    tag_empty: bool = False
    #: Adds the column `AMOUNT`.
    amounts: bool = False

    def __post_init__(self) -> None:
        _OPTIONS["format"].value(self.format)
        extra = self.min_precision is not None or self.probabilities or self.names
        if self.format == "sogou" and extra:
            raise ProfilerError(
                "a submission has every user's codes and nothing else, so --format sogou cannot "
                "take --min-precision, --probabilities or --names"
            )

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From the options of a ``predict`` job."""
        names = options["lang"] if options["names"] else None
        return cls(names=names, **{name: options[name] for name in _OPTIONS})

    @classmethod
    def from_keywords(cls, names: str | None = None, **given: Any) -> Self:
        """From a caller's keywords, checked as the command's options are."""
        for name in given:
            require_choice("an option", name, [*_OPTIONS, "names"])
        return cls(names=names, **{name: _OPTIONS[name].value(given[name]) for name in given})

    def for_coverage(self) -> Self:
        """These options, with the columns from which `Coverage` estimates a precision."""
        return (
            self if self.min_precision is None else replace(self, probabilities=True, amounts=True)
        )

    def check(self, model: Model) -> None:
        """Refuse, before any user is read, options that do not suit ``model``."""
        warn_of_limits(model, self.min_precision, class_names(model, self.names))
        if self.format == "sogou":
            submission_targets(model)


def tag_users(
    model: Model,
    ids: Sequence[Any] | pd.Series,
    inputs: pd.DataFrame,
    tagging: Tagging | None = None,
    predictions: Mapping[str, Prediction] | None = None,
) -> pd.DataFrame:
    """The output of ``predict``. Its columns and their types do not depend on the users.

    ``inputs`` are from `inputs_of`. Without ``predictions``, they are scored on one thread.
    """
    return pd.DataFrame({ID: list(ids), **tag_columns(model, inputs, tagging, predictions)})


def tag_columns(
    model: Model,
    inputs: pd.DataFrame,
    tagging: Tagging | None = None,
    predictions: Mapping[str, Prediction] | None = None,
) -> dict[str, Any]:
    """`tag_users` as arrays, without the ids. An empty cell is None, NaN or NA."""
    tagging, predictions = tagging or Tagging(), predictions or score(model, inputs, 1)
    if tagging.format == "sogou":
        return {name: predictions[name].labels for name in submission_targets(model)}
    wanted = has_data(inputs) | tagging.tag_empty
    cuts, classes = cuts_for(model, tagging.min_precision), class_names(model, tagging.names)
    columns: dict[str, Any] = {}
    for name, prediction in predictions.items():
        if prediction.probabilities is None:
            columns[name] = np.where(wanted, prediction.decisions, np.nan)
            continue
        sure, tagged = _surest(prediction, cuts[name]) if cuts else (prediction, wanted)
        assert sure.confidence is not None
        columns[name] = _labels(sure, classes[name], tagged & wanted)
        columns[f"{name}_confidence"] = np.where(tagged & wanted, sure.confidence.round(4), np.nan)
        if tagging.probabilities:
            shown = np.where(wanted, prediction.probabilities.T.round(6), np.nan)
            columns |= dict(zip(probability_columns(name, classes[name]), shown, strict=True))
    if tagging.amounts:
        has_text = record_of(model).characters.mean > 0
        amounts = [len(text) for text in inputs[TEXT]] if has_text else event_counts(inputs)
        columns[AMOUNT] = np.where(wanted, amounts, np.nan)
    return columns


def probability_columns(target: str, classes: list[Any]) -> list[str]:
    return [f"{target}_probability_{label}" for label in classes]


def _surest(prediction: Prediction, cuts: list[Cut]) -> tuple[Prediction, Array]:
    """The prediction without the tags below their class's cut, and the users who still have one."""
    assert prediction.probabilities is not None and prediction.confidence is not None
    # In the probabilities' own precision, as a plain number would be compared with them.
    least = np.array([cut.confidence for cut in cuts], prediction.probabilities.dtype)
    if prediction.target.type == "class":
        return prediction, prediction.confidence >= least[prediction.decisions]
    kept = prediction.decisions & (prediction.probabilities >= least)
    return replace(prediction, decisions=kept), np.asarray(kept.any(axis=1))


def _labels(prediction: Prediction, classes: list[Any], tagged: Array) -> Any:
    if prediction.target.type == "tags":
        lists = replace(prediction, target=replace(prediction.target, classes=classes)).labels
        return np.where(tagged, lists, np.array(None))
    codes = np.where(tagged, prediction.decisions, -1)
    if any(isinstance(label, str) for label in classes):
        return np.array([*map(str, classes), None], object)[codes]
    # Beside an empty cell, a plain array would turn 1 into 1.0.
    return pd.array(classes).take(codes, allow_fill=True)
