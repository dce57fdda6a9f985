"""Opening a model that must be one of users."""

from profiler.errors import ProfilerError
from profiler.model.model import Model
from profiler.profiling.task import UserProfiling
from profiler.tasks.registry import Openable, as_model


def open_model(model: Openable) -> Model:
    """The model in a file or in a fitted `Profiler`. One of another task is refused."""
    opened = as_model(model)
    if opened.task != UserProfiling.name:
        raise ProfilerError(f"the model is for the task {opened.task!r}, not for profiling users")
    return opened
