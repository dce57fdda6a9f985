import io
import sys
import tempfile
from pathlib import Path

import pytest

from profiler.errors import ProfilerError
from profiler.io import Source, stream_users
from profiler.io.output import check_output


def test_partition_folders(save, tmp_path):
    path = save("a", "x=0/log/dt=2024-03-01 08%3A00/city=__HIVE_DEFAULT_PARTITION__/part")
    for given in [path, *path.parents[:3]]:
        assert Source(given).files[0].partitions == {"dt": "2024-03-01 08:00", "city": ""}


def test_linked_folders_are_read_once(save, tmp_path):
    inside, outside = save("a", "log/day1/part"), save("b", "archive/day2/part")
    for name, target in {"day2": outside.parent, "again": inside.parent, "loop": "."}.items():
        (tmp_path / "log" / name).symlink_to(target)
    files = Source([tmp_path / "log", inside]).files
    assert [file.path for file in files] == [inside, tmp_path / "log/day2/part"]


def test_a_broken_link_or_a_closed_folder_is_an_error(save, tmp_path, monkeypatch):
    save("a", "log/day1/part")
    (tmp_path / "log/day2").symlink_to("unmounted")
    with pytest.raises(ProfilerError, match=r"cannot read .*day2"):
        list(Source(tmp_path / "log").files)

    def closed(folder):  # permissions do not stop root, who may be running the tests
        raise PermissionError(13, "Permission denied", str(folder))

    monkeypatch.setattr(Path, "iterdir", closed)
    with pytest.raises(ProfilerError, match="day1: Permission denied"):
        list(Source(tmp_path / "log/day1").files)


@pytest.mark.parametrize("change", ["cut", "appended to", "replaced"])
def test_a_file_that_changes_during_a_run(save, small_blocks, change):
    data = "user_id,text\n" + "".join(f"{n},some words\n" for n in range(2000))
    path = save(data)
    batches = stream_users(path, batch_size=10)
    ids = list(next(batches).ids)
    if change == "replaced":
        save("user_id,text\nx,y\n", "new.csv").replace(path)
        assert ids + [user for batch in batches for user in batch.ids] == [*map(str, range(2000))]
    else:
        save(data[:20_000] if change == "cut" else data + "0,again\n")
        with pytest.raises(ProfilerError, match="changed while it was being read"):
            list(batches)


def test_the_copy_of_standard_input_has_no_name(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"secret")))
    (file,) = Source("-").files
    with file.open() as first, file.open() as second:
        assert (first.read(), second.read(), file.size) == (b"secret", b"secret", 6)
    assert list(tmp_path.iterdir()) == []


def test_a_linked_input_is_not_overwritten(save, tmp_path):
    outside = save("b", "archive/part.csv")
    (save("a", "log/part.csv").parent / "old").symlink_to(outside.parent)
    with pytest.raises(ProfilerError, match="also an input"):
        check_output(outside, tmp_path / "log")
