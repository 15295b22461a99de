"""The changes that a listing can undergo, each with its line in the ledger."""

from collections.abc import Sequence
from dataclasses import replace

from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Action, erased
from entail_core.corpus.naming import with_a_name
from entail_core.corpus.records import Listing, Version
from entail_core.law.references import names_one_decision
from entail_core.storage.digest import digest


def save(index: Index, listing: Listing, why: str = "") -> Listing:
    before = index.catalog.get(listing.id)
    listing = with_a_name(index, listing, before)
    index.catalog.put(listing)
    standing = listing.standing
    if before is None or not before.has_text:
        index.log(Action.ADDED, listing, *_twins(index, listing), version=standing, detail=_note(index, listing))
        return listing
    if before.standing.serial != standing.serial:
        detail = f"{why}in place of version {before.standing.digest} from {before.standing.place or 'an earlier night'}"
        index.log(Action.REPLACED, listing, version=standing, detail=detail)
    elif before.standing.body != standing.body:
        index.log(Action.REREAD, listing, version=standing, detail="its paragraphs are now read differently")
    if before.citation != listing.citation:
        index.log(Action.RENAMED, listing, version=standing, detail=f"it was {before.citation}")
    return listing


def join(index: Index, copies: Sequence[Listing], tie: Version) -> Listing:
    """Make one decision of the copies whose citations `tie` gives together. If one is withdrawn, all are."""
    if len(copies) == 1:
        return copies[0]
    if any(copy.is_withdrawn for copy in copies):
        copies = [copy if copy.is_withdrawn else withdraw(index, copy) for copy in copies]
    kept, *others = sorted(copies, key=_claim_to_the_name, reverse=True)
    ordered = sorted(copies, key=lambda copy: _precedence(copy, copies))
    joined = replace(
        kept,
        versions=tuple(version for copy in ordered for version in copy.versions),
        overruled=tuple(serial for copy in copies for serial in copy.overruled),
        is_linked=any(copy.is_linked for copy in copies),
        former_ids=tuple(each for copy in copies for each in (copy.id, *copy.former_ids) if each != kept.id),
    )
    for other in others:
        index.catalog.remove(other)
        if joined.has_text:
            index.log(Action.JOINED, joined, other, version=tie, detail=f"{other.citation} is the same decision")
    index.catalog.put(joined)
    return joined


def withdraw(index: Index, listing: Listing) -> Listing:
    """Keep only what recognises its texts, and names nobody."""
    catalog, backlog = index.catalog, index.state.backlog
    ids = {listing.id, *listing.former_ids}
    places = {version.place for version in listing.held}
    for name, conflict in catalog.conflicts.items():
        if conflict.rival in ids:
            catalog.conflicts.put(name, None)
            places.update(conflict.places.values())
    gone = replace(listing, citation="", versions=tuple(v.as_tombstone() for v in listing.versions), is_withdrawn=True)
    catalog.put(gone)
    backlog.traces += [*ids, *map(digest, places)]
    backlog.events = erased(backlog.events, set(backlog.traces))
    backlog.unreported = [each for each in backlog.unreported if each.path not in places]
    index.log(Action.WITHDREW, gone)
    return gone


def _claim_to_the_name(listing: Listing) -> tuple[bool, bool, bool, int]:
    is_neutral = any(map(names_one_decision, listing.own_keys))
    return listing.has_text, listing.is_linked, is_neutral, -listing.versions[0].serial


def _precedence(copy: Listing, copies: Sequence[Listing]) -> tuple[bool, bool, bool, int]:
    """The latest text stands, unless it only repeats what another copy has had corrected."""
    standing = copy.standing
    is_outdated = any(
        other.standing.wording != standing.wording and standing.wording in {each.wording for each in other.versions}
        for other in copies
    )
    return standing.is_english, standing.is_numbered, not is_outdated, standing.serial


def _twins(index: Index, listing: Listing) -> list[Listing]:
    alike = index.catalog.worded(listing.standing.wording)
    return [each for each in alike if each.id != listing.id and each.has_text][:1]


def _note(index: Index, listing: Listing) -> str | None:
    """Companion cases can have the same words, so only a record that gives both citations makes two copies one."""
    return next((f"it has the same words as {twin.citation}" for twin in _twins(index, listing)), None)
