"""Reading word vectors that were trained elsewhere."""

from os import PathLike
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

from profiler import limits
from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.progress import notices
from profiler.text.normalise import normalise


def read_vectors(path: str | PathLike[str]) -> tuple[list[str], Array]:
    """Read word2vec's text format, or its binary one if the name has ``.bin``.

    Words are normalised as text is. Of several that come out alike, the first is kept.
    """
    # An absolute path keeps gensim from taking the name for a URL.
    file = Path(path).resolve()
    try:
        found = KeyedVectors.load_word2vec_format(
            str(file),
            binary=".bin" in file.suffixes,
            unicode_errors="replace",
            limit=limits.PRETRAINED_WORDS,
        )
    except (OSError, ValueError, EOFError, IndexError) as error:
        raise ProfilerError(
            f"cannot read {path} as word2vec vectors, which start with a line of the number of "
            f"words and of dimensions: {error}"
        ) from error
    if not np.all(np.abs(found.vectors) <= np.finfo(np.float16).max):
        raise ProfilerError(f"{path} has a value that is not a number, or is far too large")
    if len(found) == limits.PRETRAINED_WORDS:
        notices.info("Took the first %s words of %s.", f"{len(found):,}", path)
    rows: dict[str, int] = {}
    for row, word in enumerate(found.index_to_key):
        if min(spelt := normalise(word or ""), default=" ") > " ":
            rows.setdefault(spelt, row)
    return [*rows], found.vectors[[*rows.values()]]
