"""Paragraph numbers as a lawyer writes them."""

from collections.abc import Iterable
from itertools import groupby


def as_ranges(numbers: Iterable[str]) -> str:
    """For example "4, 9–12"."""
    in_order = sorted(set(map(int, numbers)))
    ranges = []
    # Within a run of consecutive numbers, each is the same distance from its place in the list.
    for _, run in groupby(enumerate(in_order), lambda placed: placed[1] - placed[0]):
        first, *others = (number for _, number in run)
        ranges.append(f"{first}–{others[-1]}" if others else str(first))
    return ", ".join(ranges)
