"""Bytes to text. chardet names the encoding; what does not decode is counted, or refused."""

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NoReturn

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io.source import ENCODINGS, File, Readable, Source
from profiler.progress import notices

BLOCK_BYTES = 2**22
_HEAD_CHARACTERS = 2**20
# Little, because a stray byte in what chardet is shown rules out the right encoding.
_SAMPLE_BYTES = 1_000
_TELLING_CELL = re.compile(rb"[A-Za-z]{0,12}[\x80-\xfe][^\0-\x1f,;\xff]*")
# Nearly any bytes are valid cp1252. Western words have an accent here and there, whereas the
# bytes of another encoding show as runs of them.
_NOT_WESTERN = re.compile(
    r"(?![€£–—…])(?:[^\0-\x7f]{4,}|(?<!\w)[^\0-\x7f]{2,}(?!\w))|[ÂÃ][^\0-\x7f]|â€."
)
# Two intact Chinese words score 0.01 or more; damaged UTF-8 that happens to be valid, about 0.001.
_LEAST_CONFIDENCE = 0.003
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
        self._given = bool(encoding)

    @cached_property
    def head(self) -> str:
        """The start, by which the layout is judged."""
        return next(self.blocks(), "")[:_HEAD_CHARACTERS]

    @cached_property
    def line_end(self) -> str:
        """LF, or CR in a file of CR ends. Elsewhere a stray CR is part of its line."""
        return "\r" if self.head.count("\r") > 2 * self.head.count("\n") else "\n"

    def blocks(self) -> Iterator[str]:
        """The text, cut anywhere."""
        invalid, decoder = 0, None
        for number, block in enumerate(self._bytes()):
            if self.encoding is None:
                yield block.decode("ascii")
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

    def lines(self) -> Iterator[list[str]]:
        """The lines of each block, without their `line_end`."""
        rest = ""
        for block in self.blocks():
            lines = block.split(self.line_end)
            lines[0] = rest + lines[0]
            rest = lines.pop()
            self.check_row(max([rest, *lines[:1]], key=len))
            yield lines
        if rest:
            yield [rest]

    def check_row(self, row: str) -> None:
        """Refuse a row that is past the limit, before any more of it is read."""
        if len(row) > limits.ROW_CHARACTERS:
            raise ProfilerError(
                f"{self.file.name} has a row longer than the limit of "
                f"{limits.ROW_CHARACTERS:,} characters"
            )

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

        sample = _sample(block)
        # UTF-8 is the safe answer when nothing fits: no other text passes the count of damage.
        guess = chardet.detect(
            sample,
            max_bytes=_SAMPLE_BYTES,
            include_encodings=self._candidates,
            no_match_encoding="utf-8",
        )
        if guess["encoding"] is None and sample.count(0) > 3:
            raise ProfilerError(
                f"{self.file.name} is not text but binary data ({guess['mime_type']}), which is "
                "not read; give a table such as CSV or Parquet"
            )
        encoding = _codec(guess["encoding"] or "utf-8")
        if encoding == "cp1252":
            text = sample.decode(encoding, "replace")
            wrong = 2 * _beyond_ascii("".join(_NOT_WESTERN.findall(text))) > _beyond_ascii(text)
        else:
            wrong = guess["confidence"] < _LEAST_CONFIDENCE
        if wrong:
            self._refuse("is damaged, or in an encoding that is not found unasked")
        if not encoding.startswith("utf-8"):
            notices.info("%s: read as %s (--encoding names another)", self.file.name, encoding)
        return encoding

    def _count_damage(self, text: str) -> int:
        invalid, beyond_ascii = text.count(_MARK), _beyond_ascii(text)
        strays = _STRAY_BYTES if self._given else min(_STRAY_BYTES, beyond_ascii / 10)
        share = _DAMAGE_IF_GIVEN if self._given else _DAMAGE_IF_GUESSED
        if invalid > max(strays, share * beyond_ascii):
            self._refuse(
                f"does not read as {self.encoding} ({invalid:,} invalid characters in "
                f"{len(text):,})"
            )
        return invalid

    def _refuse(self, cause: str) -> NoReturn:
        raise ProfilerError(
            f"{self.file.name} {cause}; name its encoding with --encoding, such as utf-8, "
            "gb18030, big5 or cp1252"
        )


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _sample(block: bytes) -> bytes:
    """What to show chardet: distinct cells that are not ASCII, as only those tell it anything."""
    first = (len(block) - len(block.lstrip(bytes(range(128))))) % len(block)
    around = block[max(first - _SAMPLE_BYTES // 2, 0) // 2 * 2 :][: 2 * _SAMPLE_BYTES]
    if block.startswith((codecs.BOM_LE, codecs.BOM_BE)) or around.count(0) > 3 + len(around) / 100:
        return around  # UTF-16, or no text at all
    lines = islice((line for line in block.splitlines() if not line.isascii()), 5000)
    cells = (cell for line in lines for cell in _TELLING_CELL.findall(line))
    return b"\n".join(dict.fromkeys(islice(cells, 5000)))[: 2 * _SAMPLE_BYTES]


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
        "".join(TextFile(file, source.encoding, source.encodings or ENCODINGS).blocks())
        for file in source.files
    )
    return [line.strip() for text in texts for line in text.splitlines() if line.strip()]
