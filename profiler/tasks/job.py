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

Scores = dict[str, dict[str, Any]]
"""The type of a task's scores: for each target, its figures as JSON.

``figures["metric"]`` names the headline figure. A figure ``x`` may come with ``x_interval`` and
``x_baseline``, and a list of dicts is shown as a table.

Examples
--------
>>> from profiler.tasks import Scores
>>> scores: Scores = {"bought": {"metric": "f1", "f1": 0.4, "f1_baseline": 0.1}}
"""


@dataclass(frozen=True)
class Job:
    """One run of one command, with its arguments checked. Every hook of a `Task` is given one.

    Parameters
    ----------
    command : {"train", "predict", "evaluate", "cv"}
        The command that is running.
    source : Source
        The data, with ``--encoding`` and the other options that say how to read it.
    options : mapping
        Every option of the task, whichever commands it belongs to, with defaults filled in.
    model : Model, optional
        The model in use, in ``predict`` and ``evaluate``.
    output : Path, optional
        The model or the predictions file, if one is to be written.
    report : Path, optional
        The HTML report, if one is to be written.
    lang : {"en", "zh"}, default "en"
        The language of the report.
    folds : int, default 5
        ``--folds`` in ``cv``, and the recipe's folds while a model is fitted.
    seed : int, default 0
        The seed for any random choice. It is fixed so that a run can be repeated.
    jobs : int, optional
        The cores to use; all by default. `thread_count` turns it into a number.

    Examples
    --------
    >>> from profiler import get_task
    >>> job = get_task("users").make_job("train", "log.csv", {"target": "age", "seed": 7})
    >>> job.source.name, job.options["target"], job.seed
    ('log.csv', ('age',), 7)
    """

    command: Command
    source: Source
    options: Mapping[str, Any]
    model: Model | None = None
    output: Path | None = None
    report: Path | None = None
    lang: str = "en"
    folds: int = 5
    seed: int = 0
    jobs: int | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows to learn from or to predict, as a task's ``read`` returns them.

    Parameters
    ----------
    ids : sequence or Series
        An id for each row. The name of a Series heads the first column of the predictions.
    inputs : DataFrame
        What the recipe's views see. It must not hold a label.
    labels : DataFrame, optional
        A column for each target, missing where unknown. Leave it out when predicting.
    types : mapping, optional
        ``"tags"`` or ``"number"`` for each target that is not a class.
    unlabelled : DataFrame, optional
        Further inputs that have no labels, for the views to learn from.
    record : mapping, optional
        JSON about what was read, kept in ``model.summary["data"]``.
    groups : array, optional
        A number for each row, the same for copies of one row. Copies are held out together, and
        count once in held-out scores.
    sample_weight : array, optional
        How much each row counts in training. By default all count alike.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tasks import Dataset
    >>> flats = pd.DataFrame({"flat": ["a", "b"], "area": [40, 85], "rent": [900, 1500]})
    >>> data = Dataset(flats["flat"], flats[["area"]], flats[["rent"]], types={"rent": "number"})
    >>> data.take([1]).ids.tolist()
    ['b']
    """

    ids: Sequence[Any] | pd.Series
    inputs: pd.DataFrame
    labels: pd.DataFrame | None = None
    types: Mapping[str, TargetType] = field(default_factory=dict)
    unlabelled: pd.DataFrame | None = None
    record: Mapping[str, Any] = field(default_factory=dict)
    groups: Array | None = None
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
    """The result of training, evaluating or cross-validating one recipe, for its report.

    Parameters
    ----------
    scores : Scores
        Each target's figures.
    model : Model, optional
        The model that was trained or evaluated. In ``cv``, that of the last fold, if any.
    data : Dataset, optional
        The rows that were scored. Without them the report has no plots of predictions.
    predictions : mapping of Prediction, optional
        Each target's predictions for ``data``.

    Examples
    --------
    >>> from profiler.evaluate import measure_numbers
    >>> from profiler.tasks import Outcome
    >>> Outcome({"rent": measure_numbers([10, 20], [11, 19])}).scores["rent"]["rmse"]
    1.0
    """

    scores: Scores
    model: Model | None = None
    data: Dataset | None = None
    predictions: Mapping[str, Prediction] = field(default_factory=dict)


@dataclass(frozen=True)
class Submission:
    """A contest's exact output format: plain UTF-8 text with line feeds, and no cell altered.

    Set it as a task's ``submission``. Without one, text output is made for spreadsheets.

    Parameters
    ----------
    header : bool, default True
        Whether the first line holds the column names.
    delimiter : str, default ","
        What separates the columns.

    Examples
    --------
    >>> from profiler.tasks import Submission, Task
    >>> class Contest(Task):
    ...     submission = Submission(header=False, delimiter=" ")
    """

    header: bool = True
    delimiter: str = ","


def labels_of(data: Dataset) -> pd.DataFrame:
    """The labels of data that must have some."""
    if data.labels is None or data.labels.columns.empty:
        raise ProfilerError("the data has no label column")
    return data.labels
