"""What each night did to the index, in a JSON Lines file for each night."""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import asdict, dataclass
from enum import StrEnum
from itertools import groupby

from entail_core.storage.digest import digest
from entail_core.storage.location import Location

_DIGEST = re.compile(r"\b[0-9a-f]{20}\b")


class Action(StrEnum):
    WITHDREW = "withdrew"
    REINSTATED = "reinstated"
    WARNED = "warned of"
    REPLACED = "replaced"
    RENAMED = "renamed"
    JOINED = "joined"
    PASSED_OVER = "passed over"
    KEPT_OUT = "kept out"
    SET_ASIDE = "set aside"
    REREAD = "reread"
    ADDED = "added"


@dataclass(frozen=True)
class Event:
    number: int
    night: str
    action: Action
    decision: str | None = None
    source: str | None = None
    """The file, and the row in it."""
    version: str | None = None
    detail: str | None = None
    ids: tuple[str, ...] = ()
    """Of the listings that it names, so that a withdrawal can find it."""


@dataclass(frozen=True)
class Ledger:
    folder: Location

    def file(self, night: str) -> Location:
        return self.folder / f"{night}.jsonl"

    def read(self, night: str) -> list[Event]:
        lines = self.file(night).read().splitlines() if self.file(night).exists() else []
        rows = map(json.loads, lines)
        return [Event(**row | {"action": Action(row["action"]), "ids": tuple(row["ids"])}) for row in rows]

    def append(self, events: Sequence[Event]) -> None:
        """It may be repeated. A failure that a retry of the same night meets again is written once."""
        for night, tonights in groupby(events, key=lambda event: event.night):
            earlier = self.read(night)
            written = {event.number for event in earlier}
            listed = {(event.source, event.detail) for event in earlier if event.action == Action.SET_ASIDE}
            new = [
                event
                for event in tonights
                if event.number not in written
                and not (event.action == Action.SET_ASIDE and (event.source, event.detail) in listed)
            ]
            self._write(night, earlier + new)

    def erase(self, nights: Iterable[str], traces: Set[str]) -> None:
        for night in nights:
            events = self.read(night)
            kept = erased(events, traces)
            if kept != events:
                self._write(night, kept)

    def _write(self, night: str, events: Sequence[Event]) -> None:
        self.file(night).write("".join(json.dumps(asdict(event)) + "\n" for event in events).encode())


def erased(events: Iterable[Event], traces: Set[str]) -> list[Event]:
    """Of a withdrawn decision's events only the action stays.

    `traces` are its ids, its versions' digests, and the `trace_of` each of its places.
    """
    return [
        Event(event.number, event.night, event.action, ids=event.ids) if _traces_in(event) & traces else event
        for event in events
    ]


def trace_of(place: str) -> str:
    """A file may be named after its decision, and it keeps that name when it moves."""
    return digest(posixpath.basename(place))


def _traces_in(event: Event) -> set[str]:
    traces = {*event.ids, *_DIGEST.findall(f"{event.version} {event.detail}")}
    # Only where nothing else says which decision it was, as one file may hold another every night.
    if event.source and not event.ids:
        traces.add(trace_of(event.source))
    return traces
