"""Who may call, how much they may send, and what is said when a request fails."""

import ipaddress
import json
import logging
import re
import secrets
import traceback
from contextlib import suppress
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from profiler import limits
from profiler.errors import ProfilerError

#: These say nothing of the model, and a browser or a load balancer sends no token for them.
OPEN_PATHS = ("", "/", "/health")

_log = logging.getLogger("profiler.serve")


def is_loopback(host: str) -> bool:
    """Whether ``host`` is surely this machine. No name is looked up: DNS may change its mind."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def reply(content: Any, status: int = 200, headers: Any = None) -> Response:
    """JSON. A lone surrogate, which UTF-8 cannot hold, goes back as the escape that it came as."""
    body = json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, status, headers, "application/json")


async def refusal(request: Request, error: Exception) -> Response:
    """Name the field at fault. FastAPI's own answer would quote the input, and so users' text."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(str(part)[:40] for part in first["loc"][1:])
        if place and first["type"] != "json_invalid":
            return reply({"detail": f"{place}: {first['msg']}"}, 422)
        error = ProfilerError("send one JSON object, with Content-Type: application/json")
    return reply({"detail": str(error)}, 422)


class Guard:
    """Middleware that turns a caller away before the body is read, and keeps text out of logs."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        if refused := self._refusal(_route(scope), headers):
            return await refused(scope, receive, send)
        try:
            await self.app(scope, _limited(receive, int(headers.get("content-length", 0))), send)
        except Exception as error:
            # An exception's message may quote a user's text, so only the stack frames are logged.
            frames = traceback.extract_tb(error.__traceback__)
            places = " < ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
            _log.error("a request failed with %s at %s", type(error).__name__, places)
            failure = reply({"detail": "the server failed; its log says where"}, 500)
            await failure(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if self._token is None:
            # This stops DNS rebinding: a web page can point its own domain at 127.0.0.1, but the
            # browser then sends that domain as the Host.
            if is_loopback(re.sub(r":\d+$", "", headers.get("host", "")).strip("[]")):
                return None
            return reply(
                {"detail": "without a token, the Host must be localhost or its address"}, 403
            )
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = secrets.compare_digest(given.strip().encode(), self._token.encode())
        if path in OPEN_PATHS or (matches and scheme.lower() == "bearer"):
            return None
        detail = "send the server's token as Authorization: Bearer TOKEN"
        return reply({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})


def _route(scope: Scope) -> str:
    """The path as the routes see it: without the prefix of a proxy or of an enclosing app."""
    path: str = scope["path"]
    rest = path.removeprefix(scope.get("root_path", ""))
    return rest if rest[:1] in ("", "/") else path


def _limited(receive: Receive, announced: int) -> Receive:
    """A chunked body announces no length, so its bytes are counted as they come."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        if announced <= limits.REQUEST_BYTES:
            message = await receive()
            size += len(message.get("body", b""))
            if size <= limits.REQUEST_BYTES:
                return message
        raise HTTPException(
            413, f"the body is over the limit of {limits.REQUEST_BYTES:,} bytes; send fewer users"
        )

    return counting
