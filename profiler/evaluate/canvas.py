"""The look of the plots, and their form in a web page."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len, set_cell_size

BLUE, ORANGE, GREY = "#2563a8", "#d9730d", "#8a929c"
LONGEST_LABEL = 22

_STYLE: dict[str, Any] = {
    # Text stays text, so the reader's browser supplies the fonts, Chinese ones included.
    "svg.fonttype": "none",
    "svg.hashsalt": "profiler",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    # "$5-$10" is a label, not a formula.
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "legend.frameon": False,
}


@contextmanager
def canvas(title: str, x: str = "", y: str = "", height: float = 3.1) -> Iterator[Axes]:
    """Axes to draw on, in a figure that pyplot does not hold and that needs no display."""
    with style.context(["default", _STYLE]):
        axes = Figure((4.2, height), layout="constrained").subplots()
        axes.set(title=title, xlabel=x, ylabel=y)
        yield axes


def figure_of(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def label(value: Any) -> str:
    """A user's value, made short enough for an axis."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    return text if cell_len(text) <= LONGEST_LABEL else set_cell_size(text, LONGEST_LABEL - 1) + "…"


def to_svg(figure: Figure) -> str:
    """The figure as an element for an HTML page. matplotlib escapes the text in it."""
    drawn = io.StringIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # matplotlib only measures the text; its stand-in glyph is as wide as a Chinese one.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(drawn, format="svg", metadata=metadata)
    svg = drawn.getvalue()
    return re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg[svg.index("<svg") :], count=2)
