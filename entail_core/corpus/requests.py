"""What a user can ask of the index. A retry of the same command changes nothing more."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from entail_core.corpus.conflicts import settle
from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Action
from entail_core.corpus.listings import save, withdraw
from entail_core.corpus.records import Listing, Version
from entail_core.errors import InputError
from entail_core.law.decision import citation_keys
from entail_core.storage.digest import digest


@dataclass(frozen=True)
class Requests:
    withdraw: Sequence[str] = ()
    reinstate: Sequence[str] = ()
    undo: Sequence[str] = ()
    prefer: Sequence[str] = ()
    """Files, or versions' digests."""


def withdraw_decision(index: Index, citation: str) -> None:
    listing = _the_one(index, citation, "withdraw")
    if not listing.is_withdrawn:
        withdraw(index, listing)


def reinstate_decision(index: Index, citation: str) -> None:
    """Its versions return as their files are read. No record says which files those are, so all are read again."""
    request = digest("reinstate", citation_keys(citation))
    withdrawn = [listing for listing in index.catalog.meant_by(citation) if listing.is_withdrawn]
    if not withdrawn and request not in index.state.granted:
        raise InputError(f"{citation} was not withdrawn")
    for listing in withdrawn:
        if listing.name_digest:
            index.catalog.put(replace(listing, is_withdrawn=False))
        else:
            index.catalog.remove(listing)  # Format 1 kept nothing of it but keys, which may be several decisions'.
        index.log(Action.REINSTATED, replace(listing, citation=citation))
        index.state.reinstatements += 1
        index.state.granted[request] = index.night


def undo_replacement(index: Index, citation: str) -> None:
    request = digest("undo", citation_keys(citation))
    listing = next(iter(index.catalog.meant_by(citation)), None)
    if _is_a_retried_undo(index, request, listing):
        return
    listing = _the_one(index, citation, "undo a change to")
    if not listing.has_text:
        raise InputError(f"cannot undo a change to {citation}, which is withdrawn")
    undone = _last_change(listing)
    rest = tuple(version for version in listing.versions if version not in undone)
    earlier = [version for version in rest if version.is_held and version.serial not in listing.overruled]
    if not earlier or (listing.standing.is_english and not earlier[-1].is_english):
        raise InputError(f"{citation} has no earlier version to go back to")
    overruled = (*listing.overruled, *(version.serial for version in undone))
    listing = save(index, replace(listing, versions=(*undone, *rest), overruled=overruled), by_request=True)
    index.state.granted[request] = index.night
    if any(found.id == listing.id for found in index.catalog.meant_by(citation)):
        index.state.undone_to[request] = listing.standing.serial
    else:
        index.state.undone_to.pop(request, None)


def prefer_text(index: Index, given: str, sources: Sequence[str]) -> None:
    """`given` is a version's digest, or a file that holds `sources`."""
    catalog = index.catalog
    wanted = {given, *sources}
    conflicts = [
        conflict
        for name, conflict in catalog.conflicts.items()
        if name in wanted or wanted.intersection(conflict.arrival.version.sources)
    ]
    if len(conflicts) > 1 or (len(sources) > 1 and not conflicts):
        raise InputError(f"{given} holds several decisions: give --prefer a version from rejected.jsonl or the ledger")
    if conflicts:
        arrival = conflicts[0].arrival
        listing = next(iter(catalog.sharing(arrival.version.keys)), None)
        listing = catalog.get(conflicts[0].rival) or listing
        if listing is None:
            raise InputError(f"the decision that {given} was in conflict with is no longer in the index")
        catalog.conflicts.put(arrival.version.digest, None)
        retracted = tuple(version.serial for version in listing.versions)
        version = replace(arrival.version, serial=index.next_serial(), corrects=retracted)
        _let_stand(index, replace(listing, is_linked=listing.is_linked or version.was_new), version)
        return
    found = catalog.holding(*wanted)
    if found is None or not found[1].is_held:
        raise InputError(f"cannot prefer {given}: it is no file or version whose text the index holds")
    _let_stand(index, *found)


def _last_change(listing: Listing) -> list[Version]:
    """The standing version, with its copies in other formats. If only heads have changed, it is alone."""
    standing = listing.standing
    copies = [
        version for version in listing.held if (version.wording, version.keys) == (standing.wording, standing.keys)
    ]
    return copies if len(copies) < len(listing.held) else [standing]


def _let_stand(index: Index, listing: Listing, version: Version) -> None:
    others = tuple(other for other in listing.versions if other.serial != version.serial)
    overruled = tuple(serial for serial in listing.overruled if serial != version.serial)
    save(index, replace(listing, versions=(*others, version), overruled=overruled), by_request=True)
    settle(index, listing)


def _is_a_retried_undo(index: Index, request: str, listing: Listing | None) -> bool:
    if index.state.granted.get(request) != index.night:
        return False
    if request not in index.state.undone_to:
        return True  # Undoing a corrected citation renames the decision, so a retry does not find it.
    return listing is not None and listing.standing.serial == index.state.undone_to[request]


def _the_one(index: Index, citation: str, verb: str) -> Listing:
    found = index.catalog.meant_by(citation)
    found = [listing for listing in found if listing.has_text] or found[:1]
    if len(found) != 1:
        problem = f"could be {found[0].citation} or {found[1].citation}" if found else "is not in the index"
        raise InputError(f"cannot {verb} {citation}, which {problem}")
    return found[0]
