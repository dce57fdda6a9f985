"""Forms: what training has learned, as plain arrays and JSON.

A form is a frozen dataclass. It is the only scoring path, before saving and after, so a module
that defines one imports no training library.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from profiler.errors import ProfilerError

Array = NDArray[Any]
"""The type of a NumPy array of any shape and dtype, for annotations.

Examples
--------
>>> import numpy as np
>>> from profiler import Array
>>> weights: Array = np.zeros(3)
"""
#: Turns the saved fields of one version of a form into those of the next.
Migration = Callable[[dict[str, Any]], dict[str, Any]]


class UnknownFormError(ProfilerError):
    """A saved form whose class has not been imported."""


@dataclass(frozen=True, eq=False)
class Form:
    """Base of everything that a model file holds: a frozen dataclass of plain data.

    Forms take the place of pickles, so opening a model runs no code from it. A field may be a
    numeric array, a JSON value, another form, or a list or str-keyed dict of those. Check shapes
    and indices in ``__post_init__`` with `require`, which then runs on every load.

    A subclass has two class keywords. ``kind`` is its name in the file, and should start with the
    plugin's name. ``migrations`` keeps older files opening: each function in it takes the fields as
    they were saved before a change, and returns them as they are after it. A new field needs no
    migration, only a default that behaves as before.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> from profiler import Array, Form
    >>> @dataclass(frozen=True, eq=False)
    ... class Prices(Form, kind="example.prices"):
    ...     amounts: Array
    >>> description, arrays = Prices(np.array([1.5, 4.0])).to_arrays()
    >>> Prices.from_arrays(description, arrays).amounts.tolist()
    [1.5, 4.0]
    """

    kind: ClassVar[str]
    _classes: ClassVar[dict[str, type["Form"]]] = {}
    _migrations: ClassVar[Sequence[Migration]] = ()

    def __init_subclass__(
        cls, kind: str | None = None, migrations: Sequence[Migration] = ()
    ) -> None:
        if kind is not None:
            # A class that is defined again, as in a notebook, replaces itself.
            owner = Form._classes.get(kind, cls)
            if owner.__module__ != cls.__module__:
                raise ProfilerError(
                    f"the form kind {kind!r} is already taken by {owner.__module__}."
                    f"{owner.__name__}; give {cls.__name__} a kind of its own"
                )
            cls.kind, cls._migrations = kind, tuple(migrations)
            Form._classes[kind] = cls

    @staticmethod
    def is_defined(kind: str) -> bool:
        """Whether the class of a kind has been imported."""
        return kind in Form._classes

    def require(self, holds: object, what: str) -> None:
        """Refuse a form whose parts do not fit together."""
        if not holds:
            raise ProfilerError(f"{self.kind}: {what}")

    def to_arrays(self) -> tuple[Any, dict[str, Array]]:
        """Return a JSON description of the form, and the arrays that it names."""
        arrays: dict[str, Array] = {}
        return _describe(self, arrays), arrays

    @classmethod
    def from_arrays(cls, description: Any, arrays: Mapping[str, Array]) -> Self:
        """Rebuild what `to_arrays` took apart."""
        form = _rebuild(description, arrays)
        if not isinstance(form, cls):
            raise ProfilerError(f"expected {cls.__name__}, found {type(form).__name__}")
        return form


class Encoder(Form, ABC):
    """The `Form` that a `View` learns. It turns rows into features when a model scores.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import pandas as pd
    >>> from profiler import Encoder
    >>> @dataclass(frozen=True, eq=False)
    ... class Centred(Encoder, kind="example.centred"):
    ...     mean: float
    ...     def transform(self, rows):
    ...         return rows[["age"]].to_numpy() - self.mean
    >>> Centred(30.0).transform(pd.DataFrame({"age": [25, 40]})).tolist()
    [[-5.0], [10.0]]
    """

    @abstractmethod
    def transform(self, rows: Any) -> Any:
        """Encode each row, whatever other rows come with it."""


class Scorer(Form, ABC):
    """The `Form` that a `Learner` learns. It turns features into scores when a model predicts.

    Write one only if `profiler.learn.Linear` and `profiler.learn.Trees` cannot hold your model.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> from profiler import Scorer
    >>> @dataclass(frozen=True, eq=False)
    ... class Constant(Scorer, kind="example.constant"):
    ...     value: float
    ...     def scores(self, features):
    ...         return np.full((features.shape[0], 1), self.value)
    >>> Constant(0.5).scores(np.zeros((2, 3))).tolist()
    [[0.5], [0.5]]
    """

    @abstractmethod
    def scores(self, features: Any) -> Array:
        """Return a row of scores for each row of features.

        One column holds a number, or the log-odds of the second of two classes. With more
        classes there is a column each, whose softmax is the probabilities.
        """


def _describe(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, Form):
        _check_savable(value)
        parts = {f.name: _describe(getattr(value, f.name), arrays) for f in fields(value)}
        version = {"version": len(value._migrations) + 1} if value._migrations else {}
        return {"form": value.kind, **version, "fields": parts}
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            raise TypeError(f"a form's arrays must be numeric, got {value.dtype}; use a list")
        name = str(len(arrays))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, Mapping):
        return {"items": {key: _describe(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_describe(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _check_savable(form: Form) -> None:
    """Refuse a form that would load as something else, or not at all."""
    name = type(form).__name__
    if "kind" not in vars(type(form)):
        raise ProfilerError(
            f"cannot save {name}: it has no kind of its own; "
            f'declare it as class {name}(..., kind="myplugin.name")'
        )
    for field in fields(form):
        value, where = getattr(form, field.name), f"cannot save {name}.{field.name}"
        if not _fits(value, field.type):
            wanted = getattr(field.type, "__name__", field.type)
            raise ProfilerError(
                f"{where}: {value!r:.40} is not of its annotated type, {wanted}; "
                "convert the value or correct the annotation"
            )
        if not field.metadata.get("is_report") and not _has_text_keys(value):
            raise ProfilerError(f"{where}: a dict's keys would load as text; make them str")


def _has_text_keys(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(isinstance(key, str) and _has_text_keys(item) for key, item in value.items())
    return not isinstance(value, list | tuple) or all(map(_has_text_keys, value))


def _rebuild(value: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(value, list):
        return [_rebuild(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    if "items" in value:
        return {key: _rebuild(item, arrays) for key, item in value["items"].items()}
    if not Form.is_defined(value["form"]):
        raise UnknownFormError(f"unknown form {value['form']!r}")
    form, version = Form._classes[value["form"]], value.get("version", 1)
    saved = {name: _rebuild(part, arrays) for name, part in value["fields"].items()}
    for migrate in form._migrations[version - 1 :]:
        saved = migrate(saved)
    types = {field.name: field.type for field in fields(form)}
    if version > len(form._migrations) + 1 or saved.keys() - types.keys():
        raise ProfilerError(
            f"its form {form.kind!r} is newer than the installed code; "
            "upgrade the package that defines it"
        )
    for name, part in saved.items():
        if not _fits(part, types[name]):
            raise ProfilerError(f"{form.kind}: {name} has the wrong type")
    return form(**saved)


def _fits(value: Any, annotation: Any) -> bool:
    """Whether a value loads as its field's type, as far as the annotation is a plain one."""
    if isinstance(value, np.generic):
        value = value.item()
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if annotation == Array:
        return isinstance(value, np.ndarray)
    if origin in (Union, UnionType):
        return any(_fits(value, one) for one in arguments)
    if origin in (list, dict):
        items = value.values() if isinstance(value, Mapping) else value
        is_container = isinstance(value, Mapping if origin is dict else list | tuple)
        return is_container and all(_fits(i, a) for a in arguments[-1:] for i in items)
    if origin is float:
        return isinstance(value, int | float)
    plain = origin in (str, int, bool, NoneType) or (
        isinstance(origin, type) and issubclass(origin, Form)
    )
    return not plain or isinstance(value, origin)
