"""Bytes to text. chardet names the encoding; what does not decode is counted, or refused."""

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io.source import TEXT_ENCODINGS, File, Readable, Source
from profiler.progress import notices

BLOCK_BYTES = 2**22
_HEAD_CHARACTERS = 2**20
_SAMPLE_BYTES = 4_000
_TELLING_CELL = re.compile(rb"[A-Za-z]{0,12}[\x80-\xff][^\0-\x1f,;]*")
_NO_MATCH = 0.1  # the confidence by which chardet says that no candidate fits
# Undecodable, as a share of a block's characters beyond ASCII: a wrong guess shows about 4%, a
# stray byte 0.005%. An encoding that the user named is trusted much further.
_DAMAGE_IF_GUESSED, _DAMAGE_IF_GIVEN, _STRAY_BYTES = 0.01, 0.3, 5
# No codec yields a lone surrogate, so it tells our replacements from those already in the data.
_MARK = "\udfff"
codecs.register_error("profiler.mark", lambda error: (_MARK, getattr(error, "end", 0)))


class TextFile:
    """A file of text, read a block at a time.

    The encoding is named at the first block that is not ASCII, however late that comes.
    """

    def __init__(self, file: File, encoding: str | None, candidates: Sequence[str]) -> None:
        self.file = file
        self.encoding = _codec(encoding) if encoding else None
        self.invalid = 0
        self.has_bom = False
        self._candidates = candidates
        self._strays = _STRAY_BYTES
        self._tolerance = _DAMAGE_IF_GIVEN if encoding else _DAMAGE_IF_GUESSED

    @cached_property
    def head(self) -> str:
        """The start, by which the layout is judged."""
        return next(self.blocks(), "")[:_HEAD_CHARACTERS]

    @cached_property
    def line_end(self) -> str:
        """LF, or CR in a file of CR ends. Elsewhere a stray CR is part of its line."""
        return "\r" if self.head.count("\r") > 2 * self.head.count("\n") else "\n"

    def blocks(self, rough: bool = False) -> Iterator[str]:
        """The text, cut anywhere.

        ``rough`` is many times quicker and gets only the ASCII right; `refine` mends a piece.
        """
        invalid, decoder = 0, None
        for number, block in enumerate(self._bytes()):
            if self.encoding is None or (rough and self._keeps_ascii):
                yield block.removeprefix(b"" if number else codecs.BOM_UTF8).decode("latin-1")
                continue
            decoder = decoder or codecs.getincrementaldecoder(self.encoding)("profiler.mark")
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                raise ProfilerError(f"{self.file.name}: {error}; check --encoding") from error
            if _MARK in text:
                invalid += self._count_damage(text)
                text = text.replace(_MARK, "\ufffd")
            self.has_bom |= number == 0 and block.startswith(codecs.BOM_UTF8)
            yield text.removeprefix("\ufeff") if number == 0 else text
        if invalid > self.invalid:
            self.invalid = invalid
            notices.warning(
                "%s: %d invalid characters for %s were replaced by U+FFFD",
                *(self.file.name, invalid, self.encoding),
            )

    def refine(self, piece: str) -> str:
        """The true text of a piece of a rough block."""
        if piece.isascii() or self.encoding is None or not self._keeps_ascii:
            return piece
        return piece.encode("latin-1").decode(self.encoding, "replace")

    def lines(self, rough: bool = False) -> Iterator[list[str]]:
        """The lines of each block, without their `line_end`."""
        rest = ""
        for block in self.blocks(rough):
            lines = block.split(self.line_end)
            lines[0] = rest + lines[0]
            rest = lines.pop()
            self.check_row(max([rest, *lines[:1]], key=len), scale=4 if rough else 1)
            yield lines
        if rest:
            yield [rest]

    def check_row(self, row: str, scale: int = 1) -> None:
        """Refuse a row that is past the limit, before any more of it is read."""
        if len(row) > limits.ROW_CHARACTERS * scale:
            raise ProfilerError(
                f"{self.file.name} has a row longer than the limit of "
                f"{limits.ROW_CHARACTERS:,} characters"
            )

    @property
    def _keeps_ascii(self) -> bool:
        return self.encoding in ("utf-8", "utf-8-sig", "gb18030", "cp950", "cp932", "cp1252")

    def _bytes(self) -> Iterator[bytes]:
        with self.file.open() as stream:
            for block in iter(partial(stream.read, BLOCK_BYTES), b""):
                if self.encoding is None and (not block.isascii() or b"\0" in block):
                    block += stream.read(BLOCK_BYTES // 4)  # the first such byte may be the last
                    self.encoding = self._detect(block)
                yield block
        yield b""

    def _detect(self, block: bytes) -> str:
        import chardet

        guess = chardet.detect(
            _sample(block), include_encodings=self._candidates, no_match_encoding="gb18030"
        )
        if guess["confidence"] == _NO_MATCH:
            self._strays = 0
        encoding = _codec(guess["encoding"] or "utf-8")
        if not encoding.startswith("utf-8"):
            notices.info("%s: read as %s (--encoding names another)", self.file.name, encoding)
        return encoding

    def _count_damage(self, text: str) -> int:
        invalid = text.count(_MARK)
        beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
        if invalid > max(self._strays, self._tolerance * beyond_ascii):
            raise ProfilerError(
                f"{self.file.name} does not read as {self.encoding} ({invalid:,} invalid "
                f"characters in {len(text):,}); name its encoding with --encoding, such as "
                "utf-8, gb18030, big5 or cp1252"
            )
        return invalid


def _sample(block: bytes) -> bytes:
    """What to show chardet: cells that are not ASCII, less the few that are damaged.

    For one cut character, or for FF, which no candidate has, it would rule out the right answer.
    """
    start = block[:_SAMPLE_BYTES]
    if start.startswith((codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF8)) or start.count(0) > 3:
        return start  # a mark, or where the zeros of UTF-16 fall, says it all
    first = max(len(block) - len(block.lstrip(bytes(range(128)))) - 12, 0)
    lines = islice((line for line in block[first:].splitlines() if not line.isascii()), 5000)
    cells = dict.fromkeys(_TELLING_CELL.findall(b"\n".join(lines)[: 100 * _SAMPLE_BYTES]))
    whole = [cell for cell in cells if "\ufffd" not in cell.decode(errors="replace")]
    shown = whole if len(whole) > len(cells) * 0.75 else [c for c in cells if b"\xff" not in c]
    return b"\n".join(shown)[:_SAMPLE_BYTES]


def _codec(name: str) -> str:
    """Python's name for an encoding, widened to the superset that Windows really writes."""
    try:
        "".encode(name)
        codec = codecs.lookup(name).name
    except (LookupError, UnicodeError) as error:
        raise ProfilerError(f"--encoding {name!r} is unknown; try utf-8 or gb18030") from error
    supersets = {"gbk": "gb18030", "gb2312": "gb18030", "big5": "cp950", "shift_jis": "cp932"}
    return supersets.get(codec, codec)


def read_lines(path: Readable, encoding: str | None = None) -> list[str]:
    """The lines of a word list or the like: stripped, without blank ones or a byte-order mark."""
    source = Source.of(path, encoding=encoding)
    texts = (
        "".join(TextFile(file, source.encoding, source.encodings or TEXT_ENCODINGS).blocks())
        for file in source.files
    )
    return [line.strip() for text in texts for line in text.splitlines() if line.strip()]
