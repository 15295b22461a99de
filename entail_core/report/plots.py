"""The campaign's plots, as SVG. Each is drawn for a `Canvas`, so that a phone gets one that it can read."""

import io
import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch

_STYLE: Any = {
    "text.parse_math": False,  # A name may hold a dollar sign.
    "svg.fonttype": "none",
    "svg.hashsalt": "entail",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_GRID = "#e3e3e3"
_LINE_INCHES = 0.17
"""The height of a line of text."""
_AXIS_INCHES = 0.7
_CURVES_INCHES = 3
_CASE_INCHES = 0.11
_CASE_LABEL_POINTS = 7
_LONGEST_CASE_LABEL = 20
_MOST_WIDE_PANELS = 8
_TITLE_CHARACTERS_AN_INCH = 13
_LINE_STYLES: Any = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
_SYSTEM_COLOURS = (
    # Okabe and Ito's colours, and then some of Paul Tol's, which stay apart for colour-blind readers.
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"),
    *("#332288", "#999933", "#882255", "#44aa99", "#aa4499", "#117733", "#888888"),
)
_CONFUSION_COLOURS = {
    "True negative": "#e8edf2",
    "False positive": "#e69f00",
    "False negative": "#b2182b",
    "True positive": "#0072b2",
}


class Canvas(NamedTuple):
    inches_wide: float
    columns: int
    """Of panels, and of a legend's entries."""
    label_characters: int
    """A longer name beside an axis is wrapped."""
    legend_characters: int
    """A longer name in a legend is wrapped."""


PAPER = Canvas(inches_wide=7, columns=2, label_characters=48, legend_characters=44)
PHONE = Canvas(inches_wide=3.5, columns=1, label_characters=20, legend_characters=40)


class Curve(NamedTuple):
    label: str
    colour: str
    f1: Sequence[float]


def system_colours(systems: Sequence[str]) -> dict[str, str]:
    """A colour of its own for each system, to use in every plot."""
    if len(systems) <= len(_SYSTEM_COLOURS):
        return dict(zip(systems, _SYSTEM_COLOURS, strict=False))
    spectrum = matplotlib.colormaps["turbo"](np.linspace(0, 1, len(systems)))
    return dict(zip(systems, map(to_hex, spectrum), strict=True))


def intervals(
    f1: Mapping[str, float], bounds: Mapping[str, Sequence[float] | None], colours: Mapping[str, str], canvas: Canvas
) -> str:
    with _system_rows(list(f1), "F1", canvas) as (axes, svg):
        for row, name in enumerate(f1):
            if interval := bounds[name]:
                axes.plot(interval, [row, row], color=colours[name], linewidth=1.5)
            axes.plot(f1[name], row, "o", color=colours[name])
    return svg.getvalue()


def by_fold(f1: Mapping[str, Sequence[float]], colours: Mapping[str, str], canvas: Canvas) -> str:
    with _system_rows(list(f1), "F1 of each fold", canvas) as (axes, svg):
        for row, (name, values) in enumerate(f1.items()):
            axes.plot(values, [row] * len(values), "o", color=colours[name], alpha=0.55)
    return svg.getvalue()


def by_threshold(thresholds: Sequence[float], curves: Sequence[Curve], canvas: Canvas) -> str:
    labels = [textwrap.fill(curve.label, canvas.legend_characters) for curve in curves]
    legend_lines = math.ceil(len(labels) / canvas.columns) * _most_lines(labels)
    with _drawing(canvas, _CURVES_INCHES + _LINE_INCHES * legend_lines) as (figure, svg):
        axes = figure.subplots()
        lines = []
        for number, curve in enumerate(curves):
            style = _LINE_STYLES[number % len(_LINE_STYLES)]
            lines += axes.plot(thresholds, curve.f1, linestyle=style, color=curve.colour)
        axes.set(xlabel="Threshold", ylabel="F1", xlim=(0, 1), ylim=(0, None))
        axes.grid(color=_GRID)
        figure.legend(lines, labels, frameon=False, ncols=canvas.columns, loc="outside lower left")
    return svg.getvalue()


def confusion_codes(is_selected: np.ndarray, is_answer: np.ndarray) -> np.ndarray:
    """For each pair, the index of its colour in `_CONFUSION_COLOURS`."""
    return np.where(is_answer, np.where(is_selected, 3, 2), np.where(is_selected, 1, 0))


def grid(case_ids: Sequence[str], codes: Mapping[str, np.ndarray], canvas: Canvas) -> str:
    """A panel for each system. Its `confusion_codes` have a row for each case, padded with NaN."""
    columns = min(canvas.columns, len(codes))
    if len(codes) > _MOST_WIDE_PANELS:
        columns *= 2
    rows = math.ceil(len(codes) / columns)
    titles = [textwrap.fill(name, int(_TITLE_CHARACTERS_AN_INCH * canvas.inches_wide / columns)) for name in codes]
    panel_inches = _CASE_INCHES * len(case_ids) + _LINE_INCHES * (_most_lines(titles) + 2)
    with _drawing(canvas, 2 * _AXIS_INCHES + rows * panel_inches) as (figure, svg):
        for number, (title, cells) in enumerate(zip(titles, codes.values(), strict=True)):
            axes = figure.add_subplot(rows, columns, number + 1)
            _draw_codes(axes, cells)
            axes.set_title(title, loc="left", fontsize="small")
            if number % columns == 0:
                labels = [case_id[:_LONGEST_CASE_LABEL] for case_id in case_ids]
                axes.set_yticks(range(len(labels)), labels, fontsize=_CASE_LABEL_POINTS)
        figure.supxlabel("Paragraph, by its place in the decision", fontsize="medium")
        figure.supylabel("Case", fontsize="medium")
        patches = [Patch(color=colour, label=label) for label, colour in _CONFUSION_COLOURS.items()]
        figure.legend(handles=patches, frameon=False, ncols=2 * canvas.columns, loc="outside upper left")
    return svg.getvalue()


def _draw_codes(axes: Axes, cells: np.ndarray) -> None:
    cases, paragraphs = cells.shape
    colours = ListedColormap(list(_CONFUSION_COLOURS.values()))
    extent = (0.5, paragraphs + 0.5, cases - 0.5, -0.5)  # Paragraphs are numbered from 1.
    axes.imshow(cells, cmap=colours, vmin=-0.5, vmax=3.5, aspect="auto", interpolation="none", extent=extent)
    axes.set_yticks([])


def _most_lines(labels: Sequence[str]) -> int:
    return max(len(label.splitlines()) for label in labels)


@contextmanager
def _system_rows(systems: Sequence[str], measure: str, canvas: Canvas) -> Iterator[tuple[Axes, io.StringIO]]:
    """Axes that have a named row for each system, and `measure` from 0 to 1 along them."""
    labels = [textwrap.fill(name, canvas.label_characters) for name in systems]
    row_inches = _LINE_INCHES * (_most_lines(labels) + 0.5)
    with _drawing(canvas, _AXIS_INCHES + row_inches * len(labels)) as (figure, svg):
        axes = figure.subplots()
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel=measure, xlim=(-0.02, 1.02), ylim=(len(labels) - 0.5, -0.5))
        axes.grid(color=_GRID)
        yield axes, svg


@contextmanager
def _drawing(canvas: Canvas, inches_high: float) -> Iterator[tuple[Figure, io.StringIO]]:
    """Yield a figure to draw on, and a buffer that holds the SVG once the block has ended."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(canvas.inches_wide, inches_high), layout="constrained")
        svg = io.StringIO()
        yield figure, svg
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
