"""``plugins``."""

import click

from profiler.cli import options, terminal
from profiler.cli.main import SUMMARIES
from profiler.tasks.listing import list_plugins


@click.command("plugins")
@options.json_option
def command(as_json: bool) -> None:
    """List the installed tasks, views and learners, and any that are broken."""
    plugins = list_plugins(SUMMARIES)
    if as_json:
        terminal.show_json(plugins)
    else:
        terminal.show_table(plugins)
