"""Finding tasks by name. A plugin is imported only when its task is asked for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from profiler import __version__
from profiler.errors import ProfilerError

if TYPE_CHECKING:
    from profiler.model.model import Model
    from profiler.tasks.task import Task

GROUP = "profiler.tasks"
CORE = "user-profiler"
# Listed here as well as in the package's metadata, so that a checkout runs without an install.
BUILT_IN = {"users": "profiler.profiling.task:UserProfiling"}

TaskClass = TypeVar("TaskClass", bound="type[Task]")

_registered: dict[str, type[Task]] = {}


@dataclass(frozen=True)
class Offer:
    """A distribution's claim to provide something under a name."""

    point: EntryPoint
    distribution: str
    version: str
    built_in: bool = False

    def load(self) -> Any:
        """Import what is offered, and name the plugin if that fails in any way."""
        try:
            return self.point.load()
        except (Exception, SystemExit) as error:
            raise self.broken(f"{type(error).__name__}: {error}") from error

    def broken(self, why: str) -> ProfilerError:
        """The error that says why this plugin cannot be used."""
        return ProfilerError(f"{self.point.name!r} of {self.distribution} cannot be used: {why}")


def offers(group: str = GROUP) -> list[Offer]:
    """Everything offered in an entry-point group, built-in tasks first."""
    built_in = _built_in() if group == GROUP else []
    installed = [
        Offer(point, point.dist.name, point.dist.version)
        for point in entry_points(group=group)
        if point.dist and not (built_in and BUILT_IN.get(point.name) == point.value)
    ]
    return built_in + sorted(installed, key=lambda offer: (offer.point.name, offer.distribution))


def task_names() -> list[str]:
    """The name of every task on offer, whether or not it would load."""
    return list(dict.fromkeys([*(offer.point.name for offer in offers()), *_registered]))


def registered_tasks() -> list[str]:
    """The names of the tasks registered in code."""
    return list(_registered)


def get_task(name: str) -> Task:
    """The task of that name, such as ``"users"``."""
    if name in _registered:
        return _registered[name]()
    offer = _chosen_offer(name)
    if offer is None:
        raise ProfilerError(f"there is no task {name!r}; the tasks are {', '.join(task_names())}")
    task = offer.load()
    try:
        _check(task, name)
        made: Task = task()
    except Exception as error:
        raise offer.broken(str(error)) from error
    return made


def register_task(task: TaskClass) -> TaskClass:
    """Add a task to this process without packaging it. It can decorate the class.

    A class defined again, as when a notebook cell is rerun, replaces its earlier self.
    """
    name = getattr(task, "name", "")
    try:
        _check(task, name)
    except ProfilerError as error:
        raise ProfilerError(f"{task!r} cannot be registered: {error}") from None
    owners = [offer.distribution for offer in offers() if offer.point.name == name]
    if name in _registered and _path(_registered[name]) != _path(task):
        owners.append(_path(_registered[name]))
    if owners:
        raise ProfilerError(f"the task name {name!r} is already taken by {owners[0]}")
    _registered[name] = task
    return task


def _chosen_offer(name: str) -> Offer | None:
    """Who provides a task. A built-in cannot be displaced; of two plugins, neither is guessed."""
    found = [o for o in (_built_in() if name in BUILT_IN else offers()) if o.point.name == name]
    if len(found) > 1:
        rivals = " and ".join(offer.distribution for offer in found)
        raise ProfilerError(f"the task name {name!r} is claimed by {rivals}; uninstall one")
    return found[0] if found else None


def distribution_of(name: str) -> str | None:
    """What to install to get a task; None if it comes from no package."""
    offer = _chosen_offer(name)
    return offer.distribution if offer else None


class Fitted(Protocol):
    """A fitted `Profiler`, which is not imported here because scikit-learn takes a second."""

    model_: Model


Openable: TypeAlias = "str | PathLike[str] | Model | Fitted"


def as_model(model: Openable) -> Model:
    """A model of any task, from whichever of its forms the caller holds."""
    from profiler.model.model import Model

    if isinstance(model, str | PathLike):
        return load_model(Path(model))
    opened = getattr(model, "model_", model)
    if not isinstance(opened, Model):
        raise ProfilerError(
            f"the model must be a file or a Profiler that is fitted; got {type(model).__name__}"
        )
    return opened


def load_model(path: str | Path) -> Model:
    """Open a model of any task, after loading the plugin that it needs."""
    from profiler.model.file import read_model

    def prepare(task: str, distribution: str | None) -> None:
        if task not in BUILT_IN and task not in task_names():
            remedy = (
                f"install the plugin {distribution}"
                if distribution
                else "it came from no package, so call register_task with its class first"
            )
            raise ProfilerError(f"the model needs the task {task!r}, which is missing; {remedy}")
        get_task(task)

    return read_model(Path(path), prepare)


def _built_in() -> list[Offer]:
    points = [EntryPoint(name, value, GROUP) for name, value in BUILT_IN.items()]
    return [Offer(point, CORE, __version__, built_in=True) for point in points]


def _path(task: type) -> str:
    return f"{task.__module__}.{task.__qualname__}"


def _check(task: Any, name: str) -> None:
    from profiler.tasks.arguments import is_taken
    from profiler.tasks.task import API_VERSION, Task

    if not (isinstance(task, type) and issubclass(task, Task)):
        raise ProfilerError("it is not a subclass of profiler.tasks.Task")
    if (version := getattr(task, "api_version", None)) != API_VERSION:
        raise ProfilerError(f"its api_version is {version}, and this profiler's is {API_VERSION}")
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise ProfilerError(f"its name must be a lower-case word; got {name!r}")
    if getattr(task, "name", None) != name:
        raise ProfilerError(f"its name is {getattr(task, 'name', None)!r}, not {name!r}")
    if not getattr(task, "recipes", None):
        raise ProfilerError("it has no recipes")
    names = [option.name for option in task.options]
    if taken := [one.name for one in task.options if is_taken(one) or names.count(one.name) > 1]:
        raise ProfilerError(f"its option name {taken[0]!r} is already in use")
