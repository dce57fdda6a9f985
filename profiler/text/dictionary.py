"""The user's dictionary: lines of ``WORD [FREQUENCY] [TAG]``."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby

from profiler.errors import ProfilerError
from profiler.text.masking import TOKENS

_TAGS = "ad ag an bg c df dg eng f g h in jn k ln mg mq ng nrfg nrt ns nt nz o p qe qg rg rr rz s"
#: jieba's parts of speech, but for those that are only the start of another.
TAGS = f"{_TAGS} tg ud ug uj ul uv uz vd vg vi vn vq w x yg zg".split()

#: A word, its frequency and its tag.
Entry = tuple[str, int | None, str]

_LINE = re.compile(r"(.+?)(?:\s+(\d{1,15}))?(?:\s+([a-z]+))?")
_TAG_FIRST = re.compile(r"(\S+)\s+([a-z]+)\s+(\d{1,15})")
_WITH_COMMAS = re.compile(r".*\D,\d+(,[a-z]+)?")
# jieba cuts at any other character before it looks in its dictionary.
_PLAIN = re.compile("[\u4e00-\u9fd5a-zA-Z0-9]+")
_LETTER = "[a-zA-Z0-9]"


def read_entries(lines: Iterable[str], spelling: Callable[[str], str]) -> list[Entry]:
    """The entries as jieba reads them, spelt as the text will be. One without a tag is a noun."""
    found = filter(None, (_LINE.fullmatch(line.strip()) for line in lines))
    return [
        (spelling(word), int(frequency) if frequency else None, tag or "n")
        for word, frequency, tag in (line.groups() for line in found)
    ]


def checked_entries(lines: Iterable[str], spelling: Callable[[str], str]) -> list[Entry]:
    """`read_entries`, but a tag may come before its frequency, and a useless line is refused."""
    entries = []
    for number, line in enumerate(filter(None, map(str.strip, lines)), start=1):
        swapped = _TAG_FIRST.fullmatch(line)
        ordered = swapped.expand(r"\1 \3 \2") if swapped else " ".join(line.split())
        (entry,) = read_entries([ordered], spelling)
        if fault := _fault(*entry, has_frequency=entry[1] is not None and not swapped):
            raise ProfilerError(
                f"line {number:,} of the dictionary (not counting blank lines), {line!r}, cannot "
                f"work: {fault}. Correct it to WORD [FREQUENCY] [TAG], or remove it"
            )
        entries.append(entry)
    return entries


def _fault(word: str, frequency: int | None, tag: str, has_frequency: bool) -> str | None:
    if word.split() != [word]:
        return "a word cannot have a space in it"
    if word.isascii() and not has_frequency and not any(one.startswith(tag) for one in TAGS):
        return (
            f"a word cannot have a space in it, and if {tag!r} is a tag of your own, it needs a "
            "frequency before it"
        )
    if _WITH_COMMAS.fullmatch(word):
        return "its parts are separated by commas, not spaces"
    if frequency == 0:
        return "a frequency of 0 keeps no word whole"
    if any(token in word for token in TOKENS):
        return "a phone, identity or card number or an e-mail address is masked before it is cut"
    return None


def has_symbols(word: str) -> bool:
    """Whether jieba would cut the word whatever its dictionary says."""
    return not _PLAIN.fullmatch(word)


def finder(words: Iterable[str]) -> re.Pattern[str]:
    """A pattern of one group that finds the words, longest first, but not inside a Latin word."""
    branches = []
    # Branching on the first character keeps a long list quick.
    for first, alike in groupby(sorted(words, key=lambda w: (w[0], -len(w))), lambda w: w[0]):
        before = f"(?<!{_LETTER}.)" if re.match(_LETTER, first) else ""
        rests = [
            re.escape(word[1:]) + (f"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else "")
            for word in alike
        ]
        branches.append(f"{re.escape(first)}{before}(?:{'|'.join(rests)})")
    return re.compile(f"({'|'.join(branches)})")
