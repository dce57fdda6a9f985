"""``predict``, for any task."""

from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.errors import ProfilerError
from profiler.tasks.option import Option
from profiler.tasks.task import Task

# Kept as text: a Path would drop a slash from hdfs://.
_LOCATION = click.Path(readable=False)
_USERS_ONLY = (
    Option("spark", "Score Parquet on Spark: local[4], spark://HOST:7077, yarn.", metavar="MASTER"),
    Option("json", "Print the number of users and each target's coverage as JSON.", type="flag"),
)


def command_for(task: Task) -> click.Command:
    formats = "Its suffix picks csv, tsv, jsonl, parquet or xlsx."
    submission = "The organiser's format, unless it ends in .tsv, .jsonl, .parquet or .xlsx."

    @click.command()
    @options.model_argument
    @click.argument("data", nargs=-1, required=True, type=_LOCATION)
    @click.option(
        "-o",
        "--output",
        metavar="OUT",
        type=_LOCATION,
        required=True,
        help=f"The file to write. {submission if task.submission else formats}",
    )
    @options.options_of(task, "predict")
    @options.task_options(_USERS_ONLY if task.name == "users" else ())
    def predict(model: Path, data: tuple[str, ...], output: str, **given: Any) -> None:
        """Apply a model to new data.

        DATA is one or more files, a folder, or - for standard input. Labels in it are ignored.
        """
        as_json = given.pop("json", False)
        if as_json and output == "-":
            raise ProfilerError("--json and -o - would both write to standard output")
        if task.name == "users" and (master := given.pop("spark")) is not None:
            from profiler.spark.command import predict_file

            figures = predict_file(master, model, data, output, **given)
        else:
            figures = task.predict_file(model, data, output, **given)
        if output != "-":
            terminal.tell(f"Saved {output}")
        if as_json:
            terminal.show_json(figures)

    return predict
