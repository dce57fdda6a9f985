"""``evaluate``, for any task."""

from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.evaluate.tables import details, headlines
from profiler.tasks.task import Task

#: A wider confusion matrix is no use in a terminal; ``--json`` has all of it.
WIDEST_CONFUSION = 30


def command_for(task: Task) -> click.Command:
    @click.command()
    @options.model_argument
    @options.data_argument
    @options.options_of(task, "evaluate")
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


def _show_confusion(target: str, labels: list[Any], counts: list[list[int]]) -> None:
    if len(labels) > WIDEST_CONFUSION:
        terminal.tell(f"{target}: the confusion matrix is too wide to print; --json has it")
        return
    names = [str(label) for label in labels]
    rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, counts, strict=True)]
    title = f"{target}: confusion (true classes down, predicted across)"
    terminal.show_grid([["", *names], *rows], [False] + [True] * len(names), title)
