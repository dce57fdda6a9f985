"""Real servers on 127.0.0.1, each in a thread."""

import socket
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from profiler.serve import create_app

TOKEN = "correct-horse"


@contextmanager
def running(app, **headers):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serving():
    return running


@pytest.fixture(scope="package")
def client(coded_model):
    """Of a server with no token."""
    with running(create_app(coded_model)) as client:
        yield client


@pytest.fixture(scope="package")
def trusted(members):
    """Of a server with a token, whose model has a side column and every type of target."""
    with running(create_app(members[1], token=TOKEN), authorization=f"Bearer {TOKEN}") as client:
        yield client
