"""Fitting a recipe's views when they are first needed, and letting go of them after."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import blaming
from profiler.form import Array, Encoder
from profiler.learn.matrices import join, take
from profiler.model import parts
from profiler.model.recipe import Recipe
from profiler.registry import VIEWS
from profiler.view import View


class Features:
    """The views of all rows. One that reads no label is fitted once, and shared by all folds."""

    def __init__(
        self,
        recipe: Recipe,
        inputs: pd.DataFrame,
        labels: pd.DataFrame,
        groups: Array,
        given: Mapping[str, int],
    ) -> None:
        self._inputs, self._labels, self._groups = inputs, labels, groups
        self._sources: dict[str, str | None] = {n: v.get("source") for n, v in recipe.views.items()}
        self._views: dict[str, View] = {
            name: parts.build(VIEWS.get(view["kind"]), name, view, given)
            for name, view in recipe.views.items()
        }
        self._outputs: dict[str, Any] = {}
        self._running: dict[str, Future[Any]] = {}

    def start_serial_views(self, names: Iterable[str], pool: Executor) -> None:
        """Start those that can use only one core, so that other work fills the rest."""
        needed = self._lineage(names)
        for name, view in self._views.items():
            if name in needed and view.serial and not self.use_labels([name]):
                rows = self._shared(self._sources[name])
                self._running[name] = pool.submit(self._fit, name, rows)

    def are_running(self, names: Iterable[str]) -> bool:
        return any(name in self._running for name in self._lineage(names))

    def use_labels(self, names: Iterable[str]) -> bool:
        return any(self._views[name].uses_labels for name in self._lineage(names))

    def joined(self, names: Sequence[str], training: Array) -> Any:
        """These views of all rows, side by side, having seen only the labels of ``training``."""
        done: dict[str, Any] = {}
        if not self.use_labels(names):
            return join([self._shared(name) for name in names], 1)
        # Training rows go through fit_transform, which hides each one's own label from it.
        rest = np.setdiff1d(np.arange(len(self._inputs)), training)
        pairs = [self._supervised(name, training, rest, done) for name in names]
        blocks = [join([pair[side] for pair in pairs], 1) for side in range(1 + bool(len(rest)))]
        return take(join(blocks, 0), np.argsort(np.r_[training, rest]))

    def keep_only(self, names: Iterable[str]) -> None:
        """Free the outputs that ``names`` no longer need."""
        needed: set[str | None] = set()
        for name in names:
            needed.add(name)
            while name not in self._outputs and (source := self._sources[name]) is not None:
                needed.add(name := source)
        self._outputs = {name: output for name, output in self._outputs.items() if name in needed}

    def encoders(self, names: Iterable[str]) -> dict[str, Encoder]:
        """The forms, as last fitted, of these views and their sources."""
        wanted = self._lineage(names)
        return {name: view.form_ for name, view in self._views.items() if name in wanted}

    def _lineage(self, names: Iterable[str | None]) -> set[str]:
        found = {name for name in names if name is not None}
        return found and found | self._lineage(self._sources[name] for name in found)

    def _shared(self, name: str | None) -> Any:
        if name is None:
            return self._inputs
        if name in self._running:
            return self._running[name].result()
        if name not in self._outputs:
            self._outputs[name] = self._fit(name, self._shared(self._sources[name]))
        return self._outputs[name]

    def _fit(self, name: str, inputs: Any, rows: Array | slice = slice(None)) -> Any:
        """Fit a view on ``inputs``, which are its source's output for ``rows``."""
        view = self._views[name]
        labels = self._labels.iloc[rows] if view.uses_labels else None
        groups = {"groups": self._groups[rows]} if view.uses_groups else {}
        with blaming(f"view {name!r}"):
            return view.fit_transform(inputs, labels, **groups)

    def _supervised(
        self, name: str | None, training: Array, rest: Array, done: dict[str, Any]
    ) -> tuple[Any, Any]:
        if name is None or not self.use_labels([name]):
            return take(self._shared(name), training), take(self._shared(name), rest)
        if name not in done:
            view = self._views[name]
            inside, outside = self._supervised(self._sources[name], training, rest, done)
            fitted = self._fit(name, inside, training)
            done[name] = fitted, view.transform(outside) if len(rest) else None
        return done[name]  # type: ignore[no-any-return]
