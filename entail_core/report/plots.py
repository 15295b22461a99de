"""The campaign's plots, as SVG."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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
_INK, _GRID = "#1f5f8b", "#e3e3e3"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
OUTCOMES = {
    "True negative": "#e8edf2",
    "False positive": "#e69f00",
    "False negative": "#b2182b",
    "True positive": "#0072b2",
}


def intervals(f1: Mapping[str, float], bounds: Mapping[str, Sequence[float] | None]) -> str:
    with _drawing(0.9 + 0.26 * len(f1)) as (axes, svg):
        for row, name in enumerate(f1):
            if interval := bounds[name]:
                axes.plot(interval, [row, row], color=_INK, linewidth=1.5)
        axes.plot(list(f1.values()), range(len(f1)), "o", color=_INK)
        _by_system(axes, list(f1), "F1")
    return svg.getvalue()


def by_fold(f1: Mapping[str, Sequence[float]]) -> str:
    with _drawing(0.9 + 0.26 * len(f1)) as (axes, svg):
        for row, values in enumerate(f1.values()):
            axes.plot(values, [row] * len(values), "o", color=_INK, alpha=0.45)
        _by_system(axes, list(f1), "F1 of each fold")
    return svg.getvalue()


def by_threshold(thresholds: Sequence[float], f1: Mapping[str, Sequence[float]]) -> str:
    with _drawing(3.8) as (axes, svg):
        lines = [
            axes.plot(thresholds, values, ("-", "--", ":", "-.")[n // 7 % 4], color=_LINE_COLOURS[n % 7])[0]
            for n, values in enumerate(f1.values())
        ]
        axes.set(xlabel="Threshold", ylabel="F1", xlim=(0, 1), ylim=(0, None))
        axes.grid(color=_GRID)
        axes.legend(lines, list(f1), frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return svg.getvalue()


def grid(systems: Sequence[str], cases: Mapping[str, np.ndarray]) -> str:
    """Each case has a row for each system and a column for each paragraph, holding an index into `OUTCOMES`."""
    height = len(systems) + 1
    cells = np.full((height * len(cases), max(own.shape[1] for own in cases.values())), np.nan)
    for number, own in enumerate(cases.values()):
        cells[number * height : number * height + len(systems), : own.shape[1]] = own
    with _drawing(1.2 + 0.07 * len(cells)) as (axes, svg):
        colours = ListedColormap(list(OUTCOMES.values()))
        extent = (0.5, cells.shape[1] + 0.5, len(cells) - 0.5, -0.5)
        axes.imshow(cells, cmap=colours, vmin=-0.5, vmax=3.5, aspect="auto", interpolation="none", extent=extent)
        axes.set_yticks(np.arange(len(cases)) * height + height / 2 - 1, [name[:20] for name in cases])
        axes.set(xlabel="Paragraph, by its place in the decision", ylabel="Case")
        patches = [Patch(color=colour, label=label) for label, colour in OUTCOMES.items()]
        axes.legend(handles=patches, frameon=False, ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
    return svg.getvalue()


def _by_system(axes: Axes, names: Sequence[str], label: str) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=label, xlim=(-0.02, 1.02), ylim=(len(names) - 0.5, -0.5))
    axes.grid(color=_GRID)


@contextmanager
def _drawing(inches_high: float) -> Iterator[tuple[Axes, io.StringIO]]:
    with matplotlib.rc_context(_STYLE):
        figure, svg = Figure(figsize=(7, inches_high)), io.StringIO()
        yield figure.subplots(), svg
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None})
