"""``explain`` and ``similar``: what is behind a model or a user's tags, and the nearest words."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.errors import ProfilerError
from profiler.evaluate.tables import cell
from profiler.profiling.analysis.tables import excerpt, item_rows, word_rows
from profiler.profiling.options import NAMES, NAMES_LANG, TOP, USERS
from profiler.tasks.options import READING

TITLES = {"words": "Words for it", "against": "Words against it", "texts": "Texts for it"}
ITEM_TITLES = {"items": "Items for it", "items_against": "Items against it", "fields": "Fields"}
JOIN = next(option for option in USERS if option.name == "join")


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
    """Show the words and items that most mark each class; with DATA and --user, a user's evidence.

    An effect is what a word, text, item or field adds to the log-odds of the tag, and "without" is
    the probability that the model gives when it is left out. Items are named from --join or DATA.
    """
    from profiler.io.fields import item_fields
    from profiler.io.source import SOURCE_OPTIONS, Source
    from profiler.profiling.analyses import explain_in
    from profiler.profiling.analysis.markers import marking_words
    from profiler.profiling.inputs import field_columns, open_model

    opened = open_model(model) if user is None else None
    # Without a user, DATA can only serve to name the items.
    if bool(data) != (user is not None) and not (opened and item_fields(field_columns(opened))):
        raise ProfilerError("to explain a user's tags, give both DATA and --user ID")
    if user is None:
        assert opened is not None
        logs = [Source.of(data, **{name: given[name] for name in SOURCE_OPTIONS})] if data else []
        result = marking_words(opened, top, lang if names else None, [*given["join"], *logs])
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
    if not result["complete"] and result.get("events"):
        terminal.tell("This user has a long log, so only its most telling parts were tried.")
    elif not result["complete"]:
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
        for name, title in ITEM_TITLES.items():
            rows = [
                {"effect": one["effect"], "without": one["without"], **one}
                for one in entry.get(name, ())
            ]
            terminal.show_table(item_rows(rows), title)


@click.command()
@options.model_argument
@click.argument("word")
@click.option("--field", metavar="COLUMN", help="Where to look, if several columns have WORD.")
@options.declared(
    [
        replace(TOP, help="How many words or items.", default=10),
        replace(JOIN, help="A table of items that has their titles.", metavar="FILE"),
    ]
)
@options.json_option
def similar(
    model: Path, word: str, field: str | None, top: int, join: tuple[str, ...], as_json: bool
) -> None:
    """Show the words nearest to WORD in a model's vectors, or the items nearest to an item's id."""
    from profiler.profiling.analysis.neighbours import similar as nearest
    from profiler.tasks import load_model

    rows = nearest(load_model(model), word, top, field, join)
    if as_json:
        terminal.show_json(rows)
    else:
        terminal.show_table(item_rows(rows))
