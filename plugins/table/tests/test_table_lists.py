import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from profiler import check_task, get_task

table = get_task("table")
GENRES = ["drama", "war", "science fiction", "comedy", "western", "crime", "music", "sport", "noir"]


@pytest.fixture(scope="module")
def films():
    """One genre tells the audience and two the takings. Few films have the same list."""
    rng = np.random.default_rng(0)
    genres = [rng.permutation(GENRES)[: rng.integers(0, 6)].tolist() for _ in range(260)]
    genres[0].append("a genre of its own")
    return pd.DataFrame(
        {
            "minutes": rng.integers(80, 180, len(genres)),
            "genres": genres,
            "audience": ["young" if "science fiction" in one else "old" for one in genres],
            "takings": [10.5 + 40 * ("war" in one) - 9 * ("noir" in one) for one in genres],
        }
    )


def saved(films, folder, way):
    if way == "parquet":
        films.to_parquet(path := folder / "films.parquet", index=False)
    elif way == "jsonl":
        films.to_json(path := folder / "films.jsonl", orient="records", lines=True)
    else:
        write = {"json": json.dumps, "printed": str}.get(way, way.join)
        films.assign(genres=films["genres"].map(write)).to_csv(
            path := folder / "f.csv", index=False
        )
    return path


@pytest.fixture(scope="module")
def model(films, tmp_path_factory):
    path = saved(films[:200], tmp_path_factory.mktemp("films"), "|")
    return table.train(path, target=["audience", "takings"], numeric="takings")


def test_it_learns_from_the_items_of_a_list(films, model, tmp_path):
    found = table.predict(model, saved(films[200:], tmp_path, "|"))

    assert model.extras["roles"]["inputs"] == {"minutes": "number", "genres": "items"}
    assert found["audience"].tolist() == films["audience"][200:].tolist()
    assert np.abs(found["takings"] - films["takings"][200:].to_numpy()).mean() < 2


@pytest.mark.parametrize("way", ["parquet", "jsonl", "json", "printed", ";", ", "])
def test_a_list_gives_the_same_however_it_is_written(films, model, tmp_path, way):
    expected = table.predict(model, saved(films, tmp_path, "|"))

    pd.testing.assert_frame_equal(table.predict(model, saved(films, tmp_path, way)), expected)


def test_one_new_row_is_split_as_in_training(films, model, tmp_path):
    row = films[:1].assign(genres=[["drama", "science fiction"]])

    assert table.predict(model, saved(row, tmp_path, "|"))["audience"].tolist() == ["young"]


def test_a_rare_item_is_not_stored(model, tmp_path):
    model.save(tmp_path / "films.model")

    with zipfile.ZipFile(tmp_path / "films.model") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert b"science fiction" in stored
    assert b"of its own" not in stored


def test_lists_alone_keep_the_contract(films, tmp_path):
    rows = films[["genres", "audience"]][:80].reset_index(names="id")

    check_task(table, saved(rows, tmp_path, "|"), target="audience", fixed=["id"])


def test_options_settle_what_is_a_list(films, tmp_path):
    path = saved(films[:60].drop(columns="takings"), tmp_path, "|")

    model = table.train(path, target="audience", category="genres", item_column="minutes")

    assert model.extras["roles"]["inputs"] == {"minutes": "items", "genres": "category"}
