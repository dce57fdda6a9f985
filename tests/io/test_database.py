import tempfile
from contextlib import closing

import pytest

from profiler import ProfilerError
from profiler.io import ScratchDatabase


def test_it_spills_to_a_folder_that_closing_deletes(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    with closing(ScratchDatabase("the log", 20_000_000)) as scratch:
        scratch.connection.execute("CREATE TABLE t AS SELECT hash(range) FROM range(5000000)")
        assert list(tmp_path.glob("*/*"))

    assert not list(tmp_path.iterdir())


def test_a_lack_of_room_names_what_was_held_and_the_way_out():
    with (
        closing(ScratchDatabase("items.csv", 1_000_000)) as scratch,
        pytest.raises(ProfilerError, match=r"no room for items\.csv .* set TMPDIR"),
        scratch.explained(),
    ):
        scratch.connection.execute("SELECT list(range) FROM range(5000000)")
