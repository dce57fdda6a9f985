import errno
import os
import signal
import subprocess
import sys

import pytest

from profiler.errors import ProfilerError
from profiler.io import Source
from profiler.io.output import atomic_output, check_output


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), ProfilerError),
    ],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(save, fault, raised):
    path = save("old")
    with pytest.raises(raised), atomic_output(path) as draft:
        draft.write_text("half")
        raise fault
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_killed_process_leaves_the_old_file(save):
    script = (
        "import os, sys; from profiler.io.output import atomic_output\n"
        "with atomic_output(sys.argv[1]) as draft:\n"
        "    draft.write_text('half'); os.kill(os.getpid(), 9)"
    )
    path = save("old")
    assert subprocess.call([sys.executable, "-c", script, path]) == -signal.SIGKILL
    assert path.read_text() == "old"


def test_a_link_and_the_permissions_are_kept(save, tmp_path):
    path, link = save("old"), tmp_path / "link"
    path.chmod(0o600)
    link.symlink_to(path)
    with atomic_output(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with atomic_output(tmp_path / "pipe") as draft:
        assert draft.is_fifo()


def test_an_input_is_refused_under_any_name(save, tmp_path):
    path = save("data", "in/data.csv")
    (tmp_path / "soft").symlink_to(path)
    (tmp_path / "hard").hardlink_to(path)
    for output in [path, tmp_path / "in/../in/data.csv", tmp_path / "soft", tmp_path / "hard"]:
        with pytest.raises(ProfilerError, match="also an input"):
            check_output(output, [None, Source([path])])
    with pytest.raises(ProfilerError, match="inside the input folder"):
        check_output(tmp_path / "in/tags.csv", [path.parent])


def test_a_bad_path_is_found_beforehand(tmp_path):
    for output, cause in [
        (tmp_path, "is a folder"),
        (tmp_path / "absent/out", "no folder"),
        (tmp_path / ("x" * 300), "too long"),
    ]:
        with pytest.raises(ProfilerError, match=cause):
            check_output(output)
    check_output(tmp_path / "fine")
    assert not list(tmp_path.iterdir())
