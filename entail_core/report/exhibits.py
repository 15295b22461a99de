"""Tables and plots, each with the files that it exports as."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

Cell = str | int | float | None

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # Or a row that begins with one would be read as an argument of the line break before it.
    **{character: f"{{{character}}}" for character in "[]*"},
}


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    rows_shown: int = 200
    """In the page. The exports have them all."""

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[i], str) for row in self.rows) for i in range(len(self.header))]

    @staticmethod
    def text(cell: Cell) -> str:
        if isinstance(cell, float):
            return f"{cell:.3f}" if abs(cell) >= 0.001 or not cell else f"{cell:.4f}"
        return "" if cell is None else str(cell)

    @cached_property
    def files(self) -> dict[str, str]:
        return {f"{self.name}.csv": self._csv(), f"{self.name}.tex": self._latex()}

    def _csv(self) -> str:
        def inert(cell: Cell) -> Cell:
            """A spreadsheet would run text that begins like a formula."""
            return f"'{cell}" if isinstance(cell, str) and re.match(r"[\t\r]|\s*[=+\-@]", cell) else cell

        text = io.StringIO("\ufeff")  # Excel takes the mark for UTF-8.
        text.seek(1)
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(inert, row) for row in (self.header, *self.rows))
        return text.getvalue()

    def _latex(self) -> str:
        def line(row: Sequence[Cell]) -> str:
            cells = (" ".join(self.text(cell).split()) for cell in row)
            return " & ".join("".join(_LATEX.get(c, c) for c in cell if c.isprintable()) for cell in cells) + r" \\"

        columns = "".join("r" if numeric else "l" for numeric in self.numeric)
        body = [r"\hline", line(self.header), r"\hline", *map(line, self.rows), r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""])


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    svg: str

    @property
    def files(self) -> dict[str, str]:
        return {f"{self.name}.svg": self.svg}


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    exhibits: Sequence[Table | Plot]
