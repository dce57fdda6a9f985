"""``serve``: a model over HTTP."""

from pathlib import Path

import click

from profiler.cli import options
from profiler.tasks.options import JOBS


@click.command()
@options.model_argument
@click.option(
    "--join",
    multiple=True,
    metavar="FILE[=COLUMN]",
    help="A table of users or items, which supplies columns that requests then need not have.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but a loopback address needs a token.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--token",
    envvar="PROFILER_TOKEN",
    show_envvar=True,
    help="What callers must send as Authorization: Bearer TOKEN. Prefer the variable: other "
    "accounts can see a command line.",
)
@options.declared([JOBS])
def serve(
    model: Path, join: tuple[str, ...], host: str, port: int, token: str | None, jobs: int | None
) -> None:
    """Answer /predict and /explain over HTTP, with a page to try the model on."""
    from profiler.serve import serve as run

    run(model, join=join, host=host, port=port, token=token, jobs=jobs)
