"""fastText's training files: a text a line, with labels such as ``__label__sport``."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa

from profiler.io.decoding import TextFile
from profiler.io.formats.sheet import batch, chosen, transposed
from profiler.io.header import Header

_PREFIX = "__label__"
#: A label, and the comma that fastText's own example scripts put after it.
_LABEL = re.compile(rf"(?<!\S){_PREFIX}(\S+?)(?:\s*,)?(?:\s+|$)")
_LABELLED = re.compile(rf"\s*{_PREFIX}[^\s,]+,?(?:\s|$)|[^\t]*\s{_PREFIX}\S+\s*$")


def is_fasttext(text: TextFile) -> bool:
    """Whether lines start or end with a label, and are not the rows of a table with headings."""
    if _PREFIX not in text.head:
        return False
    lines = [line for line in text.head.split(text.line_end, 200)[:200] if line.strip()]
    headed = lines and "\t" in lines[0] and _PREFIX not in lines[0]
    return not headed and 10 * sum(bool(_LABELLED.match(line)) for line in lines) > len(lines)


class FastText:
    """A fastText file, as a `Sheet`. Several labels are joined by ``|``."""

    format = "fasttext"
    delimiter: str | None = None

    def __init__(self, text: TextFile) -> None:
        self.name, self._text = text.file.name, text
        self.header = Header(["label", "text"], 0, ["label", "text"])

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        first, wanted = 1, chosen(self.header, columns)
        for lines in self._text.lines():
            cells = transposed([_label_and_text(line) for line in lines], 2)
            numbers = range(first, first + len(lines))
            yield batch(list(wanted), [cells[n] for n in wanted.values()], numbers)
            first += len(lines)


def _label_and_text(line: str) -> tuple[str, str]:
    parts = _LABEL.split(line.lstrip("\ufeff"))
    return "|".join(dict.fromkeys(parts[1::2])), "".join(parts[::2]).strip()
