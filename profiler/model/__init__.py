"""Recipes, the engine that runs them, and the model file."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.model.engine import fit as fit
    from profiler.model.model import Top as Top

_HOMES = {
    "Top": ".model",
    "fit": ".engine",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
