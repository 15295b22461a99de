"""The Python API: check a text, or one statement against one citation."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self

import pyarrow as pa

from entail_core.cases import Rejected
from entail_core.corpus.index import Index
from entail_core.drafts.corpus import Progress, open_corpus
from entail_core.drafts.draft import Draft, DraftText, DraftUse
from entail_core.drafts.files import DraftFile, read_draft_text
from entail_core.drafts.passages import Passage
from entail_core.drafts.respelling import respelled
from entail_core.drafts.verdicts import Checked, check_uses
from entail_core.errors import InputError
from entail_core.formats.decisions.authorities_file import read_authorities
from entail_core.law.authorities import Authorities
from entail_core.law.decision import Decision, Published, as_lines
from entail_core.law.quotations import quotations_in
from entail_core.linking.models import LinkModels
from entail_core.linking.review import Review
from entail_core.llm.asker import Asker
from entail_core.llm.settings import Llm
from entail_core.methods.model import Model
from entail_core.methods.ready import load_model
from entail_core.runs.links import SCHEMA, dated
from entail_core.storage.location import PathLike

_TEXT = "text"
"""What `citing` is for a text that is no file."""


@dataclass
class Result:
    drafts: list[Draft] = field(default_factory=list)
    citations: list[Checked] = field(default_factory=list)
    """In the order of the drafts."""
    cited: dict[str, Decision] = field(default_factory=dict)
    """The authorities that the corpus has, by their names in results."""
    rejected: list[Rejected] = field(default_factory=list)
    authorities: Authorities = field(default_factory=Authorities)
    """The courts and reports that the citations were found with."""

    def as_table(self) -> pa.Table:
        """With the columns of `links/`."""
        return dated(
            pa.Table.from_pylist([citation.link.row for citation in self.citations], SCHEMA), datetime.now(UTC)
        )


class Checker:
    """Checks drafts against a corpus, which is a `link` folder or plain decisions. It never changes the corpus.

    Plain decisions are indexed once, in a temporary folder that `close` deletes.
    """

    def __init__(
        self,
        corpus: PathLike | Sequence[PathLike],
        model: PathLike | Model = "default",
        *,
        authorities: PathLike | None = None,
        llm: Llm | None = None,
        llm_reads_all: bool = False,
        leave_out: Sequence[str] = (),
        progress: Progress = lambda *_: None,
    ) -> None:
        """`leave_out` has the paths of drafts that may lie among the decisions."""
        paths = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
        self._spellings = read_authorities(authorities)
        ranking = model if isinstance(model, Model) else load_model(model)
        self._llm = llm
        self._review = Review(Asker.checked(llm), llm.model, llm_reads_all) if llm else None
        self._stack = ExitStack()
        self._corpus = self._stack.enter_context(open_corpus(paths, set(leave_out), progress))
        self._models = LinkModels.around(ranking)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    @property
    def rejected(self) -> list[Rejected]:
        """The corpus's files that were set aside."""
        return self._corpus.rejected

    @property
    def notes(self) -> list[str]:
        """What limits the checks, such as a model that could not be downloaded."""
        notes = self._corpus.notes
        if self._models.problem:
            notes.append(self._models.problem.replace(" with --overwrite", ""))
        return notes

    def check(self, text: str) -> list[dict[str, Any]]:
        """One row of `links/` for each use of a citation in a plain text."""
        draft_text = read_draft_text(text.encode(errors="replace"), f"{_TEXT}.txt")

        def work(index: Index) -> Result:
            draft = self._parse(draft_text, _TEXT, index)
            return self._result([draft], draft.uses(self._authorities(index)), index)

        return self._corpus.read(work).as_table().to_pylist()

    def check_statement(self, statement: str, citation: str) -> dict[str, Any]:
        """`citation` is as a draft would give it, such as "Alder v. Board, 2031 FC 101 at para 4"."""

        def work(index: Index) -> Result:
            return self._result([], [_as_a_use(statement, citation, self._authorities(index))], index)

        return self._corpus.read(work).as_table().to_pylist()[0]

    def check_files(self, files: Sequence[DraftFile]) -> Result:
        def work(index: Index) -> Result:
            drafts, rejected = [], []
            for file in files:
                try:
                    drafts.append(self._parse(file.text, file.name, index))
                except InputError as error:
                    rejected.append(Rejected(file.path, str(error)))
            result = self._result(
                drafts, [use for draft in drafts for use in draft.uses(self._authorities(index))], index
            )
            result.rejected += rejected
            return result

        return self._corpus.read(work)

    def llm_record(self, result: Result) -> dict[str, Any] | None:
        """The entry `llm` of run.json."""
        if not (self._review and self._llm):
            return None
        return self._review.record(self._llm, [citation.link.row for citation in result.citations])

    def _authorities(self, index: Index) -> Authorities:
        return self._spellings | index.taught_series

    def _parse(self, text: DraftText, name: str, index: Index) -> Draft:
        return text.parse(name, self._authorities(index), _look_up_in(index))

    def _result(self, drafts: list[Draft], uses: Sequence[DraftUse], index: Index) -> Result:
        authorities = self._authorities(index)
        citations = check_uses(uses, index, authorities, self._models, self._review)
        listings = filter(None, (citation.link.cited for citation in citations))
        cited = {listing.citation: index.texts.read(listing.standing.digest) for listing in listings}
        failures = [citation.link.failure for citation in citations if citation.link.failure]
        return Result(drafts, citations, cited, failures, authorities)


def _look_up_in(index: Index) -> Callable[[Sequence[str]], Decision | None]:
    def look_up(keys: Sequence[str]) -> Decision | None:
        listing = index.catalog.resolve(keys)
        return index.texts.read(listing.standing.digest) if listing else None

    return look_up


def _as_a_use(statement: str, citation: str, authorities: Authorities) -> DraftUse:
    """The statement is taken whole, however many sentences it has."""
    statement, citation = (as_lines(text).replace("\n", " ") for text in (statement, citation))
    if not statement:
        raise InputError("the statement is empty")
    draft = DraftText(Published(statement)).parse(_TEXT, authorities, lambda _: None)
    citing = replace(draft.decision, keys=())
    uses = Draft(_TEXT, [Passage(None, respelled(citation))], citing, ()).uses(authorities)
    if len(uses) != 1:
        problem = "several decisions" if uses else "no decision in a known form"
        raise InputError(f"{citation!r} cites {problem}: give one, such as 'Alder v. Board, 2031 FC 101 at para 4'")
    use = replace(
        uses[0].use,
        fragment=statement,
        sentence=f"{statement} {citation}",
        quotations=tuple(quotation.words for quotation in quotations_in(statement)),
    )
    return replace(uses[0], use=use, passage=use.sentence)
