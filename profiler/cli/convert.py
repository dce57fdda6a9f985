"""``convert``."""

from pathlib import Path
from typing import Any

import click

from profiler.cli import options
from profiler.profiling.options import LABELS, USERS, reading_options
from profiler.progress import notices
from profiler.tasks.options import READING


@click.command()
@options.data_argument
@options.output_option("OUT", "The table to write: .csv, .tsv, .jsonl, .parquet or .xlsx.")
@click.option("--row-per-text", is_flag=True, help="Write a row a text, not a row a user.")
@options.declared([*USERS, *LABELS])
@options.declared(READING)
def convert(
    data: tuple[Path, ...],
    output: Path,
    row_per_text: bool,
    **given: Any,
) -> None:
    """Rewrite users, in any layout, as a UTF-8 table that reads back the same."""
    from profiler.io import convert as run

    chosen = reading_options(given, labelled=True)
    reading = run(data, output, row_per_text=row_per_text, **chosen)
    notices.info("Wrote %s users to %s", f"{reading.users:,}", output)
