"""Choosing the rare words and characters that a model can hold without giving a text away.

Hashes of n-grams that overlap can be chained, so a rare n-gram of several words or characters is
never kept. Single ones do not overlap, but those of one text get alike weights, by which they could
be gathered. So of all that two users both wrote within one text, only one is kept.
"""

from collections import defaultdict
from itertools import chain

import numpy as np

from profiler.form import Array
from profiler.text.hashing import count_known, hash_singles, lookup_table
from profiler.text.tokens import batches


def unlinked(users: list[str], unit: str, keys: Array) -> Array:
    """The positions of the ``keys`` that can be kept, preferring earlier ones.

    ``users`` are joined tokens.
    """
    kept = []
    kept_in_text: dict[int, list[int]] = defaultdict(list)
    for term, writers in sorted(_occurrences(users, unit, keys).items()):
        beside = [
            other
            for texts in writers.values()
            for other in {other for text in texts for other in kept_in_text[text]}
        ]
        # A repeat is a kept term that two users each wrote in one text with this one.
        if len(beside) == len(set(beside)):
            kept.append(term)
            for text in chain.from_iterable(writers.values()):
                kept_in_text[text].append(term)
    return np.array(kept, np.intp)


def _occurrences(users: list[str], unit: str, keys: Array) -> dict[int, dict[int, list[int]]]:
    """For each key that is a single word or character, the texts in which each user wrote it."""
    owners = np.repeat(np.arange(len(users)), [user.count("\t") + 1 for user in users])
    found: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    table, first_text = lookup_table(keys), 0
    for some in batches(users):
        _, terms, ends = count_known(*hash_singles(some, unit), table)
        texts = first_text + np.repeat(np.arange(len(ends) - 1), np.diff(ends))
        for term, user, text in np.c_[terms, owners[texts], texts].tolist():
            found[term][user].append(text)
        first_text += len(ends) - 1
    return found
