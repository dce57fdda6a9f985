"""The analyses and `Profiler` on models of behaviour logs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import profiler
from profiler import Profiler, load, read_users
from profiler.cli.explain import explain, similar
from profiler.errors import ProfilerError
from profiler.profiling.analyses import explain_in
from profiler.profiling.analysis.titles import titles_in
from profiler.profiling.task import UserProfiling
from profiler.profiling.tokenising import choose_segmenter

USERS = 120
TITLES = {"Lip-1": "Red lipstick", "Ball-2": "Leather basketball"}
ROLES = {"item_columns": ["item", "maker"], "action_columns": ["type"], "value_columns": ["price"]}


@pytest.fixture(scope="module")
def log():
    """Events, items and users. An item shows the gender, and only the hour shows the owls."""
    random, rows = np.random.default_rng(0), []
    users = pd.DataFrame({"user_id": [f"u{n}" for n in range(USERS)]})
    users["gender"], users["owl"] = ["f", "m"] * (USERS // 2), random.choice(["no", "yes"], USERS)
    for user, gender, owl in users.to_numpy():
        own = "Lip-1" if gender == "f" else "Ball-2"
        for item in [own, own, *(f"No. {n}" for n in random.integers(40, size=6))]:
            time = f"2024-01-{random.integers(1, 29):02} {23 if owl == 'yes' else 9:02}:00:00"
            rows.append((user, time, item, random.choice(["view", "buy"]), random.integers(99)))
    events = pd.DataFrame(rows, columns=["user_id", "time", "item", "type", "price"])
    titles = TITLES | {f"No. {n}": f"Thing number{n}" for n in range(40)}
    items = pd.DataFrame({"item": list(titles), "title": list(titles.values())})
    items["maker"] = ["m0", "m0", *(f"m{n % 4}" for n in range(40))]
    return events.sample(frac=1, random_state=0), items, users


@pytest.fixture(scope="module")
def cities(log):
    return log[2][["user_id"]].assign(city=["Oslo"] * 50 + ["Lima"] * 70)


@pytest.fixture(scope="module")
def files(log, cities, tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    paths = [str(folder / f"{name}.csv") for name in ("events", "items", "users", "cities")]
    for frame, path in zip([*log, cities], paths, strict=True):
        frame.to_csv(path, index=False)
    return paths


@pytest.fixture(scope="module")
def options(files):
    roles = {name.removesuffix("s"): columns for name, columns in ROLES.items()}
    return roles | {"labels": files[2], "join": [files[1]], "jobs": 1}


@pytest.fixture(scope="module")
def trained(files, options):
    """A model without text, from ``profiler train``. Its report is beside it."""
    path = Path(files[0]).with_name("log.model")
    UserProfiling().train(files[0], output=path, report=path.with_suffix(".html"), **options)
    return str(path)


@pytest.fixture(scope="module")
def with_texts(log):
    events, items, users = log
    bios = users[["user_id"]].assign(bio=["loves knitting", "loves fishing", "red sky"] * 40)
    model = Profiler(item_columns=["item"], text_columns=["title", "bio"], n_jobs=1)
    return model.fit(events, users, join=[items, bios]), [items, bios]


def printed(command, *arguments):
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_the_planted_items_and_hours_mark_the_classes(trained, files):
    marks = printed(explain, trained, "--join", files[1], "--json")
    firsts = [(one["items"][0]["item"], one["items"][0]["name"]) for one in marks["gender"]]
    assert firsts == list(TITLES.items())
    owls = marks["owl"][1]["fields"][:2]
    assert {one["trait"] for one in owls} == {"high share of hour 23", "low share of hour 9"}
    assert "Lip-1" in printed(explain, trained)


def test_the_report_names_the_items_and_the_model_does_not(trained):
    report = Path(trained).with_suffix(".html").read_text("utf-8")
    assert "Red lipstick" in report and "Accuracy by number of events" in report
    assert load(trained).explain()["gender"][0]["items"][0]["name"] is None


def test_an_items_effect_is_that_of_leaving_out_its_events(trained, files, log):
    events, items, _ = log
    found = explain_in(trained, files[0], "u0", join=[files[1]])
    gender, owl = found["targets"]
    best = gender["items"][0]
    assert (best["item"], best["name"], best["events"]) == ("Lip-1", "Red lipstick", 2)
    rest = events.query("user_id == 'u0' and item != 'Lip-1'")
    assert best["without"] == pytest.approx(load(trained).predict_proba(rest, join=items)[0][0, 0])
    assert owl["fields"][0]["field"] == "time:time"
    assert found == load(trained).explain(events.query("user_id == 'u0'"), join=items)
    assert "Red lipstick" in printed(explain, trained, files[0], "--user", "u0", "--join", files[1])


def test_texts_are_left_out_of_their_columns_too(with_texts, log):
    model, (items, bios) = with_texts
    own = log[0].query("user_id == 'u0'")
    gender = model.explain(own, join=[items, bios], top=50)["targets"][0]

    def chance(events, items):
        return pytest.approx(model.predict_proba(events, join=[items, bios])[0][0, 0], abs=1e-9)

    without = {one["word"]: one["without"] for one in gender["words"]}
    assert without["lipstick"] == chance(own, items.replace("Red lipstick", "Red "))
    assert gender["items"][0]["without"] == chance(own.query("item != 'Lip-1'"), items)
    without = {one["field"]: one["without"] for one in gender["fields"]}
    assert without["text:title"] == chance(own, items.assign(title=""))


def test_a_long_log_is_explained_by_its_most_telling_items(trained):
    ids = ["Lip-1"] * 300 + [f"new {n}" for n in range(2_000)]
    row = {"item": ids, "maker": ["m0"] * 2300, "type": ["buy"] * 2300, "price": [1] * 2300}
    found = load(trained).explain(row | {"time": ["2024-01-01 09:00"] * 2300})
    assert not found["complete"] and found["events"] == 2300
    assert "Lip-1" in [one["item"] for one in found["targets"][0]["items"]]


def test_a_title_names_the_item_and_not_its_maker_or_its_buyer(trained, log):
    events, items, _ = log
    flat = events.merge(items).assign(user_name=lambda rows: "Dear " + rows["user_id"])
    wanted = {"item:item": ["Lip-1", "absent"], "item:maker": ["m0"]}
    found = titles_in(load(trained).model_, [flat], wanted)
    assert found == {"item:item": {"Lip-1": "Red lipstick"}, "item:maker": {}}


def test_similar_keeps_an_id_whole_and_finds_its_field(trained, files, with_texts):
    rows = printed(similar, trained, "No. 7", "--join", files[1], "--json")
    assert {row["field"] for row in rows} == {"item:item"} and all(row["name"] for row in rows)
    assert {id for id, _ in load(trained).similar("m1")} == {"m0", "m2", "m3"}
    assert "fishing" in dict(with_texts[0].similar("Knitting", field="bio"))
    with pytest.raises(ProfilerError, match="has no vector in item:item or item:maker"):
        load(trained).similar("no. 7")


def test_a_users_vector_has_every_fields_vectors(trained, files, log, tmp_path):
    model, path = load(trained), tmp_path / "vectors.csv"
    UserProfiling().predict(trained, files[0], join=[files[1]], vectors_out=path)
    vectors = model.user_vectors(log[0], join=log[1])
    widths = [v.vectors.shape[1] for v in model.model_.views.values() if hasattr(v, "vectors")]
    assert len(widths) == 2 and vectors.shape == (USERS, sum(widths))
    assert np.allclose(pd.read_csv(path).iloc[:, 1:], vectors, atol=1e-5)


def test_a_model_without_text_has_no_tokeniser(trained):
    with pytest.raises(ProfilerError, match="has no tokeniser: it learned from item:item"):
        choose_segmenter(Path(trained), None, None, None, None)
    assert "time:time" in profiler.inspect(trained)["fields"]


def test_an_audience_is_sized_by_a_joined_column(trained, files, log, cities):
    result = profiler.audience(trained, files[0], join=[files[1], files[3]], by="city")
    assert {name: one["users"] for name, one in result["groups"].items()} == {
        "Oslo": 50,
        "Lima": 70,
    }
    assert result == load(trained).audience(log[0], "city", join=[log[1], cities])


def test_an_audit_shows_the_items_of_users_without_text(files, options, log, tmp_path):
    labels = log[2][["user_id", "gender"]].head(100).copy()
    labels.loc[0, "gender"] = "m"
    labels.to_csv(tmp_path / "labels.csv", index=False)
    result = profiler.audit(files[0], **options | {"labels": tmp_path / "labels.csv"})
    suspect = result["targets"]["gender"]["suspects"][0]
    assert suspect["user_id"] == "u0" and "Lip-1" in suspect["text"]
    assert result["unlabelled"] == len(result["label_next"]) == 20
    assert result == Profiler(**ROLES, n_jobs=1).audit(log[0], labels, join=log[1])


def test_frames_give_what_the_commands_give(trained, files, log, tmp_path):
    (events, items, users), task = log, UserProfiling()
    model = clone(load(trained)).set_params(n_jobs=1).fit(events, users, join=items)
    model.save(tmp_path / "frames.model")
    tags = task.predict(trained, files[0], join=[files[1]], probabilities=True)
    for one in (model, load(tmp_path / "frames.model"), load(trained)):
        pd.testing.assert_frame_equal(one.tag(events, join=items, probabilities=True), tags)
    assert model.predict(events, join=items).loc[["u0", "u1"], "gender"].tolist() == ["f", "m"]
    figures = task.evaluate(trained, files[0], labels=files[2], join=[files[1]])
    assert model.evaluate(events, users, join=items) == figures["scores"]
    assert model.score(events, users.set_index("user_id"), join=items) == 1
    with pytest.raises(ProfilerError, match="lacks 'maker'"):
        model.predict(events)


def test_a_row_a_user_scores_as_their_events_do(trained, log):
    (events, items, _), model = log, load(trained)
    expected = model.predict_proba(events, join=items)[0]
    read = read_users(events, join=items, **ROLES).to_frame()
    lists = events.groupby("user_id", sort=False).agg(list)
    named = events.merge(items, "left").groupby("user_id", sort=False).agg(list)
    named = named.rename(columns={name.partition(":")[2]: name for name in read.columns[1:]})
    for frame, join in [
        (read, None),
        (lists, items),
        (lists.reset_index(drop=True), items),
        (named, None),
    ]:
        assert np.array_equal(model.predict_proba(frame, join=join)[0], expected)


def test_scikit_learn_splits_a_row_a_user(log):
    events, _, users = log
    read = read_users(events, labels=users, item_columns=["item"])
    scores = cross_val_score(Profiler(n_jobs=1), read.to_frame(), read.labels["gender"], cv=2)
    assert scores.tolist() == [1, 1]
    lists = events.groupby("user_id")[["item"]].agg(list).loc[users["user_id"]]
    model, y = Profiler(item_columns=["item"], n_jobs=1), (users["gender"] == "f").to_numpy()
    assert cross_val_score(model, lists.reset_index(drop=True), y, cv=2).tolist() == [1, 1]


def test_labels_of_events_must_say_whose_they_are(log):
    events, _, users = log
    with pytest.raises(ProfilerError, match="rows are of 120 users"):
        Profiler(**{"item_columns": ["item"]}).fit(events, users["gender"].tolist())
    with pytest.raises(ProfilerError, match="differ in length"):
        Profiler(item_columns="item", value_columns="price").fit(
            pd.DataFrame({"item": [["a"]], "price": [[1, 2]]}), ["f"]
        )
