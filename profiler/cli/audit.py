"""``audit``: the labels to check, and the users to label."""

from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.profiling.analysis.tables import Rows, excerpt
from profiler.profiling.options import AUDIT, AUDIT_OUTPUT
from profiler.profiling.task import UserProfiling
from profiler.tasks.options import JOBS, READING, SEED

#: Rows of each list that a terminal gets, unless ``--top`` says.
SHOWN = 20


@click.command()
@options.data_argument
@options.output_option("FILE", AUDIT_OUTPUT.help, required=False)
@options.declared(AUDIT)
@options.recipe_option(UserProfiling())
@options.declared([one for one in UserProfiling.options if "train" in one.commands])
@options.declared(READING)
@options.declared([SEED, JOBS])
@options.json_option
def audit(data: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Find the labels in DATA most likely wrong, and the unlabelled users most worth labelling.

    Each label is judged by a model that was trained without it.
    """
    from profiler.profiling.analyses import audit as run

    result = run(data, **given)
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
