"""The changes that a listing can undergo, each with its line in the ledger."""

from collections.abc import Sequence
from dataclasses import replace

from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Action, erased, trace_of
from entail_core.corpus.naming import with_a_name
from entail_core.corpus.records import Conflict, Listing, Version
from entail_core.law.references import names_one_decision
from entail_core.storage.digest import digest


def create(index: Index, versions: Sequence[Version]) -> None:
    listing_id = digest(versions[-1].digest, versions[-1].serial)
    is_linked = any(version.was_new for version in versions)
    save(index, Listing(listing_id, "", "", tuple(versions), is_linked=is_linked))


def save(index: Index, listing: Listing, *, by_request: bool = False) -> Listing:
    before = index.catalog.get(listing.id)
    listing = with_a_name(index, listing, before)
    index.catalog.put(listing)
    standing = listing.standing
    if standing.warning and (before is None or before.standing.warning != standing.warning):
        index.log(Action.WARNED, listing, version=standing, detail=standing.warning)
    if before is None or not before.has_text:
        _log_with_its_twin(index, Action.ADDED, listing, standing)
        return listing
    if before.standing.serial != standing.serial:
        detail = f"in place of version {before.standing.digest} from {before.standing.place or 'an earlier night'}"
        index.log(Action.REPLACED, listing, version=standing, detail=f"by request, {detail}" if by_request else detail)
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
    ids = [listing_id for copy in copies for listing_id in (copy.id, *copy.former_ids)]
    joined = replace(
        kept,
        versions=tuple(version for copy in ordered for version in copy.versions),
        overruled=tuple(serial for copy in copies for serial in copy.overruled),
        is_linked=any(copy.is_linked for copy in copies),
        former_ids=tuple(listing_id for listing_id in ids if listing_id != kept.id),
    )
    for other in others:
        index.catalog.remove(other)
        if joined.has_text:
            index.log(Action.JOINED, joined, other, version=tie, detail=f"{other.citation} is the same decision")
    index.catalog.put(joined)
    return joined


def split(index: Index, listing: Listing, strangers: Sequence[Version]) -> None:
    """A mistaken citation had made one listing of two decisions. `strangers` keep it, and the rest get a new one."""
    is_linked = any(version.was_new for version in strangers)
    save(index, replace(listing, versions=tuple(strangers), overruled=(), is_linked=is_linked))
    create(index, [version for version in listing.versions if version not in strangers])


def withdraw(index: Index, listing: Listing) -> Listing:
    """Keep only what recognises its texts, and names nobody."""
    catalog, backlog = index.catalog, index.state.backlog
    ids = {listing.id, *listing.former_ids}
    wordings = {version.wording for version in listing.versions}
    conflicts: list[Conflict] = []
    for name, conflict in catalog.conflicts.items():
        if conflict.rival in ids or conflict.arrival.version.wording in wordings:
            catalog.conflicts.put(name, None)
            conflicts.append(conflict)
    # Copies of it under another decision's citation must be known again too, or they would be stored once more.
    miscited = [
        replace(conflict.arrival.version, serial=index.next_serial())
        for conflict in conflicts
        if conflict.rival not in ids
    ]
    withdrawn = replace(
        listing,
        citation="",
        versions=tuple(version.as_tombstone() for version in (*miscited, *listing.versions)),
        overruled=(*listing.overruled, *(version.serial for version in miscited)),
        is_withdrawn=True,
    )
    catalog.put(withdrawn)

    places = {version.place for version in listing.held}
    places.update(place for conflict in conflicts for place in conflict.places.values())
    backlog.traces += [*ids, *(version.digest for version in withdrawn.versions), *map(trace_of, places)]
    backlog.events = erased(backlog.events, set(backlog.traces))
    backlog.unreported = [rejected for rejected in backlog.unreported if rejected.path not in places]
    _log_with_its_twin(index, Action.WITHDREW, withdrawn, None)
    return withdrawn


def _log_with_its_twin(index: Index, action: Action, listing: Listing, version: Version | None) -> None:
    """Companion cases can have the same words, so a twin stays a decision of its own. The user should know of it."""
    alike = index.catalog.worded(listing.standing.wording)
    twin = next((other for other in alike if other.id != listing.id and other.has_text), None)
    if twin:
        index.log(action, listing, twin, version=version, detail=f"it has the same words as {twin.citation}")
    else:
        index.log(action, listing, version=version)


def _claim_to_the_name(listing: Listing) -> tuple[bool, bool, bool, int]:
    is_neutral = any(map(names_one_decision, listing.own_keys))
    return listing.has_text, listing.is_linked, is_neutral, -listing.versions[0].serial


def _precedence(copy: Listing, copies: Sequence[Listing]) -> tuple[bool, bool, bool, int]:
    """The latest text stands, unless it only repeats what another copy has had corrected."""
    standing = copy.standing
    corrected = {
        version.wording for other in copies for version in other.versions if version.wording != other.standing.wording
    }
    return standing.is_english, standing.is_numbered, standing.wording not in corrected, standing.serial
