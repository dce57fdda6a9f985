"""Tagging only when sure: the confidence that a precision takes, and the coverage it leaves."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.evaluate.intervals import wilson_bounds
from profiler.form import Array
from profiler.model.model import Model
from profiler.profiling.forms import Precision
from profiler.profiling.record import record_of
from profiler.progress import notices

#: Of the many cuts tried, the lowest that reaches a precision tends to have been lucky. So a cut
#: must reach it with this many standard errors to spare.
MARGIN = 1.0


@dataclass(frozen=True)
class Cut:
    """The least confidence of a tag, and the precision of held-out tags at least that sure."""

    confidence: float = np.inf
    precision: float | None = None


def cuts_for(model: Model, precision: float | None) -> dict[str, Cut]:
    """For each target but numbers, the cut that tags most users. No precision needs no cuts."""
    if precision is None:
        return {}
    if not 0 <= precision <= 1:
        raise ProfilerError(f"--min-precision must be from 0 to 1, such as 0.9; got {precision}")
    cuts = {target.name: Cut() for target in model.targets if target.type != "number"}
    if not cuts:
        raise ProfilerError("--min-precision is for classes and tags; the model predicts numbers")
    for name, held in record_of(model).precision.items():
        if len(enough := np.flatnonzero(_promises(held) >= precision)):
            last = enough[-1]
            cuts[name] = Cut(float(held.cuts[last]), float(held.right[last] / held.given[last]))
    return cuts


def _promises(held: Precision) -> Array:
    """The precision that each cut can promise."""
    return np.asarray(wilson_bounds(held.right, held.given, MARGIN)[0])


def warn_if_out_of_reach(model: Model, precision: float | None) -> None:
    for name, cut in cuts_for(model, precision).items():
        if cut.precision is None:
            held = record_of(model).precision.get(name)
            most = _promises(held).max(initial=0) if held else 0
            notices.warning(
                "%s: no user is tagged, as the held-out users support a precision of %g at most; "
                "ask for that, or train on more labels",
                *(name, np.floor(most * 1000) / 1000),
            )


class Coverage:
    """Counts the users and their tags as the output goes by."""

    def __init__(self, model: Model, min_precision: float | None) -> None:
        self._targets = [target.name for target in model.targets]
        self._min_precision, self._cuts = min_precision, cuts_for(model, min_precision)
        self._users, self._tagged = 0, Counter[str]()

    def add(self, users: int, tagged: Mapping[str, int]) -> None:
        """Count some users, and for each target those of them whose cell is not empty."""
        self._users += users
        self._tagged.update(tagged)

    def counted(self, frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for frame in frames:
            written = [name for name in self._targets if name in frame]
            self.add(len(frame), {name: int(frame[name].count()) for name in written})
            yield frame

    def report(self) -> dict[str, Any]:
        """Tell the user what was left empty, and return the figures as JSON."""
        targets: dict[str, dict[str, float]] = {}
        for name, tagged in self._tagged.items():
            coverage = tagged / (self._users or 1)
            targets[name] = {"tagged": tagged, "coverage": coverage}
            if (cut := self._cuts.get(name)) and cut.precision is not None:
                targets[name] |= {
                    "min_confidence": cut.confidence,
                    "held_out_precision": cut.precision,
                }
                notices.info(
                    "%s: tagged %s of %s users (coverage %.1f%%); held-out precision %.1f%%.",
                    *(name, f"{tagged:,}", f"{self._users:,}", 100 * coverage, 100 * cut.precision),
                )
        if not self._cuts and (empty := self._users - min(self._tagged.values(), default=0)):
            notices.info(
                "No text, and so no tag: %s of %s users.", f"{empty:,}", f"{self._users:,}"
            )
        return {"users": self._users, "min_precision": self._min_precision, "targets": targets}
