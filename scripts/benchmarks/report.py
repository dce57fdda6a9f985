"""Figures and targets: Markdown on stdout as a section ends, and JSON as each figure arrives."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Row = Mapping[str, Any]  # text, a number, or None for an empty cell


class Report:
    def __init__(self, path: Path, about: str) -> None:
        self.path = path
        self._sections: dict[str, Any] = {}
        self._current: dict[str, Any] = {}
        self._about = about
        print(about, flush=True)

    @contextmanager
    def section(self, name: str) -> Iterator[None]:
        """Gather what is reported inside this context under one heading, and then print it."""
        self._current = self._sections[name] = {"notes": [], "tables": {}, "targets": []}
        start = time.perf_counter()
        try:
            yield
        finally:
            self.note(f"This section took {time.perf_counter() - start:.0f} s.")
            tables = {**self._current["tables"], "Targets": self._current["targets"]}
            blocks = [f"### {title}\n\n{markdown(rows)}" for title, rows in tables.items() if rows]
            print("\n\n".join([f"\n## {name}", *blocks, *self._current["notes"]]), flush=True)

    def row(self, table: str, cells: Row) -> None:
        """Add a row, given as {column: value}, to the table with this title."""
        self._current["tables"].setdefault(table, []).append(dict(cells))
        self._save()

    def at_least(self, what: str, measured: float, target: float) -> None:
        self._target(what, measured, f"at least {target:g}", measured >= target)

    def at_most(self, what: str, measured: float, target: float) -> None:
        self._target(what, measured, f"at most {target:g}", measured <= target)

    def above(self, what: str, measured: float, target: float) -> None:
        self._target(what, measured, f"above {target:g}", measured > target)

    def note(self, text: str) -> None:
        if text not in self._current["notes"]:
            self._current["notes"].append(text)
        self._save()

    def _target(self, what: str, measured: float, target: str, met: bool) -> None:
        result = "met" if met else "missed"
        self._current["targets"].append(
            {"figure": what, "measured": float(measured), "target": target, "result": result}
        )
        self._save()

    def _save(self) -> None:
        record = {"about": self._about, "sections": self._sections}
        text = json.dumps(record, indent=1, ensure_ascii=False, default=float)
        self.path.write_text(text, "utf-8")


def markdown(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    body = [[cell(row.get(column)) for column in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in [columns, ["---"] * len(columns), *body])


def cell(value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3f}" if abs(value) < 1 else f"{value:.2f}"
