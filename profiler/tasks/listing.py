"""What is installed, and whether it works."""

from collections.abc import Callable, Collection
from typing import Any

from profiler.errors import ProfilerError
from profiler.model import parts
from profiler.tasks.registry import Offer, get_task, offers, registered_tasks


def list_plugins(commands: Collection[str] = ()) -> list[dict[str, Any]]:
    """Load every task, and every view and learner of a plugin, and say how it went.

    Each has a ``kind``, ``name``, ``distribution``, ``version``, and a ``problem`` that is None if
    it works. ``commands`` are names that a task must not have.
    """

    def load_task(offer: Offer) -> None:
        name = offer.point.name
        if name in commands:
            raise offer.broken(f"`profiler {name}` is a command of the core")
        get_task(name)

    rows, built_in = [], set()
    for offer in offers():
        rows.append(_row("task", offer, _taken if offer.point.name in built_in else load_task))
        if offer.built_in:
            built_in.add(offer.point.name)
    in_code = {"distribution": None, "version": None, "problem": None}
    rows += [{"kind": "task", "name": name, **in_code} for name in registered_tasks()]
    rows += [_row("view", offer, _load_part) for offer in offers(parts.VIEWS)]
    return rows + [_row("learner", offer, _load_part) for offer in offers(parts.LEARNERS)]


def _row(kind: str, offer: Offer, load: Callable[[Offer], None]) -> dict[str, Any]:
    try:
        load(offer)
        problem = None
    except ProfilerError as error:
        problem = str(error)
    source = {"distribution": offer.distribution, "version": offer.version}
    return {"kind": kind, "name": offer.point.name, **source, "problem": problem}


def _taken(offer: Offer) -> None:
    raise offer.broken("the name is that of a built-in")


def _load_part(offer: Offer) -> None:
    from profiler.learn.learner import Learner
    from profiler.view import View

    group, kind = offer.point.group, offer.point.name
    if kind in parts.BUILT_IN[group]:
        _taken(offer)
    part, base = offer.load(), View if group == parts.VIEWS else Learner
    if not (isinstance(part, type) and issubclass(part, base)):
        raise offer.broken(f"it is not a subclass of {base.__module__}.{base.__name__}")
    parts.find(group, kind)  # Refuses a name that two plugins claim.
