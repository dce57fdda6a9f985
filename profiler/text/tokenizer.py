"""The tokeniser, as a scikit-learn transformer."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io.decoding import read_lines
from profiler.io.texts import texts_of
from profiler.parallel import in_order
from profiler.progress import step
from profiler.text.segmenter import REVISION, Segmenter
from profiler.text.tokens import Tokens, batches
from profiler.view import FixedOutputView

Words = str | PathLike[str] | Iterable[str]


class Tokenizer(FixedOutputView):
    """Cuts each user's texts into words, for the other views of text to read.

    First, phone, identity and card numbers and e-mail addresses become ``<phone>``, ``<id>``,
    ``<card>`` and ``<email>``. In a recipe it is ``tokens``.

    Parameters
    ----------
    column : str, default "text"
        The column of text, in a frame of several columns.
    engine : {"rjieba", "jieba"}, default "rjieba"
        ``"jieba"`` is the original ``jieba.posseg``, which is a hundred times slower.
    normalise : bool, default True
        Fold case, width and traditional characters, so that spellings of a word are one word.
    pos : iterable of str, default ()
        Keep only words whose jieba tag starts with one of these, such as ``["n", "v", "j"]``. By
        default all are kept, since a filter can empty a short query.
    min_length : int, default 1
        Keep only words with at least this many characters.
    user_words : list of str or path, default ()
        Words to keep whole, each written ``word [frequency] [tag]``, or a file of such lines.
    stop_words : list of str or path, default ()
        Words to leave out, or a file with one on each line.
    n_jobs : int, optional
        The threads to use; all cores by default.

    Examples
    --------
    >>> from profiler.text import Tokenizer
    >>> Tokenizer(pos=["n", "v"]).fit_transform([["高一數學必修一", "多少钱"]])[0]
    [['数学', '必修'], ['钱']]
    """

    def __init__(
        self,
        column: str = "text",
        engine: str = "rjieba",
        normalise: bool = True,
        pos: Iterable[str] = (),
        min_length: int = 1,
        user_words: Words = (),
        stop_words: Words = (),
        n_jobs: int | None = None,
    ) -> None:
        self.column = column
        self.engine = engine
        self.normalise = normalise
        self.pos = pos
        self.min_length = min_length
        self.user_words = user_words
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    def learn(self, X: Any, y: Any) -> Segmenter:
        pos = tag_list(self.pos)
        words = word_list(self.user_words), word_list(self.stop_words)
        options = self.column, self.engine, self.normalise, pos, self.min_length
        segmenter = Segmenter(*options, *words, REVISION)
        _ = segmenter.entries  # A bad line is refused now, and not at the first text.
        return segmenter

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The one thing that a user becomes: ``tokens``."""
        check_is_fitted(self)
        return np.array(["tokens"], object)

    def transform(self, X: Any) -> Tokens:
        check_is_fitted(self)
        assert isinstance(self.form_, Segmenter)
        cut, users, joined = self.form_.cut, texts_of(X, self.column), []
        # jieba is pure Python, so threads would only queue for the interpreter.
        jobs = 1 if self.engine == "jieba" else self.n_jobs
        with step("Tokenising", len(users)) as advance:
            for batch in in_order(cut, batches(users), jobs):
                joined += batch
                advance(len(batch))
        return Tokens(joined, self.form_.tag)


def word_list(words: Words) -> list[str]:
    """The lines of a file, or the list itself."""
    return _strings(read_lines(words) if isinstance(words, str | PathLike) else words, "words")


def tag_list(pos: Iterable[str]) -> list[str]:
    """Starts of tags, from a list or from ``"n,v,j"``. None of them, or ``"all"``, is no filter."""
    tags = pos.replace(",", " ").split() if isinstance(pos, str) else _strings(pos, "pos")
    return [] if tags == ["all"] else [tag.lower() for tag in tags]


def _strings(given: Any, what: str) -> list[str]:
    items = list(given) if isinstance(given, Iterable) else [given]
    if wrong := [item for item in items if not isinstance(item, str)]:
        raise ProfilerError(f"{what} must be a list of text; got {wrong[0]!r}")
    return items
