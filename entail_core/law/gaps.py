"""Gaps in a decision's numbering. Courts seldom leave one, so a gap suggests that a paragraph was missed."""

from collections.abc import Sequence
from itertools import pairwise

_MOST_SHOWN = 5


def describe_gaps(numbers: Sequence[int]) -> str | None:
    """For example "paragraphs 4 and 9-12 were not found". None if the numbers count up from 1."""
    gaps = [range(before + 1, after) for before, after in pairwise([0, *numbers]) if after > before + 1]
    if not gaps:
        return None
    spans = [str(gap[0]) if len(gap) == 1 else f"{gap[0]}-{gap[-1]}" for gap in gaps[:_MOST_SHOWN]]
    if unlisted := sum(map(len, gaps[_MOST_SHOWN:])):
        spans.append(f"{unlisted} more")
    if sum(map(len, gaps)) == 1:
        return f"paragraph {spans[0]} was not found"
    listed = spans[0] if len(spans) == 1 else f"{', '.join(spans[:-1])} and {spans[-1]}"
    return f"paragraphs {listed} were not found"
