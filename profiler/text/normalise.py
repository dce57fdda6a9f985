"""One spelling for what people type in many ways: NFKC, lower case and simplified characters."""

import re
import unicodedata
from functools import cache

import opencc

_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_HAN = [chr(code) for code in range(0x4E00, 0xA000)]


def without_controls(text: str) -> str:
    """Put a space for each control character but tab, and for each lone surrogate."""
    return _CONTROLS.sub(" ", text)


def normalise(texts: str) -> str:
    """Normalise tab-separated texts.

    NFKC and OpenCC together cost more than segmenting, and most queries need neither, so each
    text goes only through the steps that could change it.
    """
    could_change = _rules()[0].search
    return "\t".join([_rewrite(text) if could_change(text) else text for text in texts.split("\t")])


def _rewrite(text: str) -> str:
    _, traditional, converter = _rules()
    text = unicodedata.normalize("NFKC", without_controls(text)).lower()
    return str(converter.convert(text)) if traditional.search(text) else text


@cache
def _rules() -> tuple[re.Pattern[str], re.Pattern[str], opencc.OpenCC]:
    converter = opencc.OpenCC("t2s")
    converted = converter.convert("\n".join(_HAN)).split("\n")
    changed = "".join(old for old, new in zip(_HAN, converted, strict=True) if old != new)
    traditional = f"[{changed}\u3400-\u4dbf\U00020000-\U0003ffff]"
    # All but printable ASCII without its capitals, and common Han characters.
    unusual = "\x00-\x1fA-Z\x7f-\u4dff\ua000-\U0010ffff"
    return re.compile(f"[{unusual}{changed}]"), re.compile(traditional), converter
