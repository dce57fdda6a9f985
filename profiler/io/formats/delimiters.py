"""Which delimiter a text file has, or that it has none and holds a text a line."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

from profiler.io.formats.quotes import Quotes
from profiler.io.header import recognised

#: The delimiter of Hive, which quotes nothing.
HIVE = "\x01"
#: Stands in for a delimiter of several characters, as the parser takes only one.
UNIT = "\x1f"
_DELIMITERS = (HIVE, "\t", "||", "::", ";", ",", "|")  # a tie goes to the least likely in a value
_HEAD_CHARACTERS, _HEAD_ROWS = 100_000, 50
_CODE = re.compile(r" ?(?=\D*\d)[!-~]+( \d\d?:[\d:.]+)?")
_WORD = re.compile(r"[\w@.+-]{1,4}|[!-~]+")

Rows = Sequence[list[str]]


def find_delimiter(head: str, expected: Collection[str]) -> str | None:
    """The delimiter that shows the expected headings or, failing that, the evenest rows."""
    head = head[: max(_HEAD_CHARACTERS, 3 * head.find("\n"))]
    merits = {}
    for delimiter in (each for each in _DELIMITERS if each in head):
        rows = _rows(head, delimiter)
        headings = max((recognised(row, expected) for row in rows), default=0)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths or (delimiter == "||" and all("|" in "".join(row) for row in rows)):
            continue
        if delimiter == "\t" and all(row[1].startswith(",") for row in rows if len(row) > 1):
            continue  # crawlers end a long id with a tab, so that a spreadsheet keeps its digits
        evenness = max(widths.values()) / len(rows)
        if headings > 1 or not _is_prose(rows, delimiter, evenness, expected):
            # A tab is so rare in text that it wins even against a comma in every line.
            evenness = 1 if delimiter == "\t" and evenness >= 0.8 else round(evenness, 1)
            merits[delimiter] = (headings if headings > 1 else 0, evenness, len(rows[0]) > 1)
    return max(merits, key=merits.__getitem__, default=None)


def quotes_lines(head: str) -> bool | None:
    """Whether a file of one column was written as CSV; None where nothing shows it.

    A CSV writer quotes every line that has a comma or a quotation mark, and prose does not.
    """
    cell = re.compile(r'(?<![^\r\n])"((?:[^"]++|"")*+)(?:"(?![^\r\n])|\Z)')
    if re.search('[,"]', cell.sub("", head)):
        return False
    # A line that is merely a quotation shows nothing, unless every line is one.
    needed = any(re.fullmatch(r'[^\r\n]*[,"][^\r\n]*', text) for text in cell.findall(head))
    every = head.count('"\n"') + head.count('"\r\n"') > head.count("\n") / 2
    return True if needed or every else None


def _rows(head: str, delimiter: str) -> Rows:
    single = delimiter if len(delimiter) == 1 else UNIT
    quotes = Quotes(single, quoting=delimiter != HIVE)
    texts = quotes.rows([head.replace(delimiter, single)])
    rows = (row for text in texts for row in quotes.fields(text) if "".join(row).strip())
    return list(islice(rows, _HEAD_ROWS))


def _is_prose(rows: Rows, delimiter: str, evenness: float, expected: Collection[str]) -> bool:
    """Whether the delimiter is only punctuation in these lines."""
    split = [row for row in rows if len(row) > 1]
    firsts, lasts = [row[0] for row in split], [row[-1] for row in split]
    if delimiter == HIVE:
        return False
    starts = [row[0] for row in rows if len(row) > 1 or row is not rows[0]]
    if _mostly(_CODE, starts):  # rows that start with an id, though some may have no more
        return delimiter != "," and evenness < 0.3
    if len(split) < 0.6 * len(rows) or (len(rows[0]) == 1 and recognised(rows[0], expected)):
        return True
    if delimiter == "\t" or len(delimiter) > 1 or _is_key(firsts) or _is_key(lasts):
        return False
    if evenness < 0.9:
        return True
    # Every line has as many, as a table would. Sentences have a space after each, or are Chinese.
    cells = [cell for row in split for cell in row[1:]]
    spaced = all(cell.startswith(" ") for cell in cells) and any(" " in cell for cell in firsts)
    return spaced or (len(split[0]) == 2 and not any(c.isascii() for c in firsts + lasts))


def _is_key(values: list[str]) -> bool:
    """Whether a column holds ids, names, numbers or labels."""
    recurring = len(set(values)) <= len(values) / 3 and max(map(len, values)) <= 20
    filled = [value for value in values if value]
    return recurring or _mostly(_WORD, filled) or _mostly(_CODE, filled)


def _mostly(pattern: re.Pattern[str], values: list[str]) -> bool:
    return sum(bool(pattern.fullmatch(value)) for value in values) >= 0.7 * len(values)
