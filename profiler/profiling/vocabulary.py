"""Users' words: where they stand in the text as it was typed, and which of them are common."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np

from profiler import limits
from profiler.form import Array
from profiler.io.texts import tidy
from profiler.model.model import Model
from profiler.profiling.forms import Vocabulary
from profiler.text.masking import find_private
from profiler.text.segmenter import REVISION, Segmenter
from profiler.text.tokens import GAP

#: The vocabulary is read from a twentieth of the training text, within these many characters.
SAMPLE_CHARACTERS = (600_000, 5_000_000)
FEWEST_CHARACTERS_A_USER = 1_000
#: A call to the tokeniser costs as much as this many characters do.
CALL_CHARACTERS = 15

# A character and the marks that normalising may fuse with it.
_CLUSTER = re.compile(".[\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*", re.DOTALL)


def segmenter_of(model: Model) -> Segmenter:
    """The model's tokeniser."""
    default = Segmenter(revision=REVISION) if model.masked else Segmenter()
    return next((one for one in model.views.values() if isinstance(one, Segmenter)), default)


def word_cutter(model: Model) -> Segmenter:
    """The model's spelling and dictionary, on the fast engine and with no word filtered out."""
    return replace(segmenter_of(model), engine="rjieba", pos=[], min_length=1, stop_words=[])


def words_of(cutter: Segmenter, text: str) -> list[str]:
    return cutter.cut([tidy(text)])[0].replace(GAP, " ").split()


def places(cutter: Segmenter, text: str) -> Iterator[tuple[str, int, int]]:
    """Each word as the model spells it, with its start and end in ``text``."""
    done = 0
    private = find_private(text) if cutter.is_revised else ()
    for token, start, end in [*private, ("", len(text), len(text))]:
        for word, first, last in _plain_places(cutter, text[done:start]):
            yield word, done + first, done + last
        if token:
            yield token, start, end
        done = end


def _plain_places(cutter: Segmenter, text: str) -> Iterator[tuple[str, int, int]]:
    spelt, end = cutter.spelling(text), 0
    clusters = _CLUSTER.findall(text) if len(spelt) != len(text) else []
    typed = list(accumulate(map(len, clusters), initial=0))
    respelt = list(accumulate((len(cutter.spelling(one)) for one in clusters), initial=0))
    for word in words_of(cutter, text):
        start = spelt.index(word, end)
        end = start + len(word)
        if clusters:
            last = min(bisect_left(respelt, end), len(clusters))
            yield word, typed[bisect_right(respelt, start) - 1], typed[last]
        else:
            yield word, start, end


def sample_words(
    cutter: Segmenter, users: Sequence[str], each: int, characters: int
) -> list[list[str]]:
    """The words in the first ``each`` characters of random users, up to ``characters`` in all."""
    order = np.random.default_rng(0).permutation(len(users))
    costs = np.minimum([len(users[row]) for row in order], each) + CALL_CHARACTERS
    chosen = order[: np.searchsorted(costs.cumsum(), characters) + 1]
    return [words for row in chosen if (words := words_of(cutter, users[row][:each]))]


def unknown_shares(sample: list[list[str]], known: frozenset[str]) -> Array:
    """For each user, the share of their words that are not ``known``."""
    return np.array([1 - sum(map(known.__contains__, words)) / len(words) for words in sample])


def learn_vocabulary(
    cutter: Segmenter, users: Sequence[str], groups: Array | None = None
) -> tuple[Vocabulary, Array]:
    """The common words, and each sampled user's share of other words, as if they were new.

    Users with the same number in ``groups`` are copies, and only the first of them is read.
    """
    if groups is not None:
        users = [users[row] for row in np.sort(np.unique(groups, return_index=True)[1])]
    characters = int(np.clip(sum(map(len, users)) // 20, *SAMPLE_CHARACTERS))
    each = max(FEWEST_CHARACTERS_A_USER, characters // max(len(users), 1))
    sample = sample_words(cutter, users, each, characters)
    counts = Counter(chain.from_iterable(map(set, sample)))
    fewest = limits.READABLE_TERM_USERS
    words = sorted(
        (word for word, n in counts.items() if n >= fewest), key=lambda w: (-counts[w], w)
    )
    # A user's own word would have been known without them only if enough others wrote it.
    unknown = unknown_shares(sample, frozenset(word for word in words if counts[word] > fewest))
    return Vocabulary(words, np.array([counts[word] for word in words], np.int32), each), unknown
