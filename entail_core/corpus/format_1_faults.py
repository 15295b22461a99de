"""Mend what the rules of format 1 got wrong, as the true files are read again."""

from collections.abc import Sequence
from dataclasses import replace

from entail_core.corpus import format_1
from entail_core.corpus.evidence import NEARLY_ALL, is_slight, objection_to
from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Action
from entail_core.corpus.listings import save
from entail_core.corpus.records import Arrival, Listing, Sighting, Version
from entail_core.corpus.wording import FEWEST_TELLING_WORDS, overlap
from entail_core.law.decision import citation_keys
from entail_core.law.references import literal_key


def mend(index: Index, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """Returns the arrivals, with what format 1 knew of them, and any text that had taken one's place wrongly."""
    if not index.state.inherited:
        return list(arrivals)
    mending = _Mending(index, arrivals)
    mended = [mending.mend(arrival) for arrival in arrivals]
    return mended + mending.evicted


class _Mending:
    def __init__(self, index: Index, arrivals: Sequence[Arrival]) -> None:
        self._index, self._catalog, self._texts = index, index.catalog, index.texts
        self._tonight = {source: arrival for arrival in arrivals for source in arrival.version.sources}
        self.evicted: list[Arrival] = []
        """Those whose files are not among tonight's."""

    def mend(self, arrival: Arrival) -> Arrival:
        self._extend_withdrawals(arrival.version)
        sighting = self._sighting(arrival.version)
        if sighting is None:
            return arrival
        if found := self._catalog.holding(*arrival.version.sources):
            self._join_miscited_twins(*found)
            return arrival
        for listing in self._catalog.sharing(arrival.version.keys):
            if not listing.has_text:
                continue
            if not self._is_wrongly_replaced(arrival.version, sighting, listing.standing):
                arrival = replace(arrival, is_superseded=not self._was_reverted(arrival, sighting, listing.standing))
            elif self._is_an_abridgement(listing.standing, arrival.version):
                arrival = replace(
                    arrival, objection="it is longer than the text that replaced it, which may be a redaction"
                )
            else:
                arrival = self._evict(listing, arrival, sighting)
        return arrival

    def _extend_withdrawals(self, version: Version) -> None:
        """Format 1 withdrew a decision of an unlisted court by a key that the readers no longer give."""
        former_key = literal_key(version.citation)
        if former_key in version.keys:
            return
        for listing in self._catalog.sharing([former_key]):
            if listing.is_withdrawn:
                tombstone = listing.standing
                keys = tuple(dict.fromkeys(version.concealed_keys[:1] + tombstone.keys))
                self._catalog.put(listing.with_version(tombstone, replace(tombstone, keys=keys)))

    def _sighting(self, version: Version) -> Sighting | None:
        """None unless format 1 had a record of a file with this text."""
        sighting = self._catalog.sighting_of(version)
        return sighting if sighting and sighting.first <= self._index.state.inherited else None

    def _is_wrongly_replaced(self, true: Version, sighting: Sighting, standing: Version) -> bool:
        """Whether format 1 let `standing` replace a text that it is no version of."""
        if standing.serial > self._index.state.inherited or is_slight(true, standing):
            return False
        if standing.kind and true.kind and standing.kind != true.kind:
            return False
        came_later = standing.serial > sighting.first or self._sighting(standing) is None
        if not (came_later or is_slight(standing, true)):
            return False
        return objection_to(true, standing, self._texts) is not None

    def _is_an_abridgement(self, standing: Version, full: Version) -> bool:
        """That may be a copy that was cut off, or a reissue without what must not be public. Only the user knows."""
        _, inherited = overlap(self._texts.read(full.digest), self._texts.read(standing.digest))
        return inherited >= NEARLY_ALL and not is_slight(standing, full)

    def _was_reverted(self, correction: Arrival, sighting: Sighting, standing: Version) -> bool:
        """Whether the correction lost to the old text, when that was moved or was read again.

        A text that was first in the order of files may still be the later one, as a file can be corrected in place.
        """
        old = self._sighting(standing)
        if old is None or old.first > sighting.first or standing.serial > self._index.state.inherited:
            return False
        old_text_came_again = old.last > sighting.first
        old_file = next(filter(None, map(self._tonight.get, standing.sources)), None)
        if old_file is None or old_file.stamp != old.stamp:
            return old_text_came_again
        # A file that has its first stamp still has the time when it was written.
        is_newer = correction.modified > old_file.modified
        return is_newer and (old_text_came_again or correction.stamp == sighting.stamp)

    def _evict(self, listing: Listing, true: Arrival, sighting: Sighting) -> Arrival:
        """Both texts are then placed by today's rules, the true one first."""
        standing = listing.standing
        self._catalog.remove(listing)
        self._catalog.sightings.put(standing.sources[0], None)
        if not self._tonight.keys() & standing.sources:
            own_keys = citation_keys(*self._texts.read(standing.digest).citations)
            self.evicted.append(Arrival(replace(standing, keys=tuple(own_keys)), is_repeat=True))
        # If the true text was only ever in this file, it was a memo among the new decisions that had it linked.
        was_only_here = true.is_repeat and sighting.first == sighting.last
        if listing.is_linked and not was_only_here:
            return replace(true, version=replace(true.version, was_new=True))
        return true

    def _join_miscited_twins(self, listing: Listing, version: Version) -> None:
        """Format 1 kept a decision under its mistaken citation too, after its file was corrected."""
        if version.reader != format_1.READER or not version.is_held or version.words < FEWEST_TELLING_WORDS:
            return
        for twin in self._catalog.worded(version.wording):
            if twin.id == listing.id or not self._is_overwritten_copy(twin, version):
                continue
            self._catalog.remove(twin)
            version = replace(version, corrects=(*version.corrects, *(old.serial for old in twin.versions)))
            listing = listing.with_version(version, version)
            listing = save(self._index, replace(listing, versions=(*twin.versions, *listing.versions)))
            self._index.log(Action.JOINED, listing, detail=f"{twin.citation} was its mistaken citation")

    def _is_overwritten_copy(self, twin: Listing, version: Version) -> bool:
        """A text that no file's record has was overwritten in its file."""
        standing = twin.standing
        if not standing.is_held or standing.reader != format_1.READER or self._sighting(standing):
            return False
        return self._texts.read(standing.digest).name == self._texts.read(version.digest).name
