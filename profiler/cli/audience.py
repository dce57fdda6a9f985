"""``audience``: the share of each class in a population."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.profiling.analysis.tables import drift_rows, group_rows, share_rows
from profiler.profiling.options import NAMES, USERS
from profiler.tasks.arguments import LANG, REPORT


@click.command("audience")
@options.model_argument
@options.data_argument
@click.option(
    "--by", metavar="COLUMN", help="Also size each group of this column, such as a channel."
)
@options.task_options([NAMES, REPORT, replace(LANG, help="Language of the report and --names.")])
@options.task_options(USERS)
@options.reading_options
@options.jobs_option
@options.json_option
def command(model: Path, data: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Estimate each class's share of the users in DATA, and check them for drift.

    A share is corrected for the model's errors; "tagged" is what counting its tags would give.
    Labels in DATA are ignored.
    """
    from profiler.profiling.analysis.files import audience

    result = audience(model, data, **given)
    if as_json:
        terminal.show_json(result)
        return
    left_out = f"; {result['without_text']:,} have no text and are left out"
    terminal.show(f"{result['users']:,} users{left_out * bool(result['without_text'])}.\n")
    for target in result["targets"]:
        terminal.show_table(share_rows(result, target), target)
        terminal.show_table(group_rows(result, target), f"{target} by {result.get('by')}")
    terminal.show_table(drift_rows(result, "en"), "Drift from the training data")
