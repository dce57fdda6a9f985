"""How a user writes, whatever about: lengths, and the share of each sort of character."""

from functools import cache

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array
from profiler.text.tokens import batches, code_points

# Ranges of characters, first to last. A later sort overrides an earlier one; the rest is "other".
_SORTS = {
    "tab": ["\t\t"],
    "punctuation": ["!/", ":@", "[`", "{~"],
    "wide punctuation": ["\u2010\u2027", "\u3000\u303f", "\uff00\uff65"],
    "space": ["  ", "\u3000\u3000"],
    "digit": ["09"],
    "lower": ["az"],
    "upper": ["AZ"],
    "han": ["\u4e00\u9fff"],
    "emoji": ["\u2600\u27bf", "\U0001f000\U0001faff"],
    "exclamation": ["!!", "！！"],
    "question": ["??", "？？"],
    "comma": [",,", "，，"],
    "stop": ["..", "。。"],
    "apostrophe": ["''", "’’"],
    "mention": ["@@"],
    "hash": ["##"],
    "slash": ["//"],
    "tilde": ["~~", "～～"],
}
#: What each column of `style_features` measures.
NAMES = [
    *(f"{sort} share" for sort in ("other", *_SORTS, "change of sort", "triple")),
    "links per text",
    "texts",
    "text length",
]


def style_features(users: list[str]) -> Array:
    """A row of measures for each user's tab-separated texts."""
    tallies = np.vstack([_tally(some) for some in batches(users)])
    texts, characters = tallies[:, 1:2], tallies[:, :-3].sum(axis=1, keepdims=True)
    # The root keeps a rare sort from being all outliers.
    shares = np.sqrt(np.hstack([tallies[:, :-1] / characters, tallies[:, -1:] / texts]))
    return np.hstack([shares, np.log(texts), np.log(characters / texts)])


@cache
def _sort_table() -> Array:
    table = np.zeros(0x20000, np.uint8)
    for sort, ranges in enumerate(_SORTS.values(), start=1):
        for span in ranges:
            table[ord(span[0]) : ord(span[1]) + 1] = sort
    return table


_COLUMNS = len(_SORTS) + 4
_COLON, _SLASH = ord(":"), ord("/")


def _tally(users: list[str]) -> Array:
    """Count each sort, then changes of sort, characters that stand three in a row, and links."""
    tallies = np.zeros((len(users), _COLUMNS), np.int32)
    _add_up(*code_points(users), _sort_table(), tallies)
    return tallies


@compiled
def _add_up(codes: Array, ends: Array, sorts: Array, tallies: Array) -> None:
    start = 0
    for user, end in enumerate(ends):
        last_sort, last, before_last, changes, triples, links = 0, 0, 0, 0, 0, 0
        for code in codes[start:end]:
            sort = sorts[min(code, len(sorts) - 1)]
            tallies[user, sort] += 1
            changes += sort != last_sort
            triples += (code == last) & (code == before_last)
            links += (before_last == _COLON) & (last == _SLASH) & (code == _SLASH)
            last_sort, last, before_last = sort, code, last
        tallies[user, -3], tallies[user, -2], tallies[user, -1] = changes, triples, links
        start = end
