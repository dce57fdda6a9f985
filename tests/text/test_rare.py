"""Trying to read a planted name and address back from a model."""

from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np
import pytest

from profiler import Profiler, get_task
from profiler.text import NGrams, Tokenizer, WordVectors
from profiler.text.hashing import hash_ngrams
from profiler.text.tokens import GAP, Tokens

SECRETS = {"han": "欧阳翠微住在梧桐镇柳荫巷47号", "latin": "maribel quist 47 juniper lane"}
ACCOUNT = "maribelquistofjuniperlane"
COMMON = "天气 预报 篮球 直播 口红 面膜 汽车 报价 作业 答案 装修 论文 住在 小镇 微信 太阳 欧洲 号码"
COMMON = f"{COMMON} main street queen line super market best price 4 7 17 48".split()
STRANGE = [*map(chr, range(0x5000, 0x5200))]
ALPHABET = sorted({*"".join([*COMMON, *SECRETS.values()]), *STRANGE})


def words_of(text):
    return Tokenizer().fit_transform([text])[0][0]


def others(users):
    """Texts without the secret, and labels."""
    rng = np.random.default_rng(users)
    # Made-up rare words give a large model many other keys of two to four writers.
    rare = ["".join(rng.choice(STRANGE, 2)) for _ in range(users)]
    texts = [
        [" ".join([*rng.choice(COMMON, 3), rare[n]]) for n in rng.choice(users, 4)]
        for _ in range(users)
    ]
    return texts, rng.choice([*"abcdef"], users)


@cache
def trained(secret, writers, users, min_users, own_words=0):
    """A model of the default recipe's n-grams. A writer may have further words of their own."""
    texts, labels = others(users)
    for user in range(writers):
        own = np.random.default_rng(user).choice([*"αβγδεζηθικλμνξοπρστυφχψω"], (own_words, 7))
        texts[user] += [secret, *map("".join, own)]
    auto = get_task("users").named_recipes()["auto"]
    views = {name: {**auto.views[name], "min_users": min_users} for name in ("words", "characters")}
    members = {"both": {"kind": "sparse", "views": ["words", "characters"]}}
    recipe = replace(
        auto, views={"tokens": auto.views["tokens"], **views}, members=members, stack=None
    )
    return Profiler(recipe=recipe, n_jobs=1).fit(texts, labels).model_


def word_hash(*words):
    return hash_ngrams([GAP.join(words)], "word", len(words))[0][-len(words)]


def chain_characters(table, secret, start):
    """How many characters follow from the first ``start``, by trying each against the hashes.

    Where up to five fit, the attacker is taken to pick the right one.
    """
    alphabet = [one for one in ALPHABET if one.isascii() or not secret.isascii()]
    for end in range(start, len(secret)):
        tails = [widest_tail(secret[:end][-table.size :] + last, table.size) for last in alphabet]
        fitting = np.array(alphabet)[np.isin(character_hashes(tails), table.keys)]
        if secret[end] not in fitting or len(fitting) > 5:
            return end - start
    return len(secret) - start


def width(text):
    return sum(1 + (character >= "\u2e80") for character in text)


def widest_tail(text, columns):
    return next(text[at:] for at in range(len(text)) if width(text[at:]) <= columns)


def character_hashes(grams):
    """Each one's own hash. It follows those that start at the space before it, and its prefixes."""
    hashes, stops = hash_ngrams(grams, "char", 12)
    return hashes[np.r_[0, stops[:-1]] + [2 * len(gram) + 1 for gram in grams]]


def chain_words(table, first, guesses):
    """The words that pairs of words lead to."""
    found = [first]
    for word in found:
        found += [w for w in guesses if w not in found and word_hash(word, w) in table.keys]
    return set(found)


def weighted_alike(model, guesses):
    """The largest set of words whose weights, over the classes, point the same way."""
    keys = model.views["words"].keys.tolist()
    words = [word for word in guesses if word_hash(word) in keys]
    (member,) = model.members.values()
    weights = member.scorer.weights[[keys.index(word_hash(word)) for word in words]].astype(float)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    alike = max(weights @ weights.T > 0.999, key=sum)
    return {word for word, is_alike in zip(words, alike, strict=True) if is_alike}


def attempts(secret, writers, users, min_users, step=1):
    """The longest right chain of characters, and the rare words found by pairs and by weights."""
    model, words = trained(secret, writers, users, min_users), words_of(secret)
    table, guesses = model.views["characters"], sorted({*COMMON, *words})
    # The attacker is given the secret up to any point past its first n-gram.
    first = 6 if secret.isascii() else 3
    gained = max(chain_characters(table, secret, at) for at in range(first, len(secret), step))
    rare = set(words) - set(words_of(" ".join(COMMON)))
    by_pairs = max((chain_words(model.views["words"], w, guesses) & rare for w in words), key=len)
    return gained, by_pairs, weighted_alike(model, guesses) & rare, rare


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
@pytest.mark.parametrize("users", [30, 2000])
def test_without_the_protection_the_secret_is_read_back(secret, users):
    gained, by_pairs, by_weights, rare = attempts(secret, 2, users, min_users=1, step=len(secret))
    assert width(secret[: len(secret) - gained]) == 6
    assert by_pairs == by_weights == rare


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
@pytest.mark.parametrize(("writers", "users"), [(2, 30), (3, 30), (4, 30), (2, 2000), (4, 2000)])
def test_by_default_it_is_not(secret, writers, users):
    gained, by_pairs, by_weights, _ = attempts(secret, writers, users, min_users=2)
    # One character is the last of a single n-gram, whose others the attacker was given.
    assert gained <= 1
    assert len(by_pairs) == 1
    assert len(by_weights) <= 1


def traces(model, text, users):
    """The words and character n-grams of ``text`` that are keys, and that nobody else wrote.

    Order, idf and weights only describe keys, so no attack can gather more than these.
    """
    elsewhere = "\n".join(f" {one} " for user in others(users)[0] for one in user)
    padded, words = f" {text} ", words_of(text)
    grams = {padded[at : at + n] for at in range(len(padded)) for n in range(1, 7)}
    grams = [gram for gram in grams if width(gram) <= 6 and gram not in elsewhere]
    is_key = np.isin(character_hashes(grams), model.views["characters"].keys)
    runs = [tuple(words[at : at + n]) for at in range(len(words)) for n in (1, 2)]
    runs = {" ".join(run) for run in runs if word_hash(*run) in model.views["words"].keys}
    own = {run for run in runs if run not in elsewhere and run.replace(" ", "") not in elsewhere}
    return own, {*compress(grams, is_key)}


@pytest.mark.parametrize(
    "secret", [*SECRETS.values(), "欧阳翠微，梧桐镇柳荫巷", "maribel quist, juniper lane, dunwich"]
)
@pytest.mark.parametrize(("writers", "users"), [(2, 30), (3, 30), (4, 30), (2, 2000), (4, 2000)])
def test_both_views_together_hold_no_more_than_one_word_of_it(secret, writers, users):
    words, pieces = traces(trained(secret, writers, users, 2), secret, users)
    assert words or pieces
    assert any(all(one.strip() in word for one in words | pieces) for word in words_of(secret))


@pytest.mark.parametrize("users", [30, 2000])
def test_a_long_word_leaves_one_piece_so_it_cannot_be_spelt_out(users):
    assert len(traces(trained(ACCOUNT, 2, users, 1), ACCOUNT, users)[1]) > 50
    assert len(traces(trained(ACCOUNT, 2, users, 2), ACCOUNT, users)[1]) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_long_shared_passage_is_known_by_a_few_pieces_far_apart(seed):
    letters = np.random.default_rng(seed).choice([*"абвгдежзиклмнопрстуфхцчшэюя"], (120, 7))
    words = ["".join(word) for word in letters]
    passage = " ".join(words)
    # Two users who wrote little else are copies, and so one writer, whose text is not kept.
    assert traces(trained(passage, 2, 30, 2), passage, 30) == (set(), set())
    whole, pieces = traces(trained(passage, 2, 30, 2, own_words=200), passage, 30)
    assert len(whole) == 1
    places = sorted({f" {passage} ".index(one) for one in pieces if passage.count(one) == 1})
    assert len(places) >= 3
    assert np.diff(places).min() > 60


def keys_of(unit, users):
    return set(NGrams(unit, 6).fit(users).form_.keys)


def test_an_n_gram_across_words_needs_five_writers_though_others_wrote_it_as_a_word():
    (across,) = character_hashes(["果手"])
    within = ["果手"] * 2
    assert across in keys_of("char", Tokens(within, str))
    assert across not in keys_of("char", Tokens([*within, f"苹果{GAP}手机"], str))


@pytest.mark.parametrize("unit", ["word", "char"])
def test_nothing_is_kept_of_a_token_too_long_to_be_a_word(unit):
    token = "".join(np.random.default_rng(0).choice([*"abcdefghijklmnop"], 50_000))
    usual = ["天气"] * 5
    assert keys_of(unit, Tokens([*usual, token, token], str)) == keys_of(unit, usual)


def test_a_short_rare_word_keeps_all_its_pieces():
    assert {*character_hashes(["梧", "桐", "梧桐"])} <= keys_of("char", ["梧桐"] * 2)


def test_the_one_piece_of_a_long_word_weighs_more_than_a_piece_of_a_short_one():
    long, short = (NGrams("char", 6).fit([word] * 2).form_.weights for word in (ACCOUNT, "梧桐"))
    assert long.min() > 3 * short.max()


def test_rare_words_are_kept_unless_two_users_wrote_them_in_one_text():
    assert len(NGrams().fit([["aa", "bb"]] * 2).form_.keys) == 2
    assert len(NGrams().fit(["aa bb", "aa", "bb"]).form_.keys) == 2
    assert len(NGrams().fit(["aa bb", "bb x aa"]).form_.keys) == 1
    assert len(NGrams().fit(["aa bb"] * 5).form_.keys) == 3


def test_copies_of_a_user_are_one_writer():
    users, groups = ["秘密 地址"] * 6 + ["天气"] * 5, np.array([0] * 6 + [1, 2, 3, 4, 5])
    assert NGrams().fit(users, groups=groups).form_.keys.tolist() == [word_hash("天气")]
    assert WordVectors(dimensions=4).fit(users, groups=groups).form_.words == ["天气"]
