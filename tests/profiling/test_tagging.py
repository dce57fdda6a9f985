import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from profiler import Profiler, ProfilerError, get_task, load
from profiler.io import write_table

USERS = get_task("users")


def precisions(tags, truth):
    """For each class or tag that was given, how often it was right."""
    given, true = tags.dropna().explode(), set(truth.explode().items())
    return pd.Series([pair in true for pair in given.items()]).groupby(given.to_numpy()).mean()


def trained(searchers, labelled, fresh, noise):
    """A model, fresh users and their labels."""

    def make(count, seed):
        texts, labels = searchers(count, seed, noise)
        tags = [[age, gender] for gender, age in labels.to_numpy()]
        return texts, labels.assign(age=labels["age"].factorize(sort=True)[0], tags=tags)

    return Profiler().fit(*make(labelled, 0)), *make(fresh, 1)


@pytest.fixture(scope="module")
def noisy(searchers):
    """A model that is often wrong."""
    return trained(searchers, 2000, 3000, noise=8)


def test_every_class_is_tagged_with_the_promised_precision_where_it_can_be_reached(searchers):
    model, texts, labels = trained(searchers, 10000, 30000, noise=4)
    assert precisions(model.predict(texts)["age"], labels["age"]).max() < 0.85
    for promise in (0.85, 0.9):
        tags = model.predict(texts, min_precision=promise)
        for name in ("gender", "age", "tags"):
            kept = precisions(tags[name], labels[name])
            assert set(kept.index) == set(labels[name].explode())
            assert kept.min() >= promise
            assert tags[name].notna().mean() > 0.1


def test_a_weak_model_gives_no_class_below_the_promised_precision(searchers):
    # So many fresh users that their own luck needs no allowance.
    model, texts, labels = trained(searchers, 2000, 30000, noise=8)
    assert (model.predict(texts)["gender"] == labels["gender"]).mean() < 0.85
    coverages = []
    for promise in (0.7, 0.85, 0.9):
        tags = model.predict(texts, min_precision=promise)
        for name in ("gender", "age", "tags"):
            assert (precisions(tags[name], labels[name]) >= promise).all()
        coverages.append(tags["gender"].notna().mean())
    assert 0.1 < coverages[2] < coverages[1] < coverages[0]


def test_the_surest_users_of_each_class_are_the_ones_tagged(noisy):
    model, texts, _ = noisy
    plain, tagged = model.tag(texts), model.predict(texts, min_precision=0.85)["gender"].notna()
    for _, confidence in plain.groupby("gender")["gender_confidence"]:
        assert confidence[tagged].min() >= confidence[~tagged].max()


def test_a_tag_does_not_depend_on_the_other_users(noisy):
    model, texts, labels = noisy
    women = np.flatnonzero(labels["gender"] == "f")[:300]
    alone = model.tag([texts[row] for row in women], women, min_precision=0.9)
    together = model.tag(texts, range(len(texts)), min_precision=0.9).iloc[women]
    pd.testing.assert_frame_equal(alone, together.reset_index(drop=True))


def test_a_precision_that_everyone_reaches_tags_everyone(noisy):
    model, texts, _ = noisy
    assert model.predict(texts, min_precision=0.5).equals(model.predict(texts))


def test_a_precision_out_of_reach_tags_nobody_and_says_what_can_be_had(noisy, caplog):
    model, texts, _ = noisy
    assert model.predict(texts, min_precision=1).isna().all(axis=None)
    most = float(caplog.messages[0].split("precision of ")[1].split()[0])
    assert model.predict(texts, min_precision=most)["gender"].notna().any()
    with pytest.raises(ProfilerError, match="at most 1; got 90"):
        model.predict(texts, min_precision=90)


def test_users_with_no_text_get_no_tag_unless_asked(noisy):
    model, users = noisy[0], ["", None, ["  "], "口红色号"]
    tags = model.tag(users, probabilities=True).drop(columns="user_id")
    assert tags[:3].isna().all(axis=None)
    assert tags[3:].notna().all(axis=None)
    assert model.tag(users, tag_empty=True).notna().all(axis=None)


def test_column_types_hold_when_the_first_batch_has_no_tag(noisy, tmp_path):
    model, texts, _ = noisy
    batches = [model.tag([""], ["a"]), model.tag(texts[:2], ["b", "c"])]
    write_table(batches, tmp_path / "both.parquet")
    write_table(batches[1], tmp_path / "tagged.parquet")
    table = pq.read_table(tmp_path / "both.parquet")
    assert table.schema == pq.read_schema(tmp_path / "tagged.parquet")
    assert table["age"].to_pylist() == [None, *model.predict(texts[:2])["age"]]
    assert str(table.schema.field("age").type) == "int64"


def test_the_estimator_agrees_with_the_command(members, tmp_path):
    log, path = members
    log = log.assign(text=log["text"].where(log["user_id"] != "003", ""))
    log.to_csv(tmp_path / "log.csv", index=False)
    users = log.groupby("user_id").agg({"text": list, "city": "first"})
    options = {"min_precision": 0.9, "probabilities": True}
    written = USERS.predict(path, tmp_path / "log.csv", **options)
    pd.testing.assert_frame_equal(load(path).tag(users, **options).reset_index(drop=True), written)
    predicted = load(path).predict(users, min_precision=0.9)
    assert predicted.reset_index(drop=True).equals(written[predicted.columns])
    assert predicted.loc["003"].isna().all()


def test_names_stand_for_sogous_codes_only(coded_model, noisy):
    model, user = load(coded_model), [["口红色号", "作业答案"]]
    assert model.predict(user, names="zh").iloc[0].tolist() == ["18岁以下", "女", "博士"]
    tags = model.tag(user, names="en", probabilities=True)
    assert tags["gender"][0] == "female"
    assert tags["gender_probability_female"][0] > 0.5
    with pytest.raises(ProfilerError, match="Sogou's codes"):
        noisy[0].predict(user, names="en")


def test_a_submission_tags_everyone_and_takes_no_extras(coded_model, tmp_path):
    (data := tmp_path / "users.csv").write_text("user_id,text\na,口红色号\nb,\n", "utf-8")
    USERS.predict_file(coded_model, data, tmp_path / "out.txt", format="sogou")
    lines = [line.split() for line in (tmp_path / "out.txt").read_text().splitlines()]
    assert [(line[0], len(line)) for line in lines] == [("a", 4), ("b", 4)]
    with pytest.raises(ProfilerError, match="cannot take --min-precision"):
        USERS.predict(coded_model, data, format="sogou", min_precision=0.9)


def test_vectors_are_written_for_every_batch(coded_model, searchers, tmp_path):
    texts = ["\t".join(user) for user in searchers(2100)[0]]
    users = pd.DataFrame({"user_id": [f"{n:05}" for n in range(2100)], "text": texts})
    users.to_parquet(data := tmp_path / "users.parquet")
    USERS.predict_file(coded_model, data, tmp_path / "o.csv", vectors_out=tmp_path / "v.parquet")
    vectors = pd.read_parquet(tmp_path / "v.parquet").set_index("user_id")
    assert vectors.index.tolist() == users["user_id"].tolist()
    assert vectors.to_numpy().std(axis=0).all()
    np.testing.assert_allclose(vectors, load(coded_model).user_vectors(texts), atol=1e-5)
    with pytest.raises(ProfilerError, match="end its name"):
        USERS.predict_file(coded_model, data, tmp_path / "p.csv", vectors_out=tmp_path / "v.npy")
    assert not (tmp_path / "p.csv").exists()
