"""``train``, for any task."""

from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.evaluate.tables import headlines
from profiler.tasks.task import Task


def command_for(task: Task) -> click.Command:
    @click.command()
    @options.data_argument
    @options.output_option("MODEL", "The model file to write.")
    @options.recipe_option(task)
    @options.options_of(task, "train")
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
