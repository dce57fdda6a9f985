"""Normalising, tokenising, and the views of text. Each view is a scikit-learn transformer."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.text.lsa import LatentTopics
    from profiler.text.ngrams import NGrams
    from profiler.text.style import Style
    from profiler.text.tokenizer import Tokenizer
    from profiler.text.vectors import WordVectors

__all__ = ["LatentTopics", "NGrams", "Style", "Tokenizer", "WordVectors"]
__getattr__ = exports(
    __name__,
    {
        "LatentTopics": ".lsa",
        "NGrams": ".ngrams",
        "Style": ".style",
        "Tokenizer": ".tokenizer",
        "WordVectors": ".vectors",
    },
)
