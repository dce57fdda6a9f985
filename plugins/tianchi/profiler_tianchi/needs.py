"""What a recipe needs from the log: which pairs, and which of their features."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from profiler import ProfilerError, Recipe, require_choice
from profiler_tianchi.candidates import REACH
from profiler_tianchi.catalogue import FEATURES


def pairs_of(recipe: Recipe) -> str:
    """The set of candidates that the recipe's views name."""
    named = [view["pairs"] for view in recipe.views.values() if "pairs" in view] or ["recent"]
    require_choice("pairs", named[0], REACH)
    if any(other != named[0] for other in named):
        raise ProfilerError(f"the views of recipe {recipe.name!r} must all name the same pairs")
    return str(named[0])


def features_of(recipe: Recipe) -> list[str]:
    """The features that the recipe's views read. A view of another kind is given them all."""
    read = {
        name
        for view in recipe.views.values()
        if "source" not in view
        for name in matching(view.get("features", ["*"]) if view["kind"] == "behaviour" else ["*"])
    }
    return [name for name in FEATURES if name in read]


def matching(patterns: Sequence[str]) -> list[str]:
    """The features that match any of these shell-style patterns."""
    if not isinstance(patterns, list | tuple) or not patterns:
        raise ProfilerError(f'features must be a list, as ["pair_*"]; got {patterns!r}')
    for pattern in patterns:
        if not any(fnmatchcase(name, str(pattern)) for name in FEATURES):
            raise ProfilerError(f"no feature matches {pattern!r}")
    return [name for name in FEATURES if any(fnmatchcase(name, one) for one in patterns)]
