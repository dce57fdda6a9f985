"""Choosing the rare n-grams that a model can hold without giving a text away.

Hashes of n-grams that overlap can be chained, and those of one text get alike weights, by which
they can be gathered. So a rare n-gram is kept only if it is a word or a piece of one, and only if
no two users both wrote it near another that is kept.
"""

from typing import Any, NamedTuple

import numpy as np

from profiler.compiled import compiled
from profiler.form import Array
from profiler.text.hashing import hash_within_words, lookup_table, positions_in
from profiler.text.tokens import batches, code_points

#: How far apart two rare words, or two pieces, must be in a shared text. These are characters of
#: joined tokens, so 100 is about 70 characters as typed: more than a name and address.
WORDS_APART, PIECES_APART = 2_000, 100
#: A piece also makes up for the rare n-grams that cross from its word to the next, and are lost.
NGRAMS_A_PIECE = 3
#: Longer tokens, such as encoded images, are not words. Comparing their pieces would take hours.
LONGEST_WORD = 100
_TAB = 9


class Occurrences(NamedTuple):
    """Each time that a term was written: which term, by whom, and the place of its word."""

    terms: Array
    users: Array
    places: Array
    #: Whether that word is so short that all its pieces make up no more than one n-gram.
    is_short: Array


def unlinked_words(users: list[str], keys: Array, writers: Array) -> Array:
    """Which of the rare words can be kept. ``users`` are joined tokens."""
    found = _occurrences(users, "word", 1, keys, writers)
    return _select(found, len(keys), 0, WORDS_APART) > 0


def unlinked_pieces(
    users: list[str], size: int, keys: Array, writers: Array, words: Array, word_writers: Array
) -> Array:
    """For each rare character n-gram, a factor for its weight: 0 if it cannot be kept.

    Only n-grams that lie far apart in a text are kept, so that the text cannot be rebuilt from the
    model. Each kept one is weighted up to make up for its neighbours that were dropped.

    ``words`` are the rare words that the model may also hold. A kept n-gram may lie inside one of
    them but not beside it, because together they could reveal a first name and a surname.
    """
    whole = _occurrences(users, "word", 1, words, word_writers)
    pieces = _occurrences(users, "char", size, keys, writers)
    numbered_on = pieces._replace(terms=pieces.terms + len(words))
    both = Occurrences(*map(np.concatenate, zip(whole, numbered_on, strict=True)))
    stands_for = _select(both, len(words) + len(keys), len(words), PIECES_APART)[len(words) :]
    # A short word keeps all its pieces, so they have nothing to make up for.
    in_short_word = np.bincount(pieces.terms, pieces.is_short, len(keys)) > 0
    return np.where(in_short_word, stands_for > 0, np.sqrt(NGRAMS_A_PIECE * stands_for))


def _occurrences(
    users: list[str], unit: str, size: int, keys: Array, writers: Array
) -> Occurrences:
    """Where the keys occur, but for those that any of their ``writers`` wrote only across words."""
    table, parts, first_user, first_place = lookup_table(keys), [], 0, 0
    for some in batches(users):
        codes, user_ends = code_points(some)
        hashes, stops, word_ends = hash_within_words(codes, unit, size)
        terms = positions_in(hashes, table)
        hits = np.flatnonzero(terms >= 0)
        words = np.searchsorted(stops, hits, "right")
        ends, lengths = word_ends[words], np.diff(word_ends, prepend=0)[words] - 1
        # Texts are set so far apart that nothing in one is near anything in the next.
        text_ends = np.flatnonzero(codes == _TAB) + 1
        places = first_place + ends + WORDS_APART * np.searchsorted(text_ends, ends)
        owners = first_user + np.searchsorted(user_ends, ends)
        found = np.c_[terms[hits], owners, places, lengths <= size // 2]
        parts.append(found[lengths <= LONGEST_WORD])
        first_user += len(some)
        first_place += len(codes) + WORDS_APART * len(text_ends)
    found = np.concatenate(parts)
    terms, owners = found[:, 0], found[:, 1]
    pairs = np.sort(terms << 32 | owners)
    within = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=len(keys))
    return Occurrences(*found[(within == writers)[terms]].T)


def _select(found: Occurrences, count: int, given: int, apart: int) -> Array:
    """How many of ``count`` terms each stands for. The first ``given`` are kept already."""
    by_place = np.argsort(found.places, kind="stable")
    terms, users, places, is_short = (column[by_place] for column in found)
    near: Any = np.searchsorted(places, np.c_[places - apart, places + apart + 1])
    by_term = np.argsort(terms, kind="stable")
    starts = np.searchsorted(terms[by_term], np.arange(count + 1))
    stands_for = (np.arange(count) < given).astype(np.int64)
    met = np.full((count, 2), -1)
    _keep_in_turn(terms, users, places, is_short, near, by_term, starts, given, met, stands_for)
    return stands_for


@compiled
def _keep_in_turn(
    terms: Array,
    users: Array,
    places: Array,
    is_short: Array,
    near: Array,
    by_term: Array,
    starts: Array,
    given: int,
    met: Array,
    stands_for: Array,
) -> None:
    """Keep each term, unless two users wrote it near one kept term, which then stands for it.

    ``met`` holds, for each kept term, the last term that was found near it and who wrote them.
    """
    for term in range(given, len(stands_for)):
        keeper = term
        for at in by_term[starts[term] : starts[term + 1]]:
            for beside in range(near[at, 0], near[at, 1]):
                other = terms[beside]
                is_one_word = places[beside] == places[at] and (other < given or is_short[at])
                if is_one_word or not stands_for[other]:
                    continue
                if met[other, 0] == term and met[other, 1] != users[at]:
                    keeper = other
                met[other, 0], met[other, 1] = term, users[at]
            if keeper != term:
                break
        stands_for[keeper] += starts[term] < starts[term + 1]
