"""What a worker does with an input file: parse the decisions that the index lacks, and store their texts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from entail_core.cases import Rejected
from entail_core.corpus.catalog import Catalog
from entail_core.corpus.records import Version
from entail_core.corpus.texts import Texts
from entail_core.corpus.wording import describe
from entail_core.errors import InputError, ReadError
from entail_core.formats.decisions.files import DecisionFile
from entail_core.law.decision import READER_VERSION, Published
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.digest import digest


@dataclass(frozen=True)
class PendingFile:
    file: DecisionFile
    key: str
    """A digest, as a file's name may be a withdrawn decision's. The same file counts as another once it is new."""
    is_new: bool
    is_from_scratch: bool
    """False if what the file held before needs no second look."""


@dataclass(frozen=True)
class ParsedDecision:
    """What became of one decision in an input file. It has no version if the file held it before."""

    row: int
    source: str | None = None
    version: Version | None = None
    rejected: Rejected | None = None
    is_failure: bool = False


@dataclass(frozen=True)
class Intake:
    catalog: Catalog
    texts: Texts

    @property
    def fingerprint(self) -> str:
        return digest(READER_VERSION, *self.catalog.store.segments)

    def parse(
        self, pending: PendingFile, first: int = 0, step: int = 1, guard: CrashGuard | None = None
    ) -> list[ParsedDecision]:
        """Read every `step`th of the file's decisions, from the `first` on."""
        results = []
        known = set()
        if not pending.is_from_scratch:
            known = set(self.catalog.contents.get(pending.key) or ())

        def fail(item: tuple[int, str, object], reason: str) -> None:
            row, place, _ = item
            results.append(ParsedDecision(row, rejected=Rejected(place, reason), is_failure=True))

        def readable() -> Iterator[tuple[int, str, Published]]:
            try:
                for row, item in islice(enumerate(pending.file.read()), first, None, step):
                    if isinstance(item, Rejected):
                        results.append(ParsedDecision(row, rejected=item))
                    else:
                        yield row, *item
            except ReadError as error:
                fail((0, str(pending.file.node), None), str(error))

        for row, place, published in (guard or CrashGuard()).watch(readable(), lambda item: item[1], fail):
            if published.source in known:
                results.append(ParsedDecision(row, published.source))
                continue
            try:
                version = replace(self._version(published), place=place, file=pending.key, was_new=pending.is_new)
                results.append(ParsedDecision(row, published.source, version))
            except InputError as error:
                results.append(ParsedDecision(row, rejected=Rejected(place, str(error))))
        return results

    def _version(self, published: Published) -> Version:
        sources = (published.source, published.digest)
        _, version = self.catalog.holding(published.source) or (None, None)
        if version and version.is_held and version.reader == READER_VERSION and published.digest in version.sources:
            return replace(version, sources=sources)
        decision = published.parse()
        return describe(decision, self.texts.write(decision), sources, READER_VERSION)
