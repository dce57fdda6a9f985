"""A profiling model over HTTP. It needs the extra ``serve``."""

from profiler.extras import needing

with needing("fastapi", "uvicorn", purpose="serving"):
    from profiler.serve.app import create_app
    from profiler.serve.server import serve

__all__ = ["create_app", "serve"]
