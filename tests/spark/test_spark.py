"""Against two executors that are processes of their own. One file, so that one cluster serves."""

import json
import os
import re
import shlex
import shutil
import sys

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest
from click.testing import CliRunner

from profiler import ProfilerError, get_task, load
from profiler.cli.main import cli
from profiler.io.users.records import ID, TEXT
from profiler.spark import executor, score, train, training
from profiler.spark.arrow import mapped
from profiler.spark.command import session
from profiler.spark.rows import POSITION

USERS = get_task("users")


@pytest.fixture(scope="module")
def spark():
    if not shutil.which("java"):
        pytest.skip("needs Java")
    # Small data gains nothing from many tasks or from the JVM's optimising compiler.
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = "--conf spark.sql.shuffle.partitions=4 --conf spark.task.maxFailures=1"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "environ", os.environ.copy())
        os.environ["PYSPARK_SUBMIT_ARGS"] = f"{settings} pyspark-shell"
        os.environ["JAVA_TOOL_OPTIONS"] = quick
        with session("local-cluster[2,1,2048]") as spark:
            spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
            yield spark


@pytest.fixture(scope="module")
def log(members):
    """Shuffled, with a user who has no text and one with a thousand times the rows of the rest."""
    rows = members[0][["user_id", "city", "text"]]
    giant = pd.concat([rows[rows["user_id"] == "007"]] * 1000)
    odd = {"user_id": ["blank", " 001 ", None], "city": None, "text": [None, "a\nb", "lost"]}
    rows = pd.concat([rows, giant, pd.DataFrame(odd)]).sample(frac=1, random_state=0)
    days = pd.to_timedelta(np.arange(len(rows)) % 72, "h")
    return rows.assign(time=pd.Timestamp("2024-03-01") + days).reset_index(drop=True)


def distributed(spark, frame):
    return spark.createDataFrame(pa.Table.from_pandas(frame, preserve_index=False))


def alone(model, frame, folder, **options):
    frame.to_parquet(folder / "alone.parquet")
    return USERS.predict(model, folder / "alone.parquet", **options)


def assert_same(tags, expected):
    def plain(frame):
        frame = frame.astype({"user_id": str}).sort_values("user_id", ignore_index=True)
        return pd.DataFrame(pa.Table.from_pandas(frame).to_pylist())

    tags = tags if isinstance(tags, pd.DataFrame) else tags.toArrow().to_pandas()
    pd.testing.assert_frame_equal(plain(tags), plain(expected), atol=2e-4)


def run(*arguments):
    return CliRunner().invoke(cli, ["predict", *map(str, arguments)], catch_exceptions=False)


def test_events_get_the_tags_of_one_machine(spark, members, log, tmp_path):
    options = {"probabilities": True, "min_precision": 0.9}
    expected = alone(members[1], log, tmp_path, **options)
    assert len(expected) == 201
    assert_same(score(members[1], distributed(spark, log), **options), expected)


def test_the_order_of_a_user_s_texts_changes_no_tag(spark, members, log, tmp_path):
    tags = score(load(members[1]), distributed(spark, log[::-1]).repartition(3))
    assert_same(tags, alone(members[1], log, tmp_path))


def test_each_executor_reads_the_model_once(spark, members, log):
    def reads(batches):
        from profiler.spark.executor import shipped_model

        list(batches)
        yield pa.record_batch(
            {"process": [os.getpid()], "reads": [shipped_model.cache_info().misses]}
        )

    def count():
        schema = pa.schema({"process": pa.int64(), "reads": pa.int64()})
        return dict(mapped(spark.range(8, numPartitions=8), reads, schema).collect())

    before = count()
    for _ in range(2):
        assert len(score(members[1], distributed(spark, log)).collect()) == 201
    after = count()
    assert len({psutil.Process(process).ppid() for process in after}) == 2
    assert all(1 <= reads <= before.get(process, 0) + 1 for process, reads in after.items())
    assert len(spark.sparkContext.listFiles) == 1


def test_the_cluster_listens_on_loopback_alone(spark):
    spark.range(4, numPartitions=4).count()
    sockets = [c for one in psutil.Process().children(True) for c in one.net_connections("tcp")]
    addresses = {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN}
    assert addresses
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_a_frame_of_users_keeps_its_whole_number_ids(spark, coded_model, searchers, tmp_path):
    users = pd.DataFrame({"a.b": np.arange(30) + 2**62, "what `they` wrote": searchers(30, 1)[0]})
    options = {"names": True, "lang": "zh"}
    tags = score(coded_model, distributed(spark, users), vectors=True, **options).toArrow()
    assert tags["user_id"].type == pa.int64()
    expected = alone(coded_model, users, tmp_path, vectors_out=tmp_path / "v.parquet", **options)
    vectors = pd.read_parquet(tmp_path / "v.parquet").drop(columns="user_id").to_numpy()
    assert_same(tags.drop_columns("vector").to_pandas(), expected)
    assert np.allclose(tags.sort_by("user_id")["vector"].to_pylist(), vectors, atol=1e-4)


@pytest.mark.parametrize("spelling", [None, "%Y/%m/%d %H"])
def test_the_window_and_opt_outs_are_those_of_predict(spark, members, log, tmp_path, spelling):
    log = log.assign(time=log["time"].dt.strftime(spelling)) if spelling else log
    (tmp_path / "out.txt").write_text("007\n011\n")
    options = {"since": "2024-03-01 12:00", "until": "2024-03-02", "exclude": tmp_path / "out.txt"}
    expected = alone(members[1], log, tmp_path, **options)
    assert not {"007", "011"} & set(expected["user_id"])
    if spelling:
        options["exclude"] = distributed(spark, pd.DataFrame({"why": "a", "uid": ["007", "011"]}))
    assert_same(score(members[1], distributed(spark, log), **options), expected)


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        (["user_id", "text"], {}, "no column 'city'"),
        (["city", "text"], {}, "--id-column"),
        (["user_id", "city", "text"], {"since": "2024-03-01"}, "time column"),
        (["user_id", "city", "text"], {"min_precison": 0.9}, "no option 'min_precison'"),
        (["user_id", "city", "text"], {"format": "sogou"}, "lacks education"),
    ],
)
def test_a_mistake_is_found_on_the_driver(spark, members, log, columns, options, cause):
    with pytest.raises(ProfilerError, match=cause):
        score(members[1], distributed(spark, log[columns].head()), **options)


def test_training_on_a_frame_gives_the_model_of_its_file(spark, members, tmp_path):
    log, model = members
    strangers = pd.DataFrame({"user_id": ["x", "y"], "text": "天气", "city": "北京"})
    frame = distributed(spark, pd.concat([log, strangers]))
    roles = {"multi_label": "interests", "numeric": "spend", "feature": "city"}
    trained = train(frame, tmp_path / "spark.model", **roles)
    assert trained.model_.summary["data"]["reading"]["users"] == 200
    assert_same(alone(tmp_path / "spark.model", log, tmp_path), alone(model, log, tmp_path))


def test_sogou_s_unknown_stays_unknown_when_one_target_is_drawn(spark, searchers):
    texts, labels = searchers(60)
    gender = labels["gender"].map({"m": 1, "f": 2}).mask(labels.index < 10, 0)
    users = {"ID": range(60), "Age": 1, "Gender": gender, "Education": 1, "QueryList": texts}
    model = train(distributed(spark, pd.DataFrame(users)), target=3)
    assert (model.classes_.tolist(), model.scores_["Gender"]["rows"]) == (["1", "2"], 50)


def test_training_draws_labels_and_a_sample_from_frames(spark, members, monkeypatch, caplog):
    monkeypatch.setattr(training, "UNLABELLED_CHARACTERS", 1500)
    caplog.set_level("INFO", "profiler")
    log = members[0].astype({"user_id": int})
    labels = log.loc[log["user_id"] < 60, ["user_id", "gender"]].astype({"user_id": float})
    events = distributed(spark, log[["user_id", "text"]].rename(columns={"user_id": "uid"}))
    opted_out = distributed(spark, pd.DataFrame({"uid": range(10)}))
    model = train(events, labels=distributed(spark, labels), unlabelled=events, exclude=opted_out)
    assert model.scores_["gender"]["rows"] == 50
    assert model.predict([["口红色号", "连衣裙新款"]])["gender"].tolist() == ["f"]
    (sampled,) = [one.args[0] for one in caplog.records if "unlabelled users too" in one.msg]
    assert 30 < int(sampled) < 110


def test_the_command_writes_the_file_that_predict_does(spark, members, log, tmp_path):
    (folder := tmp_path / "log [1] 日志%20").mkdir()
    log[:900].to_parquet(folder / "a.parquet")
    log[900:].to_parquet(folder / "b.parquet")
    results = []
    for name, more in [("one", []), ("many", ["--spark", "local"])]:
        outputs = ["-o", tmp_path / f"{name}.parquet", "--vectors-out", tmp_path / f"{name}.csv"]
        results.append(run(members[1], folder, *outputs, "--min-precision", 0.9, "--json", *more))
        assert "1 rows have no user id" in results[-1].stderr
    assert json.loads(results[0].stdout) == json.loads(results[1].stdout)
    for read, suffix in [(pd.read_parquet, "parquet"), (pd.read_csv, "csv")]:
        one, many = (read(tmp_path / f"{name}.{suffix}") for name in ("one", "many"))
        pd.testing.assert_frame_equal(many, one, atol=2e-4)


def test_the_precision_is_estimated_for_a_remote_output_too(spark, members, log, tmp_path):
    log.to_parquet(data := tmp_path / "log.parquet")
    options = "--min-precision", 0.7, "--json"
    local = run(members[1], data, "-o", tmp_path / "one.parquet", *options)
    remote = run(members[1], data, "-o", (tmp_path / "many").as_uri(), "--spark", "local", *options)
    expected, found = (json.loads(one.stdout)["targets"] for one in (local, remote))
    for name in ("age", "interests"):
        one, many = (pd.DataFrame(figures[name]["classes"]) for figures in (expected, found))
        assert one["estimated_precision"].notna().any()
        pd.testing.assert_frame_equal(many, one, atol=2e-4)
    assert list(pd.read_parquet(tmp_path / "many")) == list(
        pd.read_parquet(tmp_path / "one.parquet")
    )


def test_the_executors_write_a_uri(spark, members, log, tmp_path):
    expected = alone(members[1], log, tmp_path)
    uris = (tmp_path / "alone.parquet").as_uri(), "-o", (tmp_path / "tags").as_uri()
    result = run(members[1], *uris, "--spark", "local", "--json")
    assert json.loads(result.stdout)["targets"]["age"]["tagged"] == 200
    again = run(members[1], *uris, "--spark", "local")
    assert (again.exit_code, "already exists" in again.stderr) == (2, True)
    assert_same(pd.read_parquet(tmp_path / "tags"), expected)


def test_a_failure_on_an_executor_is_one_message_and_no_output(spark, members, log, tmp_path):
    log.astype({"time": str}).replace("2024-03-02 05:00:00", "soon").to_parquet(
        tmp_path / "in.parquet"
    )
    (out := tmp_path / "out.parquet").write_text("yesterday")
    result = run(
        members[1], tmp_path / "in.parquet", "-o", out, "--since", "2024-03-01", "--spark", "local"
    )
    assert result.exit_code == 2
    assert result.stderr.splitlines()[-1].endswith("column time: 'soon' is not a date")
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("yesterday", 2)


def test_the_command_refuses_before_it_starts_spark(members, tmp_path, monkeypatch):
    arguments = (
        members[1],
        members[1].with_name("log.csv"),
        "-o",
        tmp_path / "out.parquet",
        "--spark",
        "local",
    )
    assert "reads Parquet" in run(*arguments).stderr
    assert "got 'locl'" in run(*arguments, "--spark", "locl").stderr
    assert "no --jobs" in run(*arguments, "--jobs", 2).stderr
    for name in ("profiler.spark", "profiler.spark.command"):
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pyspark", None)
    assert 'pip install ".[spark]"' in run(*arguments).stderr


def test_a_partition_is_cut_between_users_even_if_their_ids_share_a_hash(monkeypatch):
    monkeypatch.setattr(executor, "BATCH_CHARACTERS", 1)
    seen = []
    monkeypatch.setattr(executor, "shipped_model", lambda name: None)
    monkeypatch.setattr(executor, "tagged", lambda _, users, *rest: seen.append(users) or users)
    rows = {
        ID: [*"aabcbcd"],
        TEXT: [*"2153647"],
        POSITION: [2, 1, 5, 3, 6, 4, 7],
        executor.HASH: [1, 1, 2, 2, 2, 2, 3],
    }
    batches = iter(pa.table(rows).to_batches(3))
    list(executor.tag_partition("", None, False, pa.schema({ID: pa.string()}), batches))
    assert len(seen) > 1
    texts = pd.concat(seen)[[ID, TEXT]].to_numpy().tolist()
    assert texts == [["a", "1\t2"], ["b", "5\t6"], ["c", "3\t4"], ["d", "7"]]


def test_the_manuals_examples_run(spark, snippets, coded_model, searchers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, labels = searchers(60)
    labels = labels.assign(user_id=[f"u{n}" for n in range(60)])
    labels[:40].to_parquet("labels.parquet")
    labels[["user_id"]].assign(text=texts).explode("text").to_parquet("log.parquet", index=False)
    shutil.copy(coded_model, "sogou.model")
    (tmp_path / "opted_out.txt").write_text("u7\n")
    # The cluster was started in another folder.
    code = "".join(snippets("spark.md", "python"))
    exec(re.sub(r'"(\w+\.parquet)"', lambda name: repr(str(tmp_path / name[1])), code), {})
    assert len(pd.read_parquet("tags.parquet")) == 59
    assert load("new.model").scores_["gender"]["rows"] == 40
    (tmp_path / "log").mkdir()
    shutil.copy("log.parquet", "log")
    command = shlex.split(snippets("spark.md", "sh")[1].splitlines()[0])
    shutil.rmtree("tags.parquet")
    assert run(*command[2:]).exit_code == 0
    assert len(pd.read_parquet("tags.parquet")) == 60
