"""Against two executors that are processes of their own. One file, so that one cluster serves."""

import json
import os
import re
import shlex
import shutil
import sys
import uuid
import warnings
import zlib
from datetime import date
from decimal import Decimal
from importlib.machinery import PathFinder
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from click.testing import CliRunner
from pyspark import SparkFiles
from pyspark.sql import functions

from profiler import ProfilerError, get_task, load
from profiler.cli.main import cli
from profiler.errors import AmbiguousError
from profiler.io import ids
from profiler.io.formats.cells import as_text
from profiler.io.schema import Schema
from profiler.io.users.records import ID, TEXT
from profiler.profiling.inputs import schema_of
from profiler.spark import cells, executor, score, train, training
from profiler.spark.arrow import explained, mapped
from profiler.spark.command import session
from profiler.spark.finishing import Finisher
from profiler.spark.rows import POSITION

USERS = get_task("users")
_OWN_WARNINGS = ["PySpark does not yet fully support pandas"]
if pyspark.__version__.startswith("3."):  # It uses distutils, and leaves its sockets unclosed.
    _OWN_WARNINGS += ["distutils Version classes", "unclosed <socket"]
pytestmark = [pytest.mark.filterwarnings(f"ignore:{message}") for message in _OWN_WARNINGS]


@pytest.fixture(scope="module")
def spark():
    if not shutil.which("java"):
        pytest.skip("needs Java")
    # Small data gains nothing from many tasks or from the JVM's optimising compiler.
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = "--conf spark.sql.shuffle.partitions=4 --conf spark.task.maxFailures=1"
    # By default a task waits three seconds for the executor that has its data.
    settings += " --conf spark.locality.wait=0"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "environ", os.environ.copy())
        os.environ["PYSPARK_SUBMIT_ARGS"] = f"{settings} pyspark-shell"
        os.environ["JAVA_TOOL_OPTIONS"] = quick
        with session("local-cluster[2,1,2048]") as spark:
            spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
            # No result may depend on this.
            spark.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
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
    """Through a file, which every version of Spark reads alike."""
    is_table = isinstance(frame, pa.Table)
    table = frame if is_table else pa.Table.from_pandas(frame, preserve_index=False)
    path = Path(SparkFiles.getRootDirectory(), f"{uuid.uuid4()}.parquet")
    pq.write_table(table, path, coerce_timestamps="us", row_group_size=500)
    return spark.read.parquet(str(path))


def collected(frame):
    return pd.DataFrame([row.asDict() for row in frame.collect()])


def alone(model, frame, folder, **options):
    frame.to_parquet(folder / "alone.parquet")
    return USERS.predict(model, folder / "alone.parquet", **options)


def assert_same(tags, expected):
    def plain(frame):
        frame = frame.astype({"user_id": str}).sort_values("user_id", ignore_index=True)
        return pd.DataFrame(pa.Table.from_pandas(frame).to_pylist())

    tags = tags if isinstance(tags, pd.DataFrame) else collected(tags)
    pd.testing.assert_frame_equal(plain(tags), plain(expected), atol=2e-4)


def run(*arguments):
    return CliRunner().invoke(cli, ["predict", *map(str, arguments)], catch_exceptions=False)


def run_both(model, data, folder, *options):
    """Check that --spark writes what predict does. Return that, and what each run said."""
    one = run(model, data, "-o", folder / "one.csv", *options)
    many = run(model, data, "-o", folder / "many.csv", *options, "--spark", "local")
    assert (one.exit_code, many.exit_code) == (0, 0), one.stderr + many.stderr
    tags = [pd.read_csv(folder / f"{name}.csv", dtype={"user_id": str}) for name in ("one", "many")]
    pd.testing.assert_frame_equal(*tags, atol=2e-4)
    return tags[1], " ".join(one.stderr.split()), " ".join(many.stderr.split())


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
    options |= {"id_column": "a.b"}
    tags = collected(score(coded_model, distributed(spark, users), vectors=True, **options))
    assert tags["user_id"].dtype == "int64"
    expected = alone(coded_model, users, tmp_path, vectors_out=tmp_path / "v.parquet", **options)
    vectors = pd.read_parquet(tmp_path / "v.parquet").drop(columns="user_id").to_numpy()
    assert_same(tags.drop(columns="vector"), expected)
    assert np.allclose(tags.sort_values("user_id")["vector"].tolist(), vectors, atol=1e-4)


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
        (["user_id", "city", "text"], {"no_id": True}, "--no-id works on Spark only"),
        (["user_id", "city", "text"], {"id_from_file": True}, "--id-from-file works on Spark"),
        (["user_id", "city", "text"], {"header": False}, "no --header"),
        (["user_id", "city", "text"], {"quotes": True}, "no --quotes"),
        (["user_id", "city", "text"], {"vectors_out": "v.csv"}, "no option .vectors_out"),
    ],
)
def test_a_mistake_is_found_on_the_driver(spark, members, log, columns, options, cause):
    with pytest.raises(ProfilerError, match=cause):
        score(members[1], distributed(spark, log[columns].head()), **options)


def test_training_on_a_frame_gives_the_model_of_its_file(spark, members, tmp_path):
    log = members[0]
    strangers = pd.DataFrame({"user_id": ["x", "y"], "text": "天气", "city": "北京"})
    frame = distributed(spark, pd.concat([log, strangers]))
    roles = {"target": ["gender", "age"], "multi_label": "interests", "numeric": "spend"}
    roles |= {"feature": "city"}
    trained = train(frame, tmp_path / "spark.model", **roles)
    assert trained.model_.summary["data"]["rows"] == 200
    pd.concat([log, strangers]).to_parquet(tmp_path / "log.parquet", index=False)
    model = USERS.train(tmp_path / "log.parquet", **roles)
    assert schema_of(trained.model_) == schema_of(model)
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
    model = train(events, labels=distributed(spark, labels), exclude=opted_out)
    assert model.scores_["gender"]["rows"] == 50
    assert model.predict([["口红色号", "连衣裙新款"]])["gender"].tolist() == ["f"]
    (sampled,) = [one.args[0] for one in caplog.records if "unlabelled users too" in one.msg]
    share = 2 * 1500 / log["text"].str.len().sum()
    drawn = [user for user in range(60, 200) if zlib.crc32(b"%d" % user) < share * 2**32]
    assert int(sampled) == len(drawn) < 110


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
    assert "no --header" in run(*arguments, "--no-header").stderr
    assert "no --jobs" in run(*arguments, "--jobs", 2).stderr
    for name in ("profiler.spark", "profiler.spark.command"):
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pyspark", None)
    assert "pip install pyspark" in run(*arguments).stderr


def test_a_partition_is_cut_between_users_even_if_their_ids_share_a_hash(monkeypatch):
    monkeypatch.setattr(executor, "BATCH_CHARACTERS", 1)
    seen = []
    monkeypatch.setattr(executor, "shipped_model", lambda name: None)
    monkeypatch.setattr(
        executor,
        "tagged",
        lambda _, ids, inputs, *rest: seen.append(inputs.assign(**{ID: ids})) or seen[-1],
    )
    rows = {
        ID: [*"aabcbcd"],
        TEXT: [*"2153647"],
        POSITION: [2, 1, 5, 3, 6, 4, 7],
        executor.HASH: [1, 1, 2, 2, 2, 2, 3],
    }
    batches = iter(pa.table(rows).to_batches(3))
    finisher = Finisher("", [Schema([])], {})
    tagger = executor.PartitionTagger("", None, False, pa.schema({ID: pa.string()}), finisher, [])
    list(tagger.tag(batches))
    assert len(seen) > 1
    texts = pd.concat(seen)[[ID, "text"]].to_numpy().tolist()
    assert texts == [["a", "1\t2"], ["b", "5\t6"], ["c", "3\t4"], ["d", "7"]]


def test_cells_and_ids_are_spelled_as_those_of_files(spark):
    odd = [
        " 7\r\n",
        "7.0\n",
        '="007"',
        '="a\rb"',
        '="7.0\n"',
        "\u200b7\ufe0f",
        "\u3000甲\xa0",
        "-7.00",
    ]
    odd += [" NULL ", "\\N", "Nan", "a-b_c", "7.5", "$1", None]
    odd += [one for c in map(chr, range(128)) for one in (f"{c}7", f"7{c}", f"7{c}0")]
    columns = {
        "text": pa.array(odd),
        "decimal": pa.array(map(Decimal, ["0", "70", "7.50", "-100"]), pa.decimal128(30, 10)),
        "whole": pa.array([Decimal(100), Decimal(10**19 + 1)], pa.decimal128(20)),
        "float": pa.array([7.0, 13800138000.0, 0.5, float("nan")]),
        "bytes": pa.array([b"u1", b"\xff\xfe", b"\xff\xfd", "甲".encode()]),
        "list": pa.array([[1.0, 2.5], []]),
    }
    rows = np.arange(len(odd))
    table = pa.table({name: one.take(rows % len(one)) for name, one in columns.items()})
    frame = distributed(spark, table)
    texts = [cells.as_text(frame[one.name], one.dataType) for one in frame.schema]
    found = zip(*frame.select(*map(cells.clean_ids, texts)).collect(), strict=True)
    for column, own in zip(table.columns, found, strict=True):
        expected = ids.clean_ids(as_text(column).to_pandas(), str).tolist()
        assert ["" if user in cells.NO_ID else user for user in own] == expected


def test_rounded_ids_are_refused_wherever_they_are(spark, coded_model):
    users = pd.DataFrame({"user_id": [*map(str, range(1500)), "1.38E+17"], "text": "天气"})
    with pytest.raises(ProfilerError, match="rounded"):
        score(coded_model, distributed(spark, users.tail(3)))
    with pytest.raises(ProfilerError, match="rounded"), explained():
        score(coded_model, distributed(spark, users)).collect()


def test_an_opt_out_takes_the_matching_column_and_fails_safe(spark, coded_model):
    users = pd.DataFrame({"uid": ["007", "AB1", "１２", "1", "2", " null"], "text": "天气"})
    listed = distributed(spark, pd.DataFrame({"id": [1, 2, 3], "uid": ["7.0", "ab1", "12"]}))
    tags = score(coded_model, distributed(spark, users), exclude=listed)
    assert sorted(collected(tags)["user_id"]) == ["1", "2"]


def test_instants_are_compared_as_instants_by_spark_itself(spark, coded_model):
    times = pd.to_datetime(["2024-02-29 15:59Z", "2024-02-29 16:00Z", "2024-03-01 16:00Z"])
    users = pd.DataFrame({"uid": [*"abc"], "text": "天气", "time": times})
    frame, day = distributed(spark, users), {"since": "2024-03-01", "until": "2024-03-01"}
    with pytest.raises(ProfilerError, match="--timezone"):
        score(coded_model, frame, **day)
    tags = score(coded_model, frame, timezone="Asia/Shanghai", **day)
    assert collected(tags)["user_id"].tolist() == ["b"]
    spelled = frame.select(cells.as_text(frame["time"], frame.schema["time"].dataType))
    assert spelled.first()[0] == "2024-02-29 15:59:00Z"


def test_scoring_skips_files_and_runs_no_python_before_the_shuffle(spark, coded_model, capsys):
    users = pd.DataFrame({"uid": [*"ab"], "text": "天气", "dt": [date(2024, 3, n) for n in (1, 2)]})
    unread = functions.struct(functions.raise_error("an unused column was read").cast("int"))
    frame = distributed(spark, users).withColumn("extra", unread)
    filters = list(warnings.filters)
    tags = score(coded_model, frame, since="2024-03-01 12:00")
    assert warnings.filters == filters
    tags.explain("formatted")
    plan = capsys.readouterr().out
    assert "GreaterThanOrEqual(dt,2024-03-02)" in plan
    assert len(re.findall(r"(?m)^\(\d+\) \w*(?:Arrow|Python)", plan)) == 1
    assert collected(tags)["user_id"].tolist() == ["b"]
    # An editable install is found only after every folder on the path, and this is one of them.
    assert PathFinder.find_spec("profiler", [SparkFiles.getRootDirectory()]) is None


def test_two_readings_are_refused_with_options_that_work(spark, coded_model):
    users = pd.DataFrame({"uid": [*"abcd"], "user_id": [*"xxyy"], "text": "天气"})
    with pytest.raises(AmbiguousError) as refusal:
        score(coded_model, distributed(spark, users))
    assert {one["id_column"] for one in refusal.value.readings.values()} == {"uid", "user_id"}


def test_a_model_keeps_the_frame_s_schema_and_scoring_follows_it(
    spark, searchers, tmp_path, caplog
):
    caplog.set_level("INFO", "profiler")
    texts, labels = searchers(60)
    users = labels.assign(
        member=[f"m{n:02}" for n in range(60)],
        title=[json.dumps(one[:1]) for one in texts],
        body=[one[1:] for one in texts],
        text="天气",
        income=np.arange(60) % 23 * 100 + 5000,
        time=pd.Timestamp("2024-02-29 17:00Z"),
    )
    frame, path = distributed(spark, users), tmp_path / "new.model"
    others = distributed(spark, pd.DataFrame({"words": [" ".join(t) for t in searchers(9, 5)[0]]}))
    options = {"id_column": "member", "text_column": ["title", "body"], "timezone": "+08:00"}
    model = train(frame, path, unlabelled=others, target="gender", feature="income", **options)
    schema = schema_of(model.model_)
    assert (schema.columns, schema.texts) == (list(users), ["title", "body"])
    assert (schema.targets, schema.timezone) == (["gender"], "+08:00")
    assert "the DataFrame: read 60 rows as 60 users (id: member; text: title, body" in caplog.text
    assert "Learning from 9 unlabelled users" in caplog.text
    day = {"since": "2024-03-01"}
    assert_same(score(path, frame, **day), alone(path, users, tmp_path, **day))
    with pytest.raises(ProfilerError, match=r"'income'.*far outside"):
        score(path, frame.withColumn("income", frame["income"] * 1000))


def test_training_checks_its_output_before_it_reads(tmp_path):
    (tmp_path / "notes.txt").write_text("keep me")
    with pytest.raises(ProfilerError, match="is not a model"):
        train(None, tmp_path / "notes.txt")


def test_the_command_reads_folders_as_columns_and_counts_as_predict_does(spark, members, tmp_path):
    days = {
        "dt=2024-02-29/city=杭州": ["gone", "early"],
        "dt=2024-03-01/city=杭州": ["001", "002", "003"],
        "dt=2024-03-01/city=西安": ["002", "002", "004"],
        "dt=2024-03-02/city=西安": [5, 6],
    }
    for day, users in days.items():
        (folder := tmp_path / "log" / day).mkdir(parents=True)
        unused = pa.array([1] * len(users), pa.time64("ns"))
        table = pa.table({"user_id": users, "text": ["天气"] * len(users), "spent": unused})
        pq.write_table(table, folder / "part-0.parquet")
    (tmp_path / "out.txt").write_text("3\ngone\nnobody\n")
    options = "--since", "2024-03-01", "--exclude", tmp_path / "out.txt"
    tags, *said = run_both(members[1], tmp_path / "log", tmp_path, *options)
    assert tags["user_id"].tolist() == ["001", "002", "004", "5", "6"]
    counts = "10 rows as 5 users", "2 rows are outside", "2 users were excluded", "1 of the ids"
    for count in (*counts, "1 users have several values of 'city'"):
        assert [count in one for one in said] == [True, True], count


@pytest.mark.parametrize(
    ("option", "users"), [("--no-id", ["2", "4"]), ("--id-from-file", ["ann", "bo"])]
)
def test_the_command_numbers_rows_or_names_users_by_file(
    spark, coded_model, tmp_path, option, users
):
    (tmp_path / "log").mkdir()
    times = pd.to_datetime(["2024-02-29 23:00", "2024-03-01 01:00"]).as_unit("ns")
    for name, zone in [("ann", None), ("bo", "Asia/Shanghai")]:
        rows = pd.DataFrame({"text": ["口红色号", "显卡排行"], "time": times.tz_localize(zone)})
        rows.to_parquet(tmp_path / "log" / f"{name}.parquet")
    tags, *_ = run_both(coded_model, tmp_path / "log", tmp_path, option, "--since", "2024-03-01")
    assert tags["user_id"].tolist() == users


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A log whose cells list items, a chain of tables, and a model that was trained on files."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("shop")
    users = np.repeat(np.arange(80), 8)
    first, second = random.integers(12, size=(2, 640)) + 8 * (users % 2)
    hours = random.integers(3, size=640) * 24 + np.where(users % 2, 22, 9)
    events = {
        "user_id": users,
        "item.id": [
            f"i{a}|i{b}" if a % 2 else f" i{a}" for a, b in zip(first, second, strict=True)
        ],
        "type": random.choice(["view", "buy"], 640),
        "amount": np.where(first % 3, first * 1.5, np.nan),
        "time": pd.Timestamp("2024-03-01") + pd.to_timedelta(hours, "h"),
    }
    people = {"user_id": np.arange(78.0), "bio": ["爱看球", "爱逛街", "(空)"] * 26}
    tables = {
        "events": pd.DataFrame(events).sample(frac=1, random_state=0),
        # The last two items and users are not listed.
        "items": pd.DataFrame(
            {"item.id": [f"i{n}" for n in range(18)], "shop": np.arange(18) // 5}
        ),
        "shops": pd.DataFrame({"shop": range(4), "title": ["篮球", "显卡", "口红", "面膜"]}),
        "people": pd.DataFrame(people).assign(city=["杭州", "西安"] * 39),
        "labels": pd.DataFrame({"user_id": range(60), "gender": ["m", "f"] * 30}),
    }
    paths = {name: folder / f"{name}.parquet" for name in tables}
    for name, table in tables.items():
        table.to_parquet(paths[name], index=False)
    roles = {"item_column": ["item.id", "shop"], "action_column": "type", "value_column": "amount"}
    roles |= {"text_column": ["title", "bio"], "feature": "city", "jobs": 1}
    joins = [paths[name] for name in ("items", "shops", "people")]
    USERS.train(paths["events"], folder / "model", labels=paths["labels"], join=joins, **roles)
    return SimpleNamespace(**tables, paths=paths, joins=joins, roles=roles, model=folder / "model")


def test_a_behaviour_log_is_joined_and_tagged_as_its_files_are(spark, shop, tmp_path):
    options = {"probabilities": True, "since": "2024-03-02"}
    expected = alone(shop.model, shop.events, tmp_path, join=shop.joins, **options)
    events, people = distributed(spark, shop.events[::-1]), distributed(spark, shop.people)
    joins = [distributed(spark, shop.items), shop.paths["shops"], (people, "user_id")]
    assert_same(score(shop.model, events, join=joins, **options), expected)
    with pytest.raises(ProfilerError, match=r"lacks 'bio', 'city'.*--join"):
        score(shop.model, events, join=joins[:2])
    twice = pd.concat([shop.items, shop.items[3:4].assign(**{"item.id": "i3 "})])
    with pytest.raises(ProfilerError, match=r"2 rows whose 'item\.id' is 'i3'"):
        score(shop.model, events, join=[distributed(spark, twice), *joins[1:]])


def test_the_command_joins_a_behaviour_log_and_reports_as_predict_does(spark, shop, tmp_path):
    (folder := tmp_path / "log").mkdir()
    shop.events[:300].to_parquet(folder / "a.parquet", index=False)
    zoned = shop.events[300:].assign(time=lambda rows: rows["time"].dt.tz_localize("Asia/Shanghai"))
    zoned.to_parquet(folder / "b.parquet", index=False)
    joins = [word for path in shop.joins for word in ("--join", path)]
    tags, *said = run_both(shop.model, folder, tmp_path, *joins, "--probabilities")
    one, many = (re.findall(r"joined \S+ by .*? are unmatched", text) for text in said)
    assert (len(tags), many) == (80, one)
    assert "16 of 640 rows (2.5%)" in many[2]
    refused = run(shop.model, folder, *joins, "-o", shop.joins[0], "--spark", "local")
    assert refused.exit_code == 2
    assert list(pd.read_parquet(shop.joins[0])) == list(shop.items)


def test_training_on_a_joined_log_gives_the_model_of_its_files(spark, shop, tmp_path):
    # Spark gives the driver the users in the order of their ids.
    log = shop.events.sort_values("user_id", key=lambda ids: ids.astype(str), kind="stable")
    log.to_parquet(tmp_path / "log.parquet", index=False)
    options = {"labels": shop.paths["labels"], "join": shop.joins, **shop.roles}
    model = USERS.train(tmp_path / "log.parquet", **options)
    options["join"] = [distributed(spark, shop.items), *shop.joins[1:]]
    options["labels"] = distributed(spark, shop.labels)
    trained = train(distributed(spark, log), **options).model_
    assert schema_of(trained) == schema_of(model)
    counts = [one.summary["data"]["reading"]["joins"] for one in (trained, model)]
    assert [join["unmatched"] for join in counts[0]] == [join["unmatched"] for join in counts[1]]
    tags = (
        alone(one, log, tmp_path, join=shop.joins, probabilities=True) for one in (trained, model)
    )
    assert_same(*tags)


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
