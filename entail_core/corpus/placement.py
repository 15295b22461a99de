"""Decide which decision each of tonight's texts is, and whether it stands."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from entail_core.cases import Rejected
from entail_core.corpus.evidence import (
    FEWEST_TELLING_WORDS,
    NEARLY_ALL,
    Relation,
    could_be_a_copy,
    is_slight,
    overlap,
    relate,
)
from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Action
from entail_core.corpus.listings import join, save
from entail_core.corpus.records import Arrival, Conflict, Listing, Sighting, Version
from entail_core.storage.digest import digest


class Placement:
    def __init__(self, index: Index, at_hand: Container[str], displaced: Mapping[str, Sequence[str]]) -> None:
        """`at_hand` has the keys of tonight's files, and `displaced` the sources that each has ceased to hold."""
        self._index, self._catalog, self._at_hand = index, index.catalog, at_hand
        self._displaced: dict[tuple[str, str], list[Version]] = defaultdict(list)
        """By file, and by a key, the caption or the wording."""
        for file, sources in displaced.items():
            for _, version in filter(None, map(self._catalog.holding, sources)):
                for mark in {*version.concealed_keys, version.caption, version.wording} - {""}:
                    self._displaced[file, mark].append(version)

    def place_all(self, arrivals: Sequence[Arrival]) -> None:
        unknown = [arrival for arrival in arrivals if not self._recognise(arrival)]
        for arrival in self._in_order(unknown):
            if not self._recognise(arrival):  # Two files may hold the same text.
                self._place(arrival)
        self.retry_conflicts()

    def retry_conflicts(self) -> None:
        """A text may have been set aside only because its rival bore a wrong citation."""
        if not self._catalog.before:
            return
        for name, conflict in self._catalog.conflicts.items():
            version = conflict.arrival.version
            # A note must not become a decision, long after its file has gone, just because its rival has moved on.
            is_wanted = version.is_numbered or any(file in self._at_hand for file in conflict.places)
            if conflict.rival in self._catalog.before and is_wanted and not self._catalog.holding(name):
                self._place(conflict.arrival)

    def _in_order(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """Oldest first, so that a correction follows what it corrects. A note follows the decision that it is on."""
        fullest: dict[str, Version] = {}
        for version in (arrival.version for arrival in arrivals):
            for key in version.keys:
                fullest[key] = max(fullest.get(key, version), version, key=lambda v: (v.is_numbered, v.words))

        def order(arrival: Arrival) -> tuple[bool, float, bool, int]:
            sighting = self._sighting(arrival.version)
            is_a_note = is_slight(arrival.version, fullest[arrival.version.keys[0]])
            return is_a_note, sighting.first if sighting else float("inf"), arrival.is_new, arrival.modified

        return sorted(arrivals, key=order)

    def _recognise(self, arrival: Arrival) -> bool:
        """A text that the index has met keeps its rank, wherever its file now lies."""
        found = self._catalog.holding(*arrival.version.sources, arrival.version.digest)
        if found is None:
            return False
        listing, known = found
        version = replace(
            arrival.version,
            sources=tuple(dict.fromkeys(known.sources + arrival.version.sources)),
            serial=known.serial,
            corrects=known.corrects,
            former_body=known.former_body if known.body == arrival.version.body else None,
        )
        listing = replace(listing, is_linked=listing.is_linked or arrival.is_new)
        if listing.is_withdrawn:
            self._keep_out(listing.with_version(known, version.as_tombstone()), arrival)
            return True
        listing = save(self._index, listing.with_version(known, version))
        self._note_if_passed_over(listing, version, arrival)
        if known.reader != version.reader:
            self._join_copies(listing, version)
        return True

    def _place(self, arrival: Arrival) -> None:
        version = arrival.version
        displaced = self._displaced_by(version)
        copies = [listing for listing, old in displaced if self._differs_in_citation_alone(listing, old, version)][:1]
        rivals = []
        for listing in self._catalog.sharing(version.keys):
            if any(copy.id == listing.id for copy in copies):
                continue
            in_place = any(each.id == listing.id for each, _ in displaced)
            finding = relate(listing, version, self._index.texts, in_place=in_place)
            if finding.relation == Relation.VERSION:
                copies.append(listing)
            elif finding.relation == Relation.CONFLICT:
                rivals.append((listing, finding.objection))
        if rivals and not any(version.own_keys <= copy.keys for copy in copies):
            self._set_aside(arrival, *rivals[0])
            return
        self._catalog.conflicts.put(version.digest, None)
        sighting = self._sighting(version)
        version = replace(version, serial=sighting.first if sighting else self._index.next_serial())
        if not copies:
            save(self._index, Listing(digest(version.digest, version.serial), "", "", (version,), (), arrival.is_new))
            return
        listing = join(self._index, _that_may_be_joined(copies, version), version)
        if arrival.is_new and not (listing.is_withdrawn and is_slight(version, listing.standing)):
            listing = replace(listing, is_linked=True)
        if listing.is_withdrawn:
            self._keep_unvetted_out(listing, version, arrival)
            return
        version = replace(version, corrects=self._retracted(listing, version, [old for _, old in displaced]))
        listing = save(self._index, _with_new_version(listing, version, arrival.is_superseded))
        self._note_if_passed_over(listing, version, arrival)

    def _displaced_by(self, version: Version) -> list[tuple[Listing, Version]]:
        """The versions whose place `version` may have taken in its file."""
        found = []
        for mark in (*version.concealed_keys, version.caption, version.wording):
            candidates = self._displaced.get((version.file, mark), [])
            if len(candidates) == 1:
                found.append(candidates[0].digest)
        return list(filter(None, map(self._catalog.holding, dict.fromkeys(found))))

    def _differs_in_citation_alone(self, listing: Listing, old: Version, new: Version) -> bool:
        """A file may be given a new decision every night, so the evidence must be strong."""
        if old.serial != listing.standing.serial or (old.caption and old.caption != new.caption):
            return False
        if old.wording == new.wording:
            return bool(old.caption) or old.words >= FEWEST_TELLING_WORDS
        if not (old.caption and old.is_held):
            return False
        return min(overlap(self._index.texts.read(old.digest), self._index.texts.read(new.digest))) >= NEARLY_ALL

    def _retracted(self, listing: Listing, new: Version, displaced: Sequence[Version]) -> tuple[int, ...]:
        """A correction retracts the citations that it leaves out. A copy from another source merely lacks them."""
        serials = {old.serial for old in listing.versions}
        corrected = next((old for old in displaced if old.serial in serials), None)
        if corrected is None and not any(
            set(old.concealed_keys) == set(new.concealed_keys) for old in listing.versions
        ):
            alike = (old for old in reversed(listing.held) if old.own_keys <= set(new.concealed_keys))
            corrected = next((old for old in alike if self._is_corrected_by(old, new)), None)
        if corrected is None:
            return ()
        return tuple(old.serial for old in listing.versions if {*old.concealed_keys} == {*corrected.concealed_keys})

    def _is_corrected_by(self, old: Version, new: Version) -> bool:
        side_by_side = old.wording == new.wording and old.file in self._at_hand
        return (old.caption, old.is_english) == (new.caption, new.is_english) and not side_by_side

    def _join_copies(self, listing: Listing, version: Version) -> None:
        """A text that is read anew may turn out to tie two listings together."""
        others = [each for each in self._catalog.sharing(version.keys) if each.id != listing.id]
        copies = [each for each in others if relate(each, version, self._index.texts).relation == Relation.VERSION]
        join(self._index, _that_may_be_joined([listing, *copies], version), version)

    def _set_aside(self, arrival: Arrival, rival: Listing, objection: str) -> None:
        version, standing = arrival.version, rival.standing
        whose = f"{rival.citation} from {standing.place or 'an earlier night'}" if rival.has_text else "that decision"
        reason = (
            f"it claims the citation {version.citation}, but is no version of {whose}: {objection}. "
            f"To let it stand, pass --prefer {version.digest}"
        )
        conflict = Conflict(arrival, rival.id, reason, {version.file: version.place})
        if known := self._catalog.conflicts.get(version.digest):
            either = replace(arrival, is_new=arrival.is_new or known.arrival.is_new)
            conflict = replace(
                conflict, arrival=either, places=known.places | conflict.places, is_settled=known.is_settled
            )
        else:
            rejected = Rejected(version.place or f"version {version.digest}", reason)
            self._index.set_aside(rejected, rival.id, is_reported=version.file in self._at_hand)
        self._catalog.conflicts.put(version.digest, conflict)

    def _keep_unvetted_out(self, listing: Listing, version: Version, arrival: Arrival) -> None:
        """Only a text with known words joins the versions. Any other is judged if the decision is reinstated."""
        if any(each.wording == version.wording for each in listing.versions):
            listing = _with_new_version(listing, version.as_tombstone(), arrival.is_superseded)
        else:
            self._catalog.sightings.put(version.sources[0], Sighting(version.serial, version.serial))
        self._keep_out(listing, arrival)

    def _keep_out(self, listing: Listing, arrival: Arrival) -> None:
        self._catalog.put(listing)
        if not arrival.is_repeat:
            self._index.log(Action.KEPT_OUT, listing, detail="a file holds a decision that is withdrawn")

    def _note_if_passed_over(self, listing: Listing, version: Version, arrival: Arrival) -> None:
        standing = listing.standing
        if version.wording != standing.wording and not arrival.is_repeat:
            why = "a translation" if version.is_english < standing.is_english else "an earlier version"
            self._index.log(Action.PASSED_OVER, listing, version=version, detail=f"it is {why}")

    def _sighting(self, version: Version) -> Sighting | None:
        return next(filter(None, map(self._catalog.sightings.get, version.sources)), None)


def _that_may_be_joined(copies: Sequence[Listing], tie: Version) -> list[Listing]:
    """A slip in a parallel citation must not take a decision out along with another that is withdrawn."""
    likely = [copy for copy in copies if not copy.is_withdrawn or could_be_a_copy(copy.standing, tie)]
    return likely or list(copies[:1])


def _with_new_version(listing: Listing, new: Version, is_superseded: bool) -> Listing:
    """It stands, unless it repeats words that were corrected, or translates an English text."""
    versions, overruled = listing.versions, listing.overruled
    twins = [number for number, old in enumerate(versions) if old.wording == new.wording]
    if is_superseded:
        position = sum(old.serial < new.serial for old in versions[: versions.index(listing.standing)])
    elif twins:
        position = twins[-1] + 1
        if versions[twins[-1]].serial in overruled:
            overruled += (new.serial,)
    elif listing.standing.is_english and not new.is_english:
        position = max((number + 1 for number, old in enumerate(versions) if not old.is_english), default=0)
    else:
        # It may have been met before them, while the decision was withdrawn.
        position = len(versions) - len(list(takewhile(lambda old: old.serial > new.serial, reversed(versions))))
    return replace(listing, versions=(*versions[:position], new, *versions[position:]), overruled=overruled)
