"""The cuts of --min-precision, what the model records for them, and what predict reports."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from profiler import Profiler, get_task, limits
from profiler.profiling import coverage
from profiler.profiling.forms import Precision
from profiler.profiling.precision import RISK, class_cut
from profiler.profiling.record import precision_counts, record_of

USERS = get_task("users")


@pytest.fixture(scope="module")
def model(searchers):
    texts, labels = searchers(4000, noise=8)
    return Profiler().fit(texts, labels.assign(tags=labels.to_numpy().tolist()))


@pytest.fixture(scope="module")
def few_women(searchers):
    """Fresh users, of whom a tenth are women where half of the training users were."""
    texts, labels = searchers(12000, seed=1, noise=8)
    users = labels.assign(text=["\t".join(user) for user in texts])
    return users[(users["gender"] == "m") | (users.index % 9 == 0)].reset_index(drop=True)


def by_class(figures):
    return {row["class"]: row for row in figures["classes"]}


@pytest.mark.parametrize("tags", [30, 100, 300, 3000])
def test_a_precision_just_out_of_reach_is_rarely_promised_however_many_cuts_are_tried(tags):
    rng = np.random.default_rng(0)
    held_out = (precision_counts(rng.random(tags), rng.random(tags) < 0.899) for _ in range(600))
    assert np.mean([class_cut(counts, 0.9).given > 0 for counts in held_out]) <= RISK


def test_the_bound_costs_little_where_there_are_many_tags():
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.5, 1, 5000)
    cut = class_cut(precision_counts(confidence, rng.random(5000) < confidence), 0.9)
    assert 0.8 <= cut.confidence < 0.85, "tags of 0.8 and above are right nine times in ten"


def test_the_smallest_proof_is_that_of_the_exact_binomial_test():
    def proven(tags):
        return class_cut(precision_counts(np.full(tags, 0.99), np.ones(tags, bool)), 0.9).given

    assert (proven(0), proven(4), proven(28), proven(29)) == (0, 0, 0, 29)


def test_a_common_class_does_not_vouch_for_a_rare_one(caplog):
    # Of those who search for a veil, 60% are brides. Nobody else is.
    users = ["天气 预报"] * 1900 + ["头纱"] * 100
    model = Profiler().fit(users, {"bride": ["no"] * 1940 + ["yes"] * 60})
    assert model.predict(["头纱"])["bride"][0] == "yes"
    tags = model.predict(users, min_precision=0.9)
    assert tags["bride"].value_counts().to_dict() == {"no": 1900}
    classes = by_class(tags.attrs["coverage"]["targets"]["bride"])
    assert (classes["no"]["coverage"], classes["yes"]["coverage"]) == (0.95, 0)
    assert "yes (0." in caplog.text


def test_copies_of_a_user_count_once():
    rng = np.random.default_rng(0)
    users = ["".join(map(chr, rng.integers(0x4E00, 0x9FA5, 200))) for _ in range(40)]
    model = Profiler().fit(users * 6, {"label": ["a", "b"] * 120})
    record = record_of(model.model_)
    assert record.characters.users == record.confidence["label"].users == 40
    assert sum(one.given.max(initial=0) for one in record.class_precision["label"]) <= 40
    assert model.predict(users, min_precision=0.9)["label"].isna().all()


@pytest.mark.parametrize("users", [4, 12, 33, 300])
def test_no_count_in_the_record_is_of_fewer_than_five_users(searchers, users):
    texts = searchers(users)[0]
    record = record_of(Profiler().fit(texts, {"label": np.arange(users) % 2}).model_)
    steps = [np.diff(one.given, prepend=0) for one in record.class_precision["label"]]
    for one in (record.characters, record.unknown_words, record.confidence["label"]):
        steps.append(np.rint(np.diff(np.r_[0, one.below, 1]) * one.users))
    sizes = np.concatenate(steps)
    assert ((sizes == 0) | (sizes >= limits.READABLE_TERM_USERS)).all()
    assert sizes.any() == (users >= limits.READABLE_TERM_USERS)
    assert not record.precision, "pooled counts could be subtracted from those of the classes"


@pytest.mark.parametrize("target", ["gender", "tags"])
def test_the_precision_is_estimated_for_shifted_shares(model, few_women, target, caplog):
    # Users with no text say nothing of the shares.
    tags = model.predict([*few_women["text"], *[""] * 5000], min_precision=0.9)
    figures = by_class(tags.attrs["coverage"]["targets"][target])
    given = tags[target].explode()
    for label in ("f", "m"):
        true = (few_women["gender"][given.index[given == label]] == label).mean()
        assert figures[label]["tagged"] == (given == label).sum()
        assert figures[label]["estimated_precision"] == pytest.approx(true, abs=0.07)
    assert figures["f"]["estimated_precision"] < 0.7 < 0.9 < figures["f"]["held_out_precision"]
    (warning,) = [one for one in caplog.messages if one.startswith(f"{target}: the shares")]
    assert "for f (" in warning and "m (" not in warning


def test_users_like_the_training_users_bring_no_warning(model, searchers, caplog):
    tags = model.predict(searchers(3000, seed=2, noise=8)[0], min_precision=0.85)
    for figures in map(tags.attrs["coverage"]["targets"].get, ("gender", "tags")):
        assert figures["estimated_precision"] == pytest.approx(
            figures["held_out_precision"], abs=0.02
        )
    assert "falls short" not in caplog.text


def test_a_file_gets_the_figures_of_the_library(model, few_women, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(coverage, "SAMPLE_USERS", 1000)
    caplog.set_level("INFO", "profiler")
    few_women["text"].rename_axis("user_id").to_frame().to_csv(data := tmp_path / "users.csv")
    figures = USERS.predict_file(model, data, tmp_path / "tags.csv", min_precision=0.9)
    said = caplog.text
    tags = model.tag(few_women["text"], min_precision=0.9)
    assert json.loads(json.dumps(figures)) == tags.attrs["coverage"]
    assert list(pd.read_csv(tmp_path / "tags.csv")) == list(tags)
    assert list(USERS.predict(model, data, min_precision=0.9)) == list(tags)
    women = by_class(figures["targets"]["gender"])["f"]
    assert f"gender = f: {women['tagged']:,} users (coverage {women['coverage']:.1%})" in said
    assert f"estimated precision {women['estimated_precision']:.1%}" in said
    assert "held-out precision" not in said


def test_a_model_with_pooled_counts_keeps_its_one_cut_and_says_so(model, few_women, caplog):
    counts = Precision(
        np.array([0.9, 0.8, 0.0]), np.array([100, 200, 400]), np.array([97, 185, 300])
    )
    record = replace(record_of(model.model_), precision={"gender": counts}, class_precision={})
    old = Profiler()
    old.model_ = replace(model.model_, extras=model.model_.extras | {"record": record})
    tags = old.predict(few_women["text"], min_precision=0.9)
    assert (tags["gender"].notna() == (old.predict_proba(few_women["text"])[0].max(1) >= 0.8)).all()
    figures = tags.attrs["coverage"]["targets"]["gender"]
    assert (figures["min_confidence"], figures["held_out_precision"]) == (0.8, 0.925)
    assert figures["pooled"] and "estimated_precision" not in figures
    assert "only pooled counts" in caplog.text
