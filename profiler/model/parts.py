"""Constructing the views and learners that a recipe names, with their options checked."""

import inspect
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from profiler.errors import ProfilerError, require_choice
from profiler.model.recipe import Part

# The keys that place a part in its recipe, and are no options of its class.
_WIRING = ("kind", "source", "views")
_PLAIN: dict[Any, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


def build(maker: type, name: str, part: Part, given: Mapping[str, Any] = {}) -> Any:
    """Construct a recipe's part, adding those of ``given`` that its class takes."""
    options = {key: value for key, value in part.items() if key not in _WIRING}
    allowed = inspect.signature(maker).parameters
    for key, value in options.items():
        require_choice(f"an option of {name!r}", key, allowed)
        wanted, said = _PLAIN.get(allowed[key].annotation, (object, ""))
        if not isinstance(value, wanted):
            raise ProfilerError(f"{key} of {name!r} must be {said}; got {value!r}")
    return maker(**{key: value for key, value in given.items() if key in allowed} | options)
