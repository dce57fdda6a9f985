import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from profiler import Profiler, ProfilerError, Recipe, audience, get_task, load
from profiler.profiling.tokenising import choose_segmenter
from profiler.text import Tokenizer

QUICK = Recipe(
    "quick",
    views={"tokens": {"kind": "tokens"}, "words": {"kind": "ngrams", "source": "tokens"}},
    members={"svm": {"kind": "sparse", "views": ["words"]}},
    stack={"kind": "blend"},
)


@pytest.fixture(scope="module")
def fitted(searchers):
    return Profiler(user_dict=["动画片大全"], n_jobs=1).fit(*searchers(150))


def test_it_learns_every_target(fitted, searchers):
    users, labels = searchers(200, seed=1, noise=0)
    assert (fitted.predict(users) == labels).mean().min() > 0.9
    assert [list(classes) for classes in fitted.classes_] == [
        ["f", "m"],
        ["adult", "child", "student"],
    ]


def test_a_loaded_model_gives_the_same_probabilities(fitted, searchers, tmp_path):
    fitted.save(tmp_path / "m")
    users = searchers(50, seed=2)[0]
    for copy in (load(tmp_path / "m"), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(
            np.hstack(copy.predict_proba(users)), np.hstack(fitted.predict_proba(users))
        )
        assert copy.similar("動畫片大全", 2) == fitted.similar("动画片大全", 2)


def test_jobs_change_nothing_and_the_seed_does(fitted, searchers, tmp_path):
    fitted.save(tmp_path / "one")
    clone(fitted).set_params(n_jobs=3).fit(*searchers(150)).save(tmp_path / "three")
    clone(fitted).set_params(random_state=1).fit(*searchers(150)).save(tmp_path / "other")
    one, three, other = ((tmp_path / name).read_bytes() for name in ("one", "three", "other"))
    assert one == three != other


def test_order_and_company_change_no_prediction(fitted, searchers):
    users = searchers(20, seed=3)[0]
    alone = [fitted.predict_proba([user[::-1]])[1][0] for user in users]
    np.testing.assert_allclose(alone, fitted.predict_proba(users)[1], atol=1e-5)


def test_scoring_imports_no_training_library(fitted, tmp_path):
    fitted.save(tmp_path / "m")
    (tmp_path / "u.csv").write_text("user_id,text\n1,口红\n", "utf-8")
    code = (
        "import sys, profiler; profiler.get_task('users').predict('m', 'u.csv');"
        "print({'sklearn', 'gensim', 'matplotlib', 'duckdb', 'torch'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "set()\n", run.stderr


def test_odd_users_get_finite_probabilities(fitted):
    users = ["lol", "", [], None, "\x00\ud800", "龘" * 50_000]
    assert np.isfinite(np.hstack(fitted.predict_proba(users))).all()
    assert fitted.predict([]).shape == (0, 2)


@pytest.mark.parametrize("recipe", ["auto", "classic"])
def test_three_users_with_no_word_in_common(recipe, tmp_path):
    Profiler(recipe).fit(["苹果", "汽车", "lol"], ["a", "b", "a"]).save(tmp_path / "m")
    assert load(tmp_path / "m").predict(["香蕉"]).tolist() == ["a"]


def test_the_only_clue_is_token_10001():
    users = [f"{'天气 ' * 10_000}{clue}" for clue in ["口红", "篮球"] * 10]
    assert Profiler().fit(users, [1, 2] * 10).predict(users[:2]).tolist() == [1, 2]


def test_it_works_in_scikit_learn(searchers):
    users, labels = searchers(120, noise=0)
    gender = labels["gender"].tolist()
    assert cross_val_score(Profiler(QUICK), users, labels, cv=2).mean() > 0.9
    assert cross_val_score(Profiler(QUICK), users, gender, cv=2, scoring="roc_auc").mean() > 0.9
    assert (
        make_pipeline(FunctionTransformer(), Profiler(QUICK))
        .fit(users, gender)
        .score(users, gender)
        > 0.9
    )
    grid = {
        "stop_words": [
            [word for user in Tokenizer().fit_transform(users) for text in user for word in text],
            [],
        ]
    }
    search = GridSearchCV(Profiler(QUICK), grid, cv=2, scoring="accuracy", error_score="raise")
    assert search.fit(users, gender).best_params_ == {"stop_words": []}


def test_labels_come_out_as_they_went_in():
    model = Profiler(QUICK).fit(
        ["口红", "篮球", "天气"] * 8, {"n": [1, 2, None] * 8, "b": [True, False, None] * 8}
    )
    assert repr(model.predict(["口红"]).to_dict("records")) == "[{'n': 1, 'b': True}]"


def test_tags_and_numbers_train_beside_classes(searchers):
    users, labels = searchers(300, noise=0)
    labels["likes"] = [
        ["beauty"] * (g == "f") + ["home"] * (a == "adult") for g, a in labels.to_numpy()
    ]
    labels["spend"] = 1000.0 + 500 * (labels["age"] == "adult")
    scores = (
        Profiler(numeric=["spend"])
        .fit(users[:200], labels[:200])
        .evaluate(users[200:], labels[200:])
    )
    assert (
        min(scores["likes"]["micro_f1"], scores["likes"]["macro_f1"], scores["age"]["accuracy"])
        > 0.95
    )
    assert scores["spend"]["rmse"] < 0.2 * scores["spend"]["rmse_baseline"]


def test_a_side_column_is_learned_and_its_rare_values_are_not_kept(tmp_path):
    users = pd.DataFrame({"text": "天气", "city": ["north", "south"] * 30 + ["hamlet"]})
    Profiler(QUICK, features=["city"]).fit(users, [*"ab"] * 30 + ["a"]).save(tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.predict(users[:2]).tolist() == ["a", "b"]
    assert "hamlet" not in str(model.model_.to_arrays()[0])
    with pytest.raises(ProfilerError, match="frame with a column"):
        model.predict(["天气"])


def test_mistakes_are_named(fitted):
    with pytest.raises(NotFittedError):
        Profiler().predict(["a"])
    with pytest.raises(ProfilerError, match="put a single user in a list"):
        fitted.predict("口红")
    with pytest.raises(ProfilerError, match="3 rows and 2 rows of labels"):
        Profiler().fit([*"abc"], [1, 2])
    with pytest.raises(ProfilerError, match="'zzz' is not among"):
        fitted.similar("zzz")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (np.array([("f", 1), ("m", 2)] * 6, object), {"label_0": "f", "label_1": 1}),
        (np.array([[1], [2]] * 6), {"label": 1}),
        ([{"sex": "f"}, {"sex": "m"}] * 6, {"sex": "f"}),
        ({"sex": ["f", "m"] * 6}, {"sex": "f"}),
        ({"tags": [("a", "b"), ("c", "d")] * 6}, {"tags": ["a", "b"]}),
    ],
)
def test_a_table_of_labels_gives_a_frame(labels, expected):
    model = Profiler(QUICK).fit(["口红", "篮球"] * 6, labels)
    assert model.predict(["口红"]).iloc[0].to_dict() == expected


@pytest.mark.parametrize(
    ("labels", "expected", "dtype"),
    [
        ([["a", "b"], ["b", "c"]] * 6, ["a", "b"], object),
        ([["a", "b"], ["c", "d"]] * 6, ["a", "b"], object),
        ([[1, 2], [3, 4]] * 6, [1, 2], object),
        (["f", "m", "f", "m", " ", ""] * 2, "f", object),
        (pd.cut([10, 30] * 6, [0, 20, 40]).rename_categories(str), "(0, 20]", object),
        (pd.Series([True, False] * 6, name="vip"), True, bool),
        (np.array([3, 7] * 6, np.int8), 3, np.int8),
        ([1, 2, 1, None] * 3, 1, np.int64),
    ],
)
def test_one_column_of_labels_gives_one_dimension(labels, expected, dtype, tmp_path):
    model = Profiler(QUICK).fit(["口红", "篮球"] * 6, labels)
    model.save(tmp_path / "m")
    for one in (model, load(tmp_path / "m")):
        predicted = one.predict(["口红", ""])
        assert predicted.shape == (2,) and predicted.dtype == dtype
        assert predicted.tolist()[0] == expected and predicted[1] is not None


def test_users_held_back_get_none_among_whole_numbers():
    model = Profiler(QUICK).fit(["口红", "篮球"] * 6, [1, 2] * 6)
    assert model.predict(["口红"], min_precision=0.99).tolist() == [None]


@pytest.mark.parametrize("labels", [[("f", 1), ("m", 2)] * 6, [[1, 0, 0], [0, 1, 1]] * 6])
def test_what_may_be_tags_or_several_targets_is_refused(labels):
    with pytest.raises(ProfilerError, match="could be one user's tags"):
        Profiler(QUICK).fit(["口红", "篮球"] * 6, labels)


def test_lists_are_not_scored_as_classes(fitted):
    with pytest.raises(ProfilerError, match="lists are tags"):
        fitted.score(["口红"], [["f", "adult"]])


def test_a_clone_of_a_loaded_model_trains_alike_without_the_files(searchers, tmp_path):
    users, labels = searchers(40)
    labels["likes"], labels["spend"] = labels.to_numpy().tolist(), np.arange(40.0)
    users = pd.DataFrame({"text": users, "city": ["north", "south"] * 20})
    files = {name: tmp_path / name for name in ("vectors", "user_dict", "stop_words")}
    for path, text in zip(
        files.values(), ["2 2\n篮球 1 0\n口红 0 1\n", "口红色号", "天气"], strict=True
    ):
        path.write_text(text, "utf-8")
    recipe = Recipe(
        "small",
        {**QUICK.views, "vectors": {"kind": "vectors", "source": "tokens"}},
        {"linear": {"kind": "linear", "views": ["vectors"]}},
    )
    options = {"features": users.columns[1:], "numeric": "spend", "optimize": "macro-f1"}
    Profiler(recipe, random_state=3, **options, **files).fit(users, labels).save(tmp_path / "a")
    for path in files.values():
        path.unlink()
    again = pickle.loads(pickle.dumps(clone(load(tmp_path / "a"))))
    again.fit(users, labels).save(tmp_path / "b")
    assert again.multi_label == ["likes"]
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"resample": "more"}, "--resample must be one of"),
        ({"n_jobs": "many"}, "--jobs must be a whole number"),
        ({"vectors": "absent.txt"}, "absent.txt: no such file"),
        ({"random_state": -1}, "--seed must be at least 0"),
        ({"random_state": 0.5}, "random_state must be a whole number"),
    ],
)
def test_parameters_are_checked_as_the_commands_options_are(parameters, message):
    with pytest.raises(ProfilerError, match=message):
        Profiler(QUICK, **parameters).fit(["口红", "篮球"], [1, 2])


@pytest.mark.parametrize(
    "labels", [{"a": [1, 2], "b": [1]}, {"u1": 1, "u2": 2}, None, [b"a", b"b"]]
)
def test_labels_that_cannot_be_meant_are_refused(labels):
    with pytest.raises(ProfilerError):
        Profiler(QUICK).fit(["口红", "篮球"], labels)


def test_a_number_is_scored_by_scikit_learn():
    model = Profiler(QUICK, numeric=["label"])
    assert (
        cross_val_score(model, ["口红", "篮球"] * 40, [1.5, 9.0] * 40, cv=2, scoring="r2").min()
        > 0.9
    )


def test_a_model_names_no_folder(searchers, tmp_path):
    (tmp_path / "v.txt").write_text("1 2\n篮球 1 0\n", "utf-8")
    model = Profiler(vectors=tmp_path / "v.txt").fit(*searchers(30)).model_
    assert model.views["vectors"].words == ["篮球"]
    assert tmp_path.name not in str(model.to_arrays()[0])


def test_a_part_of_speech_that_no_word_has_is_refused(searchers):
    users, labels = searchers(100)
    with pytest.raises(ProfilerError, match="starts with 'noun'"):
        Profiler(pos="noun,v").fit(users, labels)
    views = {**QUICK.views, "tokens": {"kind": "tokens", "pos": ["verb"]}}
    with pytest.raises(ProfilerError, match="starts with 'verb'"):
        Profiler(Recipe("mine", views, QUICK.members)).fit(users, labels)
    with pytest.raises(ProfilerError, match="starts with 'noun'"):
        choose_segmenter(None, None, None, None, "noun")
    model = Profiler(pos="brand", user_dict=["口红色号 9 brand"]).fit(users, labels).model_
    assert model.views["vectors"].words == ["口红色号"]


def test_the_task_takes_a_fitted_profiler_and_refuses_what_it_would_misread(searchers, tmp_path):
    users, labels = searchers(60)
    fitted, task, data = Profiler(QUICK).fit(users, labels), get_task("users"), tmp_path / "a.csv"
    data.write_text("user_id,text\n7,口红色号\n", "utf-8")
    assert task.predict(fitted, data).equals(fitted.tag(["口红色号"], ids=["7"]))
    with pytest.raises(ProfilerError, match="is fitted; got Profiler"):
        task.predict(Profiler(), data)
    for call in (task.predict, audience):
        with pytest.raises(ProfilerError, match="--names must be True or False; got 'zh'"):
            call(fitted, data, names="zh")


@pytest.mark.parametrize("option", [{"pos": 5}, {"pos": ["n", 5]}, {"user_words": [5]}])
def test_a_number_among_a_recipes_words_or_tags_is_refused(searchers, option):
    views = {**QUICK.views, "tokens": {"kind": "tokens", **option}}
    with pytest.raises(ProfilerError, match="must be a list of text; got 5"):
        Profiler(Recipe("mine", views, QUICK.members)).fit(*searchers(20))
