"""`Profiler` and the views keep scikit-learn's conventions."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.metrics import accuracy_score, f1_score, r2_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.utils import estimator_checks

from profiler import Profiler, ProfilerError, Recipe, tabular, text

TINY = Recipe(
    "tiny",
    views={"words": {"kind": "ngrams", "size": 1}},
    members={"svm": {"kind": "sparse", "views": ["words"]}},
    folds=2,
)
USERS = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
TABLE = pd.DataFrame(
    {
        "size": [1.0, 2, None, 4, 5, 6],
        "rooms": [1, 2, 3, 4, 5, 7],
        "city": [*"aabbab"],
        "kind": [*"xyxyxy"],
        "day": pd.date_range("2024-03-01", periods=6),
    },
    index=[5, 3, 1, 0, 2, 4],
)
TABLE_VIEWS = [
    tabular.Bins(),
    tabular.ColumnTypes(),
    tabular.Columns(),
    tabular.Crosses([["city", "kind"]]),
    tabular.Dates(),
    tabular.ForestImputer(trees=2),
    tabular.Ratios(),
    tabular.TargetMeans(["city"], folds=2),
]
TEXT_VIEWS = [
    text.Tokenizer(),
    text.NGrams(),
    text.WordVectors(),
    text.LatentTopics(),
    text.Style(),
]


class ProfilerOfNumbers(Profiler):
    """scikit-learn's checks give only matrices of numbers. Each number is read as a text."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = True  # Numbers that are near are not similar words.
        return tags


_ANY_NUMBER_OF_TEXTS = "a user has any number of texts, so X has no fixed number of features"
_TEXT_COLUMN = "a DataFrame of several columns must have one named text"
_FRAME = "a two-dimensional y gives a DataFrame, where the check wants an array"
#: The checks that cannot hold for this estimator, and why.
NOT_APPLICABLE = {
    "check_n_features_in": _ANY_NUMBER_OF_TEXTS,
    "check_n_features_in_after_fitting": _ANY_NUMBER_OF_TEXTS,
    "check_classifiers_train": _ANY_NUMBER_OF_TEXTS,
    "check_fit1d": "one-dimensional X is the usual input: a text for each user",
    "check_fit2d_predict1d": "one-dimensional X is the usual input: a text for each user",
    "check_estimators_empty_data_messages": "a user may have written nothing",
    "check_complex_data": "complex numbers are refused, but not in scikit-learn's words",
    "check_supervised_y_2d": _FRAME,
    "check_classifier_multioutput": _FRAME,
    "check_sample_weights_pandas_series": _TEXT_COLUMN,
    "check_classifier_data_not_an_array": _TEXT_COLUMN,
    "check_classifiers_regression_target": "any number may name a class, such as a rating of 4.5",
    "check_sample_weight_equivalence_on_dense_data": "repeated users are copies, and count once",
    "check_sample_weight_equivalence_on_sparse_data": "a sparse matrix holds no texts",
}


def test_scikit_learns_own_checks():
    estimator = ProfilerOfNumbers(TINY, n_jobs=1)
    results = estimator_checks.check_estimator(
        estimator, expected_failed_checks=NOT_APPLICABLE, on_skip=None, on_fail=None
    )
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    passed = {r["check_name"] for r in results if r["status"] == "passed"}
    assert len(passed) > 30 and not passed & NOT_APPLICABLE.keys()


@pytest.mark.parametrize("view", [*TEXT_VIEWS, *TABLE_VIEWS], ids=lambda one: type(one).__name__)
def test_views_pass_the_checks_that_need_no_matrix_of_numbers(view):
    """The other checks fit on a bare matrix, and views read texts or named columns."""
    for check in (
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_mixin_order,
    ):
        check(type(view).__name__, view)


@pytest.mark.parametrize("y", [np.array(["f", "m"] * 20), pd.Series([3, 7] * 20, dtype="int32")])
def test_it_works_inside_other_estimators(y):
    model = Profiler(TINY, n_jobs=1)
    assert (cross_val_predict(model, USERS, y, cv=2) == y).mean() == 1
    pair = [("one", model), ("other", clone(model).set_params(random_state=1))]
    for outer in (
        VotingClassifier(pair),
        VotingClassifier(pair, voting="soft"),
        StackingClassifier(pair, cv=2),
        CalibratedClassifierCV(model, cv=2),
        GridSearchCV(model, {"random_state": [0, 1]}, cv=2, scoring="f1_macro"),
    ):
        outer.fit(USERS, y, sample_weight=np.ones(40))
        predicted = outer.predict(["口红", ["篮球", "直播"], ""])
        assert predicted.shape == (3,) and predicted[:2].tolist() == y[:2].tolist()
    pipeline = make_pipeline(FunctionTransformer(), model).fit(USERS, y)
    assert (pipeline.predict(USERS) == y).all()


def test_weights_settle_what_the_labels_disagree_on():
    users, y = [f"天气 {n}" for n in range(40)], ["a", "b", None, "b"] * 10
    for weights, expected in (([9, 1, 1, 1], "a"), ([1, 1, 9, 1], "b")):
        model = Profiler(TINY).fit(users, y, sample_weight=pd.Series(weights * 10))
        assert model.predict(["天气"]).tolist() == [expected]


def test_a_user_of_weight_zero_is_left_out():
    weighted = Profiler(TINY).fit(USERS, [*"xy", *"fm" * 19], sample_weight=[0, 0] + [2] * 38)
    without = Profiler(TINY).fit(USERS[2:], [*"fm" * 19])
    np.testing.assert_array_equal(weighted.predict_proba(USERS), without.predict_proba(USERS))


@pytest.mark.parametrize("weights", [[1] * 39, [-1] + [1] * 39, [0] * 40])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ProfilerError, match="sample_weight"):
        Profiler(TINY).fit(USERS, [*"fm" * 20], sample_weight=weights)


def micro_f1(true, predicted, **weights):
    encode = MultiLabelBinarizer().fit(true).transform
    return f1_score(encode(true), encode(predicted), average="micro", **weights)


@pytest.mark.parametrize(
    ("pair", "options", "metric"),
    [
        (["f", "m"], {}, accuracy_score),
        ([["a"], ["b", "c"]], {}, micro_f1),
        ([1.5, 9.0], {"numeric": "spend"}, r2_score),
    ],
)
def test_a_weighted_score_is_scikit_learns(pair, options, metric):
    model = Profiler(TINY, **options).fit(USERS, pair * 20)
    true, weights = pair * 15 + pair[::-1] * 5, np.arange(40)
    expected = metric(true, model.predict(USERS), sample_weight=weights)
    assert model.score(USERS, true, weights) == pytest.approx(expected)
    assert model.score([*USERS, "口红"], [*true, None], [*weights, 99]) == pytest.approx(expected)


def test_random_state_may_be_a_generator_or_none():
    def seed(state):
        return Profiler(TINY, random_state=state).fit(USERS, [*"fm" * 20]).model_.summary["seed"]

    state = np.random.RandomState(0)
    assert seed(state) == seed(np.random.RandomState(0)) != seed(state)
    assert seed(None) != seed(None)


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_views_take_any_random_state(state):
    topics = make_pipeline(text.NGrams(), text.LatentTopics(2, random_state=state))
    for view in (text.WordVectors(2, random_state=state), topics):
        assert view.fit_transform(USERS).shape == (40, 2)
    for view in (tabular.ForestImputer(trees=2), tabular.TargetMeans(["city"])):
        output = view.set_params(random_state=state).fit_transform(TABLE, [0, 1] * 3)
        assert output.notna().sum().sum() > TABLE.notna().sum().sum()


@pytest.mark.parametrize("view", TABLE_VIEWS, ids=lambda one: type(one).__name__)
def test_views_of_a_table_name_their_columns(view):
    view = clone(view).set_output(transform="pandas")
    for output in (view.fit_transform(TABLE, [0, 1] * 3), view.transform(TABLE)):
        assert list(output) == view.get_feature_names_out().tolist()
        assert output.index.equals(TABLE.index)
    assert view.transform(TABLE.iloc[:, ::-1])[list(output)].equals(output)


@pytest.mark.parametrize(
    "steps",
    [
        [text.Style()],
        [text.Tokenizer(), text.WordVectors(3)],
        [text.Tokenizer(), text.NGrams(), text.LatentTopics(2)],
    ],
)
def test_frames_made_from_text_stay_beside_their_rows(steps):
    users = pd.DataFrame({"text": USERS, "row": range(40)}, index=range(39, -1, -1))
    both = make_column_transformer((make_pipeline(*steps), "text"), remainder="passthrough")
    plain = both.fit_transform(users)
    frame = both.set_output(transform="pandas").fit_transform(users)
    assert list(frame) == both.get_feature_names_out().tolist()
    assert frame.index.equals(users.index)
    np.testing.assert_allclose(frame, plain, atol=1e-6)


def test_ngrams_stay_sparse_and_count_their_columns():
    with config_context(transform_output="pandas"):
        pipeline = make_pipeline(text.Tokenizer(), text.NGrams())
        matrix = pipeline.fit_transform(USERS)
    assert matrix.nnz and matrix.shape[1] == len(pipeline.get_feature_names_out())


def test_training_ignores_the_configured_output():
    users = pd.DataFrame({"text": USERS, "age": np.arange(40.0)})
    model = Profiler(features="age", n_jobs=1)
    plain = model.fit(users, [*"fm" * 20]).predict_proba(users)
    with config_context(transform_output="pandas"):
        np.testing.assert_array_equal(model.fit(users, [*"fm" * 20]).predict_proba(users), plain)
