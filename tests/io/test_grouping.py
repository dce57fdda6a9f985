import random
import tempfile

import pytest

from profiler.io import read_users, stream_users
from profiler.io.users import grouping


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
