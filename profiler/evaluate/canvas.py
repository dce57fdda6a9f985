"""The look of the plots, and their form in a web page."""

# matplotlib's SVG backend has no type annotations.
# mypy: allow-untyped-calls

import codecs
import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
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
_drawing = threading.RLock()


@contextmanager
def _styled() -> Iterator[None]:
    """matplotlib takes a style only from its global settings, so threads take turns to set them."""
    with _drawing, style.context(["default", _STYLE]):
        yield


@contextmanager
def canvas(title: str, x: str = "", y: str = "", height: float = 3.1) -> Iterator[Axes]:
    """Axes to draw on, in a figure that pyplot does not hold and that needs no display."""
    with _styled():
        axes = Figure((4.2, height), layout="constrained").subplots()
        axes.set(title=title, xlabel=x, ylabel=y)
        yield axes


def figure_of(axes: Axes) -> Figure:
    figure = axes.figure
    assert isinstance(figure, Figure)
    return figure


def label(value: Any) -> str:
    """A user's value, made short enough for an axis."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    return text if cell_len(text) <= LONGEST_LABEL else set_cell_size(text, LONGEST_LABEL - 1) + "…"


def to_svg(figure: Figure) -> str:
    """The figure as an element for an HTML page. matplotlib escapes the text in it."""
    drawn, own_canvas = io.BytesIO(), figure.canvas
    with _styled():
        try:
            _Canvas(figure).print_figure(drawn, format="svg")
        finally:
            figure.set_canvas(own_canvas)
    svg = drawn.getvalue().decode()
    return re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg[svg.index("<svg") :], count=2)


class _Renderer(RendererSVG):
    """Measures text that matplotlib's font lacks, such as Chinese, without a warning.

    The browser draws the text, so only its size matters here. A W is as wide as a Chinese glyph.
    """

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        font = get_font(findfont(prop))
        measured = "".join(one if font.get_char_index(ord(one)) else "W" for one in s)
        return super().get_text_width_height_descent(measured, prop, ismath)


class _Canvas(FigureCanvasSVG):
    """Writes SVG through `_Renderer`, with no date or other metadata."""

    def print_svg(self, filename: Any, **options: Any) -> None:
        dpi, (width, height) = self.figure.dpi, self.figure.get_size_inches()
        self.figure.dpi = 72  # SVG is measured in points. `print_figure` puts the figure's back.
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        text = codecs.getwriter("utf-8")(filename, "replace")
        svg = _Renderer(width * 72, height * 72, text, image_dpi=dpi, metadata=metadata)
        renderer: Any = MixedModeRenderer(self.figure, width, height, dpi, svg)
        self.figure.draw(renderer)
        svg.finalize()
