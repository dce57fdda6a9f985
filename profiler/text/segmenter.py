"""The fitted form of the tokeniser."""

import re
import threading
import warnings
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from profiler.errors import ProfilerError, require_choice
from profiler.form import Encoder
from profiler.io.texts import texts_of
from profiler.text.normalise import normalise, without_controls
from profiler.text.tokens import GAP, Tokens, batches

# Letters and marks of the scripts that jieba cuts into single characters.
_FOREIGN = "À-ÖØ-öø-\u1fff\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3"
_HAS_FOREIGN = re.compile(f"[{_FOREIGN}]")
_INSIDE_WORD = re.compile(f"{GAP}(?<=[{_FOREIGN}a-zA-Z]{GAP})(?=[{_FOREIGN}a-zA-Z])")
# A line of a jieba dictionary: a word, then perhaps a frequency, then perhaps a tag.
_ENTRY = re.compile(r"(.+?)(?:\s+(\d{1,15}))?(?:\s+([a-z]+))?")
# Several users a call: threads that trade the interpreter for each user mostly wait for it.
_CALL_CHARACTERS = 25_000
_building = threading.Lock()

_TAGS = "ad ag an bg c df dg eng f g h in jn k ln mg mq ng nrfg nrt ns nt nz o p qe qg rg rr rz s"
#: jieba's parts of speech, but for those that are only the start of another.
TAGS = f"{_TAGS} tg ud ug uj ul uv uz vd vg vi vn vq w x yg zg".split()

#: Words, each with its frequency and tag.
Dictionary = frozenset[tuple[str, int | None, str]]


@dataclass(frozen=True, eq=False)
class Segmenter(Encoder, kind="text.segmenter"):
    """Turns users' texts into `Tokens`. The fields are `Tokenizer`'s options."""

    column: str = "text"
    engine: str = "rjieba"
    normalise: bool = True
    pos: list[str] = field(default_factory=list)
    min_length: int = 1
    user_words: list[str] = field(default_factory=list)
    stop_words: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        require_choice("engine", self.engine, ("rjieba", "jieba"))

    def transform(self, rows: Any) -> Tokens:
        return Tokens(self.cut(texts_of(rows, self.column)), self.tag)

    def cut(self, users: list[str]) -> list[str]:
        """Tokenise each user's tab-separated texts."""
        return [user for some in batches(users, _CALL_CHARACTERS) for user in self._cut(some)]

    def _cut(self, users: list[str]) -> list[str]:
        text = self.spelling("".join([f"\t{user}\t\n" for user in users]))
        if self.engine == "jieba":
            # Its tags depend on the words around, so it segments and tags in one go.
            joined = GAP.join([w for w, tag in _engine(self).cut(text) if self._keeps(w, tag)])
        else:
            joined = GAP.join(_engine(self).cut(text))
        # Each user stands between a gap, a tab and a gap on either side.
        cut = [user[3:-3] for user in (GAP + joined).split("\n")[:-1]]
        return cut if self.engine == "jieba" else [*map(self._finish, cut)]

    def _finish(self, joined: str) -> str:
        if _HAS_FOREIGN.search(joined):
            joined = _INSIDE_WORD.sub("", joined)
        if self.pos or self.min_length > 1 or self.stop_words:
            return GAP.join([word for word in joined.split(GAP) if self._keeps(word)])
        return joined

    def tag(self, word: str) -> str:
        """A word's part of speech, in jieba's tags. Other scripts count as ``eng``."""
        if _HAS_FOREIGN.search(word):
            return "eng"
        engine = _engine(self)
        pairs = list(engine.cut(word) if self.engine == "jieba" else engine.tag(word))
        # A compound takes after its last part.
        return str(tuple(pairs[-1])[1]) if pairs else "x"

    def require_tags(self, starts: list[str]) -> None:
        """Refuse a slip such as ``noun``, which would filter out every word."""
        tags = (*TAGS, *{tag for _, _, tag in self.dictionary})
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
        return normalise(texts) if self.normalise else without_controls(texts)

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        return frozenset(self.spelling(word).strip() for word in self.stop_words)

    @cached_property
    def dictionary(self) -> Dictionary:
        """The user's words, spelt as the text will be. One without a tag is a noun."""
        entries = filter(None, (_ENTRY.fullmatch(line.strip()) for line in self.user_words))
        return frozenset(
            (self.spelling(word), int(frequency) if frequency else None, tag or "n")
            for word, frequency, tag in (entry.groups() for entry in entries)
        )


def _engine(segmenter: Segmenter) -> Any:
    # Engines live outside the form: they cannot be pickled, and folds and threads share one.
    with _building:
        return _build(segmenter.engine, segmenter.dictionary)


@lru_cache(maxsize=8)
def _build(name: str, dictionary: Dictionary) -> Any:
    if name == "rjieba":
        import rjieba

        if not dictionary:
            return rjieba
        engine = rjieba.Jieba()
    else:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # old escapes in its patterns, and pkg_resources
            import jieba.posseg

        # Left to itself, jieba logs to stderr and trusts a cache in the shared temporary folder.
        words = jieba.Tokenizer()
        words.FREQ, words.total = words.gen_pfdict(words.get_dict_file())
        words.initialized = True
        engine = jieba.posseg.POSTokenizer(words)
    # Short words first: the frequency that keeps a long word whole depends on those inside it.
    for entry in sorted(dictionary, key=lambda entry: (len(entry[0]), str(entry))):
        engine.add_word(*entry)
    return engine
