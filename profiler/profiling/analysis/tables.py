"""Analyses laid out as tables, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from profiler.evaluate.language import say, term

Rows = list[dict[str, Any]]


def word_rows(classes: Sequence[Mapping[str, Any]]) -> Rows:
    """A row for each class of one target of `marking_words`."""
    return [
        {"class": one["class"], "words": [row["word"] for row in one["words"]]} for one in classes
    ]


def share_rows(audience: Mapping[str, Any], target: str) -> Rows:
    """A row for each class of one target."""
    return [
        {"95% interval" if name == "interval" else name: value for name, value in row.items()}
        for row in audience["targets"].get(target, ())
    ]


def group_rows(audience: Mapping[str, Any], target: str) -> Rows:
    """A row for each group and class of one target."""
    return [
        {"group": value, **row, "training": None}
        for value, group in audience.get("groups", {}).items()
        for row in share_rows(group, target)
    ]


def drift_rows(audience: Mapping[str, Any], lang: str) -> Rows:
    answers = {True: say(lang, "yes", "是"), False: say(lang, "no", "否")}
    return [
        {**row, "measure": term(lang, row["measure"]), "drifted": answers[row["drifted"]]}
        for row in audience["drift"]
    ]


def excerpt(texts: str, characters: int) -> str:
    """The start of a user's tab-separated texts."""
    shown = texts[: characters + 1].replace("\t", " | ")
    return shown if len(shown) <= characters else shown[: characters - 1] + "…"
