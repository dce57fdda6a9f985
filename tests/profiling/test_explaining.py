import json
import zipfile

import pytest

from profiler import Profiler, ProfilerError, Recipe, load
from profiler.profiling.analysis import evidence
from profiler.profiling.vocabulary import places
from profiler.text.segmenter import Segmenter

# It has no tokeniser of its own, no stack and no vectors.
BARE = Recipe(
    "bare",
    views={"letters": {"kind": "ngrams", "unit": "char"}},
    members={"only": {"kind": "sparse", "views": ["letters"]}},
)
FEMALE = "口红色号连衣裙新款面膜推荐美甲图片"


@pytest.fixture(scope="module", params=["auto", "classic", BARE], ids=["auto", "classic", "bare"])
def model(request, searchers):
    texts, labels = searchers(200, noise=1)
    return Profiler(request.param).fit(texts, labels[["gender"]])


def cut_out(texts, spans):
    texts = list(texts)
    for text, start, end in reversed(spans):
        texts[text] = texts[text][:start] + texts[text][end:]
    return texts


def test_evidence_is_what_the_model_predicts_without_it(model):
    user = ["天气预报", "口红色号", "ＡＢＣ 連衣裙新款", "房贷利率", "口红色号"]
    found = json.loads(json.dumps(model.explain(user)))
    (entry,) = found["targets"]
    assert (found["texts"], found["complete"], entry["tag"]) == (user, True, "f")
    assert entry["probability"] == pytest.approx(model.predict_proba([user])[0, 0])
    assert entry["texts"] or entry["against"] or entry["probability"] == 1
    for clue in entry["words"] + entry["against"] + entry["texts"]:
        rest = cut_out(user, clue["places"])
        assert clue["without"] == pytest.approx(model.predict_proba([rest])[0, 0], abs=1e-5)


def test_the_one_clue_comes_first(model):
    (entry,) = model.explain(["天气预报", "篮球直播", "房贷利率"])["targets"]
    assert entry["texts"][0]["text"] == "篮球直播"
    assert entry["words"][0]["word"] in "篮球直播"


def test_the_marking_words_are_the_planted_ones(model):
    female, male = model.explain(top=3)["gender"]
    assert (female["class"], len(female["words"]), len(male["words"])) == ("f", 3, 3)
    assert all(one["word"] in FEMALE for one in female["words"])
    assert not any(one["word"] in FEMALE for one in male["words"])


def test_places_are_in_the_text_as_typed():
    text = "ＡＢ ﬁne… cafe\u0301\x00數學"
    found = {word: text[start:end] for word, start, end in places(Segmenter(), text)}
    assert found == {"ab": "ＡＢ", "fine": "ﬁne", "...": "…", "café": "cafe\u0301", "数学": "數學"}


def test_a_huge_user_is_explained_within_the_budget(coded_model, monkeypatch):
    scored, predict = [], evidence.Rescorer.predict

    def counting(self, versions):
        versions = list(versions)
        scored.extend(map(self.cost, versions))
        return predict(self, versions)

    monkeypatch.setattr(evidence.Rescorer, "predict", counting)
    user = [f"天气预报 {number}" for number in range(10_000)] + ["天" * 600 + "口红色号"]
    found = load(coded_model).explain(user)
    assert not found["complete"]
    assert sum(scored) < 1.2 * evidence.BUDGET
    gender = found["targets"][1]
    clues = gender["words"] if gender["tag"] == "2" else gender["against"]
    ((text, start, end),) = clues[0]["places"]
    assert user[text][start:end] == clues[0]["word"]
    assert clues[0]["word"] in "口红色号"


def test_every_type_of_target_is_explained(members):
    model = load(members[1])
    found = model.explain(["房贷利率", "社保查询", "口红色号"], {"city": "杭州"})["targets"]
    entries = {entry["target"]: entry for entry in found}
    assert entries["interests"]["tag"] == "housing"
    assert entries["spend"]["probability"] is None
    assert entries["spend"]["words"][0]["without"] < entries["spend"]["tag"]
    assert model.explain()["spend"][0]["words"][0]["word"] in "房贷利率装修效果图社保查询"
    with pytest.raises(ProfilerError, match="'city'"):
        model.explain("房贷利率")


def test_a_user_with_no_text_has_no_tag_to_explain(coded_model):
    entries = load(coded_model).explain([])["targets"]
    assert [(entry["tag"], entry["words"]) for entry in entries] == [(None, [])] * 3


def test_a_word_of_four_users_is_neither_kept_nor_shown(tmp_path):
    users = ["secretword " * 9] * 4 + ["fiveword"] * 5 + ["plain"] * 9
    model = Profiler(BARE).fit(users, ["a"] * 9 + ["b"] * 9)
    model.save(tmp_path / "m")
    manifest = zipfile.ZipFile(tmp_path / "m").read("model.json").decode()
    assert "fiveword" in manifest and "secretword" not in manifest
    assert [one["word"] for one in model.explain()["label"][0]["words"]] == ["fiveword"]


def test_users_with_no_word_in_common_have_no_marking_words():
    model = Profiler().fit(["one", "two", "three"], ["a", "b", "a"])
    assert [one["words"] for one in model.explain()["label"]] == [[], []]
