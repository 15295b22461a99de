"""Bring an index of format 1 over, and mend what its rules got wrong as the true files are read again.

Format 1 kept one text for each decision, and for each file the digests of what it held, in the order that files came.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from entail_core.cases import Rejected
from entail_core.corpus.evidence import FEWEST_TELLING_WORDS, describe, is_slight, objection_to
from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Action
from entail_core.corpus.listings import save
from entail_core.corpus.records import Arrival, Listing, Problems, Reading, Sighting, Version, conceal
from entail_core.errors import OutputError
from entail_core.law.decision import citation_keys, real_citations
from entail_core.storage.digest import digest

BASIS = "format 1"


def migrate(index: Index, stored: dict[str, Any]) -> None:
    """In memory. The stored texts stay where they are, so the next commit is all that changes on disk."""
    catalog = index.catalog
    for file, (stamp, sources, rejected) in stored["files"].items():
        catalog.readings.put(file, Reading(stamp, BASIS))
        catalog.contents.put(file, sources)
        if rejected:
            catalog.problems.put(file, Problems([Rejected(**each) for each in rejected], False))
        for source in sources:
            serial, earlier = index.next_serial(), catalog.sightings.get(source)
            catalog.sightings.put(source, Sighting(earlier.first if earlier else serial, serial))
    for citation, keys, name, *_, is_linked in stored["decisions"]:
        catalog.put(_listing(index, citation, tuple(keys), name, is_linked))
    for concealed in stored["withdrawn"]:
        tombstone = _tombstone(index, tuple(concealed.split()))
        catalog.put(Listing(tombstone.digest, "", "", (tombstone,), is_withdrawn=True))
    index.state.inherited = index.state.serial
    index.state.backlog.everything = True


def mend(index: Index, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """Returns the arrivals, with what format 1 knew of them, and any text that had usurped one's place."""
    if not index.state.inherited:
        return list(arrivals)
    tonight = {source: arrival for arrival in arrivals for source in arrival.version.sources}
    usurpers: list[Arrival] = []
    mended = []
    for arrival in arrivals:
        sighting = _sighting(index, arrival.version)
        if sighting and (found := index.catalog.holding(*arrival.version.sources)):
            _fold_misnamed_twins(index, *found)
        elif sighting:
            for listing in index.catalog.sharing(arrival.version.keys):
                if not listing.has_text:
                    continue
                if not _has_usurped(index, listing.standing, arrival.version, sighting):
                    arrival = replace(arrival, is_superseded=_was_superseded(index, listing, arrival, tonight))
                    continue
                index.catalog.remove(listing)
                if not tonight.keys() & listing.standing.sources:
                    usurpers.append(_as_arrival(index, listing))
                # A memo among the new decisions had the corpus's decision linked.
                was_only_here = arrival.is_repeat and sighting.first == sighting.last
                arrival = replace(arrival, is_new=arrival.is_new or (listing.is_linked and not was_only_here))
        mended.append(arrival)
    return mended + usurpers


def _listing(index: Index, citation: str, keys: tuple[str, ...], name: str, is_linked: bool) -> Listing:
    sighting = index.catalog.sightings.get(name)
    serial = sighting.first if sighting else index.next_serial()
    try:
        decision = index.texts.read(name)
    except OutputError:  # Its file, when it is read again, makes the text good.
        version = replace(_tombstone(index, conceal(keys)), sources=(name,), serial=serial)
        return Listing(name, "", digest(citation), (version,), is_linked=is_linked)
    version = replace(describe(decision, name, (name,), 0), former_body=name, serial=serial, caption="")
    versions: tuple[Version, ...] = (replace(version, keys=tuple(dict.fromkeys(decision.keys + keys))),)
    real = real_citations(decision.citations)
    if real and real != decision.citations:
        # A placeholder merged decisions. Only the last one's text is left, perhaps under the first one's name.
        own = tuple(key for key in decision.keys if key not in map(_first_key, set(decision.citations) - set(real)))
        versions, citation = (replace(version, citation=real[0], keys=own),), real[0]
    elif not set(citation_keys(citation)) & set(decision.keys):
        versions = (_tombstone(index, conceal(citation_keys(citation))), *versions)  # The copy that it is named after.
    if index.catalog.named(citation):
        citation = f"{citation} ({serial})"
    return Listing(name, citation, digest(citation), versions, is_linked=is_linked)


def _first_key(citation: str) -> str:
    return citation_keys(citation)[0]


def _tombstone(index: Index, concealed_keys: tuple[str, ...]) -> Version:
    serial = index.next_serial()
    return Version(digest(concealed_keys, serial), (), 0, "", concealed_keys, serial=serial, is_held=False)


def _sighting(index: Index, version: Version) -> Sighting | None:
    """None unless format 1 met this text."""
    sightings = filter(None, map(index.catalog.sightings.get, version.sources))
    return next((each for each in sightings if each.first <= index.state.inherited), None)


def _has_usurped(index: Index, standing: Version, true: Version, sighting: Sighting) -> bool:
    """Whether format 1 let `standing` replace a text that it is no version of."""
    if standing.serial > index.state.inherited or is_slight(true, standing):
        return False
    came_later = standing.serial > sighting.first or _sighting(index, standing) is None
    if standing.kind and true.kind and standing.kind != true.kind:
        return False
    return (came_later or is_slight(standing, true)) and objection_to(true, standing, index.texts) is not None


def _was_superseded(index: Index, listing: Listing, arrival: Arrival, tonight: dict[str, Arrival]) -> bool:
    """False for a correction that lost to the old text, when that was moved or was read again."""
    standing = listing.standing
    own, other = _sighting(index, arrival.version), _sighting(index, standing)
    if own is None or other is None or own.first < other.first or standing.serial > index.state.inherited:
        return True
    times = [tonight[source].modified for source in standing.sources if source in tonight]
    return not (other.last > own.first or arrival.modified > min(times, default=arrival.modified))


def _fold_misnamed_twins(index: Index, listing: Listing, version: Version) -> None:
    """Format 1 kept a decision under its mistaken citation too, after its file was corrected."""
    for twin in list(_orphaned_twins(index, listing, version)):
        index.catalog.remove(twin)
        mistaken = tuple(each.serial for each in twin.versions)
        listing = listing.with_version(version, replace(version, corrects=(*version.corrects, *mistaken)))
        listing = save(index, replace(listing, versions=(*twin.versions, *listing.versions)))
        index.log(Action.JOINED, listing, detail=f"{twin.citation} was this decision under a mistaken citation")


def _orphaned_twins(index: Index, listing: Listing, version: Version) -> Iterator[Listing]:
    if version.reader or not version.is_held:
        return
    for twin in index.catalog.worded(version.wording):
        is_orphan = twin.has_text and not twin.standing.reader and _sighting(index, twin.standing) is None
        if is_orphan and twin.id != listing.id and version.words >= FEWEST_TELLING_WORDS:
            yield twin


def _as_arrival(index: Index, listing: Listing) -> Arrival:
    """With only the keys that its text gives."""
    version = listing.standing
    own = citation_keys(*index.texts.read(version.digest).citations)
    index.catalog.sightings.put(version.sources[0], None)  # So that it is placed after the true text.
    return Arrival(replace(version, keys=tuple(own)), listing.is_linked, is_repeat=True)
