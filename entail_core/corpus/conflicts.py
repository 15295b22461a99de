"""Texts that claim a decision's citation and are no version of it. They are kept until their files are mended."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from entail_core.cases import Rejected
from entail_core.corpus.index import Index
from entail_core.corpus.records import Arrival, Conflict, Listing


def record_conflict(index: Index, arrival: Arrival, rival: Listing, objection: str, *, is_at_hand: bool) -> None:
    """Only the first file that holds the text is news."""
    version = arrival.version
    known_text = "the decision that had it"
    if rival.has_text:
        known_text = f"{rival.citation} from {rival.standing.place or 'an earlier night'}"
    reason = (
        f"it claims the citation {version.citation}, but is no version of {known_text}: {objection}. "
        f"To let it stand, pass --prefer {version.digest}"
    )
    conflict = Conflict(arrival, rival.id, reason, {version.file: version.place})
    known = index.catalog.conflicts.get(version.digest)
    if known:
        was_new = version.was_new or known.arrival.version.was_new
        conflict = replace(
            conflict,
            arrival=replace(arrival, version=replace(version, was_new=was_new)),
            places=known.places | conflict.places,
            is_settled=known.is_settled,
        )
    else:
        rejected = Rejected(version.place or f"version {version.digest}", reason)
        index.set_aside(rejected, rival.id, version=version.digest, is_reported=is_at_hand)
    index.catalog.conflicts.put(version.digest, conflict)


def to_try_again(index: Index, at_hand: Container[str]) -> Iterator[Arrival]:
    """The texts whose rival has changed tonight. It may have been the rival that bore a wrong citation."""
    if not index.catalog.before:
        return
    for name, conflict in index.catalog.conflicts.items():
        # A note must not become a decision, long after its file has gone, just because its rival has moved on.
        is_wanted = conflict.arrival.version.is_numbered or any(file in at_hand for file in conflict.places)
        if is_wanted and conflict.rival in index.catalog.before and not index.catalog.holding(name):
            yield conflict.arrival


def forget_mended(index: Index, displaced: Mapping[str, set[str]]) -> None:
    """`displaced` has the sources that each file has ceased to hold."""
    if not displaced:
        return
    for name, conflict in index.catalog.conflicts.items():
        sources = conflict.arrival.version.sources
        places = {
            file: place for file, place in conflict.places.items() if displaced.get(file, set()).isdisjoint(sources)
        }
        index.catalog.conflicts.put(name, conflict.held_by(places) if places else None)


def settle(index: Index, rival: Listing) -> None:
    """The user has said that `rival` stands, so the texts in conflict with it are no longer listed."""
    backlog = index.state.backlog
    for name, conflict in index.catalog.conflicts.items():
        if conflict.rival == rival.id:
            index.catalog.conflicts.put(name, replace(conflict, is_settled=True))
            places = conflict.places.values()
            backlog.unreported = [rejected for rejected in backlog.unreported if rejected.path not in places]


def open_conflicts(index: Index, at_hand: Container[str]) -> Iterator[Rejected]:
    for _, conflict in index.catalog.conflicts.items():
        for file, place in conflict.places.items():
            if file in at_hand and not conflict.is_settled:
                yield Rejected(place, conflict.reason)
