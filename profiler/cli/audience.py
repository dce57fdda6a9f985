"""``audience``: the share of each class in a population."""

from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.profiling.analysis.tables import content_of, drift_rows, group_rows, share_rows
from profiler.profiling.options import AUDIENCE, USERS
from profiler.tasks.options import JOBS, READING


@click.command()
@options.model_argument
@options.data_argument
@options.declared([*AUDIENCE, *USERS])
@options.declared(READING)
@options.declared([JOBS])
@options.json_option
def audience(model: Path, data: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Estimate each class's share of the users in DATA, and check them for drift.

    A share is corrected for the model's errors; "tagged" is what counting its tags would give.
    Labels in DATA are ignored.
    """
    from profiler.profiling.analyses import audience as run

    result = run(model, data, **given)
    if as_json:
        terminal.show_json(result)
        return
    left_out = f"; {result['without_text']:,} have no {content_of(result, 'en')} and are left out"
    terminal.show(f"{result['users']:,} users{left_out * bool(result['without_text'])}.\n")
    for target in result["targets"]:
        terminal.show_table(share_rows(result, target), target)
        terminal.show_table(group_rows(result, target), f"{target} by {result.get('by')}")
    terminal.show_table(drift_rows(result, "en"), "Drift from the training data")
