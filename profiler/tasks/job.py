"""What a task's hooks are given, and what they give back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from profiler.errors import ProfilerError
from profiler.tasks.options import Command

if TYPE_CHECKING:
    import pandas as pd

    from profiler.form import Array
    from profiler.io import Source
    from profiler.learn.targets import Prediction, TargetType
    from profiler.model.model import Model

#: For each target, its figures as JSON. ``figures["metric"]`` names the headline figure. A figure
#: ``x`` may come with ``x_interval`` and ``x_baseline``, and a list of dicts is shown as a table.
Scores = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Job:
    """One run of one command, with its arguments checked."""

    command: Command
    #: The data, with ``--encoding`` and the other options that say how to read it.
    source: Source
    #: Every option of the task, whichever commands it belongs to, with defaults filled in.
    options: Mapping[str, Any]
    #: The model in use, in ``predict`` and ``evaluate``.
    model: Model | None = None
    #: The model or the predictions file, if one is to be written.
    output: Path | None = None
    report: Path | None = None
    lang: str = "en"
    #: ``--folds`` in ``cv``, and the recipe's folds while a model is fitted.
    folds: int = 5
    seed: int = 0
    jobs: int | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows to learn from or to predict."""

    #: One a row. The name of a Series becomes the first column of the predictions.
    ids: Sequence[Any] | pd.Series
    #: What the recipe's views see. It must not hold a label.
    inputs: pd.DataFrame
    #: A column a target, missing where unknown; None when predicting.
    labels: pd.DataFrame | None = None
    #: Targets that are not classes.
    types: Mapping[str, TargetType] = field(default_factory=dict)
    #: Further inputs that have no labels, for the views to learn from.
    unlabelled: pd.DataFrame | None = None
    #: JSON about what was read, kept as ``model.summary["data"]``.
    record: Mapping[str, Any] = field(default_factory=dict)
    #: A number for each row, the same for copies of one row. They are held out together, and
    #: count once in held-out scores.
    groups: Array | None = None
    #: How much each row counts in training; None if all count alike.
    sample_weight: Array | None = None

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, rows: Array) -> Dataset:
        """The rows at some positions."""
        import pandas as pd

        def part(whole: Any) -> Any:
            return None if whole is None else whole.iloc[rows].reset_index(drop=True)

        ids = part(pd.Series(self.ids))
        groups = None if self.groups is None else self.groups[rows]
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        inputs, labels = part(self.inputs), part(self.labels)
        return replace(
            self, ids=ids, inputs=inputs, labels=labels, groups=groups, sample_weight=weights
        )


@dataclass(frozen=True, eq=False)
class Outcome:
    """What training, evaluating or cross-validating one recipe came to."""

    scores: Scores
    #: The model that was trained or evaluated; in ``cv``, that of the last fold, if any.
    model: Model | None = None
    #: The rows that were scored and their predictions, for the plots of a report.
    data: Dataset | None = None
    predictions: Mapping[str, Prediction] = field(default_factory=dict)


@dataclass(frozen=True)
class Submission:
    """An organiser's format: plain UTF-8 text with line feeds, and no cell altered."""

    header: bool = True
    delimiter: str = ","


def labels_of(data: Dataset) -> pd.DataFrame:
    """The labels of data that must have some."""
    if data.labels is None or data.labels.columns.empty:
        raise ProfilerError("the data has no label column")
    return data.labels
