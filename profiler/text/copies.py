"""Finding copies of a user: bots, reposts and second accounts.

Two users are copies if they wrote the same texts, in any order and but for marks or a line, and
what they share is too detailed to be chance; or if most of what they wrote is passages that nobody
else wrote. MinHash sketches find each user's most similar predecessor in linear time, and only
those pairs are compared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from math import lgamma, log, log2
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from profiler.compiled import compiled
from profiler.form import Array
from profiler.io.texts import Texts

#: Copies share at least this much detail. A letter of a rare text counts as one bit, and a Han
#: character as two, which is also how widths are measured.
DETAIL_BITS = 30
#: Nobody writes a text this wide by chance, however many others wrote it.
LONG_TEXT = 50
#: Near copies share this much of their width, and differ in one text or in a tenth of them.
SHARED_WIDTH, DIFFERING_TEXTS = 0.6, 0.1
#: One long text is an edit of another if they share this much of their four-character runs.
SHARED_RUNS = 0.7
#: Two users who share rare passages are copies if the passages are at least this wide in all, and
#: cover 60% of the shorter user's text and 40% of the longer user's.
PASSAGE_WIDTH, PASSAGE_SHARES = 24, (0.6, 0.4)
#: How popular a text is, is judged on this many users; a passage, on this much of their text.
SAMPLE_USERS, SAMPLE_CHARACTERS = 2_000, 300_000
#: A sketch has this many bins, and this value in one that nothing fell into.
BINS, EMPTY = 32, 0xFFFFFFFF

_SIMILAR_BINS, _BATCH = 0.3, 256
_TAB, _WIDE = 9, 0x2E80
_PRIME = np.uint64(0x9E3779B97F4A7C15)
_MARKS = re.compile(r"[^\w\t]+|_")


def copy_groups(texts: Any) -> Array:
    """Find the users who are copies of each other, so that they can be kept in one fold.

    Copies have the same texts, or nearly. Sharing a short or common query does not make a copy.

    Parameters
    ----------
    texts : sequence
        A str or a list of str for each user.

    Returns
    -------
    array of int
        For each user, the position of the first user of its group.

    Examples
    --------
    >>> from profiler.text import copy_groups
    >>> review = "物流很快，包装完好，孩子非常喜欢这套绘本，下次还会再来"
    >>> copy_groups([review, "天气", "天气", review + "!"]).tolist()
    [0, 1, 2, 0]
    """
    users = Texts.of(texts).joined
    comparison = _Comparison(users)
    sketches, contents = _sketches(users)
    pairs = np.array(
        [pair for pair in similar_pairs(sketches, contents) if comparison.are_copies(*pair)], int
    ).reshape(-1, 2)
    groups = connected(pairs, len(users))
    # What most users have in common is a template, such as a signature, and their own line is
    # all that they wrote. Among them, only exact copies count.
    templated = np.bincount(groups)[groups] > max(len(users) / 2, 10)
    _, first, content = np.unique(contents[templated], return_index=True, return_inverse=True)
    groups[templated] = np.flatnonzero(templated)[first][content]
    return groups


def connected(pairs: Array, count: int) -> Array:
    """For each row, the first row that a chain of pairs leads to."""
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    component = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(component, return_index=True)[1][component])


class _Comparison:
    """Compares two users exactly, and judges by the other users whether a match is chance."""

    def __init__(self, users: Sequence[str]) -> None:
        self._count = len(users)
        self._texts = lru_cache(SAMPLE_USERS)(lambda row: _plain_texts(users[row]))
        self._users_with_at_most = cache(self._find_users_with_at_most)

    def are_copies(self, one: int, other: int) -> bool:
        first, second = self._texts(one), self._texts(other)
        return self._have_same_texts(first, second) or self._share_passages(first, second)

    def _share_passages(self, first: list[str], second: list[str]) -> bool:
        """Whether two users are mostly the same rare passages, however those are cut into texts."""
        users = sorted([first, second], key=lambda texts: _width("".join(texts)))
        shared = set.intersection(
            *({run for text in one for run in _passages(text)} for one in users)
        )

        def are_mostly(runs: set[str]) -> bool:
            return all(
                _covered_width(texts, runs)
                >= max(PASSAGE_WIDTH, share * _width("".join(set(texts))))
                for texts, share in zip(users, PASSAGE_SHARES, strict=True)
            )

        if len(shared) < PASSAGE_WIDTH / 4 or not are_mostly(shared):
            return False
        writers = [self._passage_writers.get(run, []) for run in shared]
        # Those who wrote most of the same passages are further copies, and make none popular.
        written = Counter(user for some in writers for user in some)
        alike = {user for user, count in written.items() if count >= 0.9 * len(shared)}
        return are_mostly({run for run, some in zip(shared, writers) if alike.issuperset(some)})  # noqa: B905

    @cached_property
    def _passage_writers(self) -> dict[str, list[int]]:
        writers: dict[str, list[int]] = defaultdict(list)
        room = SAMPLE_CHARACTERS
        for row in self._sampled_rows:
            texts = self._texts(row)
            for run in {run for text in texts for run in _passages(text)}:
                writers[run].append(row)
            if (room := room - sum(map(len, texts))) < 0:
                break
        return writers

    @cached_property
    def _sampled_rows(self) -> list[int]:
        return list(np.random.default_rng(0).permutation(self._count)[:SAMPLE_USERS].tolist())

    def _have_same_texts(self, first: list[str], second: list[str]) -> bool:
        counts = Counter(first), Counter(second)
        shared = counts[0] & counts[1]
        if shared.total() < max(len(first), len(second)):
            rests = [sorted((count - shared).elements()) for count in counts]
            if _is_edit(*map("".join, rests)):
                return True
            if not _is_nearly_all(shared, rests):
                return False
        longest = max(len(first), len(second))
        if _matching_ends(first, second) >= shared.total():
            return self._is_detailed(list(shared), DETAIL_BITS, longest)
        # A chance match is likelier when order is ignored, so more detail is asked for. Texts that
        # a user repeats are left out: people who return to a few queries all have the same ones.
        telling = [text for text, n in shared.items() if n <= 2 or _width(text) >= LONG_TEXT]
        return self._is_detailed(telling, DETAIL_BITS + lgamma(len(telling) + 1) / log(2), longest)

    def _is_detailed(self, texts: list[str], bits: float, user_size: int) -> bool:
        """Whether ``texts`` hold ``bits`` of information. A popular text holds little."""
        writers, sizes = self._sample
        # Likely copies of this very user do not make a text popular.
        alike = self._users_with_at_most(user_size + 1)
        for text in texts:
            alike &= writers.get(text, 0)
        total = sum(sizes)
        for text in texts:
            width, others = _unrepeated_width(text), (writers.get(text, 0) & ~alike).bit_count()
            bits -= min(width, log2(total / others)) if others and width < LONG_TEXT else width
            if bits <= 0:
                return True
        return False

    @cached_property
    def _sample(self) -> tuple[dict[str, int], list[int]]:
        """For a sample of users: who wrote each text, a bit a user; and their numbers of texts."""
        writers: dict[str, int] = defaultdict(int)
        sizes = []
        for position, row in enumerate(self._sampled_rows):
            texts, bit = self._texts(row), 1 << position
            sizes.append(len(texts))
            for text in texts:
                writers[text] |= bit
        return writers, sizes

    def _find_users_with_at_most(self, texts: int) -> int:
        return sum(1 << position for position, size in enumerate(self._sample[1]) if size <= texts)


def _plain_texts(user: str) -> list[str]:
    return [text for text in _MARKS.sub("", user.lower()).split("\t") if text]


def _width(text: str) -> int:
    """UTF-8 spends three bytes on a Han character, which so counts as two letters."""
    return (len(text) + len(text.encode())) // 2


def _runs(text: str) -> set[str]:
    return {text[at : at + 4] for at in range(len(text) - 3)}


def _passages(text: str) -> list[str]:
    """The overlapping runs of eight letters, or of four characters of another script."""
    length = 8 if text.isascii() else 4
    return [text[at : at + length] for at in range(len(text) - length + 1)]


def _covered_width(texts: list[str], runs: set[str]) -> int:
    """The width of what lies inside any of ``runs``. A text that is repeated counts once."""
    width = 0
    for text in set(texts):
        end = 0
        for start, run in enumerate(_passages(text)):
            if run in runs:
                width, end = (
                    width + _width(text[max(start, end) : start + len(run)]),
                    start + len(run),
                )
    return width


def _unrepeated_width(text: str) -> float:
    """The width without what the text repeats, so that a long 哈哈哈哈 counts as a short one."""
    return _width(text) * min(1, (len(_runs(text)) + 3) / len(text))


def _is_edit(first: str, second: str) -> bool:
    """Whether two texts are one long text, but for small changes."""
    if min(_width(first), _width(second)) < LONG_TEXT:
        return False
    runs = _runs(first), _runs(second)
    common = len(runs[0] & runs[1])
    return common >= max(SHARED_RUNS * max(map(len, runs)), DETAIL_BITS / 2)


def _is_nearly_all(shared: Counter[str], rests: list[list[str]]) -> bool:
    """Whether the ``shared`` texts are all that two users wrote, but for a line or so each."""
    width = _width("".join(shared.elements()))
    if len(shared) == 1 and width < LONG_TEXT:
        return False
    return all(
        len(rest) <= max(1, DIFFERING_TEXTS * (shared.total() + len(rest)))
        and width >= SHARED_WIDTH * (width + _width("".join(rest)))
        for rest in rests
    )


def _matching_ends(first: list[str], second: list[str]) -> int:
    """How many texts match in order, from the start and from the end."""

    def matching(a: list[str], b: list[str]) -> int:
        pairs = enumerate(zip(a, b, strict=False))
        return next((at for at, (x, y) in pairs if x != y), min(len(a), len(b)))

    return matching(first, second) + matching(first[::-1], second[::-1])


def similar_pairs(sketches: Array, contents: Array) -> list[tuple[int, int]]:
    """Pair users with the most similar earlier user, by locality-sensitive hashing."""
    rows = np.flatnonzero(contents)
    sketches, own = sketches[rows], np.arange(len(rows))
    nearest, similarity = own.copy(), np.full(len(rows), _SIMILAR_BINS)
    # Each two bins are read as one key. An exact copy comes first, and so wins a tie.
    for keys in (contents[rows], *sketches.view(np.uint64).T):
        _, first, bucket = np.unique(keys, return_index=True, return_inverse=True)
        later = np.flatnonzero(first[bucket] < own)
        earlier = first[bucket[later]]
        a, b = sketches[later], sketches[earlier]
        used = (a != EMPTY) | (b != EMPTY)
        agreement = ((a == b) & used).sum(axis=1) / used.sum(axis=1)
        better = agreement > similarity[later]
        nearest[later[better]], similarity[later[better]] = earlier[better], agreement[better]
    found = nearest < own
    return list(zip(rows[nearest[found]].tolist(), rows[found].tolist(), strict=True))


def _sketches(users: Sequence[str]) -> tuple[Array, Array]:
    """Each user's MinHash sketch, and a hash of their texts in any order (0 if too short)."""
    sketches = np.full((len(users), BINS), EMPTY, np.uint32)
    contents = np.zeros(len(users), np.uint64)
    for start in range(0, len(users), _BATCH):
        batch = slice(start, start + _BATCH)
        text = "\t".join([*users[batch], ""]).encode("utf-32-le", "surrogatepass")
        ends = np.cumsum([len(user) + 1 for user in users[batch]])
        _sketch(np.frombuffer(text, np.uint32), ends, _letters(), sketches[batch], contents[batch])
    return sketches, contents


@cache
def _letters() -> Array:
    """Each code point in lower case, or 0 for a mark. The last entry stands for later ones."""
    plain = [ord(one.lower()[0]) if one.isalnum() else 0 for one in map(chr, range(0x10000))]
    return np.array(plain, np.uint16)


@compiled
def _sketch(codes: Array, ends: Array, letters: Array, sketches: Array, contents: Array) -> None:
    """Keep in each bin the least hash of any run of eight letters, or four Han characters."""
    start = 0
    for user in range(len(ends)):
        run = text = content = np.uint64(0)
        width = text_start = 0
        for at in range(start, ends[user]):
            letter = letters[min(codes[at], 0xFFFF)]
            if letter:
                columns = 2 if letter >= _WIDE else 1
                width += columns
                run = (run << np.uint64(8 * columns)) ^ np.uint64(letter)
                mixed = (run ^ (run >> np.uint64(29))) * _PRIME
                text = (text ^ (text >> np.uint64(29))) * _PRIME + mixed
                # Han texts are often joined without a space, which changes their first runs.
                if columns == 1 or width - text_start >= 8 or codes[at + 1] == _TAB:
                    slot = (mixed >> np.uint64(59)) % np.uint64(BINS)
                    least = min(sketches[user, slot], np.uint32(mixed >> np.uint64(27)))
                    sketches[user, slot] = least
            elif codes[at] == _TAB:
                content, text_start = content + text, width
                run = text = np.uint64(0)
        start = ends[user]
        if width >= PASSAGE_WIDTH:
            contents[user] = content
