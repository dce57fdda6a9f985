import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from profiler import __version__

ROOT = Path(__file__).parents[2]


def python(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    environment = {**os.environ, **(env or {})}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, encoding="utf-8", **options)


def test_version():
    assert python("-m", "profiler", "--version").stdout == f"profiler {__version__}\n"


def test_help_imports_nothing_heavy_and_no_task():
    done = python("-X", "importtime", "-m", "profiler", "--help")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "Cross-validate" in done.stdout
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "rich", "profiler.tasks.task"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("tr", "plain,train"), ("train --rec", "plain,--recipe"), ("cracked x", "")],
)
def test_shell_completion(install, typed, offered):
    env = {
        "PYTHONPATH": str(install("cracked", "cracked", "1 / 0")),
        "_PROFILER_COMPLETE": "bash_complete",
        "COMP_WORDS": f"profiler {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    done = python("-m", "profiler", env=env)
    assert (done.stdout.strip(), done.stderr) == (offered, "")


def test_a_pipe_gets_utf_8_in_any_locale(install):
    site = install("unwell", "unwell", "raise OSError('词典坏了')")
    env = {"PYTHONPATH": str(site), "PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    assert "词典坏了" in python("-m", "profiler", "unwell", env=env).stderr


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = python("-m", "profiler", "plugins", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, "")


def test_the_command_reference_is_current(tmp_path):
    python("scripts/write-command-reference", tmp_path / "commands.md", check=True)
    kept = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert kept == (tmp_path / "commands.md").read_text("utf-8"), (
        "run scripts/write-command-reference"
    )


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_stop_leaves_no_draft(install, tmp_path, name):
    code = (
        "import click, os, signal, time\n"
        "from profiler.io.output import atomic_output\n"
        "@click.command()\n"
        "@click.argument('path')\n"
        "def Plugin(path):\n"
        "    with atomic_output(path):\n"
        f"        os.kill(os.getpid(), signal.{name})\n"
        "        time.sleep(60)\n"
    )
    env = {"PYTHONPATH": str(install("stopped", "stop", code, "profiler.commands"))}
    (folder := tmp_path / "out").mkdir()
    number = getattr(signal, name)
    default = partial(signal.signal, number, signal.SIG_DFL)  # The tests may run under nohup.
    done = python("-m", "profiler", "stop", folder / "tags.csv", env=env, preexec_fn=default)
    assert (done.returncode, list(folder.iterdir())) == (128 + number, [])
