"""The HTML report: one page that needs no other file, no network and no script."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from profiler.evaluate.language import say, term
from profiler.evaluate.tables import Rows, grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Table:
    """A table in a `Section` of a report.

    Parameters
    ----------
    rows : sequence of dict
        The keys are the headings. Keys and ``metric`` cells that name known figures, such as
        ``accuracy``, are translated.
    title : str, default ""
        A caption, if it needs one.

    Examples
    --------
    >>> from profiler.evaluate import Table
    >>> table = Table([{"city": "杭州", "accuracy": 0.81}], title="By city")
    """

    rows: Rows
    title: str = ""


@dataclass(frozen=True)
class Section:
    """A part of an HTML report: a heading over paragraphs, tables and figures.

    Parameters
    ----------
    title : str
        The heading.
    blocks : sequence of str, Table or matplotlib Figure
        The contents, in order. A str is a paragraph, shown as text and never as markup. Figures
        that follow each other share a row.

    Examples
    --------
    >>> from profiler.evaluate import Section, Table
    >>> section = Section("Weather", ["Rain lowers sales.", Table([{"rain": True, "sales": 60}])])
    """

    title: str
    blocks: "Sequence[str | Table | Figure]"


def write_report(
    path: str | Path,
    title: str,
    sections: Iterable[Section],
    *,
    lang: str = "en",
    subtitle: str = "",
) -> None:
    """Write sections as one self-contained HTML page, whole or not at all.

    Parameters
    ----------
    path : str or path
        The file to write.
    title : str
        The page's heading.
    sections : iterable of Section
        The contents. Empty sections are left out.
    lang : {"en", "zh"}, default "en"
        The language of the page, and of the names of known figures.
    subtitle : str, default ""
        A line under the heading.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler.evaluate import Section, write_report
    >>> write_report("sales.html", "Sales", [Section("Weather", ["Rain lowers sales."])])
    >>> "Rain lowers sales." in Path("sales.html").read_text("utf-8")
    True
    """
    import jinja2

    from profiler.io.output import atomic_output

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("profiler.evaluate", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    page = pages.get_template("report.html").render(
        lang=say(lang, "en", "zh-CN"),
        title=title,
        subtitle=subtitle,
        sections=[(one.title, _laid_out(one.blocks, lang)) for one in sections if one.blocks],
    )
    with atomic_output(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _laid_out(blocks: "Sequence[str | Table | Figure]", lang: str) -> list[tuple[str, list[Any]]]:
    from profiler.evaluate.canvas import to_svg

    def prepared(block: "str | Table | Figure") -> tuple[str, Any]:
        if isinstance(block, str):
            return "text", block
        return (
            ("table", _table(block, lang)) if isinstance(block, Table) else ("svg", to_svg(block))
        )

    runs = groupby(map(prepared, blocks), key=lambda pair: pair[0])
    return [(kind, [content for _, content in run]) for kind, run in runs]


def _table(table: Table, lang: str) -> dict[str, Any]:
    rows = [
        {**row, "metric": term(lang, row["metric"])} if row.get("metric") else row
        for row in table.rows
    ]
    columns, cells, numeric = grid(rows)
    names = [term(lang, name) for name in columns]
    return {"title": table.title, "columns": names, "cells": cells, "numeric": numeric}
