"""The verdicts of `link` on drafts' citations, with what only a draft needs beside them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from entail_core.checks.findings import Evidence, Finding
from entail_core.checks.verdict import FLAGS, Status
from entail_core.corpus.index import Index
from entail_core.drafts.draft import DraftUse
from entail_core.drafts.suggestions import Search, run_searches
from entail_core.law.authorities import Authorities
from entail_core.linking.linker import Link, Linker
from entail_core.linking.models import LinkModels
from entail_core.linking.review import Review
from entail_core.linking.rows import UNTRACED_QUOTATION


@dataclass(frozen=True)
class Checked:
    """One use of a citation in a draft, with its verdict."""

    found: DraftUse
    link: Link

    @property
    def is_unverified(self) -> bool:
        return self.link.cited is None

    @property
    def is_flagged(self) -> bool:
        return self.link.row["status"] in FLAGS

    @property
    def has_untraced_quotation(self) -> bool:
        """It is no finding, but a draft may have invented the words."""
        return asdict(UNTRACED_QUOTATION) in self.link.row["evidence"]

    @property
    def authority(self) -> str:
        """Its name as written, and its citation."""
        return ", ".join(filter(None, (self.link.row["name"], self.link.row["cited"])))

    @property
    def messages(self) -> list[str]:
        """What an editor is told."""
        messages = [evidence["message"] for evidence in self.link.row["evidence"]]
        if self.link.row["status"] == Status.NO_SUPPORT:
            messages.insert(0, "No paragraph of the decision fits the statement well.")
        return messages


def check_uses(
    uses: Sequence[DraftUse], index: Index, authorities: Authorities, models: LinkModels, review: Review | None
) -> list[Checked]:
    links = Linker(index.catalog, index.texts, authorities, models).link(uses, review)
    checked = [Checked(found, link) for found, link in zip(uses, links, strict=True)]
    for citation in checked:
        if citation.is_unverified:
            _mark_unverified(citation, index)
    _add_suggestions(checked, index)
    return checked


def _mark_unverified(citation: Checked, index: Index) -> None:
    row = citation.link.row
    # An authority may be invented in any language.
    if row["status"] == Status.LANGUAGE:
        row["status"] = Status.NOT_IN_CORPUS
    rivals = sorted(listing.citation for listing in index.catalog.matches(row["cited_keys"]) if listing.has_text)
    if len(rivals) > 1:
        row["evidence"].append(asdict(Evidence(None, f"The citation fits several decisions: {'; '.join(rivals)}.")))


def _add_suggestions(checked: Sequence[Checked], index: Index) -> None:
    links = []
    searches = []
    for citation in checked:
        if citation.is_unverified or Finding.WRONG_NAME in citation.link.row["findings"]:
            links.append(citation.link)
            searches.append(Search(citation.found.use, citation.link.cited, citation.found.decision.keys))
    run_searches(searches, index, filter(None, (citation.link.cited for citation in checked)))
    for link, search in zip(links, searches, strict=True):
        link.row["evidence"] += map(asdict, search.suggestions())
