import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from profiler import Profiler, ProfilerError, get_task, load
from profiler.io import write_table

USERS = get_task("users")


@pytest.fixture(scope="module")
def noisy(searchers):
    """A model that is often wrong, and fresh users."""

    def make(count, seed):
        texts, labels = searchers(count, seed, noise=8)
        tags = [[age, gender] for gender, age in labels.to_numpy()]
        return texts, labels.assign(age=labels["age"].factorize(sort=True)[0], tags=tags)

    return Profiler().fit(*make(2000, 0)), *make(3000, 1)


def test_the_promised_precision_holds_on_fresh_users(noisy):
    model, texts, labels = noisy
    assert (model.predict(texts)["gender"] == labels["gender"]).mean() < 0.85
    coverages = []
    for promise in (0.85, 0.9):
        tags = model.predict(texts, min_precision=promise)
        # Age is the harder target: its held-out users do not support the higher promise.
        for name in ("gender", "age") if promise == 0.85 else ("gender",):
            given = tags[name].dropna()
            assert (given == labels[name][given.index]).mean() > promise - 0.03
        pairs = tags["tags"].dropna().explode()
        assert np.mean([tag in labels["tags"][row] for row, tag in pairs.items()]) > promise - 0.03
        coverages.append(tags["gender"].notna().mean())
    assert 0.1 < coverages[1] < coverages[0] < 1


def test_the_surest_users_are_the_ones_tagged(noisy):
    model, texts, _ = noisy
    confidence = model.tag(texts)["gender_confidence"]
    tagged = model.predict(texts, min_precision=0.9)["gender"].notna()
    assert confidence[tagged].min() >= confidence[~tagged].max()


def test_a_precision_that_everyone_reaches_tags_everyone(noisy):
    model, texts, _ = noisy
    assert model.predict(texts, min_precision=0.5).equals(model.predict(texts))


def test_a_precision_out_of_reach_tags_nobody_and_says_what_can_be_had(noisy, caplog):
    model, texts, _ = noisy
    assert model.predict(texts, min_precision=1).isna().all(axis=None)
    most = float(caplog.messages[0].split("precision of ")[1].split()[0])
    assert model.predict(texts, min_precision=most)["gender"].notna().any()
    with pytest.raises(ProfilerError, match="from 0 to 1"):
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
