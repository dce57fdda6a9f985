"""Learners, resampling, stacking and decisions. Nothing here knows of text or files."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.learn.decide import best_f1_threshold as best_f1_threshold
    from profiler.learn.targets import Target as Target

_HOMES = {
    "Target": ".targets",
    "best_f1_threshold": ".decide",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
