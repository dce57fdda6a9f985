"""Splitters, metrics, learning curves, plots and the HTML report."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.evaluate.intervals import ratio_interval as ratio_interval
    from profiler.evaluate.metrics import precision_recall_f1 as precision_recall_f1
    from profiler.evaluate.report import Section as Section
    from profiler.evaluate.splits import Split as Split
    from profiler.evaluate.splits import grouped as grouped
    from profiler.evaluate.splits import rolling as rolling
    from profiler.evaluate.splits import stratified as stratified

_HOMES = {
    "Section": ".report",
    "Split": ".splits",
    "grouped": ".splits",
    "precision_recall_f1": ".metrics",
    "ratio_interval": ".intervals",
    "rolling": ".splits",
    "stratified": ".splits",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
