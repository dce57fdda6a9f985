import pickle
import unicodedata
import warnings

import opencc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from profiler import ProfilerError, get_task
from profiler.model.recipe import build_part
from profiler.text import Tokenizer
from profiler.text.masking import mask
from profiler.text.normalise import normalise, without_controls
from profiler.text.segmenter import Segmenter

SIMPLIFY = opencc.OpenCC("t2s")


def words(text, **options):
    return Tokenizer(**options).fit_transform([text])[0][0]


def test_width_case_and_traditional_characters_are_normalised():
    assert words("ＩＰｈｏｎｅ７ 電腦軟體") == words("iphone7 电脑软体")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("aZ ,，ｅ\u0301乾隆後面数學㎏①\x00😀\U00020000\uf900"), max_size=4))
def test_skipping_steps_for_plain_text_changes_nothing(texts):
    plainly = [unicodedata.normalize("NFKC", without_controls(text)).lower() for text in texts]
    assert normalise("\t".join(texts)) == "\t".join(map(SIMPLIFY.convert, plainly))


@pytest.mark.parametrize("word", ["café", "привет", "한국어", "naïve", "नमस्ते", "ひらがな"])
def test_words_of_other_scripts_stay_whole(word):
    assert words(f"搜索{word} {word}") == ["搜索", word, word]


def test_texts_stay_apart():
    assert list(Tokenizer().fit_transform([["北京", "大学"], "", "é\né"])) == [
        [["北京"], ["大学"]],
        [],
        [["é"], ["é"]],
    ]


def test_pos_filter_length_and_stop_words():
    assert words("我们的数学老师很好", pos="n") == ["数学老师"]
    assert words("我们的老师", min_length=2) == ["我们", "老师"]
    assert words("我們的老师", stop_words=["我們", "的"]) == ["老师"]


@pytest.mark.parametrize("engine", ["rjieba", "jieba"])
def test_a_dictionary_with_a_bom_is_in_force_and_stays_private(tmp_path, engine):
    path = tmp_path / "words.txt"
    path.write_text("王者榮耀\r\n绝地求生 100 nz\r\n", "utf-8-sig")
    text = "王者荣耀和绝地求生"
    assert words(text, user_words=path, pos="n", engine=engine) == ["王者荣耀", "绝地求生"]
    assert "王者荣耀" not in words(text, engine=engine)


def test_a_dictionary_holds_on_every_thread_and_after_pickling():
    tokenizer = clone(Tokenizer(user_words=["王者荣耀"], n_jobs=3)).fit([])
    tokens = pickle.loads(pickle.dumps(tokenizer)).transform(["王者荣耀" * 500] * 800)
    assert set(tokens.joined) == {"\x1f".join(["王者荣耀"] * 500)}


def test_nul_and_lone_surrogates_cost_only_themselves():
    assert words("後面\x00數學\ud800lol\x1fok") == ["后面", "数学", "lol", "ok"]


def test_an_unknown_engine_is_named():
    with pytest.raises(ProfilerError, match=r"engine must be one of rjieba, jieba; got 'x'"):
        words("a", engine="x")


def test_classic_keeps_exactly_what_posseg_and_its_rule_keep(shared_data, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba.posseg

        jieba.dt.tmp_dir = str(tmp_path)
        queries = (shared_data / "sogou" / "queries.txt").read_text("utf-8").splitlines()[::200]
        queries = [query for query in queries if mask(query) == query]
        expected = [
            [word for word, tag in jieba.posseg.cut(query) if len(word) > 1 and tag[0] in "nvj"]
            for query in queries
        ]
    view = get_task("users").named_recipes()["classic"].views["tokens"]
    assert build_part(Tokenizer, "tokens", view).fit_transform([queries])[0] == expected


def test_phrases_whose_characters_are_each_simplified_too_are_converted():
    assert words("回覆 藉口 瞭解 甦醒 沈默") == ["回复", "借口", "了解", "苏醒", "沉默"]
    assert normalise("覆盖\t沈阳\t狼藉\t打坏") == "覆盖\t沈阳\t狼藉\t打坏"


@pytest.mark.parametrize("engine", ["rjieba", "jieba"])
def test_dictionary_words_stay_whole_whatever_is_in_them(engine):
    lines = [
        "[捂脸]",
        "迈克尔·乔丹 nr",
        "王者荣耀 nz 1024",
        "Wi-Fi",
        "ナルト",
        "我的 1",
        "[捂脸]哭",
    ]
    options = {"user_words": lines, "engine": engine}
    whole = ["[捂脸]", "[捂脸]哭", "迈克尔·乔丹", "王者荣耀", "wi-fi", "ナルト", "の", "我的"]
    assert words("".join(whole), **options) == whole
    assert words("看迈克尔·乔丹[捂脸]", pos="nr", **options) == ["迈克尔·乔丹"]
    assert words("好[捂脸]", stop_words=["[捂脸]"], **options) == ["好"]
    assert "wi-fi" not in words("kiwi-fig", **options)


@pytest.mark.parametrize(
    "line",
    [
        "王者 荣耀",
        "new york",
        "New York 5",
        "王者荣耀 1.5",
        "王者荣耀,10,nz",
        "荣耀 0",
        "4005550123",
    ],
)
def test_a_dictionary_line_that_cannot_work_is_refused(line):
    with pytest.raises(ProfilerError, match=f"line 2 of the dictionary .*'{line}'"):
        Tokenizer(user_words=["绝地求生 game", line]).fit([])


def test_classic_does_not_guess_at_words_among_rare_characters(monkeypatch):
    assert words("黅黗鸔麄鼅数学", engine="jieba") == [*"黅黗鸔麄鼅", "数学"]
    # The search that guesses is what takes the time.
    monkeypatch.setattr("jieba.posseg.viterbi", lambda *_: pytest.fail("it searched"))
    assert len(words("黅黗鸔的鼅，" * 50, engine="jieba")) == 300


def test_a_tokeniser_saved_before_revisions_cuts_as_it_did():
    description, arrays = Tokenizer(user_words=["[捂脸]"]).fit([]).form_.to_arrays()
    description["fields"]["user_words"].append("王者 荣耀")
    del description["fields"]["revision"]
    old = Segmenter.from_arrays(description, arrays)
    assert old.transform(["回覆[捂脸]19900001234"])[0] == [
        ["回覆", "[", "捂脸", "]", "19900001234"]
    ]
