"""Tables and plots, each with the files that it exports as."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from entail_core.report.plots import PAPER, PHONE, Canvas

Cell = str | int | float | None

_MOST_UPRIGHT_HEADINGS = 12
_LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # Otherwise a row that begins with one of these would be read as an argument of the line break before it.
    **{character: f"{{{character}}}" for character in "[]*"},
}


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    rows_shown: int = 200
    """How many rows the page shows. The exports have them all."""

    @property
    def numeric(self) -> list[bool]:
        """Whether each column is free of text, and so is aligned to the right."""
        return [not any(isinstance(row[column], str) for row in self.rows) for column in range(len(self.header))]

    @property
    def has_many_columns(self) -> bool:
        """Whether its headings must be turned on their sides to fit on paper."""
        return len(self.header) > _MOST_UPRIGHT_HEADINGS

    @staticmethod
    def text(cell: Cell) -> str:
        if cell is None:
            return ""
        if not isinstance(cell, float):
            return str(cell)
        if cell == 0 or abs(cell) >= 0.001:
            return f"{cell:.3f}"
        return f"{cell:.4f}"  # A small p-value must not look like 0.

    @cached_property
    def files(self) -> dict[str, str]:
        return {f"{self.name}.csv": self._csv(), f"{self.name}.tex": self._latex()}

    def _csv(self) -> str:
        text = io.StringIO()
        text.write("\ufeff")  # The byte-order mark tells Excel that the file is UTF-8.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        for row in (self.header, *self.rows):
            writer.writerow(map(_escape_formula, row))
        return text.getvalue()

    def _latex(self) -> str:
        def line(row: Sequence[Cell]) -> str:
            return " & ".join(_escape_latex(self.text(cell)) for cell in row) + r" \\"

        columns = "".join("r" if numeric else "l" for numeric in self.numeric)
        body = [r"\hline", line(self.header), r"\hline", *map(line, self.rows), r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""])


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    draw: Callable[[Canvas], str]

    @cached_property
    def svg(self) -> str:
        return self.draw(PAPER)

    @cached_property
    def phone_svg(self) -> str:
        return self.draw(PHONE)

    @property
    def files(self) -> dict[str, str]:
        return {f"{self.name}.svg": self.svg}


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    exhibits: Sequence[Table | Plot]


def _escape_formula(cell: Cell) -> Cell:
    """A spreadsheet would run text that begins like a formula, unless an apostrophe comes first."""
    if isinstance(cell, str) and re.match(r"[\t\r]|\s*[=+\-@]", cell):
        return f"'{cell}"
    return cell


def _escape_latex(text: str) -> str:
    one_line = " ".join(text.split())
    return "".join(_LATEX_ESCAPES.get(character, character) for character in one_line if character.isprintable())
