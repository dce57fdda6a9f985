"""``explain`` and ``similar``: the words behind a model or a user's tags, and the nearest words."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.errors import ProfilerError
from profiler.evaluate.tables import cell
from profiler.profiling.analysis.tables import excerpt, word_rows
from profiler.profiling.options import NAMES, NAMES_LANG, TOP, USERS
from profiler.tasks.options import READING

TITLES = {"words": "Words for it", "against": "Words against it", "texts": "Texts for it"}


@click.command()
@options.model_argument
@click.argument("data", nargs=-1, type=options.PATH)
@click.option("--user", metavar="ID", help="The user in DATA whose tags to explain.")
@options.declared([replace(TOP, default=10), NAMES, NAMES_LANG, *USERS])
@options.declared(READING)
@options.json_option
def explain(
    model: Path,
    data: tuple[Path, ...],
    user: str | None,
    top: int,
    names: bool,
    lang: str,
    as_json: bool,
    **given: Any,
) -> None:
    """Show the words that most mark each class; with DATA and --user, that user's evidence.

    An effect is what a word or text adds to the log-odds of the tag, and "without" is the
    probability that the model gives when it is left out.
    """
    from profiler.profiling.analyses import explain_in
    from profiler.profiling.analysis.markers import marking_words
    from profiler.profiling.inputs import open_model

    if bool(data) != (user is not None):
        raise ProfilerError("to explain a user's tags, give both DATA and --user ID")
    if user is None:
        result = marking_words(open_model(model), top, lang if names else None)
    else:
        result = explain_in(model, data, user, top=top, names=lang if names else None, **given)
    if as_json:
        terminal.show_json(result)
    elif user is None:
        for target, classes in result.items():
            terminal.show_table(word_rows(classes), target)
    else:
        _show_user(result)


def _show_user(result: Mapping[str, Any]) -> None:
    if not result["complete"]:
        terminal.tell("This user wrote a lot, so only the most telling texts and words were tried.")
    for entry in result["targets"]:
        tag = "no tag" if entry["tag"] is None else cell(entry["tag"])
        chance = (
            "" if entry["probability"] is None else f" (probability {entry['probability']:.3f})"
        )
        terminal.show(terminal.harmless(f"{entry['target']}: {tag}{chance}", one_line=True) + "\n")
        for name, title in TITLES.items():
            kind = "text" if name == "texts" else "word"
            rows = [
                {"effect": one["effect"], "without": one["without"], kind: excerpt(one[kind], 60)}
                for one in entry[name]
            ]
            terminal.show_table(rows, title)


@click.command()
@options.model_argument
@click.argument("word")
@options.declared([replace(TOP, help="How many words.", default=10)])
@options.json_option
def similar(model: Path, word: str, top: int, as_json: bool) -> None:
    """Show the words nearest to WORD in a model's word vectors."""
    from profiler.profiling.vocabulary import similar as nearest
    from profiler.tasks import load_model

    rows = [
        {"word": near, "similarity": cosine}
        for near, cosine in nearest(load_model(model), word, top)
    ]
    (terminal.show_json if as_json else terminal.show_table)(rows)
