"""Models saved by earlier releases open, and predict what they did. See formats/make.py."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from profiler import get_task
from profiler.model import file
from profiler.registry import TASKS
from profiler.tasks import load_model

FORMATS = Path(__file__).with_name("formats")


def forms_in(description):
    if isinstance(description, dict):
        if "form" in description and "fields" in description:
            yield description["form"]
        description = list(description.values())
    for part in description if isinstance(description, list) else ():
        yield from forms_in(part)


@pytest.mark.parametrize("version", range(1, file.VERSION + 1))
def test_each_kind_of_form_that_a_format_had_is_in_one_of_its_fixtures(version):
    folder, covered = FORMATS / str(version), set()
    assert folder.is_dir(), "write this format's fixtures: python tests/model/formats/make.py"
    for path in folder.glob("*.model"):
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(file.MANIFEST))
        assert manifest["version"] == version
        covered.update(forms_in(manifest["model"]))
    assert covered == set((folder / "kinds.txt").read_text().split())


@pytest.mark.parametrize("saved_again", [False, True], ids=["as-kept", "saved-again"])
@pytest.mark.parametrize(
    "model", sorted(FORMATS.glob("*/*.model")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_saved_model_predicts_what_it_did(model, saved_again, tmp_path):
    expected = json.loads(model.with_suffix(".json").read_text("utf-8"))
    if expected["task"] not in TASKS.names():
        pytest.skip(f"needs the plugin {expected['task']}")
    rows = model.with_suffix(".csv")
    if saved_again:
        load_model(model).save(model := tmp_path / "again.model")
    for run in expected["runs"]:
        output = get_task(expected["task"]).predict(model, rows, jobs=1, **run["options"])
        for name, column in run["output"].items():
            found = output[name].astype(object).where(output[name].notna(), None).tolist()
            if any(isinstance(value, float) for value in column):
                # Another machine may round the last printed digit the other way.
                found, column = np.array(found, float), np.array(column, float)
                np.testing.assert_allclose(found, column, atol=1.1e-4, rtol=1e-5, err_msg=name)
            else:
                assert found == column, name
