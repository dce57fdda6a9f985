"""The routes."""

import asyncio
import base64
import hashlib
import logging
import re
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from fastapi.security import HTTPBearer

from profiler import __version__
from profiler.errors import ProfilerError
from profiler.model.loading import ModelLike
from profiler.parallel import thread_count
from profiler.profiling.inputs import open_model
from profiler.progress import notices
from profiler.serve import answers, messages
from profiler.serve.columns import Columns
from profiler.serve.guards import Guard, refusal, reply

_THREADS = "profiler-serve"


def create_app(
    model: ModelLike, *, join: Any = None, token: str | None = None, jobs: int | None = None
) -> FastAPI:
    """Make the ASGI application that serves a model, to run in a server of your own.

    Parameters
    ----------
    model : str, path or Profiler
        A model file or a fitted `Profiler`. It is loaded and warmed up before this returns.
    join : list, optional
        Tables of users or of items, which supply the columns that requests then need not have.
        Each is a path, ``"FILE=COLUMN"``, a DataFrame, or a pair ``(table, column)``.
    token : str, optional
        What callers must send as ``Authorization: Bearer TOKEN``. Without one, the application
        answers only requests addressed to a loopback name.
    jobs : int, optional
        How many requests are scored at once. By default, one for each core.

    Returns
    -------
    FastAPI
        The application. docs/serving.md describes its routes.

    Examples
    --------
    >>> from profiler import Profiler
    >>> from profiler.serve import create_app
    >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
    >>> app = create_app(Profiler().fit(users, {"gender": ["f", "m"] * 20}))
    >>> sorted(app.openapi()["paths"])
    ['/explain', '/health', '/model', '/predict']
    """
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise ProfilerError("the token must be printable ASCII, not empty and without spaces")
    opened = open_model(model)
    columns = Columns(opened, join)
    description, page = answers.describe(opened, columns), _page()
    notices.addFilter(_is_not_about_a_request)
    # One thread for each core bounds the memory, and leaves the event loop free to answer /health.
    pool = ThreadPoolExecutor(thread_count(jobs), _THREADS)
    pool.submit(answers.warm_up, opened, columns).result()

    async def answer(work: Callable[..., Any], request: messages.Message) -> Response:
        return await asyncio.wrap_future(pool.submit(lambda: reply(work(opened, columns, request))))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        columns.close()

    app = FastAPI(
        lifespan=lifespan,
        title="profiler",
        summary="Tags for users, from what they search, write and do.",
        version=__version__,
        docs_url=None,  # These two pages load their code from a CDN.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={ProfilerError: refusal, RequestValidationError: refusal},
    )
    app.add_middleware(Guard, token=token)
    # For OpenAPI alone: the guard has checked the token by the time that a route runs.
    bearer = [Depends(HTTPBearer())] if token else []
    problems: dict[int | str, Any] = {status: {"model": messages.Problem} for status in (413, 422)}

    @app.post(
        "/predict",
        response_model=messages.Tags | messages.Batch,
        responses=problems,
        dependencies=bearer,
    )
    async def predict(request: messages.PredictRequest) -> Response:
        """Tag one user or a batch, as `profiler predict` does."""
        return await answer(answers.predict, request)

    @app.post(
        "/explain", response_model=messages.Explanation, responses=problems, dependencies=bearer
    )
    async def explain(request: messages.ExplainRequest) -> Response:
        """The words, texts, items and fields behind one user's tags."""
        return await answer(answers.explain, request)

    @app.get("/model", dependencies=bearer)
    async def describe() -> messages.Description:
        """The model's targets, and the columns that it reads."""
        return description

    @app.get("/health")
    async def health() -> messages.Health:
        """Answers once the model is ready. It needs no token."""
        return messages.Health()

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _policy(page)})

    return app


def _is_not_about_a_request(notice: logging.LogRecord) -> bool:
    """A notice from scoring may quote a user's value, such as a cell that is no number."""
    return not str(notice.threadName).startswith(_THREADS)


def _page() -> str:
    return files(__package__).joinpath("page.html").read_text("utf-8")


def _policy(page: str) -> str:
    """Let the page run its own script alone, and speak to this server alone."""
    (script,) = re.findall("<script>(.*)</script>", page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; form-action 'none'; frame-ancestors 'none'"
    )
