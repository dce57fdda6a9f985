"""``predict``, for any task."""

from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.tasks.task import Task


def command_for(task: Task) -> click.Command:
    formats = "Its suffix picks csv, tsv, jsonl, parquet or xlsx."
    submission = "The organiser's format, unless it ends in .tsv, .jsonl, .parquet or .xlsx."

    @click.command()
    @options.model_argument
    @options.data_argument
    @options.output_option(
        "OUT", f"The file to write. {submission if task.submission else formats}"
    )
    @options.options_of(task, "predict")
    def predict(model: Path, data: tuple[Path, ...], output: Path, **given: Any) -> None:
        """Apply a model to new data.

        DATA is one or more files, a folder, or - for standard input. Labels in it are ignored.
        """
        task.predict_file(model, data, output, **given)
        if str(output) != "-":
            terminal.tell(f"Saved {output}")

    return predict
