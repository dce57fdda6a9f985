"""The kinds of view and learner that a recipe can name: built in, installed or registered."""

import inspect
from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from numbers import Integral, Real
from typing import Any

from profiler.errors import ProfilerError, require_choice
from profiler.model.recipe import Part

VIEWS, LEARNERS = "profiler.views", "profiler.learners"

BUILT_IN = {
    VIEWS: {
        "tokens": "profiler.text.tokenizer:Tokenizer",
        "ngrams": "profiler.text.ngrams:NGrams",
        "vectors": "profiler.text.vectors:WordVectors",
        "lsa": "profiler.text.lsa:LatentTopics",
        "style": "profiler.text.style:Style",
        "columns": "profiler.tabular.columns:Columns",
        "types": "profiler.tabular.columns:ColumnTypes",
        "impute": "profiler.tabular.impute:ForestImputer",
        "target-means": "profiler.tabular.means:TargetMeans",
        "bins": "profiler.tabular.derived:Bins",
        "dates": "profiler.tabular.derived:Dates",
        "crosses": "profiler.tabular.derived:Crosses",
        "ratios": "profiler.tabular.derived:Ratios",
    },
    LEARNERS: {
        "linear": "profiler.learn.learners.linear:LinearLearner",
        "svm": "profiler.learn.learners.svm:SvmLearner",
        "forest": "profiler.learn.learners.forest:ForestLearner",
        "sparse": "profiler.learn.learners.sparse:SparseLearner",
        "bayes": "profiler.learn.learners.bayes:BayesLearner",
        "self-training": "profiler.learn.learners.bayes:SelfTrainingLearner",
        "boosting": "profiler.learn.learners.boosting:BoostingLearner",
        "neural": "profiler.learn.learners.neural:NeuralLearner",
    },
}
# The keys that place a part in its recipe, and are no options of its class.
_WIRING = ("kind", "source", "views")
_PLAIN: dict[Any, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}
_registered: dict[str, dict[str, type]] = {VIEWS: {}, LEARNERS: {}}


def register_view(kind: str, view: type) -> None:
    """Let recipes name a `View` subclass, without packaging it."""
    _register(VIEWS, kind, view)


def register_learner(kind: str, learner: type) -> None:
    """Let recipes name a `Learner` subclass, without packaging it."""
    _register(LEARNERS, kind, learner)


def _register(group: str, kind: str, part: type) -> None:
    if kind in BUILT_IN[group]:
        raise ProfilerError(f"{kind!r} is a built-in kind; choose another name")
    _registered[group][kind] = part


def find(group: str, kind: str) -> type:
    """The class of a kind, imported now."""
    if kind in BUILT_IN[group]:
        return EntryPoint(kind, BUILT_IN[group][kind], group).load()  # type: ignore[no-any-return]
    if kind in _registered[group]:
        return _registered[group][kind]
    installed = entry_points(group=group)
    known = [*BUILT_IN[group], *_registered[group], *sorted(installed.names)]
    require_choice(f"a kind in {group}", kind, known)
    entry, *others = installed.select(name=kind)
    if others:
        homes = " and ".join(one.value for one in (entry, *others))
        raise ProfilerError(f"{kind!r} in {group} is claimed by {homes}; uninstall one")
    try:
        return entry.load()  # type: ignore[no-any-return]
    except Exception as error:
        raise ProfilerError(f"{kind!r} in {group} ({entry.value}) is broken: {error}") from error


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
