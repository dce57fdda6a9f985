"""Reading word vectors that were trained elsewhere."""

from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
from gensim import utils
from gensim.models import KeyedVectors

from profiler import limits
from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.progress import notices
from profiler.text.normalise import normalise

_UNUSABLE = "has a value that is not a number, or is far too large"


def read_vectors(path: str | PathLike[str]) -> tuple[list[str], Array]:
    """Read word2vec's text format, or its binary one if the name has ``.bin``.

    Words are normalised as text is. Of several that come out alike, the first is kept.
    """
    # An absolute path keeps gensim from taking the name for a URL.
    file = Path(path).resolve()
    try:
        words, vectors = _read_binary(file) if ".bin" in file.suffixes else _read_text(file)
    except (OSError, ValueError, EOFError, IndexError) as error:
        raise ProfilerError(
            f"cannot read {path} as word2vec vectors, which start with a line of the number of "
            f"words and of dimensions, and then have a word and its numbers a line: {error}"
        ) from error
    if len(words) == limits.PRETRAINED_WORDS:
        notices.info("Took the first %s words of %s.", f"{len(words):,}", path)
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        # Published files have vectors for kinds of space, which are never words here.
        if min(spelt := normalise(word), default=" ") > " ":
            rows.setdefault(spelt, row)
    return [*rows], vectors[[*rows.values()]]


def _read_binary(file: Path) -> tuple[list[str], Array]:
    found = KeyedVectors.load_word2vec_format(str(file), binary=True, limit=limits.PRETRAINED_WORDS)
    words = [word or "" for word in found.index_to_key]
    if len(wrong := np.flatnonzero(~_is_usable(found.vectors))):
        raise ValueError(f"word {wrong[0] + 1:,}, {words[wrong[0]]!r}, {_UNUSABLE}")
    return words, found.vectors


def _read_text(file: Path) -> tuple[list[str], Array]:
    """gensim would name no line, repeat a lone number, and ignore lines past the stated count."""
    words, vectors = [], []
    with utils.open(str(file), "rb") as stream:
        count, width = map(int, stream.readline().decode("utf-8-sig").split())
        lines = ((number, line) for number, line in enumerate(stream, start=2) if line.strip())
        for number, line in islice(lines, limits.PRETRAINED_WORDS):
            try:
                word, vector = _word_and_vector(line, width)
            except ValueError as error:
                raise ValueError(f"line {number:,} {error}; correct or remove it") from error
            words.append(word)
            vectors.append(vector)
    if not words or len(words) != min(count, limits.PRETRAINED_WORDS):
        raise ValueError(f"line 1 promises {count:,} words, and there are {len(words):,}")
    return words, np.array(vectors)


def _word_and_vector(line: bytes, width: int) -> tuple[str, Array]:
    fields = line.split()
    # The vector of a space has no word before it.
    word, *values = [b"", *fields] if line[:1].isspace() and len(fields) == width else fields
    if len(values) != width:
        raise ValueError(f"has {len(values):,} fields after its word, not {width:,}")
    try:
        spelt, vector = word.decode(), np.array([*map(float, values)])
    except UnicodeDecodeError as error:
        raise ValueError("is not in UTF-8") from error
    except ValueError as error:
        raise ValueError(_UNUSABLE) from error
    if not _is_usable(vector):
        raise ValueError(_UNUSABLE)
    return spelt, vector.astype(np.float32)


def _is_usable(vectors: Array) -> Array:
    """Whether each vector fits the half precision that a model keeps it in."""
    return np.asarray((np.abs(vectors) <= np.finfo(np.float16).max).all(axis=-1))
