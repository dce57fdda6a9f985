"""``audit``: the labels to check, and the users to label."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.profiling.analysis.tables import Rows, excerpt
from profiler.profiling.options import TOP
from profiler.profiling.task import UserProfiling
from profiler.tasks.arguments import JOBS, SEED

#: Rows of each list that a terminal gets, unless ``--top`` says.
SHOWN = 20
_TOP = "How many of each list. Default: every disputed label and 100 users, of which 20 are shown."


@click.command("audit")
@options.data_argument
@options.task_options([replace(TOP, help=_TOP)])
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=options.PATH,
    help="Write the doubtful labels as a table.",
)
@click.option(
    "--next-out", metavar="FILE", type=options.PATH, help="Write the users to label as a table."
)
@options.recipe_option(UserProfiling())
@options.task_options([one for one in UserProfiling.options if "train" in one.commands])
@options.reading_options
@options.task_options([SEED, JOBS])
@options.json_option
def command(data: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Find the labels in DATA most likely wrong, and the unlabelled users most worth labelling.

    Each label is judged by a model that was trained without it.
    """
    from profiler.profiling.analysis.files import audit

    result = audit(data, **given)
    if as_json:
        terminal.show_json(result)
        return

    def show(rows: Rows, title: str) -> None:
        shown = [{**row, "text": excerpt(row["text"], 40)} for row in rows[: given["top"] or SHOWN]]
        if shown:
            terminal.show_table(shown, title)
        else:
            terminal.show(terminal.harmless(title, one_line=True) + "\n")

    for name, target in result["targets"].items():
        title = f"{name}: the model disputes {target['disputed']:,} of {target['labels']:,} labels"
        show(target["suspects"], title)
    if result["unlabelled"]:
        show(result["label_next"], f"To label next, of {result['unlabelled']:,} unlabelled users")
    else:
        terminal.tell("Every user has a label. Give --unlabelled FILE to see whom to label next.")
