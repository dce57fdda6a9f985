"""One spelling for what people type in many ways: NFKC, lower case and simplified characters."""

import re
import unicodedata
from functools import cache

import numpy as np
import opencc

from profiler.form import Array

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_HAN = [chr(code) for code in range(0x4E00, 0xA000)]
# OpenCC changes these only within a phrase, as in 回覆 and 藉口. It does so to 坏 too, but that
# would spoil simplified text: 打坏 would become 打坯.
_IN_PHRASES = "覆藉瞭甦沈衹哩"


def without_controls(text: str) -> str:
    """Put a space for each lone surrogate, and each control character but tab and line feed."""
    return _CONTROLS.sub(" ", text)


def normalise(texts: str, phrases: bool = True) -> str:
    """Normalise tab-separated texts.

    NFKC and OpenCC together cost more than segmenting, and most queries need neither, so only
    the texts that they could change go through them. Without ``phrases``, a text is converted
    only if one of its characters is traditional on its own.
    """
    texts = texts.lower()
    codes = np.frombuffer(texts.encode("utf-32-le", "surrogatepass"), np.uint32)
    pieces: list[str] = []
    done = 0
    for position in np.flatnonzero(_rules(phrases)[0].take(codes, mode="clip")).tolist():
        if position >= done:
            start, end = texts.rfind("\t", done, position) + 1, texts.find("\t", position)
            end = len(texts) if end < 0 else end
            pieces += texts[done:start], _rewrite(texts[start:end], phrases)
            done = end
    return "".join([*pieces, texts[done:]])


def _rewrite(text: str, phrases: bool) -> str:
    _, traditional, converter = _rules(phrases)
    text = unicodedata.normalize("NFKC", without_controls(text)).lower()
    return str(converter.convert(text)) if traditional.search(text) else text


@cache
def _rules(phrases: bool) -> tuple[Array, re.Pattern[str], opencc.OpenCC]:
    """Whether each code point could change; what only OpenCC changes; and OpenCC."""
    converter = opencc.OpenCC("t2s")
    converted = converter.convert("\n".join(_HAN)).split("\n")
    changed = "".join(old for old, new in zip(_HAN, converted, strict=True) if old != new)
    changed += _IN_PHRASES if phrases else ""
    # The last entry stands for all later code points.
    could_change = np.ones(0xA001, bool)
    could_change[0x09:0x0B] = could_change[0x20:0x7F] = could_change[0x4E00:0xA000] = False
    could_change[[*map(ord, changed)]] = True
    return could_change, re.compile(f"[{changed}\u3400-\u4dbf\U00020000-\U0003ffff]"), converter
