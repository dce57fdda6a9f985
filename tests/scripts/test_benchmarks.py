"""The benchmark's own arithmetic and bookkeeping, on which every published figure rests."""

import json
import os
import sys

import pandas as pd
import pytest

pytest.importorskip("resource", reason="the benchmark runs on POSIX")

from benchmarks import harness, scores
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
