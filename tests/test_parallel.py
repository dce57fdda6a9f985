import os
import re
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import joblib
import pandas as pd
import psutil
import pytest
from numpy.exceptions import ComplexWarning
from threadpoolctl import threadpool_info

from profiler import Profiler, audience, get_task
from profiler.parallel import Worker, in_order, one_blas_thread, thread_count, training_context
from profiler.profiling import scoring
from profiler.tasks import load_model

PID = "__import__('os').getpid()"


def wait_until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise AssertionError("it never happened")


def process_of(worker):
    return psutil.Process(wait_until(lambda: (pid := worker(PID)) != os.getpid() and pid))


def test_the_default_is_the_cores_that_a_quota_allows(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 77)
    assert [thread_count(jobs) for jobs in (None, -1, 3)] == [77, 77, 3]


@pytest.mark.parametrize("size", [0, 1, 2, 20])
def test_results_keep_their_order_and_one_item_is_read_ahead(size):
    read = []
    items = (read.append(number) or number for number in range(size))
    results = [(result, len(read)) for result in in_order(str, items, 3)]
    assert results == [(str(number), min(number + 4, size)) for number in range(size)]


def test_overlapping_trainings_leave_filters_and_thread_limits_as_they_were():
    def state():
        return list(warnings.filters), [pool["num_threads"] for pool in threadpool_info()]

    def second():
        with one_blas_thread, training_context():
            warnings.simplefilter("error", ComplexWarning)  # As scikit-learn may leave behind.
            inside.set()
            first_has_left.wait()
            return {pool["num_threads"] for pool in threadpool_info()}

    inside, first_has_left = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        before = state()
        with training_context():
            during = list(warnings.filters)
            limits = pool.submit(second)
            inside.wait()
        first_has_left.set()
        assert limits.result() == {1}
        assert state() == before and during == before[0]


def test_training_from_several_threads_warns_of_nothing_and_changes_no_filter(searchers):
    def fit(seed):
        return Profiler(random_state=seed, n_jobs=2).fit(*searchers(40)).scores_

    alone, interval = fit(0), sys.getswitchinterval()  # This also imports the libraries.
    before = list(warnings.filters)
    sys.setswitchinterval(1e-5)
    try:
        together = list(in_order(fit, range(3), 3))
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == before and together[0] == alone


def test_a_worker_does_the_work_and_ends_with_the_block(caplog):
    with Worker(eval, "0", 1) as worker:
        process = process_of(worker)
        assert worker("print('noise', flush=True) or '数学' * 100_000") == "数学" * 100_000
        assert worker(PID) == process.pid
    assert not process.is_running() and not caplog.text


def test_a_worker_takes_an_item_on_each_of_its_threads():
    sample = "setattr(sys := __import__('sys'), 'both', __import__('threading').Barrier(2))"
    with Worker(eval, sample, 2) as worker:
        process_of(worker)
        items = [f"[__import__('sys').both.wait(60), {number}][1]" for number in range(6)]
        assert list(in_order(worker, items, 2)) == list(range(6))


def test_a_worker_that_dies_at_work_is_replaced_by_the_caller_and_reported(caplog):
    with Worker(eval, "0", 1) as worker:
        pid = process_of(worker).pid
        assert worker(f"__import__('os')._exit(7) if {PID} == {pid} else 'here'") == "here"
        assert worker(PID) == os.getpid()
    assert "worker process failed (exit status 7)" in caplog.text


def test_an_error_in_the_work_is_raised_as_without_a_worker(capfd, caplog):
    with pytest.raises(ZeroDivisionError), Worker(eval, "0", 1) as worker:
        process_of(worker)
        worker("1 / 0")
    assert capfd.readouterr().err == "" and not caplog.text


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("no interpreter", "could not start: .*no-such-python"),
        ("broken interpreter", "exit status 1: ImportError: a broken install"),
        ("work that cannot be sent", "could not start: .*local object"),
        ("failed warm-up", "exit status 1: ZeroDivisionError"),
    ],
)
def test_a_worker_that_cannot_start_is_reported(fault, cause, monkeypatch, tmp_path, caplog):
    if fault == "no interpreter":
        monkeypatch.setattr(sys, "executable", "no-such-python")
    if fault == "broken interpreter":
        (tmp_path / "pickle.py").write_text("raise ImportError('a broken install')")
        monkeypatch.syspath_prepend(tmp_path)
    work = (lambda item: eval(item)) if fault == "work that cannot be sent" else eval
    with Worker(work, "1 / 0" if fault == "failed warm-up" else "0", 1) as worker:
        wait_until(lambda: worker.failure or worker(PID) != os.getpid())
        assert worker(PID) == os.getpid()
    assert re.search(f"worker process failed .*{cause}", caplog.text)


def test_a_busy_worker_does_not_outlive_a_killed_parent_or_rerun_its_script(tmp_path):
    runs, busy = tmp_path / "runs", tmp_path / "busy"
    long_work = f"open({str(busy)!r}, 'w').close() or __import__('time').sleep(600)"
    (tmp_path / "script.py").write_text(f"""if True:
        import os, time
        from profiler.parallel import Worker
        print("run", file=open({str(runs)!r}, "a"), flush=True)
        with Worker(eval, "0", 1) as worker:
            while (pid := worker({PID!r})) == os.getpid():
                time.sleep(0.01)
            print(pid, flush=True)
            worker({long_work!r})
    """)
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE
    ) as parent:
        process = psutil.Process(int(parent.stdout.readline()))
        wait_until(busy.exists)
        parent.kill()

    def has_ended():
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)
    assert runs.read_text() == "run\n"


def test_tags_from_a_worker_are_those_of_one_process(members, monkeypatch):
    model, log = members[1], members[1].with_name("log.csv")
    users = get_task("users")
    expected = users.predict(model, log, jobs=1), audience(model, log, jobs=1)

    def once_idle(self, item):
        assert self._idle.acquire(timeout=120)
        self._idle.release()
        return call(self, item)

    call = Worker.__call__
    monkeypatch.setattr(Worker, "__call__", once_idle)
    monkeypatch.setattr(scoring, "THREADS_FROM_BYTES", 0)
    monkeypatch.setattr(scoring, "WORKER_FROM_BYTES", 0)
    monkeypatch.setattr(scoring.Model, "encode", None)  # This process can no longer score.
    pd.testing.assert_frame_equal(users.predict(model, log, jobs=2), expected[0])
    assert audience(model, log, jobs=2) == expected[1]


@pytest.mark.parametrize("jobs", [None, 64])
def test_many_cores_bring_one_worker_and_few_threads(members, monkeypatch, jobs):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 64)
    source, before = (
        SimpleNamespace(files=[SimpleNamespace(size=10**9)]),
        psutil.Process().children(),
    )
    with scoring.parallel_scoring(load_model(members[1]), source, jobs) as (_, threads):
        assert (len({*psutil.Process().children()} - {*before}), threads) == (1, 6)
