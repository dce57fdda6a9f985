"""A profiling model, from whichever of its forms the caller holds."""

from os import PathLike
from pathlib import Path
from typing import Protocol

from profiler.errors import ProfilerError
from profiler.model.model import Model
from profiler.profiling.task import UserProfiling
from profiler.tasks.registry import load_model


class Fitted(Protocol):
    """A fitted `Profiler`, which is not imported here because scikit-learn takes a second."""

    model_: Model


Openable = str | PathLike[str] | Model | Fitted


def open_model(model: Openable) -> Model:
    """The model in a file or in a fitted `Profiler`. One of another task is refused."""
    if isinstance(model, str | PathLike):
        model = load_model(Path(model))
    opened = getattr(model, "model_", model)
    if not isinstance(opened, Model):
        raise ProfilerError(
            f"the model must be a file or a Profiler that is fitted; got {type(model).__name__}"
        )
    if opened.task != UserProfiling.name:
        raise ProfilerError(f"the model is for the task {opened.task!r}, not for profiling users")
    return opened
