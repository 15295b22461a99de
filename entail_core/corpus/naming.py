"""A decision's name in results. It stays as long as it is one of the decision's citations, and no two share one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Action
from entail_core.corpus.records import Listing, conceal
from entail_core.law.decision import citation_keys
from entail_core.storage.digest import digest


def with_a_name(index: Index, listing: Listing, before: Listing | None) -> Listing:
    """`before` is the listing as it was."""
    if before and listing.citation:
        named_by = set(conceal(citation_keys(listing.citation)))
        if named_by & listing.keys or not named_by & before.keys:
            return listing
    if not listing.citation:
        _reclaim_its_name(index, listing)
    return _with_a_free_name(index, listing)


def _with_a_free_name(index: Index, listing: Listing) -> Listing:
    name = next(name for name in _names_for(listing) if not _is_taken(index, name, listing))
    return replace(listing, citation=name, name_digest=digest(name))


def _names_for(listing: Listing) -> Iterator[str]:
    standing = listing.standing
    if not listing.citation:
        yield from (held.citation for held in listing.held if digest(held.citation) == listing.name_digest)
    yield standing.citation
    yield from (f"{standing.citation} ({detail})" for detail in (standing.date, standing.kind) if detail)
    yield from (f"{standing.citation} ({number})" for number in count(2))


def _is_taken(index: Index, name: str, listing: Listing) -> bool:
    holder = index.catalog.named(name)
    return holder is not None and holder.id != listing.id


def _reclaim_its_name(index: Index, listing: Listing) -> None:
    """Take the name from a decision that has it only because it was once misread, or taken for another."""
    name = listing.standing.citation
    holder = index.catalog.named(name)
    if holder is None or holder.id == listing.id or not holder.has_text:
        return
    if all(version.citation != name for version in holder.held):
        renamed = _with_a_free_name(index, holder)
        index.catalog.put(renamed)
        index.log(Action.RENAMED, renamed, listing, detail=f"it had the name of {name}")
