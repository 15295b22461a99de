"""One run's changes to the index.

`commit` saves the catalog with a backlog of what has to follow from it, and `finish` clears that backlog.
So whichever step an interruption cuts off, the next run knows what is left to do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from entail_core.cases import Rejected
from entail_core.corpus import format_1, format_1_faults
from entail_core.corpus.conflicts import forget_mended, open_conflicts
from entail_core.corpus.index import Backlog, Index
from entail_core.corpus.intake import Intake, ParsedDecision, PendingFile
from entail_core.corpus.ledger import Ledger
from entail_core.corpus.placement import Placement
from entail_core.corpus.records import Arrival, Problems, Reading
from entail_core.corpus.reissues import FileChange
from entail_core.corpus.requests import Requests, prefer_text, reinstate_decision, undo_replacement, withdraw_decision
from entail_core.errors import InputError
from entail_core.formats.decisions.files import DecisionFile
from entail_core.formats.decisions.readers import plugin_for
from entail_core.law.authorities import NO_ADDITIONS, Authorities
from entail_core.law.decision import READER_VERSION
from entail_core.storage.digest import digest
from entail_core.storage.location import Location


class Update:
    """A decision whose file has gone stays, as tonight's folder may be emptied each morning."""

    def __init__(
        self,
        index: Index,
        corpus: Sequence[DecisionFile],
        new: Sequence[DecisionFile] = (),
        requests: Requests | None = None,
        *,
        retry_all: bool = False,
    ) -> None:
        """`retry_all` reads the files that were set aside again, whatever was wrong with them."""
        self.index, self._catalog, self._requests = index, index.catalog, requests or Requests()
        self.intake = Intake(self._catalog.committed(), index.texts)
        if index.format_1:
            format_1.migrate(index, index.format_1)
        for citation in self._requests.reinstate:
            reinstate_decision(index, citation)
        self._problems = dict(self._catalog.problems.items())
        is_new = {str(file.node): False for file in corpus} | {str(file.node): True for file in new}
        self._given = {_key(file.node, is_new[str(file.node)]): file for file in (*corpus, *new)}
        self.unread = []
        for key, file in self._given.items():
            stamp, basis = self._catalog.readings.get(key) or ("", "")
            is_from_scratch = basis != self._basis(file)
            is_retried = retry_all and key in self._problems
            if stamp != file.stamp or is_from_scratch or is_retried:
                self.unread.append(PendingFile(file, key, is_new[str(file.node)], is_from_scratch))
        self._texts_met: set[str] = set()

    def apply(self, results: Sequence[Sequence[ParsedDecision]]) -> None:
        """`results` has what the intake made of each unread file, in order of rows."""
        arrivals: list[Arrival] = []
        changes = {}
        for pending, parsed in zip(self.unread, results, strict=True):
            before = self._catalog.contents.get(pending.key) or []
            arrivals += self._arrivals(pending, parsed, before)
            if displaced := self._record(pending, parsed, before):
                changes[pending.key] = FileChange(displaced, keeps_others=len(displaced) < len(before))
        self._texts_met.update(name for name, _ in self._catalog.conflicts.items())
        self._texts_met.update(arrival.version.digest for arrival in arrivals)
        forget_mended(self.index, {key: set(change.displaced) for key, change in changes.items()})
        self._forget_faulty_files_that_have_gone()
        arrivals = format_1_faults.mend(self.index, arrivals)
        placement = Placement(self.index, self._given, changes)
        placement.place_all(arrivals)
        for citation in self._requests.undo:
            undo_replacement(self.index, citation)
        for given in self._requests.prefer:
            prefer_text(self.index, given, self._sources_in(given))
        for citation in self._requests.withdraw:
            withdraw_decision(self.index, citation)
        placement.retry_conflicts()

    def require_decisions(self) -> None:
        if not (self.index.state.segments or self._catalog.before):
            first = next(self.rejected(), None)
            raise InputError("no decision could be read" + (f"; {first.path}: {first.reason}" if first else ""))

    def commit(self, spellings: Authorities = NO_ADDITIONS) -> Authorities:
        """Returns the courts and reports to find citations with: the user's `spellings`, and those of the corpus."""
        state = self.index.state
        changed = filter(None, map(self._catalog.get, self._catalog.before))
        self.index.learn_series(version for listing in changed for version in listing.held)
        authorities = spellings | self.index.taught_series
        if (state.reader, state.authorities) != (READER_VERSION, digest(authorities)):
            # Citations are found when a decision is linked, so every linked decision has to be read again.
            state.reader, state.authorities = READER_VERSION, digest(authorities)
            state.backlog.everything = True
        for listing in filter(None, self._catalog.before.values()):
            self._texts_met.update(version.digest for version in listing.held)
        self.index.commit()
        return authorities

    def finish(self, ledger: Ledger, *, sweep: bool) -> list[Rejected]:
        """Returns what was set aside and is news. `sweep` also looks for texts that an interrupted run left."""
        state, backlog = self.index.state, self.index.state.backlog
        if backlog.traces:
            ledger.erase(state.nights, set(backlog.traces))
        ledger.append(backlog.events)
        stored = self.index.texts.stored() if sweep or backlog.traces else self._texts_met
        self.index.texts.delete([name for name in stored if not self._is_needed(name)])
        state.backlog = Backlog()
        self.index.save_state()
        return list(dict.fromkeys(backlog.unreported))

    def rejected(self) -> Iterator[Rejected]:
        """All that is wrong with tonight's files and with the links, news or not."""
        for key, problems in self._catalog.problems.items():
            if key in self._given:
                yield from problems.rejected
        yield from open_conflicts(self.index, self._given)
        for problems in self.index.state.unlinked.values():
            yield from problems.rejected

    def _basis(self, file: DecisionFile) -> str:
        """When this changes, the file is read from scratch."""
        return digest(READER_VERSION, plugin_for(file.entry.name), self.index.state.reinstatements)[:8]

    def _arrivals(
        self, pending: PendingFile, parsed: Sequence[ParsedDecision], before: Sequence[str]
    ) -> Iterator[Arrival]:
        file, held_before = pending.file, set(before)
        is_as_format_1_left_it = self._catalog.readings.get(pending.key) == (file.stamp, format_1.BASIS)
        for version in (row.version for row in parsed if row.version):
            if is_as_format_1_left_it and len(parsed) == len(before) == 1:
                # Its digest was of the reader's output, which a later reader may not repeat.
                version = replace(version, sources=tuple(dict.fromkeys((*version.sources, *before))))
            yield Arrival(version, file.modified, file.stamp, is_repeat=not held_before.isdisjoint(version.sources))

    def _record(self, pending: PendingFile, parsed: Sequence[ParsedDecision], before: Sequence[str]) -> list[str]:
        """Note what the file holds now. Returns the sources that it has ceased to hold."""
        key, basis = pending.key, self._basis(pending.file)
        has_failed = self._record_problems(key, parsed)
        sources = [row.source for row in parsed if row.source]
        if has_failed:  # What could not be read may still be there.
            self._catalog.readings.put(key, Reading("", "" if pending.is_from_scratch else basis))
            self._catalog.contents.put(key, list(dict.fromkeys([*before, *sources])))
            return []
        self._catalog.readings.put(key, Reading(pending.file.stamp, basis))
        self._catalog.contents.put(key, sources)
        present = {*sources, *(source for row in parsed if row.version for source in row.version.sources)}
        return [source for source in before if source not in present]

    def _record_problems(self, key: str, parsed: Sequence[ParsedDecision]) -> bool:
        """Returns whether trying the file again may help."""
        faults = list(dict.fromkeys(row.rejected for row in parsed if row.rejected))
        failures = {row.rejected for row in parsed if row.is_failure}
        known = set(self._problems[key].rejected) if key in self._problems else set()
        for rejected in faults:
            if rejected in failures or rejected not in known:
                self.index.set_aside(rejected)
        self._catalog.problems.put(key, Problems(faults, bool(failures)) if faults else None)
        return bool(failures)

    def _forget_faulty_files_that_have_gone(self) -> None:
        """Their records name them."""
        for key in self._problems.keys() - self._given.keys():
            self._catalog.problems.put(key, None)
            self._catalog.readings.put(key, None)

    def _sources_in(self, path: str) -> list[str]:
        keys = [_key(Location.of(path), is_new) for is_new in (True, False)]
        keys.sort(key=lambda key: key not in self._given)
        return next(filter(None, map(self._catalog.contents.get, keys)), [])

    def _is_needed(self, name: str) -> bool:
        found = self._catalog.holding(name)
        is_held = found is not None and any(version.digest == name for version in found[0].held)
        return is_held or self._catalog.conflicts.get(name) is not None


def _key(node: object, is_new: bool) -> str:
    return digest(node, is_new)
