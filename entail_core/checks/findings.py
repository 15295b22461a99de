"""The faults that a citation can have, and the evidence that an editor is given for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Finding(StrEnum):
    WRONG_NAME = "wrong_name"
    PARALLEL_MISMATCH = "parallel_mismatch"
    NO_SUCH_PARAGRAPH = "no_such_paragraph"
    WRONG_PINPOINT = "wrong_pinpoint"
    DISSENT = "dissent"
    MISQUOTED = "misquoted"
    CONTRADICTED = "contradicted"


AGAINST_THE_PINPOINT = frozenset({Finding.NO_SUCH_PARAGRAPH, Finding.WRONG_PINPOINT})


@dataclass(frozen=True)
class Evidence:
    finding: Finding | None
    """None for a remark that is no fault."""
    message: str
    """One or two sentences for an editor."""
    paragraph: str | None = None
    """The cited decision's paragraph that it concerns."""
    written: str | None = None
    """What the citing text says, where it is set against `source`."""
    source: str | None = None


def paragraphs_named(numbers: Sequence[str]) -> str:
    """Such as "paragraph 4" or "paragraphs 4–7, 9"."""
    return f"paragraph {numbers[0]}" if len(numbers) == 1 else f"paragraphs {as_ranges(numbers)}"


def as_ranges(numbers: Sequence[str]) -> str:
    """With an en dash, as a spreadsheet would take 4-7 for a date."""
    runs: list[list[str]] = []
    for number in numbers:
        if runs and int(number) == int(runs[-1][-1]) + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]}–{run[-1]}" for run in runs)
