"""``cv``, for any task."""

from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.evaluate.tables import details, side_by_side
from profiler.tasks.task import Task


def command_for(task: Task) -> click.Command:
    @click.command()
    @options.data_argument
    @options.recipe_option(task, repeatable=True)
    @options.options_of(task, "cv")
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
