import random
import tempfile
from collections import Counter
from itertools import groupby

import pandas as pd
import pytest

from profiler.io import read_users, stream_users
from profiler.io.users import grouping, sorting


@pytest.mark.parametrize("order", ["sorted", "scattered", "spilled"])
def test_users_come_whole_once_and_in_first_seen_order(
    save, small_blocks, monkeypatch, tmp_path, order
):
    rng = random.Random(0)
    rows = [(f"u{rng.randrange(30)}", f"it's 查询{n}") for n in range(400)]
    if order == "sorted":
        rows.sort(key=lambda row: row[0])
    if order == "spilled":
        monkeypatch.setattr(grouping, "SORT_BYTES", 1000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    expected = {}
    for user, text in rows:
        expected.setdefault(user, []).append(text)
    city = "x); DROP TABLE log; --"
    lines = [f"{u},{u if t == expected[u][-1] else ''},{t}\n" for u, t in rows]
    path = save(f"user_id,{city},text\n" + "".join(lines))

    batches = list(stream_users(path, batch_size=7, features=[city]))

    assert [len(batch) for batch in batches] == [7, 7, 7, 7, 2]
    assert [user for batch in batches for user in batch.ids] == list(expected)
    assert [texts for batch in batches for texts in batch.texts] == list(expected.values())
    assert [cell for batch in batches for cell in batch.features[city]] == list(expected)
    assert read_users(path).texts == list(expected.values())
    assert list(tmp_path.iterdir()) == [path]


def test_a_batch_of_long_users_ends_early(save, monkeypatch):
    monkeypatch.setattr("profiler.io.users.reading.BATCH_CHARACTERS", 100)
    path = save("id,text\n" + "".join(f"{n},{'x' * 60}\n" for n in range(5)))
    assert [len(batch) for batch in stream_users(path)] == [2, 2, 1]


def frames_of(rows, size):
    frame = pd.DataFrame(rows, columns=[grouping.ID, grouping.TEXT, "side"])
    return [frame[start : start + size] for start in range(0, len(frame), size)]


@pytest.mark.parametrize("size", [1, 2, 5, 100])
@pytest.mark.parametrize("seed", range(3))
def test_a_side_column_is_the_same_in_any_order_and_batches(size, seed):
    sides = {
        "commonest": (["web", "app", "app", "", "", ""], "app"),
        "tie": (["web", "app"], "app"),
        "median": (["9", "100", "20"], "20"),
        "codes": (["01", "03"], "01"),
        "gaps": (["", "NULL", "NULL", "5"], "5"),
        "none": (["", ""], ""),
    }
    shuffled = random.Random(seed).sample
    rows = [
        (u, "a", cell) for u, (cells, _) in sides.items() for cell in shuffled(cells, len(cells))
    ]
    varied = Counter()
    users = pd.concat(grouping.merged(frames_of(rows, size), varied))
    assert users["side"].tolist() == [value for _, value in sides.values()]
    assert varied == {"side": 4}


def test_a_position_is_the_users_first():
    rows = [("a", "x", 3), ("a", "y", 4), ("a", "z", 9), ("b", "w", 5)]
    users = pd.concat(grouping.merged(frames_of(rows, 2)))
    assert users.to_numpy().tolist() == [["a", "x\ty\tz", 3], ["b", "w", 5]]


@pytest.mark.parametrize("hashed", [hash, len])
def test_rows_of_any_length_spill(monkeypatch, hashed):
    monkeypatch.setattr(grouping, "SORT_BYTES", 50_000)
    monkeypatch.setattr(sorting, "hash", hashed, raising=False)  # with len, most users collide
    rng = random.Random(0)
    lengths = [0] * 50 + [300] * 50 + [80_000]
    rows = [(f"u{rng.randrange(200)}", "x" * rng.choice(lengths), n) for n in range(3000)]
    first = {}
    for user, _, position in rows:
        first.setdefault(user, position)
    grouped = pd.concat(grouping.together(frames_of(rows, 40)))
    found = list(grouped.itertuples(index=False, name=None))
    if hashed is hash:
        assert found == sorted(rows, key=lambda row: first[row[0]])
    assert len(list(groupby(grouped[grouping.ID]))) == len(first)
    assert sorted(found) == sorted(rows)
