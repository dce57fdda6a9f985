"""A recipe: which views, members and stack make a model. It is data, read and written as TOML."""

import inspect
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

from profiler.errors import ProfilerError, require_choice

RESAMPLING = ("none", "weights", "over", "under", "smote")
GOALS = ("accuracy", "balanced", "macro-f1")

#: A view, member or stack: its ``kind``, what it reads (``source`` or ``views``), and its options.
Part = Mapping[str, Any]


@dataclass(frozen=True)
class Recipe:
    """What to train: the views that make features, the members that learn, and their stack.

    A recipe is data, and can be kept as a TOML file. docs/recipes.md lists the kinds of view and
    learner, with their options.

    Parameters
    ----------
    name : str
        What reports and ``cv`` call it.
    views : mapping, optional
        For each view's name, its ``kind`` and options. With ``source``, it reads an earlier view.
    members : mapping, optional
        For each member's name, its ``kind`` of learner, the ``views`` that it reads, and options.
    stack : mapping, optional
        The learner that combines the members. By default several are blended, and one stands alone.
    folds : int, default 5
        The folds that give out-of-fold scores. With five, each fit sees most of the rows.
    one_fold_from : int, optional
        From this many rows, only one fold is held out, which saves time on large data.
    resample : {"none", "weights", "over", "under", "smote"}, optional
        How to even out the classes in each training fold. By default ``optimize`` chooses.
    optimize : {"accuracy", "balanced", "macro-f1"}, optional
        What the decisions are tuned for. The default is accuracy, or macro-F1 with ``resample``,
        since one resamples for the sake of the small classes.

    Examples
    --------
    >>> from profiler import Recipe
    >>> views = {"tokens": {"kind": "tokens"}, "words": {"kind": "ngrams", "source": "tokens"}}
    >>> recipe = Recipe("words", views, {"bayes": {"kind": "bayes", "views": ["words"]}})
    >>> recipe.goal
    'accuracy'
    >>> Recipe.from_dict(recipe.to_dict()) == recipe
    True
    """

    name: str
    views: Mapping[str, Part] = field(default_factory=dict)
    members: Mapping[str, Part] = field(default_factory=dict)
    stack: Part | None = None
    folds: int = 5
    one_fold_from: int | None = None
    resample: str | None = None
    optimize: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.folds, int) or self.folds < 2:
            raise ProfilerError(f"folds must be a whole number from 2 up; got {self.folds!r}")
        if not isinstance(self.one_fold_from, int | None):
            raise ProfilerError(f"one_fold_from must be a whole number; got {self.one_fold_from!r}")
        if self.resample is not None:
            require_choice("resample", self.resample, RESAMPLING)
        if self.optimize is not None:
            require_choice("optimize", self.optimize, GOALS)
        self._check_parts()

    def _check_parts(self) -> None:
        stacks = {} if self.stack is None else {"stack": self.stack}
        for section, parts in (("views", self.views), ("members", self.members), ("stack", stacks)):
            if not isinstance(parts, Mapping):
                raise ProfilerError(f"{section} must be a table of named parts")
            for name, part in parts.items():
                if not isinstance(part, Mapping) or not isinstance(part.get("kind"), str):
                    raise ProfilerError(f"{name!r} in {section} needs a kind")
        for position, (name, view) in enumerate(self.views.items()):
            if "source" in view:
                require_choice(
                    f"the source of view {name!r}", view["source"], [*self.views][:position]
                )
        for name, member in self.members.items():
            if not isinstance(member.get("views"), list | tuple) or not member["views"]:
                raise ProfilerError(f'member {name!r} needs a list of views, as views = ["words"]')
            if type(most := member.get("max_outputs", 0)) is not int or most < 0:
                raise ProfilerError(f"max_outputs of {name!r} must be a whole number; got {most!r}")
            for view in member["views"]:
                require_choice(f"a view of member {name!r}", view, self.views)

    @property
    def goal(self) -> str:
        """What the decisions are tuned for."""
        return self.optimize or ("accuracy" if self.resample in (None, "none") else "macro-f1")

    def named_files(self) -> list[Path]:
        """The files that the parts' options name, such as a list of stop words."""
        parts = [*self.views.values(), *self.members.values(), self.stack or {}]
        values = [value for part in parts for key, value in part.items() if key not in _WIRING]
        texts = [value for value in values if isinstance(value, str | PathLike)]
        # Path.is_file would raise for an option that is too long to be a file's name.
        return [Path(text) for text in texts if os.path.isfile(text)]  # noqa: PTH113

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        for key in settings:
            require_choice("a recipe's key", key, [one.name for one in fields(cls)])
        return cls(**{"name": "custom", **settings})

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> Self:
        """Read a recipe file. Without a ``name`` it takes the file's."""
        try:
            settings = tomllib.loads(Path(path).read_text("utf-8-sig"))
            return cls.from_dict({"name": Path(path).stem, **settings})
        except (OSError, ValueError) as error:
            raise ProfilerError(f"recipe {path}: {error}") from error

    def to_dict(self) -> dict[str, Any]:
        settings = {one.name: getattr(self, one.name) for one in fields(self)}
        return {key: value for key, value in settings.items() if value is not None}

    def to_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(self.to_dict())


# The keys that place a part in its recipe, and are no options of its class.
_WIRING = ("kind", "source", "views")
_PLAIN: dict[Any, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


def build_part(maker: type, name: str, part: Part, given: Mapping[str, Any] = {}) -> Any:
    """Construct a recipe's part, adding those of ``given`` that its class takes."""
    options = {key: value for key, value in part.items() if key not in _WIRING}
    allowed = inspect.signature(maker).parameters
    for key, value in options.items():
        require_choice(f"an option of {name!r}", key, allowed)
        wanted, said = _PLAIN.get(allowed[key].annotation, (object, ""))
        if not isinstance(value, wanted):
            raise ProfilerError(f"{key} of {name!r} must be {said}; got {value!r}")
    return maker(**{key: value for key, value in given.items() if key in allowed} | options)
