"""Scores laid out as tables, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Rows = Sequence[Mapping[str, Any]]
Figures = Mapping[str, Any]


def headlines(scores: Mapping[str, Figures]) -> list[dict[str, Any]]:
    """A row for each target: its headline figure beside the baseline."""
    return [
        {"target": target, "rows": figures.get("rows"), **figure_row(figures, figures["metric"])}
        for target, figures in scores.items()
    ]


def side_by_side(recipes: Mapping[str, Mapping[str, Figures]]) -> list[dict[str, Any]]:
    """The headlines of several recipes, with those of one target together."""
    rows = [
        {"target": row["target"], "recipe": recipe, **row}
        for recipe, scores in recipes.items()
        for row in headlines(scores)
    ]
    targets = [row["target"] for row in rows]
    return sorted(rows, key=lambda row: targets.index(row["target"]))


def details(figures: Figures) -> Iterator[tuple[str, Rows]]:
    """One target's tables, by name: all its single figures, then each list of dicts."""
    single = [
        figure_row(figures, name)
        for name, value in figures.items()
        if isinstance(value, int | float) and name != "rows" and not name.endswith("_baseline")
    ]
    yield "figures", single
    for name, value in figures.items():
        if value and isinstance(value, list) and isinstance(value[0], dict):
            yield name, value


def grid(rows: Rows) -> tuple[list[str], list[list[str]], list[bool]]:
    """The columns that hold anything, the cells as text, and whether each column is of numbers."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in names if any(row.get(name) is not None for row in rows)]
    cells = [[cell(row.get(name), name) for name in columns] for row in rows]
    numeric = [any(_is_figure(row.get(name), name) for row in rows) for name in columns]
    return columns, cells, numeric


def cell(value: Any, column: str = "") -> str:
    """A value as a reader wants to see it. A label stays as it is, even if it is a number."""
    if isinstance(value, list | tuple):
        return (" - " if column.endswith("interval") else ", ").join(map(cell, value))
    if not _is_figure(value, column):
        return "" if value is None else str(value)
    if isinstance(value, int):
        return f"{value:,}"
    if abs(value) >= 1e12:
        return f"{value:.2e}"
    if 0 < abs(value) < 0.001:
        return f"{value:.1e}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"


def _is_figure(value: Any, column: str) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and column != "class"


def figure_row(figures: Figures, name: str) -> dict[str, Any]:
    """One figure with its interval and baseline."""
    return {
        "metric": name,
        "score": figures[name],
        "95% interval": figures.get(f"{name}_interval"),
        "baseline": figures.get(f"{name}_baseline"),
    }
