import os
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from profiler.cli.main import cli
from profiler.serve import server


class Reached(Exception):
    """The server was about to listen."""


@pytest.fixture
def start(monkeypatch, coded_model):
    """Run the command as far as the point where it would open its socket."""

    def stop(host, port):
        raise Reached(host, port)

    monkeypatch.setattr(server, "_listen", stop)
    monkeypatch.setattr(server.gc, "freeze", lambda: None)
    monkeypatch.setattr(server.uvicorn, "Config", lambda app, **settings: None)
    monkeypatch.delenv("PROFILER_TOKEN", raising=False)
    return lambda *options, **env: CliRunner().invoke(
        cli, ["serve", str(coded_model), *options], env=env
    )


def test_the_default_is_loopback(start):
    assert start().exception.args == ("127.0.0.1", 8000)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", "192.0.2.1", "tags.example"])
def test_any_other_address_needs_a_token(start, host):
    for result in (start("--host", host), start("--host", host, PROFILER_TOKEN="")):
        assert result.exit_code == 2
        assert "needs a token" in result.stderr
    assert start("--host", host, "--token", "").exit_code == 2
    assert start("--host", host, PROFILER_TOKEN="t").exception.args == (host, 8000)


def test_a_port_in_use_is_one_message():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ValueError, match="--port"):
        server._listen(*taken.getsockname())


def test_a_missing_extra_gives_the_command_to_install_it(start, monkeypatch):
    monkeypatch.delitem(sys.modules, "profiler.serve")
    monkeypatch.delitem(sys.modules, "profiler.serve.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    result = start()
    assert result.exit_code == 2
    assert "pip install fastapi uvicorn" in result.stderr


def test_the_command_serves_and_logs_neither_text_nor_token(coded_model):
    command = [sys.executable, "-m", "profiler", "serve", coded_model, "--port", "0"]
    environment = {**os.environ, "PROFILER_TOKEN": "hush-token"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, env=environment, **streams) as process:
        try:
            log = ""
            while not (url := re.search(r"http://127\.0\.0\.1:\d+", log)):
                log += process.stdout.readline() or pytest.fail(log)
            headers = {"authorization": "Bearer hush-token"}
            with httpx.Client(base_url=url[0], headers=headers, trust_env=False) as client:
                answers = [
                    client.post("/predict", json={"texts": "hush 篮球直播"}),
                    client.post("/explain", json={"texts": [{"hush": 1}]}),
                    client.get("/hush?token=hush-token"),
                ]
        finally:
            process.send_signal(signal.SIGINT)
        log += process.stdout.read()
    assert [answer.status_code for answer in answers] == [200, 422, 404]
    assert answers[0].json()["gender"] == "1"
    assert "hush" not in log
    assert "Traceback" not in log
