"""What every task must do, checked through its files as a user would use it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from profiler.io import Source, read_table
from profiler.io.writing import write_submission
from profiler.model.model import Model
from profiler.model.recipe import Recipe
from profiler.registry import TASKS
from profiler.tasks.task import Task, get_task, load_model


@dataclass(frozen=True, eq=False)
class TrainedTask:
    """A task, a model that it trained, and the table that it was trained on."""

    task: Task
    model: Model
    table: pd.DataFrame
    #: The columns that hold answers, and those that a check may spoil.
    labels: list[str]
    free: list[str]
    folder: Path
    options: dict[str, Any]

    def predict(self, table: pd.DataFrame, model: Model | None = None) -> pd.DataFrame:
        """The task's output for a file that holds ``table``."""
        path = self.folder / "rows.csv"
        write_submission(table, path)
        return self.task.predict(model or self.model, path, **self.options)


def check_task(
    task: Task | type[Task] | str,
    data: str | Path,
    *,
    recipe: Recipe | str | Path | None = None,
    fixed: Collection[str] = (),
    labels: Collection[str] | None = None,
    **options: Any,
) -> None:
    """Test that a task behaves as every task should. Call it from a plugin's tests.

    It trains a model, and checks that predictions survive saving, ignore the order of the rows and
    the label columns, and cope with blank cells and new categories.

    Parameters
    ----------
    task : Task, type or str
        The task, its class, or its name.
    data : str or path
        A small labelled table with a header.
    recipe : Recipe, str or path, optional
        The recipe to train. By default, the task's first.
    fixed : collection of str, default ()
        Columns that the task may refuse to see blank or strange, such as ids and dates.
    labels : collection of str, optional
        Columns that hold or give away the answer. By default, the targets.
    **options
        The task's options. Each goes to whichever of ``train`` and ``predict`` takes it.

    Raises
    ------
    AssertionError
        It names every check that failed.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import check_task
    >>> from profiler.io import write_table
    >>> texts = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
    >>> users = pd.DataFrame({"user_id": range(40), "text": texts, "gender": ["f", "m"] * 20})
    >>> write_table(users, "users.csv")
    >>> check_task("users", "users.csv", fixed=["user_id", "text"])
    """
    task = get_task(task) if isinstance(task, str) else task
    task = task() if isinstance(task, type) else task
    takers = {option.name: option.commands for option in task.options}
    training = {k: v for k, v in options.items() if "train" in takers.get(k, ["train"])}
    predicting = {k: v for k, v in options.items() if "predict" in takers.get(k, [])}
    model = task.train(data, recipe=recipe, **training)
    source = Source(data, options.get("encoding"), options.get("delimiter"), task.encodings)
    table = read_table(source).frame
    if strangers := [name for name in (*fixed, *(labels or ())) if name not in table]:
        raise AssertionError(f"{data} has no column {strangers[0]!r}")
    answers = {name.lower() for name in labels or [target.name for target in model.targets]}
    label_columns = [name for name in table if name.lower() in answers]
    free = [name for name in table if name not in (*label_columns, *fixed)]
    failures = []
    with TemporaryDirectory(prefix="profiler-") as folder:
        trained = TrainedTask(task, model, table, label_columns, free, Path(folder), predicting)
        for check in CHECKS:
            try:
                check(trained)
            except Exception as error:
                failures.append(f"{check.__name__}: {type(error).__name__}: {error}")
    if failures:
        raise AssertionError("\n".join([f"the task {task.name!r} fails these checks:", *failures]))


def check_has_output(trained: TrainedTask) -> None:
    """The training data gives some output, without which the other checks would prove nothing."""
    if trained.predict(trained.table).empty:
        raise AssertionError("no rows came out; give data and options for which some do")


def check_round_trip(trained: TrainedTask) -> None:
    """A model that was saved and loaded predicts exactly what it did before."""
    path = trained.folder / "saved.model"
    trained.model.save(path)
    with _known(trained.task):
        after = trained.predict(trained.table, load_model(path))
    pd.testing.assert_frame_equal(after, trained.predict(trained.table), check_exact=True)


def check_row_order(trained: TrainedTask) -> None:
    """The order of the rows changes no prediction."""
    outputs = [trained.predict(table) for table in (trained.table, trained.table[::-1])]
    # A column that only numbers the output's rows says nothing of which row is which.
    forwards, backwards = (one.drop(columns=_counters(*outputs)) for one in outputs)
    targets = tuple(target.name for target in trained.model.targets)
    keys = [name for name in forwards if not str(name).startswith(targets)]
    if keys and not forwards.duplicated(keys).any():
        _require_same(forwards.sort_values(keys), backwards.sort_values(keys))
    else:
        _require_same(forwards, backwards[::-1])


def check_unseen_categories(trained: TrainedTask) -> None:
    """Words that were not in the training data are no error."""
    table = trained.table.copy()
    for name in trained.free:
        filled = table[name][table[name] != ""]
        if pd.to_numeric(filled, errors="coerce").isna().sum() > len(filled) / 2:
            table.loc[::3, name] = "unheard-of"
    _require_answers(trained, table)


def check_missing_values(trained: TrainedTask) -> None:
    """Blank cells are no error, nor is a column that is all blank."""
    table = trained.table.copy()
    for position, name in enumerate(trained.free):
        table.loc[position % 3 :: 3, name] = ""
    _require_answers(trained, table)
    if len(trained.free) > 1:
        for name in trained.free:
            _require_answers(trained, trained.table.assign(**{name: ""}))


def check_label_unused(trained: TrainedTask) -> None:
    """Predictions are the same with the labels shuffled, and with no label column."""
    table, labels = trained.table, trained.labels
    expected = trained.predict(table)
    order = np.random.default_rng(0).permutation(len(table))
    shuffled = table.assign(**{name: table[name].to_numpy()[order] for name in labels})
    for changed in (shuffled, table.drop(columns=labels)):
        _require_same(trained.predict(changed), expected)


CHECKS: Sequence[Callable[[TrainedTask], None]] = (
    check_has_output,
    check_round_trip,
    check_row_order,
    check_unseen_categories,
    check_missing_values,
    check_label_unused,
)


@contextmanager
def _known(task: Task) -> Iterator[None]:
    """A model opens only if its task is known, so register one that is not, for the block."""
    with ExitStack() as ending:
        if task.name not in TASKS:
            TASKS.register(task.name, type(task))
            ending.callback(TASKS.registered.pop, task.name)
        yield


def _require_same(one: pd.DataFrame, other: pd.DataFrame) -> None:
    # The tolerance is for sums taken in another order, and a last rounded digit that then flips.
    one, other = one.reset_index(drop=True), other.reset_index(drop=True)
    pd.testing.assert_frame_equal(one, other, rtol=1e-4, atol=2e-4)


def _require_answers(trained: TrainedTask, table: pd.DataFrame) -> None:
    """A task may withhold a class, but a number must be a number, and no row may be dropped."""
    output, rows = trained.predict(table), len(trained.predict(trained.table))
    # Changed cells may change the number of output rows only if the output is a selection, such as
    # the pairs that will be bought.
    has_target = any(target.name in output for target in trained.model.targets)
    if len(output) != rows and (rows == len(table) or (has_target and not _selects(trained))):
        raise AssertionError(f"{len(output)} rows came out in place of {rows}")
    for target in trained.model.targets:
        is_number = target.type == "number" and target.name in output
        if is_number and not np.isfinite(output[target.name].astype(float)).all():
            raise AssertionError(f"a prediction of {target.name} is not a number")


def _selects(trained: TrainedTask) -> bool:
    """Whether the output has only some of the rows that the task reads, such as the leavers."""
    output = trained.predict(trained.table)
    job = trained.task.make_job(
        "predict", trained.folder / "rows.csv", trained.options, model=trained.model
    )
    return len(output) < sum(map(len, trained.task.read_batches(job)))


def _counters(one: pd.DataFrame, other: pd.DataFrame) -> list[str]:
    counts = [[str(number + start) for number in range(len(one))] for start in (0, 1)]
    return [n for n in one if one[n].equals(other[n]) and list(map(str, one[n])) in counts]
