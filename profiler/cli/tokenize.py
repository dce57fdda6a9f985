"""``tokenize``: what the tokeniser makes of some text."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.profiling.options import TOKENS, USERS, reading_options
from profiler.tasks.options import READING


@click.command()
@click.argument("texts", nargs=-1, metavar="[TEXT|DATA]...")
@click.option("--model", type=options.PATH, help="Use this model's tokeniser and dictionary.")
@click.option(
    "--recipe", metavar="NAME|FILE.toml", help="Use this recipe's tokeniser. Default: auto."
)
@click.option("--pos", metavar="TAGS", help="Keep only these parts of speech, such as n,v,j.")
@click.option("--tags", is_flag=True, help="Show each word's part of speech.")
@options.declared([*(one for one in TOKENS if one.name != "pos"), *USERS])
@options.declared(READING)
@options.json_option
def tokenize(
    texts: tuple[str, ...],
    model: Path | None,
    recipe: str | None,
    tags: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Show how text is normalised and cut into words, a line a text.

    Each argument is a text, or a file of users, whose lines then start with the user's id.
    With none, each line of standard input is a text.
    """
    from profiler.profiling.tokenising import choose_segmenter

    segmenter = choose_segmenter(
        model, recipe, given["user_dict"], given["stop_words"], given["pos"]
    )
    for user, wrote in _users(texts, given):
        lines = []
        for words in segmenter.transform([wrote])[0]:
            shown = [f"{word}/{segmenter.tag(word)}" for word in words] if tags else words
            if as_json:
                lines.append(json.dumps({"user_id": user, "tokens": shown}, ensure_ascii=False))
            else:
                lines.append(" ".join(shown) if user is None else f"{user}\t{' '.join(shown)}")
        if lines:
            terminal.show("\n".join(lines))


def _users(texts: tuple[str, ...], given: dict[str, Any]) -> Iterator[tuple[str | None, str]]:
    from profiler.io import stream_users
    from profiler.io.decoding import read_lines

    if not texts:
        yield from ((None, line) for line in read_lines("-", given["encoding"]))
    for text in texts:
        # os.path answers no to a name that is too long, where pathlib raises.
        if text != "-" and not os.path.isfile(text):  # noqa: PTH113
            yield None, text
            continue
        for users in stream_users(text, **reading_options(given, labelled=False)):
            yield from zip(users.ids, users.texts.joined, strict=True)
