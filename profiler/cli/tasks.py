"""The four commands of any task: ``train``, ``predict``, ``evaluate`` and ``cv``."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.errors import ProfilerError
from profiler.evaluate.tables import details, headlines, side_by_side
from profiler.tasks.options import Option
from profiler.tasks.task import Task

#: A wider confusion matrix is no use in a terminal; ``--json`` has all of it.
WIDEST_CONFUSION = 30


def task_group(task: Task, predict: click.Command | None = None) -> click.Group:
    """``profiler TASK``, perhaps with a ``predict`` that was made for it."""
    commands = [_train(task), predict or predict_command(task), _evaluate(task), _cv(task)]
    return click.Group(task.name, commands, help=(task.__doc__ or "").partition("\n")[0])


def _train(task: Task) -> click.Command:
    @click.command()
    @options.data_argument
    @options.output_option("MODEL", "The model file to write.")
    @options.recipe_option(task)
    @options.declared(task.options_of("train"))
    @options.json_option
    def train(data: tuple[Path, ...], output: Path, as_json: bool, **given: Any) -> None:
        """Learn from labelled data and save a model.

        DATA is one or more files, a folder, or - for standard input. The scores printed at the
        end are from rows that were held out.
        """
        model = task.train(data, output, **given)
        terminal.tell(f"Saved {output}")
        if as_json:
            terminal.show_json({"task": task.name, "recipe": model.recipe.name, **model.summary})
        else:
            terminal.show_table(model.summary.get("members", []), "Members")
            terminal.show_table(headlines(model.summary["scores"]), "Held-out scores")

    return train


def predict_command(
    task: Task,
    predict_file: Callable[..., dict[str, Any]] | None = None,
    more_options: Sequence[Option] = (),
) -> click.Command:
    """``predict``, which calls ``predict_file``: by default, the task's."""
    formats = "Its suffix picks csv, tsv, jsonl, parquet or xlsx."
    submission = "The organiser's format, unless it ends in .tsv, .jsonl, .parquet or .xlsx."
    location = click.Path(readable=False)  # Kept as text: a Path would drop a slash from hdfs://.

    @click.command()
    @options.model_argument
    @click.argument("data", nargs=-1, required=True, type=location)
    @options.output_option(
        "OUT", f"The file to write. {submission if task.submission else formats}", location
    )
    @options.declared([*task.options_of("predict"), *more_options])
    @options.json_option
    def predict(
        model: Path, data: tuple[str, ...], output: str, as_json: bool, **given: Any
    ) -> None:
        """Apply a model to new data.

        DATA is one or more files, a folder, or - for standard input. Labels in it are ignored.
        """
        if as_json and output == "-":
            raise ProfilerError("--json and -o - would both write to standard output")
        figures = (predict_file or task.predict_file)(model, data, output, **given)
        if output != "-":
            terminal.tell(f"Saved {output}")
        if as_json:
            terminal.show_json(figures)

    return predict


def _evaluate(task: Task) -> click.Command:
    @click.command()
    @options.model_argument
    @options.data_argument
    @options.declared(task.options_of("evaluate"))
    @options.json_option
    def evaluate(model: Path, data: tuple[Path, ...], as_json: bool, **given: Any) -> None:
        """Score a model on labelled data.

        DATA is one or more files, a folder, or - for standard input.
        """
        result = task.evaluate(model, data, **given)
        if as_json:
            terminal.show_json(result)
            return
        for target, figures in result["scores"].items():
            for name, rows in details(figures):
                terminal.show_table(rows, f"{target}: {name}")
            if "confusion" in figures:
                _show_confusion(target, **figures["confusion"])
        terminal.show_table(headlines(result["scores"]), "Scores")

    return evaluate


def _cv(task: Task) -> click.Command:
    @click.command()
    @options.data_argument
    @options.recipe_option(task, repeatable=True)
    @options.declared(task.options_of("cv"))
    @options.json_option
    def cv(data: tuple[Path, ...], as_json: bool, **given: Any) -> None:
        """Cross-validate recipes side by side.

        Each is trained afresh in every fold, on the same folds. Where the task allows, --report
        adds a learning curve, which shows whether more labels would help.
        """
        result = task.cross_validate(data, **given)
        if as_json:
            terminal.show_json(result)
            return
        for recipe, scores in result["recipes"].items():
            for target, figures in scores.items():
                for name, rows in details(figures):
                    if name != "classes":
                        terminal.show_table(rows, f"{recipe}, {target}: {name}")
        terminal.show_table(side_by_side(result["recipes"]), "Cross-validated scores")

    return cv


def _show_confusion(target: str, labels: list[Any], counts: list[list[int]]) -> None:
    if len(labels) > WIDEST_CONFUSION:
        terminal.tell(f"{target}: the confusion matrix is too wide to print; --json has it")
        return
    names = [str(label) for label in labels]
    rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, counts, strict=True)]
    title = f"{target}: confusion (true classes down, predicted across)"
    terminal.show_grid([["", *names], *rows], [False] + [True] * len(names), title)
