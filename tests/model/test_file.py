import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from profiler import Profiler, ProfilerError, get_task, limits, load
from profiler.model import file

KEPT = Path(__file__).with_name("formats")
MODEL = KEPT / "1.model"


def repack(path, change, seal=True):
    """Copy the kept model with a changed description, as a careless or a careful editor would."""
    with zipfile.ZipFile(MODEL) as source, zipfile.ZipFile(path, "w") as copy:
        manifest = json.loads(source.read(file.MANIFEST))
        change(manifest)
        copy.writestr(file.MANIFEST, json.dumps(manifest))
        for name in source.namelist()[1:-1]:
            copy.writestr(name, source.read(name))
        copy.writestr(file.SEAL, file._seal(copy) if seal else source.read(file.SEAL))
    return path


def test_the_library_tags_with_a_format_1_model_as_it_did():
    expected = json.loads((KEPT / "1.json").read_text("utf-8"))
    found = load(MODEL).tag(pd.DataFrame(expected["users"]), probabilities=True)
    for name, column in expected["tags"].items():
        if isinstance(column[0], float):
            np.testing.assert_allclose(found[name].astype(float), column, atol=2e-4, rtol=1e-5)
        else:
            assert found[name].tolist() == column


def test_it_holds_json_and_numbers_and_no_rare_term(searchers, tmp_path):
    users, labels = searchers(60)
    users[:4] = [[*user, *["秘密"] * 9, "hunter2"] for user in users[:4]]
    for recipe in ("auto", "classic"):
        Profiler(recipe).fit(users, labels).save(tmp_path / "m")
        with zipfile.ZipFile(tmp_path / "m") as archive:
            manifest = json.loads(archive.read(file.MANIFEST))
            assert {name.partition("/")[0] for name in archive.namelist()} == {
                "model.json",
                "arrays",
                "seal",
            }
        text = json.dumps(manifest, ensure_ascii=False)
        assert "篮球" in text
        assert "秘密" not in text and "hunter2" not in text and "篮球直播" not in text


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[: len(whole) // 2],
        lambda whole: b"",
        lambda whole: b"\x80\x04cos\nsystem\n.",
        lambda whole: whole[:-20_000] + bytes([whole[-20_000] ^ 1]) + whole[-19_999:],
    ],
)
def test_a_damaged_or_foreign_file_is_one_error(tmp_path, damage):
    (tmp_path / "m").write_bytes(damage(MODEL.read_bytes()))
    with pytest.raises(ProfilerError, match="is not a model, or is damaged"):
        load(tmp_path / "m")


def test_an_edit_is_noticed(tmp_path):
    with pytest.raises(ProfilerError, match="changed after it was saved"):
        load(repack(tmp_path / "m", lambda manifest: manifest.update(note=1), seal=False))


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ProfilerError, match=r"version 99 .* upgrade"):
        load(repack(tmp_path / "m", lambda manifest: manifest.update(version=99), seal=False))


def test_a_file_goes_through_the_migrations_since_its_format(tmp_path, monkeypatch):
    def noting(version):
        def migrate(manifest, arrays):
            summary = manifest["model"]["fields"]["summary"]["items"]
            summary["migrated"] = [*summary.get("migrated", []), version]

        return migrate

    load(MODEL).save(tmp_path / "today")
    today = file.VERSION
    monkeypatch.setattr(file, "VERSION", today + 2)
    monkeypatch.setattr(file, "MIGRATIONS", {1: noting(1), today + 1: noting(today + 1)})
    assert load(MODEL).model_.summary["migrated"] == [1, today + 1]
    assert load(tmp_path / "today").model_.summary["migrated"] == [today + 1]
    load(MODEL).save(tmp_path / "newest")
    assert load(tmp_path / "newest").model_.summary["migrated"] == [1, today + 1]


def test_a_model_replaces_a_model_an_empty_file_or_a_device(tmp_path):
    (tmp_path / "empty").touch()
    newer = repack(tmp_path / "newer", lambda manifest: manifest.update(version=99))
    (tmp_path / "cut").write_bytes(MODEL.read_bytes()[:1000])
    for path in (tmp_path / "empty", tmp_path / "cut", newer):
        load(MODEL).save(path)
        assert file.is_model_file(path) and load(path).model_.task == "users"
    load(MODEL).save(os.devnull)


def test_a_model_replaces_no_other_file(tmp_path, churn, customers, monkeypatch):
    (tmp_path / "labels.csv").write_text("id,gender\n1,f\n")
    repack(tmp_path / "foreign.zip", lambda manifest: manifest.update(format="layers-model"))
    for path in (tmp_path / "labels.csv", tmp_path / "foreign.zip"):
        before = path.read_bytes()
        with pytest.raises(ProfilerError, match="exists and is not a model"):
            load(MODEL).save(path)
        for task in (churn, get_task("users")):
            monkeypatch.setattr(task, "run_train", None)  # It is refused before any work.
            with pytest.raises(ProfilerError, match="exists and is not a model"):
                task.train(customers, path)
        assert path.read_bytes() == before


def test_a_huge_model_is_refused_unread(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_BYTES", 1000)
    with pytest.raises(ProfilerError, match="limit of 1,000 bytes"):
        load(MODEL)


def test_indices_are_checked_before_compiled_code_sees_them():
    model = load(MODEL).model_
    words, trees = model.views["words"], model.members["side-forest"].scorer.scorers[0]
    for form, change in [
        (words, {"weights": words.weights[:-1]}),
        (words, {"size": 0}),
        (trees, {"children": trees.children * 0}),
        (trees, {"feature": trees.feature + 1000}),
    ]:
        with pytest.raises(ProfilerError):
            replace(form, **change)


def places(value):
    """Every place in a JSON value, but only the first few of a long list."""
    keys = value if isinstance(value, dict) else range(min(len(value), 3))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.integers(0, 10**6), st.sampled_from([None, -1, 2**40, 0.5, "", "x", [], {}, {"array": "1"}])
)
def test_any_description_loads_or_is_refused(tmp_path, position, value):
    def change(manifest):
        holder, key = (everywhere := list(places(manifest)))[position % len(everywhere)]
        holder[key] = value

    try:
        assert load(repack(tmp_path / "m", change)).model_.task == "users"
    except ProfilerError as error:
        assert str(tmp_path) in str(error)
