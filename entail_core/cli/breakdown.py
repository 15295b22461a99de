"""The error analysis that `evaluate` prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from entail_core.cli.figures import show_table
from entail_core.cli.terminal import say

_HEADINGS = {
    "year": "F1 by year",
    "court": "F1 by citing court",
    "fragment_words": "F1 by the fragment's words",
    "answers": "F1 by number of answers",
    "wording": "F1 by wording",
}
_MOST_SYSTEMS_SHOWN = 4


def show_breakdown(breakdown: Mapping[str, Mapping[str, Any]], best_first: Sequence[str]) -> None:
    """Print a table for each trait that divides the cases, with a column for each of the best systems."""
    from entail_core.evaluation.breakdown import group_order

    names = best_first[:_MOST_SYSTEMS_SHOWN]
    for trait, heading in _HEADINGS.items():
        by_system = [breakdown[name].get(trait, {}) for name in names]
        groups = sorted({group for figures in by_system for group in figures}, key=group_order)
        if len(groups) > 1:
            say("")
            rows = [_row(group, [figures.get(group) for figures in by_system]) for group in groups]
            show_table([heading, "Cases", *names], rows)
    if len(best_first) > len(names):
        say(f"The error analysis shows the best {len(names)} systems, and --json has them all.")


def _row(group: str, by_system: Sequence[Mapping[str, Any] | None]) -> list[str]:
    """Where the systems have different numbers of cases, each figure is followed by its own."""
    case_counts = {figures["cases"] for figures in by_system if figures}
    cells = []
    for figures in by_system:
        if not figures:
            cells.append("")
        elif len(case_counts) > 1:
            cells.append(f"{figures['f1']:.3f} ({figures['cases']:,})")
        else:
            cells.append(f"{figures['f1']:.3f}")
    return [group, f"{max(case_counts):,}", *cells]
