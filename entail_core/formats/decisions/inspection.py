"""How files of decisions are read: what `entail inspect` shows."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from entail_core.cases import Rejected
from entail_core.errors import InputError, ReadError
from entail_core.formats.decisions.authorities_file import read_authorities
from entail_core.formats.decisions.files import DecisionFile, list_files
from entail_core.law.authorities import NO_ADDITIONS, Authorities
from entail_core.law.decision import Decision
from entail_core.law.uses import Use, find_uses
from entail_core.storage.location import PathLike


@dataclass(frozen=True)
class Inspection:
    """One decision as it was read, or the reason why it was set aside."""

    path: str
    """For a table, with the line or the row."""
    decision: Decision | None = None
    rejected: str | None = None
    spellings: Authorities = NO_ADDITIONS

    @cached_property
    def uses(self) -> list[Use]:
        """`link` may find a few more, in the series that its corpus has taught it."""
        return find_uses(self.decision, self.spellings) if self.decision else []

    def as_json(self) -> dict[str, Any]:
        if self.decision is None:
            return {"path": self.path, "rejected": self.rejected}
        french = self.decision.french
        return {
            "path": self.path,
            "citations": list(self.decision.citations),
            "paragraphs": _paragraphs(self.decision),
            "uses": list(map(_use, self.uses)),
            "numbering_warning": self.decision.numbering_warning,
            "french_paragraphs": _paragraphs(french) if french else [],
        }


def inspect(paths: PathLike | Sequence[PathLike], authorities: PathLike | None = None) -> list[Inspection]:
    """Read files, folders or zips of decisions as `link` would, without Ray or a model."""
    return list(inspections([paths] if isinstance(paths, str | os.PathLike) else paths, authorities))


def inspections(paths: Sequence[PathLike], authorities: PathLike | None = None) -> Iterator[Inspection]:
    """In the order of `paths`, and by name within a folder. One at a time, as a table may be larger than memory."""
    spellings = read_authorities(authorities)
    files = [file for path in paths for file in sorted(list_files([path]), key=lambda file: str(file.node))]
    for file in files:
        try:
            yield from _inspect_file(file, spellings)
        except ReadError as error:
            yield Inspection(str(file.node), rejected=str(error))


def _inspect_file(file: DecisionFile, spellings: Authorities) -> Iterator[Inspection]:
    for item in file.read():
        if isinstance(item, Rejected):
            yield Inspection(item.path, rejected=item.reason)
            continue
        place, published = item
        try:
            yield Inspection(place, published.parse(), spellings=spellings)
        except InputError as error:
            yield Inspection(place, rejected=str(error))


def _paragraphs(decision: Decision) -> list[dict[str, Any]]:
    paragraphs = []
    for number, text in decision.candidates:
        opinion = decision.opinion_of(number)
        paragraphs.append({"number": number, "text": text, "opinion": opinion.kind, "author": opinion.author})
    return paragraphs


def _use(use: Use) -> dict[str, Any]:
    return {
        "citing_paragraph": use.citing_paragraph,
        "cited": use.cited,
        "pinpoint": list(use.pinpoint),
        "fragment": use.fragment,
        "sentence": use.sentence,
        "name": use.name,
        "signal": use.signal,
        "quotations": list(use.quotations),
    }
