"""``similar``: the nearest words."""

from pathlib import Path

import click

from profiler.cli import options, terminal


@click.command("similar")
@options.model_argument
@click.argument("word")
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, help="How many words."
)
@options.json_option
def command(model: Path, word: str, top: int, as_json: bool) -> None:
    """Show the words nearest to WORD in a model's word vectors."""
    from profiler.profiling.analysis.similar import similar
    from profiler.tasks.registry import load_model

    rows = [
        {"word": near, "similarity": cosine}
        for near, cosine in similar(load_model(model), word, top)
    ]
    (terminal.show_json if as_json else terminal.show_table)(rows)
