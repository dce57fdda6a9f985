"""The benchmark's own arithmetic and bookkeeping, on which every published figure rests."""

import json
import os
import sys

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("resource", reason="the benchmark runs on POSIX")

from benchmarks import harness, logs, scores
from benchmarks.methods import Trial
from benchmarks.process import measure


@pytest.fixture
def make_bench(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "CACHE", tmp_path)
    return lambda reuse_peers=False: harness.Bench(tmp_path, [], 1, reuse_peers)


def test_a_command_runs_once_unless_its_time_is_spoilt_by_sharing_cores(make_bench):
    bench = make_bench()
    [shared] = bench.together(bench.peer, ["this"])
    alone = bench.peer("this")

    assert alone is not shared
    assert bench.peer("this") is alone
    assert bench.together(bench.peer, ["this"])[0] is alone


def test_peers_are_reused_only_when_asked_and_the_output_says_so(make_bench, capsys):
    make_bench().peer("this")
    bench = make_bench()
    with bench.report.section("fresh"):
        latest = bench.peer("this")
    assert "earlier run" not in capsys.readouterr().out

    bench = make_bench(reuse_peers=True)
    with bench.report.section("reused"):
        assert bench.peer("this") == latest
    assert "earlier run" in capsys.readouterr().out


def test_a_missed_target_is_on_disk_before_its_section_ends(make_bench):
    report = make_bench().report
    with report.section("speed"):
        report.at_most("ratio", 0.51, 0.5)
        report.at_least("ratio", 3, 3)
        targets = json.loads(report.path.read_text("utf-8"))["sections"]["speed"]["targets"]

    assert [target["result"] for target in targets] == ["missed", "met"]


def test_a_failed_command_gives_an_error_and_no_figure():
    with pytest.raises(RuntimeError, match="exited with 1:\nno luck"):
        measure([sys.executable, "-c", "raise SystemExit('no luck')"], os.environ)


def test_scores_match_users_by_id_and_leave_out_unknown_labels(tmp_path):
    tags = tmp_path / "tags.csv"
    tags.write_text(
        "user_id,sex,sex_probability_f,sex_probability_m\n"
        "3,m,0.35,0.65\n007,f,0.95,0.05\n2,f,0.95,0.05\n4,f,0.55,0.45\n5,,,\n",
        "utf-8-sig",
    )
    truth = pd.DataFrame({"sex": ["f", "m", "m", None, "f"]}, ["007", "2", "3", "4", "5"])
    trials = [Trial(None, None, tags, truth)]

    assert scores.accuracy(trials) == 0.5
    assert scores.macro_f1(trials) == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert scores.calibration_errors(trials) == {"sex": pytest.approx((0.9 + 0.35) / 3)}


def test_log_loss_leaves_out_untrained_classes_and_punishes_a_missing_tag(tmp_path):
    tags = tmp_path / "tags.csv"
    tags.write_text(
        "user_id,sex,sex_probability_f,sex_probability_m\n1,m,0.25,0.75\n2,f,0.5,0.5\n3,,,\n4,f,1,0\n"
    )
    truth = pd.DataFrame({"sex": ["f", "m", "f", "other"]}, ["1", "2", "3", "4"])

    loss = scores.log_loss([Trial(None, None, tags, truth)])

    assert loss == pytest.approx(-np.log([0.25, 0.5, scores.LEAST_PROBABILITY]).mean())


@pytest.fixture
def tafeng(tmp_path):
    """A log of tafeng's layout: 100 users with two events each, of whom ten are of a rare class."""
    folder, users = tmp_path / "events" / "tafeng", np.arange(100)
    folder.mkdir(parents=True)
    events = pd.DataFrame({"user_id": users.repeat(2), "PRODUCT_ID": ["007", "8"] * 100})
    events.to_csv(folder / "events.csv.gz", index=False)
    labels = pd.DataFrame({"user_id": users, "age_group": np.where(users < 10, "rare", "usual")})
    labels.to_csv(folder / "users.csv.gz", index=False)


def test_a_log_trains_without_the_test_users_and_without_rare_classes(make_bench, tafeng):
    split = logs.log_split(make_bench(), "tafeng")

    train, test, labels = (pd.read_csv(path) for path in (split.train, split.test, split.labels))
    assert set(test["user_id"]) == set(split.truth.index.astype(int)) == set(range(0, 100, 5))
    assert set(train["user_id"]) == set(labels["user_id"]) == set(range(100)) - set(test["user_id"])
    assert labels["age_group"].value_counts().to_dict() == {"usual": 72}
    assert split.truth["age_group"].value_counts().to_dict() == {"usual": 18, "rare": 2}


def test_the_long_log_is_unsorted_and_has_exactly_the_users_that_it_claims(make_bench, tafeng):
    bench = make_bench()
    with bench.report.section("long"):
        path, ids = logs.shuffled_copies(bench, 450)

    log = pd.read_csv(path, dtype=str)
    assert len(log) == 450
    assert not log["user_id"].astype(int).is_monotonic_increasing
    assert sorted(ids) == sorted(set(log["user_id"]))
    assert set(log["PRODUCT_ID"]) == {"007", "8"}


def test_the_lightgbm_peer_aggregates_each_user():
    pytest.importorskip("lightgbm")
    from benchmarks.peers.aggregates import aggregates
    from benchmarks.peers.log_script import Columns

    log = pd.DataFrame(
        {
            "user_id": pd.Categorical([2, 1, 2]),
            "item": ["a", "a", "a"],
            "price": [1.0, 5.0, 3.0],
            "at": ["1970-01-02 06:00", "1970-01-01 00:00", "1970-01-03 06:00"],
        }
    )

    second = aggregates(log, Columns(["item"], ["price"], "at")).loc[2].tolist()

    hours, weekdays = np.eye(24)[6], [0, 0, 0, 0, 0.5, 0.5, 0]
    assert second == pytest.approx([2, 1, 2, 2**0.5, 1, 3, 4, *hours, *weekdays, 1.25, 2.25])
