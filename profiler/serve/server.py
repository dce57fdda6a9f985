"""Listening."""

import gc
import socket
from typing import Any

import uvicorn

from profiler.errors import ProfilerError
from profiler.model.loading import ModelLike
from profiler.progress import notices, step
from profiler.serve.app import create_app
from profiler.serve.guards import is_loopback

SECONDS_TO_FINISH = 10


def serve(
    model: ModelLike,
    *,
    join: Any = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    jobs: int | None = None,
) -> None:
    """Serve a model over HTTP until interrupted, as ``profiler serve`` does.

    Parameters
    ----------
    model : str, path or Profiler
        A model file or a fitted `Profiler`. The port opens only when it is ready.
    join : list, optional
        Tables of users or of items, which supply the columns that requests then need not have.
        Each is a path, ``"FILE=COLUMN"``, a DataFrame, or a pair ``(table, column)``.
    host : str, default "127.0.0.1"
        The address to listen on. By default only this machine can call.
    port : int, default 8000
        The port. 0 takes a free one.
    token : str, optional
        What callers must send as ``Authorization: Bearer TOKEN``. Any ``host`` that is not a
        loopback address needs one.
    jobs : int, optional
        How many requests are scored at once. By default, one for each core.

    Examples
    --------
    >>> from profiler.serve import serve
    >>> serve("users.model", port=8080)  # doctest: +SKIP
    """
    if token is None and not is_loopback(host):
        raise ProfilerError(
            f"--host {host!r} is not a loopback address, so it needs a token: set PROFILER_TOKEN "
            "or give --token"
        )
    with step("Loading the model"):
        app = create_app(model, join=join, token=token, jobs=jobs)
    config = uvicorn.Config(
        app,
        access_log=False,  # A URL may hold a user's text or the token.
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    # Otherwise each full collection walks the model and every import, while requests wait.
    gc.freeze()
    with _listen(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        notices.info("Serving on http://%s:%d (Ctrl+C stops it)", name, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ProfilerError(
            f"cannot listen: {error.strerror}; choose another --host or --port"
        ) from error
    # asyncio sets this only on sockets of its own making. Without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
