"""Which columns hold what the users wrote."""

from collections.abc import Collection, Sequence

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import headings
from profiler.io.evidence import NUMBER, Column, Sample
from profiler.io.header import INDEX, Headings, listed
from profiler.io.headings import TEXT_NAMES, key, stem


def trained_texts(columns: Headings, trained: Sequence[str]) -> list[str]:
    """The model's text columns, if they are all here. A numbered run may have any length."""
    if not trained:
        return []
    stems = {stem(name) for name in trained}
    if len(trained) > 1 and len(stems) == 1 and stems <= {*TEXT_NAMES}:
        return [name for name in columns.names if stem(name) in stems]
    found = [*filter(None, map(columns.named, trained))]
    return found if len(found) == len(trained) else []


def _text_candidates(sample: Sample, taken: Collection[str]) -> tuple[list[Column], list[Column]]:
    """The columns whose heading says text, and the others whose values allow it."""
    free = [one for one in sample if one.name not in taken and one.name != INDEX]
    named = [one for one in free if stem(one.name) in TEXT_NAMES and not one.not_language]
    others = [
        one
        for one in free
        if one not in named
        and not headings.is_label_name(one.name)
        and (one.is_prose or key(one.name) not in headings.ID_NAMES)
        and not (headings.is_id_name(one.name) or headings.names_a_person(one.name))
        and one.may_be_text
    ]
    return named, others


def headed_texts(sample: Sample, taken: Collection[str]) -> list[str]:
    """The columns whose heading says text. A log of items needs none, so no other is guessed."""
    named = _text_candidates(sample, taken)[0]
    return [one.name for one in named if not (one.is_flag or one.mostly(NUMBER))]


def likeliest_text(sample: Sample, taken: Collection[str]) -> list[str]:
    """The column to keep out of the search for an id, lest no text be left."""
    named, others = _text_candidates(sample, taken)
    if named or not others:
        return []
    if any(one.is_prose for one in others):
        return []
    # Of two columns of short words, the later is the text unless it looks like a label.
    return [max(reversed(others), key=lambda one: one.is_varied).name]


def find_texts(
    sample: Sample, taken: Collection[str], trained: Sequence[str], seen: Headings
) -> list[str]:
    """The one column that can be the text, or a numbered run such as query1, query2.

    ``trained`` are a model's text columns, which are not here, and ``seen`` all of its columns.
    """
    named, others = _text_candidates(sample, taken)
    cause = f"cannot tell which column of {sample.name} has the text"
    usual = {stem(name) for name in trained} <= {*TEXT_NAMES}
    varied = [one for one in others if one.is_varied]
    if len({stem(one.name) for one in named}) > 1:
        named = [one for one in named if one.is_varied] or named
    is_run = len({stem(one.name) for one in named}) == 1
    # A heading such as "keyword" over a few values loses its claim to a column of sentences.
    weak = not any(one.is_varied for one in named) and any(one.is_prose for one in varied)
    if all(one.is_flag for one in named) and named:
        varied = [one for one in others if one.distinct > 5]
        weak = bool(varied)
    # Beside sentences, short words that recur are a label, however many they are.
    if any(one.is_prose for one in varied):
        varied = [one for one in varied if one.is_prose or not one.repeats or one.length > 8]
    if is_run and usual and not weak:
        found = named
    elif named:
        found = [*named, *varied]
    else:
        found = varied or others
    names = [one.name for one in found]
    is_whole = len(found) == 1 or (is_run and found == named)
    # Queries between tabs, with no header, are Sogou's layout at its simplest.
    is_log = not sample.has_header and sample.delimiter == "\t" and next(iter(sample)).name in taken
    is_whole |= is_log and found == varied == others
    # Under no heading of text, a few short values over and over are a flag or a category.
    is_whole &= bool(named) or not all(one.is_flag for one in found)
    if trained:
        seen_as_other = any(map(seen.named, names))
        several = len({stem(name) for name in trained}) > 1
        if seen_as_other or not is_whole or (several and len(found) > 1):
            cause = f"{sample.name} lacks the text column of the model or of the files before it, "
            cause += listed(trained)
            is_whole = False
    if found and is_whole:
        return names
    if not found:
        names = [one.name for one in sample if one.name not in taken and one.name != INDEX]
        names = [name for name in names if not headings.is_label_name(name)]
        odd = [one for one in sample if one.name in names and one.not_language]
        cause += "".join(f": {one.name!r} holds {one.not_language}" for one in odd[:1])
    if not names:
        raise ProfilerError(
            f"{sample.name} has no column of text, only {listed([*sample.columns])}"
        )
    readings = {f"{name!r} is the text": {"text_column": [name]} for name in names[:5]}
    if 1 < len(found) <= 5:
        readings["they all are"] = {"text_column": names}
    raise AmbiguousError(cause, readings)
