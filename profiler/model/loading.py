"""A model from whichever form of it the caller holds."""

from os import PathLike
from typing import Protocol, TypeAlias

from profiler.errors import ProfilerError
from profiler.model.file import read_model
from profiler.model.model import Model


class Fitted(Protocol):
    """A fitted `Profiler`, which is not imported here because scikit-learn takes a second."""

    model_: Model


ModelLike: TypeAlias = str | PathLike[str] | Model | Fitted


def as_model(model: ModelLike, task: str | None = None) -> Model:
    """The model in a file or in a fitted `Profiler`. One that is not for ``task`` is refused."""
    opened = read_model(model, Model) if isinstance(model, str | PathLike) else model
    opened = getattr(opened, "model_", opened)
    if not isinstance(opened, Model):
        raise ProfilerError(
            f"the model must be a file or a Profiler that is fitted; got {type(model).__name__}"
        )
    if task not in (None, opened.task):
        raise ProfilerError(
            f"the model is for the task {opened.task!r}, not {task!r}; "
            f"use it with `profiler {opened.task} predict`"
        )
    return opened
