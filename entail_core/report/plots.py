"""The campaign's plots, as SVG."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle, product
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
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
_INK = "#1f5f8b"
_GRID = "#e3e3e3"
_WIDTH_INCHES = 7
_LONGEST_CASE_LABEL = 20
_LINE_STYLES = ("-", "--", ":", "-.")
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_CONFUSION_COLOURS = {
    "True negative": "#e8edf2",
    "False positive": "#e69f00",
    "False negative": "#b2182b",
    "True positive": "#0072b2",
}


def intervals(f1: Mapping[str, float], bounds: Mapping[str, Sequence[float] | None]) -> str:
    with _drawing(_height_for_systems(len(f1))) as (axes, svg):
        for row, name in enumerate(f1):
            if interval := bounds[name]:
                axes.plot(interval, [row, row], color=_INK, linewidth=1.5)
        axes.plot(list(f1.values()), range(len(f1)), "o", color=_INK)
        _label_system_rows(axes, list(f1), "F1")
    return svg.getvalue()


def by_fold(f1: Mapping[str, Sequence[float]]) -> str:
    with _drawing(_height_for_systems(len(f1))) as (axes, svg):
        for row, values in enumerate(f1.values()):
            axes.plot(values, [row] * len(values), "o", color=_INK, alpha=0.45)
        _label_system_rows(axes, list(f1), "F1 of each fold")
    return svg.getvalue()


def by_threshold(thresholds: Sequence[float], f1: Mapping[str, Sequence[float]]) -> str:
    with _drawing(inches_high=3.8) as (axes, svg):
        # Every colour is used in one line style before the next style starts.
        appearances = cycle(product(_LINE_STYLES, _LINE_COLOURS))
        lines = []
        for values, (style, colour) in zip(f1.values(), appearances, strict=False):
            lines += axes.plot(thresholds, values, style, color=colour)
        axes.set(xlabel="Threshold", ylabel="F1", xlim=(0, 1), ylim=(0, None))
        axes.grid(color=_GRID)
        axes.legend(lines, list(f1), frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return svg.getvalue()


def confusion_codes(is_selected: np.ndarray, is_answer: np.ndarray) -> np.ndarray:
    """For each pair, the index of its colour in `_CONFUSION_COLOURS`."""
    return np.where(is_answer, np.where(is_selected, 3, 2), np.where(is_selected, 1, 0))


def grid(systems: Sequence[str], cases: Mapping[str, np.ndarray]) -> str:
    """Each case is an array of `confusion_codes`, with a row for each system and a column for each paragraph."""
    rows_per_case = len(systems) + 1  # A blank row separates the cases.
    most_paragraphs = max(codes.shape[1] for codes in cases.values())
    cells = np.full((rows_per_case * len(cases), most_paragraphs), np.nan)
    for number, codes in enumerate(cases.values()):
        top = number * rows_per_case
        cells[top : top + len(systems), : codes.shape[1]] = codes
    with _drawing(inches_high=1.2 + 0.07 * len(cells)) as (axes, svg):
        colours = ListedColormap(list(_CONFUSION_COLOURS.values()))
        extent = (0.5, most_paragraphs + 0.5, len(cells) - 0.5, -0.5)  # Paragraphs are numbered from 1.
        axes.imshow(cells, cmap=colours, vmin=-0.5, vmax=3.5, aspect="auto", interpolation="none", extent=extent)
        middle_rows = np.arange(len(cases)) * rows_per_case + rows_per_case / 2 - 1
        axes.set_yticks(middle_rows, [case_id[:_LONGEST_CASE_LABEL] for case_id in cases])
        axes.set(xlabel="Paragraph, by its place in the decision", ylabel="Case")
        patches = [Patch(color=colour, label=label) for label, colour in _CONFUSION_COLOURS.items()]
        axes.legend(handles=patches, frameon=False, ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
    return svg.getvalue()


def _height_for_systems(count: int) -> float:
    """In inches: room for the axis, and a row for each system."""
    return 0.9 + 0.26 * count


def _label_system_rows(axes: Axes, names: Sequence[str], label: str) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=label, xlim=(-0.02, 1.02), ylim=(len(names) - 0.5, -0.5))
    axes.grid(color=_GRID)


@contextmanager
def _drawing(inches_high: float) -> Iterator[tuple[Axes, io.StringIO]]:
    """Yield axes to draw on, and a buffer that holds the SVG once the block has ended."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(_WIDTH_INCHES, inches_high))
        svg = io.StringIO()
        yield figure.subplots(), svg
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None})
