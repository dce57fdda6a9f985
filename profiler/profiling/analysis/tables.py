"""Analyses laid out as tables, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from profiler.evaluate.language import say, term

Rows = list[dict[str, Any]]


def word_rows(classes: Sequence[Mapping[str, Any]]) -> Rows:
    """A row for each class of one target of `marking_words`, or for each class and field."""
    if not any("items" in one for one in classes):
        return [
            {"class": one["class"], "words": [row["word"] for row in one["words"]]}
            for one in classes
        ]
    rows = []
    for one in classes:
        marks = {"text": [row["word"] for row in one["words"]]} if one["words"] else {}
        for row in one["items"]:
            marks.setdefault(row["field"], []).append(excerpt(row["name"] or row["item"], 40))
        for row in one["fields"]:
            marks.setdefault(row["field"], []).append(row["trait"])
        rows += [
            {"class": one["class"], "field": field, "marks": "; ".join(own)}
            for field, own in marks.items()
        ]
    return rows


def item_rows(items: Sequence[Mapping[str, Any]]) -> Rows:
    """Rows of items, with a column of names only if any has one."""
    if any(row.get("name") for row in items):
        return [{**row, "name": excerpt(row["name"] or "", 60)} for row in items]
    return [{key: cell for key, cell in row.items() if key != "name"} for row in items]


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


def content_of(audience: Mapping[str, Any], lang: str) -> str:
    """What the users lack who are left out of an audience."""
    if any(row["measure"] == "events" for row in audience["drift"]):
        return say(lang, "text or events", "文本或行为")
    return say(lang, "text", "文本")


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
