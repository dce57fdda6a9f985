import os
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from profiler import audience, get_task
from profiler.processes import Helpers
from profiler.profiling import scoring

PID = "__import__('os').getpid()"


def wait_until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise AssertionError("it never happened")


def helper_of(helpers):
    return psutil.Process(wait_until(lambda: (pid := helpers(PID)) != os.getpid() and pid))


def test_a_helper_does_the_work_and_ends_with_the_block():
    with Helpers(eval, "0", 1) as helpers:
        helper = helper_of(helpers)
        assert helpers("print('noise') or '数学' * 100_000") == "数学" * 100_000
    assert not helper.is_running()


def test_the_caller_takes_over_from_a_helper_that_dies():
    with Helpers(eval, "0", 1) as helpers:
        helper_of(helpers).kill()
        assert helpers(PID) == os.getpid()


def test_an_error_is_raised_as_without_helpers(capfd):
    with Helpers(eval, "0", 1) as helpers:
        helper_of(helpers)
        with pytest.raises(ZeroDivisionError):
            helpers("1 / 0")
    assert capfd.readouterr().err == ""


def test_work_that_cannot_be_sent_stays_here(monkeypatch):
    with Helpers(lambda item: os.getpid(), None, 1) as helpers:
        assert helpers(None) == os.getpid()
    monkeypatch.setattr(sys, "executable", "no-such-python")
    with Helpers(eval, "0", 1) as helpers:
        assert helpers(PID) == os.getpid()


def test_a_helper_does_not_outlive_a_killed_parent():
    code = f"""if True:
        import os, time
        from profiler.processes import Helpers
        with Helpers(eval, "0", 1) as helpers:
            while (pid := helpers({PID!r})) == os.getpid():
                time.sleep(0.01)
            print(pid, flush=True)
            time.sleep(600)
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        helper = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def has_ended():
        try:
            return helper.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)


def test_tags_from_a_helper_are_those_of_one_process(members, monkeypatch):
    model, log = members[1], members[1].with_name("log.csv")
    users = get_task("users")
    expected = users.predict(model, log, jobs=1), audience(model, log, jobs=1)

    def once_ready(self, item):
        wait_until(lambda: self._idle)
        return call(self, item)

    call = Helpers.__call__
    monkeypatch.setattr(Helpers, "__call__", once_ready)
    monkeypatch.setattr(scoring, "HELPED_BYTES", 0)
    monkeypatch.setattr(scoring.Model, "encode", None)  # This process can no longer score.
    pd.testing.assert_frame_equal(users.predict(model, log, jobs=2), expected[0])
    assert audience(model, log, jobs=2) == expected[1]
