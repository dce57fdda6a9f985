"""The engine's first stage: fitting the views, which turn inputs into features."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import blaming
from profiler.form import Array, Encoder
from profiler.learn.matrices import join, take
from profiler.model.recipe import Recipe, build_part
from profiler.registry import VIEWS
from profiler.view import View


def fit_views(
    recipe: Recipe,
    names: Iterable[str],
    inputs: pd.DataFrame,
    groups: Array,
    settings: Mapping[str, int],
    background: Executor | None = None,
) -> "Views":
    """Fit the views called ``names``, and their sources, on all rows. It needs no labels.

    To save memory, each is fitted when its output is first asked for. Those that can use only one
    core start at once in the ``background``. ``settings`` go to each view that takes them.
    """
    views = Views(recipe, names, inputs, groups, settings)
    if background is not None:
        views.start_serial(background)
    return views


class Views:
    """The views of all rows. One that reads no label is fitted once, and shared by all folds."""

    def __init__(
        self,
        recipe: Recipe,
        names: Iterable[str],
        inputs: pd.DataFrame,
        groups: Array,
        settings: Mapping[str, int],
    ) -> None:
        self._inputs, self._groups = inputs, groups
        self._sources: dict[str, str | None] = {n: v.get("source") for n, v in recipe.views.items()}
        # Unused views are built too, so that a mistake in one is reported.
        built: dict[str, View] = {
            name: build_part(VIEWS.get(view["kind"]), name, view, settings)
            for name, view in recipe.views.items()
        }
        needed = self._with_sources(names)
        self._views = {name: view for name, view in built.items() if name in needed}
        self._outputs: dict[str, Any] = {}
        self._running: dict[str, Future[Any]] = {}

    def start_serial(self, pool: Executor) -> None:
        """Start the views that can use only one core, so that other work fills the rest."""
        for name, view in self._views.items():
            if view.serial and not self.use_labels([name]):
                self._running[name] = pool.submit(self._fit, name, self.output(self._sources[name]))

    def are_running(self, names: Iterable[str]) -> bool:
        return any(name in self._running for name in self._with_sources(names))

    def use_labels(self, names: Iterable[str]) -> bool:
        return any(self._views[name].uses_labels for name in self._with_sources(names))

    def output(self, name: str | None) -> Any:
        """All rows as seen by a view that reads no label; for None, the inputs."""
        if name is None:
            return self._inputs
        if name in self._running:
            return self._running[name].result()
        if name not in self._outputs:
            self._outputs[name] = self._fit(name, self.output(self._sources[name]))
        return self._outputs[name]

    def features(self, names: Sequence[str], labels: pd.DataFrame, training: Array) -> Any:
        """These views of all rows, side by side. Only ``training`` rows' labels are read."""
        if not self.use_labels(names):
            return join([self.output(name) for name in names], 1)
        rest = np.setdiff1d(np.arange(len(self._inputs)), training)
        done: dict[str, tuple[Any, Any]] = {}

        def both_outputs(name: str | None) -> tuple[Any, Any]:
            if name is None or not self.use_labels([name]):
                return take(self.output(name), training), take(self.output(name), rest)
            if name not in done:
                inside, outside = both_outputs(self._sources[name])
                # Training rows go through fit_transform, which hides each one's own label from it.
                inside = self._fit(name, inside, training, labels.iloc[training])
                done[name] = inside, self._views[name].transform(outside) if len(rest) else None
            return done[name]

        pairs = [both_outputs(name) for name in names]
        done.clear()  # The closure refers to itself, so this would outlive the call.
        blocks = [join([pair[side] for pair in pairs], 1) for side in range(1 + bool(len(rest)))]
        return take(join(blocks, 0), np.argsort(np.r_[training, rest]))

    def keep_only(self, names: Iterable[str]) -> None:
        """Free the outputs that ``names`` do not need."""
        needed: set[str] = set()
        for name in names:
            needed.add(name)
            while name not in self._outputs and (source := self._sources[name]) is not None:
                needed.add(name := source)
        self._outputs = {name: output for name, output in self._outputs.items() if name in needed}

    def forms(self) -> dict[str, Encoder]:
        """Each view's form, as it was last fitted. One that nothing has asked for is fitted now."""
        for name, view in self._views.items():
            if name in self._running or not hasattr(view, "form_"):
                self.output(name)
        return {name: view.form_ for name, view in self._views.items()}

    def _with_sources(self, names: Iterable[str | None]) -> set[str]:
        found = {name for name in names if name is not None}
        return found and found | self._with_sources(self._sources[name] for name in found)

    def _fit(
        self,
        name: str,
        inputs: Any,
        rows: Array | slice = slice(None),
        labels: pd.DataFrame | None = None,
    ) -> Any:
        """Fit a view on ``inputs``, which are its source's output for ``rows``."""
        view = self._views[name]
        groups = {"groups": self._groups[rows]} if view.uses_groups else {}
        with blaming(f"view {name!r}"):
            return view.fit_transform(inputs, labels if view.uses_labels else None, **groups)
