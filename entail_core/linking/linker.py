"""Look a citation up, check it, and fill in its row."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from entail_core.cases import Rejected
from entail_core.checks.examination import Examination, examine
from entail_core.checks.parallel_mismatch import Known, parallel_mismatch
from entail_core.checks.subject import Subject
from entail_core.checks.verdict import Status, Verdict
from entail_core.corpus.catalog import Catalog
from entail_core.corpus.link_cases import UseInContext
from entail_core.corpus.records import Listing
from entail_core.corpus.texts import Texts
from entail_core.errors import InputError
from entail_core.law.authorities import Authorities
from entail_core.law.decision import Decision
from entail_core.law.references import Reference, find_references
from entail_core.law.uses import Use
from entail_core.linking.models import LinkModels
from entail_core.linking.review import Review, decision_named
from entail_core.linking.rows import LLM_COLUMNS, UNTRACED_QUOTATION, record_opinion, record_verdict
from entail_core.linking.rows import Row as Row
from entail_core.signals.base import CaseFeatures, in_batches
from entail_core.storage.digest import digest


@dataclass
class Link:
    """A row in the making. It has no `status` until it is judged."""

    row: Row
    examined: Examination = field(default_factory=Examination)
    cited: Listing | None = None
    failure: Rejected | None = None


@dataclass(frozen=True)
class Linker:
    """The steps are `examine`, `prepare` and `judge`. A pipeline may compute the cases' signals before the last."""

    catalog: Catalog
    texts: Texts
    authorities: Authorities
    models: LinkModels

    def link(self, uses: Iterable[UseInContext], review: Review | None = None) -> list[Link]:
        """All the steps, in this process. With `review`, an LLM then reads what is in doubt."""
        links: list[Link] = []
        waiting: list[CaseFeatures] = []
        for found in uses:
            if link := self.examine(found):
                waiting += self.prepare(link, found, len(links))
                links.append(link)
        for batch in in_batches(sorted(waiting, key=lambda features: features.case.cited or "")):
            self.judge(links, batch)
        if review:
            review.read([link.row for link in links], self.decision_named)
        return links

    def examine(self, found: UseInContext) -> Link | None:
        """Run the checks that need no model. None where a decision cites itself."""
        use = found.use
        cited = self.catalog.resolve(use.keys)
        if cited and cited.citation == found.citing:
            return None
        references = self._written_references(use)
        examined = Examination()
        if cited:
            decision = self.decision_of(cited)
            subject = Subject(use, references, found.paragraph, found.decision, cited.citation, decision)
            examined = examine(subject)
        mismatches = parallel_mismatch(references, self._look_up)
        examined = replace(examined, evidence=(*mismatches, *examined.evidence))
        return Link(_unjudged_row(found, cited), examined, cited)

    def prepare(self, link: Link, found: UseInContext, place: int) -> list[CaseFeatures]:
        """The link's case, whose id is `place`. A link that no model can read has none, and is recorded at once."""
        if obstacle := _obstacle(found, link.cited):
            self._record_unscored(link, obstacle)
            return []
        assert link.cited
        try:
            case = found.as_case(str(place), link.cited, self.decision_of(link.cited))
        except InputError as error:
            self.record_failure(link, str(error))
            return []
        return [self.models.features(case, link.examined)]

    def judge(self, links: Sequence[Link], batch: Sequence[CaseFeatures]) -> None:
        """Compute what the cases still lack, and record each verdict in the link at the case's place."""
        scored = [links[int(features.case.case_id)] for features in batch]
        for link, verdict in zip(scored, self.models.judge([link.examined for link in scored], batch), strict=True):
            self.record(link, verdict)

    def record_failure(self, link: Link, reason: str) -> None:
        self._record_unscored(link, Status.FAILED)
        link.failure = Rejected(link.row["citing"], f"a citation of {link.row['cited']}: {reason}")

    def record(self, link: Link, verdict: Verdict) -> None:
        if link.examined.has_untraced_quotation:
            verdict = replace(verdict, evidence=[*verdict.evidence, UNTRACED_QUOTATION])
        record_verdict(link.row, verdict)
        self.record_opinion(link)

    def record_opinion(self, link: Link) -> None:
        record_opinion(link.row, self.decision_of(link.cited) if link.cited else None)

    def decision_named(self, name: str) -> Decision | None:
        return decision_named(self.catalog, self.texts, name)

    def decision_of(self, listing: Listing) -> Decision:
        return self.texts.read(listing.standing.digest)

    def _record_unscored(self, link: Link, status: Status) -> None:
        self.record(link, Verdict(status, link.examined.evidence, link.examined.quoted_at))

    def _written_references(self, use: Use) -> list[Reference]:
        written = {reference.key: reference for reference in find_references(use.sentence, self.authorities)}
        return [reference for key, reference in written.items() if key in use.keys]

    def _look_up(self, keys: Collection[str]) -> Known | None:
        listing = self.catalog.resolve(keys)
        if listing is None:
            return None
        decision = self.decision_of(listing)
        # Some tables give an EU case's number as its name.
        citations = "; ".join([*decision.citations, decision.name or ""])
        return Known(listing.citation, list(find_references(citations, self.authorities)))


def _unjudged_row(found: UseInContext, cited: Listing | None) -> Row:
    use = found.use
    row: Row = {
        "citing": found.citing,
        "citing_paragraph": use.citing_paragraph,
        "fragment": use.fragment,
        "cited": use.cited,
        "pinpoint": list(use.pinpoint),
        "scored_at": None,
        "cited_keys": list(use.keys),
        "cited_version": None,
        "context_version": None,
        "sentence": use.sentence,
        "signal": use.signal or None,
        "name": use.name or None,
        **dict.fromkeys(LLM_COLUMNS),
    }
    if cited:
        row["cited"] = cited.citation
        row["cited_version"] = cited.standing.former_body or cited.standing.body
        row["context_version"] = digest(found.context, found.decision.year)
    return row


def _obstacle(found: UseInContext, cited: Listing | None) -> Status | None:
    if not found.decision.is_english or (cited and not cited.standing.is_english):
        return Status.LANGUAGE
    if cited is None:
        return Status.NOT_IN_CORPUS
    if not cited.standing.is_numbered:
        return Status.NO_PARAGRAPHS
    return None if found.use.fragment else Status.NO_STATEMENT
