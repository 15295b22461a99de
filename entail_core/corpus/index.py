"""An index's folder. One small file says what it holds, so replacing that file commits a night's changes."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from entail_core.cases import Rejected
from entail_core.corpus.catalog import Catalog
from entail_core.corpus.keyvalues import KeyValues, Segment, as_json
from entail_core.corpus.ledger import Action, Event
from entail_core.corpus.records import Listing, Problems, Version
from entail_core.corpus.texts import Texts, read_compressed, write_compressed
from entail_core.errors import OutputError
from entail_core.law.authorities import Authorities, parse_authorities
from entail_core.law.decision import Decision
from entail_core.storage.location import Location

FORMAT_VERSION = 2


@dataclass
class Backlog:
    """What the links and the ledger have yet to learn of the catalog. It outlasts an interruption."""

    names: list[str] = field(default_factory=list)
    """Of the decisions that came, changed or went."""
    keys: list[str] = field(default_factory=list)
    everything: bool = False
    events: list[Event] = field(default_factory=list)
    unreported: list[Rejected] = field(default_factory=list)
    traces: list[str] = field(default_factory=list)
    """What to erase from the ledger."""


@dataclass
class State:
    format_version: int = FORMAT_VERSION
    segments: list[Segment] = field(default_factory=list)
    decisions: int = 0
    serial: int = 0
    """The last number given to a version or an event."""
    inherited: int = 0
    """The serials up to this one were given to what format 1 had seen."""
    reader: int = 0
    taught_series: str = ""
    """The courts and reports that the decisions' own citations have shown, as a file of authorities lists them."""
    authorities: str = ""
    """A digest of those and of the user's, as the links were last made with them."""
    reinstatements: int = 0
    edition: str = ""
    """Changes whenever the links have to."""
    nights: dict[str, str] = field(default_factory=dict)
    """The time of each night's first run, by its name."""
    granted: dict[str, str] = field(default_factory=dict)
    """The night of each request that a retry must not repeat, by its digest."""
    undone_to: dict[str, int] = field(default_factory=dict)
    """The serial of the version that an undo left standing, by the request's digest."""
    unlinked: dict[str, Problems] = field(default_factory=dict)
    """The citing decisions that could not be linked in full, by name."""
    outdated: list[str] = field(default_factory=list)
    """Those of them whose rows are another model's."""
    backlog: Backlog = field(default_factory=Backlog)


_STATE = TypeAdapter(State)


class Index:
    """Changes stay in memory until `commit`."""

    def __init__(self, folder: Location, night: str = "") -> None:
        self.night = night
        self._file = folder / "catalog.json.zst"
        stored: dict[str, Any] = read_compressed(self._file) if self._file.exists() else {}
        version = stored.get("format_version", FORMAT_VERSION)
        if version > FORMAT_VERSION:
            raise OutputError(f"{folder} has format version {version}: upgrade entail to read it")
        self.format_1 = stored if version == 1 else None
        """The content of an index that has yet to be migrated."""
        self._format_1_texts = {citation: text for citation, _, text, *_ in stored["decisions"]} if version == 1 else {}
        self.state = State() if self.format_1 else _STATE.validate_python(stored)
        self.texts = Texts(folder / "decisions")
        self.catalog = Catalog(KeyValues(folder / "catalog", self.state.segments))

    def read(self, name: str) -> Decision | None:
        """The text that stands, by the decision's name in results."""
        if self.format_1:
            text = self._format_1_texts.get(name)
        else:
            listing = self.catalog.named(name)
            text = listing.standing.digest if listing and listing.has_text else None
        return self.texts.read(text) if text else None

    @property
    def taught_series(self) -> Authorities:
        return parse_authorities(self.state.taught_series, str(self._file))

    def learn_series(self, versions: Iterable[Version]) -> None:
        for series in sorted({version.series for version in versions} - {""}):
            self.state.taught_series = str(self.taught_series | parse_authorities(series, str(self._file)))

    def next_serial(self) -> int:
        self.state.serial += 1
        return self.state.serial

    def log(
        self, action: Action, *listings: Listing, version: Version | None = None, detail: str | None = None
    ) -> None:
        """The event is about the first of `listings`, and may name the others."""
        source, name = (version.place or None, version.digest) if version else (None, None)
        ids = tuple(listing.id for listing in listings)
        event = Event(self.next_serial(), self.night, action, listings[0].citation or None, source, name, detail, ids)
        self.state.backlog.events.append(event)

    def set_aside(self, rejected: Rejected, *ids: str, version: str | None = None, is_reported: bool = True) -> None:
        number, source, reason = self.next_serial(), rejected.path, rejected.reason
        self.state.backlog.events.append(
            Event(number, self.night, Action.SET_ASIDE, None, source, version, reason, ids)
        )
        if is_reported:
            self.state.backlog.unreported.append(rejected)

    def commit(self) -> None:
        self._note_changes()
        self.catalog.store.flush(purge=bool(self.state.backlog.traces))
        self.state.segments = self.catalog.store.segments
        self.save_state()
        self.catalog.store.delete_unused()

    def save_state(self) -> None:
        write_compressed(self._file, as_json(State, self.state))

    def _note_changes(self) -> None:
        backlog = self.state.backlog
        names, keys = set(backlog.names), set(backlog.keys)
        for listing_id, old in self.catalog.before.items():
            new = self.catalog.get(listing_id)
            if _bearing_on_links(old) == _bearing_on_links(new):
                continue
            self.state.edition = uuid.uuid4().hex
            had_text, has_text = (bool(listing and listing.has_text) for listing in (old, new))
            if had_text != has_text:
                self.state.decisions += 1 if has_text else -1
            for listing in (old, new):
                if listing and listing.has_text:
                    names.add(listing.citation)
                    keys.update(key for version in listing.held for key in version.keys)
            # A tombstone's keys lead here again, and nobody can tell which citations have them.
            if new and has_text and not had_text:
                held_keys = {key for version in new.held for key in version.concealed_keys}
                if new.keys - held_keys:
                    backlog.everything = True
        self.catalog.before.clear()
        backlog.names, backlog.keys = sorted(names), sorted(keys)


def _bearing_on_links(listing: Listing | None) -> object:
    if listing is None or not listing.has_text:
        return None
    return listing.citation, listing.keys, listing.standing.digest, listing.is_linked
