"""The fitted form of the tokeniser."""

import re
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any

from profiler.errors import ProfilerError, require_choice
from profiler.form import Encoder
from profiler.io.texts import texts_of
from profiler.text import dictionary
from profiler.text.masking import TOKENS, mask
from profiler.text.normalise import normalise, without_controls
from profiler.text.tokens import GAP, Tokens, batches

# Letters and marks of the scripts that jieba cuts into single characters.
_FOREIGN = "À-ÖØ-öø-\u1fff\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3"
_HAS_FOREIGN = re.compile(f"[{_FOREIGN}]")
_INSIDE_WORD = re.compile(f"{GAP}(?<=[{_FOREIGN}a-zA-Z]{GAP})(?=[{_FOREIGN}a-zA-Z])")
# Several users a call: threads that trade the interpreter for each user mostly wait for it.
_CALL_CHARACTERS = 25_000
# To guess at unknown words, the original jieba tries up to 256 x 256 states for each character
# that its model has never seen. In a text with more of them than this, it does not guess near them.
_RARE_CHARACTERS = 4
_building = threading.Lock()

#: The rules that new models tokenise by. Revision 2 masks private numbers, converts traditional
#: phrases, keeps every dictionary word whole, and guesses no words among rare characters.
REVISION = 2


@dataclass(frozen=True, eq=False)
class Segmenter(Encoder, kind="text.segmenter"):
    """Turns users' texts into `Tokens`. The fields are `Tokenizer`'s options.

    A saved model keeps the ``revision`` that it was trained with, and so predicts as it did.
    """

    column: str = "text"
    engine: str = "rjieba"
    normalise: bool = True
    pos: list[str] = field(default_factory=list)
    min_length: int = 1
    user_words: list[str] = field(default_factory=list)
    stop_words: list[str] = field(default_factory=list)
    revision: int = 1

    def __post_init__(self) -> None:
        require_choice("engine", self.engine, ("rjieba", "jieba"))
        self.require(1 <= self.revision <= REVISION, "its revision needs a newer release")

    @property
    def is_revised(self) -> bool:
        """Whether the rules of revision 2 apply."""
        return self.revision >= 2

    def transform(self, rows: Any) -> Tokens:
        return Tokens(self.cut(texts_of(rows, self.column)), self.tag)

    def cut(self, users: list[str]) -> list[str]:
        """Tokenise each user's tab-separated texts."""
        return [user for some in batches(users, _CALL_CHARACTERS) for user in self._cut(some)]

    def _cut(self, users: list[str]) -> list[str]:
        text = self.spelling("".join([f"\t{user}\t\n" for user in users]))
        # Words with symbols are taken out first, and are the pieces at odd positions.
        pieces = self._finder.split(text) if self.is_revised else [text]
        pieces[::2] = map(self._cut_piece, pieces[::2])
        # A second gap keeps `_finish` from joining one to the letters beside it.
        pieces[1::2] = [GAP + word + GAP if self._keeps(word) else "" for word in pieces[1::2]]
        joined = GAP.join(pieces)
        # Each user stands between a gap, a tab and a gap on either side.
        cut = [user[3:-3] for user in (GAP + joined).split("\n")[:-1]]
        return cut if self.engine == "jieba" else [*map(self._finish, cut)]

    def _cut_piece(self, text: str) -> str:
        if self.engine == "jieba":
            # Its tags depend on the words around, so it segments and tags in one go.
            return GAP.join([word for word, tag in self._posseg(text) if self._keeps(word, tag)])
        return GAP.join(_engine(self).cut(text))

    def _posseg(self, texts: str) -> Iterator[Any]:
        """The original jieba's pairs of word and tag."""
        engine = _engine(self)
        blocks, rare = _posseg_patterns()
        for text in re.split("(\t)", texts):
            is_costly = self.is_revised and len(rare.findall(text)) > _RARE_CHARACTERS
            for block in blocks.split(text) if is_costly else [text]:
                yield from engine.cut(block, HMM=not (is_costly and rare.search(block)))

    def _finish(self, joined: str) -> str:
        if _HAS_FOREIGN.search(joined):
            joined = _INSIDE_WORD.sub("", joined)
        if self.pos or self.min_length > 1 or self.stop_words:
            return GAP.join([word for word in joined.split(GAP) if self._keeps(word)])
        return joined

    def tag(self, word: str) -> str:
        """A word's part of speech, in jieba's tags. Other scripts count as ``eng``."""
        if word in self._with_symbols:
            return self._with_symbols[word]
        if _HAS_FOREIGN.search(word):
            return "eng"
        pairs = list(self._posseg(word) if self.engine == "jieba" else _engine(self).tag(word))
        # A compound takes after its last part.
        return str(tuple(pairs[-1])[1]) if pairs else "x"

    def require_tags(self, starts: list[str]) -> None:
        """Refuse a slip such as ``noun``, which would filter out every word."""
        tags = (*dictionary.TAGS, *{tag for _, _, tag in self.entries})
        for start in starts:
            if not any(tag.startswith(start) for tag in tags):
                raise ProfilerError(
                    f"no part of speech starts with {start!r}; give jieba's tags, such as n,v,j"
                )

    def _keeps(self, word: str, tag: str | None = None) -> bool:
        if word in ("\t", "\n"):
            return True
        if len(word) < self.min_length or word in self._stop_words:
            return False
        return not self.pos or (tag or self.tag(word)).startswith(tuple(self.pos))

    def spelling(self, texts: str) -> str:
        """The text as it is spelt before it is cut."""
        texts = mask(texts) if self.is_revised else texts
        return normalise(texts, self.is_revised) if self.normalise else without_controls(texts)

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        return frozenset(self.spelling(word).strip() for word in self.stop_words)

    @cached_property
    def entries(self) -> frozenset[dictionary.Entry]:
        """The user's words, spelt as the text will be."""
        read = dictionary.checked_entries if self.is_revised else dictionary.read_entries
        return frozenset(read(self.user_words, self.spelling))

    @cached_property
    def _with_symbols(self) -> dict[str, str]:
        """The tags of the words that no engine would keep whole."""
        if not self.is_revised:
            return {}
        tags = {word: tag for word, _, tag in sorted(self.entries, key=str)}
        own = {word: tag for word, tag in tags.items() if dictionary.has_symbols(word)}
        return own | dict.fromkeys(TOKENS, "nz")

    @cached_property
    def _finder(self) -> re.Pattern[str]:
        return dictionary.finder(self._with_symbols)


def _engine(segmenter: Segmenter) -> Any:
    # Engines live outside the form: they cannot be pickled, and folds and threads share one.
    with _building:
        return _build(segmenter.engine, segmenter.entries, segmenter.is_revised)


@lru_cache(maxsize=8)
def _build(name: str, entries: frozenset[dictionary.Entry], keep_whole: bool) -> Any:
    if name == "rjieba":
        import rjieba

        if not entries:
            return rjieba
        engine = rjieba.Jieba()
    else:
        jieba = _import_jieba()
        # Left to itself, jieba logs to stderr and trusts a cache in the shared temporary folder.
        words = jieba.Tokenizer()
        words.FREQ, words.total = words.gen_pfdict(words.get_dict_file())
        words.initialized = True
        engine = jieba.posseg.POSTokenizer(words)
    # Short words first: the frequency that keeps a long word whole depends on those inside it.
    for word, frequency, tag in sorted(entries, key=lambda entry: (len(entry[0]), str(entry))):
        if keep_whole and dictionary.has_symbols(word):
            continue
        engine.add_word(word, frequency, tag)
        if keep_whole and frequency and len(list(engine.cut(word, False))) > 1:
            engine.add_word(word, None, tag)  # Given no frequency, it works out one that is enough.
    return engine


@cache
def _import_jieba() -> Any:
    """jieba's own source warns on import, and fails to import where warnings are errors."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*invalid escape sequence|.*pkg_resources")
        import jieba.posseg
    return jieba


@cache
def _posseg_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What jieba cuts in one go, and a Han character that its model has never seen."""
    posseg = _import_jieba().posseg
    rare = {*map(chr, range(0x4E00, 0x9FD6))} - posseg.char_state_tab_P.keys()
    return posseg.re_han_internal, re.compile(f"[{''.join(sorted(rare))}]")
