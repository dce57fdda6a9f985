"""Replacing phone, identity and card numbers and e-mail addresses by a token of their kind.

A saved model expects text to be masked as it was in training, so a change to these patterns needs
a new revision of the tokeniser.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array
from profiler.text.tokens import batches, code_points

TOKENS = ("<email>", "<id>", "<card>", "<phone>")

# The patterns read a copy of the text in which each of these is one ASCII character.
_TO_ASCII = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # full-width forms
    **dict.fromkeys(map(ord, "\xa0\u2002\u2003\u2009\u200b\u202f\u3000\ufeff"), ord(" ")),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe63·"), ord("-")),
}

_GAP = r"(?:[ -]{1,3}|\.|\x5f|&nbsp;)"
# Years, and prices and model numbers such as 1999 and 4090. A row of them is a list, not a number.
_ROUND = r"(?:19\d\d|20\d\d|[1-9]\d\d?0|[1-9]\d?9[89])(?!\d)"
_CHINA = r"(?:(?:\((?:\+|00)?86\)|(?:\+ ?|00)?86)_?)?"
_DAY = r"_?(?:0\d|1[0-2])_?[0-3]\d_?"


def _any_of(*shapes: str) -> str:
    """In a shape, ``_`` is what people put between digits."""
    return "|".join(shapes).replace("_", _GAP)


def _no_list(length: int) -> str:
    return rf"(?!{_ROUND}(?:_{_ROUND}){{{length - 1}}})"


_ID = _any_of(
    rf"[1-9]\d\d_?\d{{3}}_?(?:19|20)\d\d{_DAY}\d{{3}}(?:[\dx]|_[\dx](?![a-z]))",
    r"\d(?:_?\d){16}x",
    rf"[1-8]\d{{5}}_?\d\d{_DAY}\d{{3}}",  # issued before 1999
    r"\d{3}-\d\d-\d{4}",  # United States
)
_CARD = _any_of(
    r"(?!00861[3-9]\d{9}(?!\d))\d{15,}",
    rf"{_no_list(4)}\d{{4}}(?:_\d{{4}}){{3}}(?:_?\d{{3}}|_?\d\d?(?![\d\u4e00-\u9fff]))?",
    r"3\d{3}_\d{6}_\d{4,5}",
    r"62\d{4}_\d{10,13}",
)
_PHONE = _any_of(
    rf"{_CHINA}0?1[3-9]\d_?\d{{4}}_?\d{{4}}",
    rf"{_CHINA}{_no_list(2)}1[3-9]\d(?:_\d{{3}}_\d{{5}}|\d_\d{{3}}_\d{{4}}|\d_\d{{4}}_\d{{3}})",
    rf"{_CHINA}1_[3-9](?:_\d){{9}}",
    rf"{_CHINA}1[3-9]\d(?:/\d{{4}}/\d{{4}}|(?:_\d\d){{4}})",
    # Landlines, and mobiles of the countries where they start with 0.
    rf"{_CHINA}(?:\(0[1-9]\d{{0,3}}\)|0[1-9]\d{{1,3}})_?\d{{3,4}}_?\d{{3,4}}",
    r"0[2-8]-\d{4}-?\d{4}",
    r"(?:\+|00)?86_(?:10|2\d|[3-9]\d\d)_\d{3,4}_?\d{4}",
    rf"{_no_list(3)}[48]00(?!0{{4}})_?(?:\d{{3}}_?\d{{4}}|\d{{4}}_\d{{3}})",
    rf"(?:1-)?(?:\([2-9]\d\d\)_?|{_no_list(3)}[2-9]\d\d_)\d{{3}}_\d{{4}}",  # North America
    rf"\(?\+{_no_list(2)}[1-9](?:\)?_?\(?\d){{9,14}}",
)
_LOCAL = _any_of(rf"{_no_list(2)}[2-9]\d{{2,3}}_?\d{{4}}")
_NUMBER = re.compile(
    rf"(?=[\d(+])(?<!\d)(?:(?P<id>{_ID})|(?P<card>{_CARD})|(?P<phone>{_PHONE}))(?!\d)"
    # Without an area code, only the word before it tells a phone number from any other.
    rf"|(?=[电電座致传热手tpf])(?:手机|手機|电话|電話|座机|座機|致电|传真|热线|(?<![a-z])(?:tel|phone|fax))"
    rf"[号號码碼是为:. ]{{0,4}}(?P<local>{_LOCAL})(?!_?\d)".replace("_", _GAP),
    re.ASCII | re.IGNORECASE,
)
_NAME = r"[\wÀ-ÖØ-öø-ɏ.%+-]"
_EMAIL = re.compile(
    rf"(?<!{_NAME}){_NAME}++(?:@(?:[a-z\d-]+\.)+[a-z]{{2,}}"
    # "thanks @john.doe" is a mention, so a looser spelling needs a well-known ending.
    r"| ?@ ?(?:[a-z\d-]+(?:[.。]| \. ))+(?:com|net|org|edu|gov|cn)(?![a-z]))",
    re.ASCII | re.IGNORECASE,
)
_FEWEST_DIGITS = 7
_DIGIT, _BETWEEN_DIGITS, _AT, _OTHER = range(4)
_TAB, _LINE_FEED = 9, 10


def mask(texts: str) -> str:
    """Mask texts that are separated by tabs or line feeds."""
    pieces, done = [], 0
    for token, start, end in find_private(texts):
        pieces += [texts[done:start], token]
        done = end
    return "".join([*pieces, texts[done:]])


def mask_users(users: list[str]) -> list[str]:
    """Mask each user's tab-separated texts."""
    masked = []
    for some in batches(users):
        masked += mask("\n".join(some)).split("\n") if some else []
    return masked


def find_private(texts: str) -> Iterator[tuple[str, int, int]]:
    """The token, start and end of each thing to mask, in order."""
    codes, _ = code_points([texts])
    bounds = np.empty((len(codes) // 2 + 1, 2), np.int64)
    # The patterns cost as much as segmenting does, so they read only the texts that could match.
    for start, end in bounds[: _find_candidates(codes, _sorts(), bounds)].tolist():
        for token, first, last in sorted(_matches(texts[start:end]), key=lambda found: found[1]):
            yield token, start + first, start + last


def _matches(text: str) -> Iterator[tuple[str, int, int]]:
    text = text.translate(_TO_ASCII).replace("%40", "__@")  # as in a URL, and as long
    if "@" in text:
        yield from (("<email>", *found.span()) for found in _EMAIL.finditer(text))
        # An address may hold a phone number.
        text = _EMAIL.sub(lambda found: "@" * len(found[0]), text)
    for found in _NUMBER.finditer(text):
        kind = str(found.lastgroup)
        yield "<phone>" if kind == "local" else f"<{kind}>", *found.span(kind)


@cache
def _sorts() -> Array:
    """The sort of each code point. The last entry stands for all later ones."""
    sorts = np.full(0x10000, _OTHER, np.uint8)
    characters = {_DIGIT: "0123456789", _BETWEEN_DIGITS: " -.()_/&nbsp;", _AT: "@%"}
    for sort, some in characters.items():
        sorts[[*map(ord, some)]] = sort
    sorts[[*_TO_ASCII]] = sorts[[*_TO_ASCII.values()]]
    return sorts


@compiled
def _find_candidates(codes: Array, sorts: Array, bounds: Array) -> int:
    """Write the start and end of each text with an @, a % or a run of digits, and count them."""
    count, done, digits = 0, 0, 0
    last = np.uint32(len(sorts) - 1)
    for at in range(len(codes)):
        sort = sorts[min(codes[at], last)]
        digits = digits + (sort == _DIGIT) if sort <= _BETWEEN_DIGITS else 0
        if (digits < _FEWEST_DIGITS and sort != _AT) or at < done:
            continue
        start = done = at
        while start and codes[start - 1] != _TAB and codes[start - 1] != _LINE_FEED:
            start -= 1
        while codes[done] != _TAB and codes[done] != _LINE_FEED:
            done += 1
        bounds[count, 0], bounds[count, 1] = start, done
        count += 1
    return count
