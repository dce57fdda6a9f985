"""A profiling model over HTTP. It needs the extra ``serve``."""

from importlib.util import find_spec

from profiler.errors import ProfilerError

if not (find_spec("fastapi") and find_spec("uvicorn")):
    raise ProfilerError('serving needs FastAPI and uvicorn: pip install ".[serve]"')

from profiler.serve.app import create_app
from profiler.serve.server import serve

__all__ = ["create_app", "serve"]
