import gzip

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from profiler import ProfilerError
from profiler.text import LatentTopics, NGrams, Style, Tokenizer, WordVectors


def word_grams(user):
    return [
        tuple(text[at : at + n]) for text in user for n in (1, 2) for at in range(len(text) - n + 1)
    ]


def character_grams(user):
    padded = [f" {text} " for text in user]
    grams = [
        text[a:b] for text in padded for a in range(len(text)) for b in range(a + 1, len(text) + 1)
    ]
    return [gram for gram in grams if sum(1 + (char >= "\u2e80") for char in gram) <= 5]


@pytest.mark.parametrize(("unit", "size"), [("word", 2), ("char", 5)])
def test_ngrams_equal_scikit_learns_tfidf(searchers, unit, size):
    users = [[*user, "nba 2k game"] for user in searchers(60)[0]] + [[], ["lol"]]
    users += users[:60] * 2  # so that no n-gram is at the edge of being known
    ours = NGrams(unit, size).fit(users).transform(users)
    analyzer, documents = (
        (word_grams, Tokenizer().fit_transform(users))
        if unit == "word"
        else (character_grams, users)
    )
    theirs = TfidfVectorizer(analyzer=analyzer, min_df=2, sublinear_tf=True).fit_transform(
        documents
    )
    assert ours.shape == theirs.shape
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-3)


@pytest.mark.parametrize("unit", ["word", "char"])
def test_ngrams_never_cross_texts(unit):
    view = NGrams(unit, 4, min_users=1).fit(["aa bb", ["aa", "bb"], ["bb", "aa"]])
    together, apart, swapped = view.transform(["aa bb", ["aa", "bb"], ["bb", "aa"]]).toarray()
    np.testing.assert_allclose(apart, swapped)
    assert np.count_nonzero(together) > np.count_nonzero(apart)


def test_ngrams_get_shorter_to_fit_a_budget(searchers):
    users = searchers(100)[0]
    budget = NGrams("char", 6).fit_transform(users).nnz * 2 // 3
    view = NGrams("char", 6, max_entries=budget)
    assert view.fit_transform(users).nnz <= budget
    assert 2 < view.form_.size < 6


def test_a_user_is_the_mean_of_their_words_and_a_stranger_is_zeros(searchers):
    view = WordVectors(dimensions=8, standardise=False).fit(searchers(60)[0])
    vector = dict(zip(view.form_.words, view.form_.vectors.astype(float), strict=True))
    known, stranger, silent = view.transform([["面膜", "篮球", "面膜", "zzz"], "zzz", ""])
    np.testing.assert_allclose(known, (2 * vector["面膜"] + vector["篮球"]) / 3, atol=1e-6)
    assert not stranger.any() and not silent.any()


def test_vectors_need_five_writers_and_the_right_part_of_speech():
    users = ["老师 非常"] * 5 + ["秘密 " * 50] * 4
    assert WordVectors(min_users=1, pos="n,v").fit(users).form_.words == ["老师"]


def test_words_past_gensims_sentence_limit_are_learned():
    filler = " ".join(f"w{n}" for n in range(10_001))
    users = [f"{filler} {'猫 鱼 ' * 20}"] * 5
    table = WordVectors(dimensions=8, epochs=2, skip_gram=True).fit(users).form_
    # An untrained vector stays within 1 / dimensions of zero.
    assert np.abs(table.vectors[table.words.index("猫")]).max() > 1 / 8


def test_pretrained_vectors(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("3 2\n電腦 1 0\n电脑 9 9\nNBA 0 2\n", "utf-8")
    view = WordVectors(pretrained=path, standardise=False).fit(["x"])
    assert view.transform(["电脑 nba"]).tolist() == [[0.5, 1.0]]
    path.write_text("电脑 1 0\n", "utf-8")
    with pytest.raises(ProfilerError, match=r"vectors\.txt as word2vec"):
        view.fit(["x"])


@pytest.mark.parametrize(
    ("rest", "fault"),
    [
        (b"cat 1", "line 3 has 1 fields"),
        (b"new york 1 0", "line 3 has 3 fields"),
        (b"cat 1 x", "line 3 has a value"),
        (b"cat 1 nan", "line 3 has a value"),
        (b"cat 1 1e99", "line 3 has a value"),
        ("电脑 1 0".encode("gbk"), "line 3 is not in UTF-8"),
        (b"cat 1 0\nfox 0 1", "line 1 promises 2 words, and there are 3"),
        (b"", "line 1 promises 2 words, and there are 1"),
    ],
)
def test_a_line_of_vectors_that_cannot_work_is_refused(tmp_path, rest, fault):
    (tmp_path / "vectors.txt").write_bytes(b"2 2\ndog 0 1\n" + rest)
    with pytest.raises(ProfilerError, match=fault):
        WordVectors(pretrained=tmp_path / "vectors.txt").fit(["x"])


def test_binary_and_compressed_vectors(tmp_path):
    (tmp_path / "v.bin").write_bytes(b"1 2\ndog " + np.array([0, 1], "<f4").tobytes())
    (tmp_path / "v.txt.gz").write_bytes(gzip.compress(b"2 2\r\ndog 0 1 \r\n  5 5\r\n\r\n"))
    for name in ("v.bin", "v.txt.gz"):
        view = WordVectors(pretrained=tmp_path / name, standardise=False)
        assert view.fit_transform(["dog"]).tolist() == [[0, 1]]


def test_style_sees_what_normalising_hides():
    calm, loud, same = Style().fit_transform(["hello there", "HELLO THERE", "other words"])
    assert not np.allclose(calm, loud)
    np.testing.assert_allclose(calm, same)


@pytest.mark.parametrize(
    "views", [[NGrams()], [WordVectors(epochs=20)], [NGrams(), LatentTopics(20)]]
)
def test_views_work_in_pipelines(searchers, views):
    users, labels = searchers(200, noise=0)
    pipeline = make_pipeline(Tokenizer(), *views, LogisticRegression(C=100, max_iter=1000))
    assert cross_val_score(pipeline, users, labels["gender"].tolist(), cv=2).mean() > 0.9


def test_the_tokeniser_can_be_searched_over(searchers):
    users, labels = searchers(60, noise=0)
    pipeline = make_pipeline(Tokenizer(), NGrams(), LogisticRegression())
    search = GridSearchCV(pipeline, {"tokenizer__min_length": [4, 1]}, cv=2, error_score="raise")
    assert search.fit(users, labels["gender"].tolist()).best_params_ == {"tokenizer__min_length": 1}


def test_a_training_row_looks_as_it_would_to_a_view_that_never_saw_it():
    users = ["aa bb cc", "aa bb", "bb cc", "aa cc own"]
    view = NGrams(size=1, min_users=1)
    *shared, own = view.fit_transform(users).toarray()[-1]
    np.testing.assert_allclose(shared, view.transform(["aa cc never"]).toarray()[0, :-1], rtol=1e-6)
    assert own > 0


@pytest.mark.parametrize("unit", ["word", "char"])
def test_what_one_user_wrote_leaves_no_hash(unit):
    common = ["call me"] * 5
    with_secret = NGrams(unit, 6).fit([*common, "call 8642097"]).form_.keys
    assert set(with_secret) == set(NGrams(unit, 6).fit(common).form_.keys)
