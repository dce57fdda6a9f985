"""``plugins``."""

import click

from profiler.cli import options, terminal
from profiler.registry import list_plugins


@click.command()
@options.json_option
def plugins(as_json: bool) -> None:
    """List the installed tasks, views, learners and commands, and any that are broken."""
    (terminal.show_json if as_json else terminal.show_table)(list_plugins())
