"""Decide which decision each of tonight's texts is, and whether it stands."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from entail_core.corpus.conflicts import record_conflict, to_try_again
from entail_core.corpus.evidence import Relation, could_be_a_copy, is_slight, objection_to, relate
from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Action
from entail_core.corpus.listings import create, join, save, split
from entail_core.corpus.records import Arrival, Listing, Sighting, Version
from entail_core.corpus.reissues import FileChange, Reissues


class Placement:
    def __init__(self, index: Index, at_hand: Container[str], changes: Mapping[str, FileChange]) -> None:
        """`at_hand` has the keys of tonight's files, and `changes` what those that were read again have lost."""
        self._index, self._catalog, self._at_hand = index, index.catalog, at_hand
        self._reissues = Reissues(index, changes, at_hand)

    def place_all(self, arrivals: Sequence[Arrival]) -> None:
        unknown = [arrival for arrival in arrivals if not self._recognise(arrival)]
        for arrival in self._in_order(unknown):
            if not self._recognise(arrival):  # Two files may hold the same text.
                self._place(arrival)
        self.retry_conflicts()

    def retry_conflicts(self) -> None:
        for arrival in to_try_again(self._index, self._at_hand):
            self._place(arrival)

    def _in_order(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """Oldest first, so that a correction follows what it corrects. A note follows the decision that it is on."""
        fullest: dict[str, Version] = {}
        for arrival in sorted(arrivals, key=lambda arrival: (arrival.version.is_numbered, arrival.version.words)):
            fullest.update(dict.fromkeys(arrival.version.keys, arrival.version))

        def order(arrival: Arrival) -> tuple[bool, float, bool, int]:
            version = arrival.version
            sighting = self._catalog.sighting_of(version)
            first_met = sighting.first if sighting else float("inf")
            return is_slight(version, fullest[version.keys[0]]), first_met, version.was_new, arrival.modified

        return sorted(arrivals, key=order)

    def _recognise(self, arrival: Arrival) -> bool:
        """A text that the index has met keeps its rank, wherever its file now lies."""
        found = self._catalog.holding(*arrival.version.sources, arrival.version.digest)
        if found is None:
            return False
        listing, known = found
        version = known.read_again(arrival.version)
        listing = replace(listing, is_linked=listing.is_linked or version.was_new)
        if listing.is_withdrawn:
            self._keep_out(listing.with_version(known, version.as_tombstone()), arrival)
            return True
        listing = listing.with_version(known, version)
        if listing.standing.is_unvetted and not known.is_held:
            listing = self._vet_standing(listing, version)
        listing = save(self._index, listing)
        self._note_if_passed_over(listing, version, arrival)
        if known.reader != version.reader:
            self._join_copies(listing, version)
        return True

    def _place(self, arrival: Arrival) -> None:
        version = arrival.version
        displaced = self._reissues.displaced_by(version)
        copies, rivals = self._copies_and_rivals(arrival, displaced)
        if rivals and not any(version.own_keys <= copy.keys for copy in copies):
            self._set_aside(arrival, *rivals[0])
            return
        self._catalog.conflicts.put(version.digest, None)
        sighting = self._catalog.sighting_of(version)
        version = replace(version, serial=sighting.first if sighting else self._index.next_serial())
        if not copies:
            create(self._index, [version])
            return
        listing = join(self._index, _that_may_be_joined(copies, version), version)
        if listing.is_withdrawn:
            self._keep_unknown_out(listing, version, arrival)
            return
        retracted = self._reissues.retracted_by(version, listing, [old for _, old in displaced])
        version = replace(version, corrects=retracted, is_unvetted=not listing.has_text)
        strangers = self._reissues.strangers(listing, version) if retracted else []
        listing = listing.with_new_version(version, is_superseded=arrival.is_superseded)
        if strangers:
            split(self._index, listing, strangers)
            return
        listing = save(self._index, listing)
        self._note_if_passed_over(listing, version, arrival)

    def _copies_and_rivals(
        self, arrival: Arrival, displaced: Sequence[tuple[Listing, Version]]
    ) -> tuple[list[Listing], list[tuple[Listing, str]]]:
        """The listings that the text is a version of, and those that it is in conflict with, each with the reason."""
        version = arrival.version
        recited = [listing for listing, old in displaced if self._reissues.is_recited(listing, old, version)]
        copies, rivals = recited[:1], []
        for listing in self._catalog.sharing(version.keys):
            if listing in copies:
                continue
            in_place = any(other.id == listing.id for other, _ in displaced)
            finding = relate(listing, version, self._index.texts, in_place=in_place)
            if finding.relation == Relation.DISTINCT:
                continue
            if finding.relation == Relation.CONFLICT or arrival.objection:
                rivals.append((listing, arrival.objection or finding.objection))
            else:
                copies.append(listing)
        return copies, rivals

    def _vet_standing(self, listing: Listing, known: Version) -> Listing:
        """The standing text came while there was none to compare it with. Now `known` is back."""
        standing = listing.standing
        objection = objection_to(known, standing, self._index.texts)
        if objection is None:
            return listing.with_version(standing, replace(standing, is_unvetted=False))
        listing = replace(listing, versions=tuple(version for version in listing.versions if version is not standing))
        self._set_aside(Arrival(standing), listing, objection)
        return listing

    def _join_copies(self, listing: Listing, version: Version) -> None:
        """A text that is read anew may turn out to tie two listings together."""
        others = [other for other in self._catalog.sharing(version.keys) if other.id != listing.id]
        copies = [other for other in others if relate(other, version, self._index.texts).relation == Relation.VERSION]
        join(self._index, _that_may_be_joined([listing, *copies], version), version)

    def _set_aside(self, arrival: Arrival, rival: Listing, objection: str) -> None:
        record_conflict(self._index, arrival, rival, objection, is_at_hand=arrival.version.file in self._at_hand)

    def _keep_unknown_out(self, listing: Listing, version: Version, arrival: Arrival) -> None:
        """Only a text with known words joins the versions. Any other is judged if the decision is reinstated."""
        if any(old.wording == version.wording for old in listing.versions):
            listing = listing.with_new_version(version.as_tombstone(), is_superseded=arrival.is_superseded)
        else:
            self._catalog.sightings.put(version.sources[0], Sighting(version.serial, version.serial))
            if version.was_new and not is_slight(version, listing.standing):
                listing = replace(listing, is_linked=True)
        self._keep_out(listing, arrival)

    def _keep_out(self, listing: Listing, arrival: Arrival) -> None:
        self._catalog.put(listing)
        if not arrival.is_repeat:
            self._index.log(Action.KEPT_OUT, listing, detail="a file holds a decision that is withdrawn")

    def _note_if_passed_over(self, listing: Listing, version: Version, arrival: Arrival) -> None:
        standing = listing.standing
        if version.wording == standing.wording or arrival.is_repeat:
            return
        is_a_translation = standing.is_english and not version.is_english
        detail = "it is a translation" if is_a_translation else "it is an earlier version"
        self._index.log(Action.PASSED_OVER, listing, version=version, detail=detail)


def _that_may_be_joined(copies: Sequence[Listing], tie: Version) -> list[Listing]:
    """A slip in a parallel citation must not take a decision out along with another that is withdrawn."""
    likely = [copy for copy in copies if not copy.is_withdrawn or could_be_a_copy(copy.standing, tie)]
    return likely or list(copies[:1])
