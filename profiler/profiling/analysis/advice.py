"""What to fix in a data set before training on it."""

from collections.abc import Iterator, Mapping
from typing import Any

from profiler import limits

FEW_USERS, FEW_IN_CLASS = 500, 20
#: When the largest class is this many times the smallest, small classes are rarely predicted.
IMBALANCE = 10
PLACEHOLDERS = {
    "-1",
    "-",
    "?",
    "na",
    "n/a",
    "nan",
    "none",
    "null",
    "unknown",
    "不详",
    "保密",
    "未知",
}

#: For each count that should be 0: what it counts, and what to do.
FAULTS = {
    "invalid_characters": "Characters that could not be decoded: {}. Check --encoding.",
    "rows_without_id": "Rows with no user id, which are left out: {}. Check --id-column.",
    "labels_without_text": "Labelled users with no text: {}. Check that the ids match, and "
    "--text-column.",
    "unmatched_exclusions": "Ids to exclude that match nobody: {}. Check the list's column.",
    "duplicates": "Users whose text is exactly another's: {}. Training keeps copies in one fold; "
    "remove them if they are one account.",
}
#: In a log of events, short histories are often equal, which is no fault.
EVENT_FAULTS = {name: sentence for name, sentence in FAULTS.items() if name != "duplicates"} | {
    "labels_without_text": "Labelled users with no events: {}. Check that the ids match."
}
UTC_ADVICE = (
    "The times are UTC or Unix times, so the command below has --timezone UTC. Put your users' "
    "zone in its place, such as Asia/Shanghai, so that hours and weekdays are their own."
)


def advice(figures: Mapping[str, Any]) -> Iterator[str]:
    """Sentences about the figures of `inspect_users`, faults of the files first."""
    for name, sentence in (EVENT_FAULTS if "events_per_user" in figures else FAULTS).items():
        if figures[name]:
            yield sentence.format(f"{figures[name]:,}")
    for join in figures["joins"]:
        if share := join["unmatched"] / max(join["rows"], 1):
            yield (
                f"Rows whose {join['by']!r} is not in {join['file']}: {join['unmatched']:,} "
                f"({share:.1%}). Check that the table is complete, and writes its keys alike."
            )
    for name, count in figures["conflicts"].items():
        yield f"{name}: users whose rows disagree, and so count as unknown: {count:,}. Settle them."
    for name, why in figures["ignored"].items():
        yield f"Column {name!r} is not a target: {why}. If it should be, name it with --target."
    if not figures["targets"]:
        yield "There are no labels. The data can be tagged; to train on it, give --labels FILE."
        return
    for name, target in figures["targets"].items():
        yield from (f"{name}: {sentence}" for sentence in _about_target(target))
    if figures["text_without_label"]:
        yield (
            f"Users with no label: {figures['text_without_label']:,}. Training learns from "
            "them too, and `profiler audit` says which to label next."
        )


def _about_target(target: Mapping[str, Any]) -> Iterator[str]:
    if target["known"] < FEW_USERS:
        yield f"labelled users are few ({target['known']:,}), so scores will be rough; label more."
    counts = {row["class"]: row["users"] for row in target.get("classes", ())}
    if target["type"] == "class" and len(counts) < 2:
        yield "training needs at least two classes."
    if len(counts) > limits.CLASSES:
        yield f"{len(counts):,} classes are past the limit of {limits.CLASSES:,}; merge them."
    for label in counts:
        if label.casefold() in PLACEHOLDERS:
            yield f"{label!r} is read as a class. If it means not known, give --unknown={label}."
    if rare := [repr(label) for label, users in counts.items() if users < FEW_IN_CLASS]:
        listed = ", ".join(rare[:5]) + ", ..." * (len(rare) > 5)
        yield f"under {FEW_IN_CLASS} users have {listed}. Check the spelling, merge, or label more."
    if target["type"] == "class" and counts:
        ratio = max(counts.values()) / min(counts.values())
        if ratio >= IMBALANCE:
            yield (
                f"the largest class is {ratio:,.0f} times the smallest. If the small ones matter, "
                "train with --optimize macro-f1."
            )
