"""Views of a table's columns, as scikit-learn transformers. See docs/tabular.md."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.tabular.cells import ColumnType, as_categories, as_dates, as_numbers, type_of
    from profiler.tabular.columns import Columns, ColumnTypes
    from profiler.tabular.derived import Bins, Crosses, Dates, Ratios
    from profiler.tabular.impute import ForestImputer
    from profiler.tabular.means import TargetMeans
    from profiler.tabular.reading import class_labels, typed_columns

_HOMES = {
    "Bins": ".derived",
    "ColumnType": ".cells",
    "ColumnTypes": ".columns",
    "Columns": ".columns",
    "Crosses": ".derived",
    "Dates": ".derived",
    "ForestImputer": ".impute",
    "Ratios": ".derived",
    "TargetMeans": ".means",
    "as_categories": ".cells",
    "as_dates": ".cells",
    "as_numbers": ".cells",
    "class_labels": ".reading",
    "type_of": ".cells",
    "typed_columns": ".reading",
}
__all__ = [
    "Bins",
    "ColumnType",
    "ColumnTypes",
    "Columns",
    "Crosses",
    "Dates",
    "ForestImputer",
    "Ratios",
    "TargetMeans",
    "as_categories",
    "as_dates",
    "as_numbers",
    "class_labels",
    "type_of",
    "typed_columns",
]
__getattr__ = exports(__name__, _HOMES)
