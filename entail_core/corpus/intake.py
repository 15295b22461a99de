"""What a worker does with an input file: parse the decisions that the index lacks, and store their texts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from entail_core.cases import Rejected
from entail_core.corpus.catalog import Catalog
from entail_core.corpus.evidence import describe
from entail_core.corpus.records import Version
from entail_core.corpus.texts import Texts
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

    def take(
        self, unread: PendingFile, first: int = 0, step: int = 1, guard: CrashGuard | None = None
    ) -> list[ParsedDecision]:
        """Read a slice of the file's decisions."""
        taken = []
        known = set(() if unread.is_from_scratch else self.catalog.contents.get(unread.key) or ())

        def own_decisions() -> Iterator[tuple[int, str, Published]]:
            try:
                for row, item in islice(enumerate(unread.file.read()), first, None, step):
                    if isinstance(item, Rejected):
                        taken.append(ParsedDecision(row, rejected=item))
                    else:
                        yield row, *item
            except ReadError as error:
                fail((0, str(unread.file.node), None), str(error))

        def fail(item: tuple[int, str, object], reason: str) -> None:
            taken.append(ParsedDecision(item[0], rejected=Rejected(item[1], reason), is_failure=True))

        for row, place, published in (guard or CrashGuard()).each(own_decisions(), lambda item: item[1], fail):
            try:
                version = None if published.source in known else self._version(published)
            except InputError as error:
                taken.append(ParsedDecision(row, rejected=Rejected(place, str(error))))
                continue
            taken.append(
                ParsedDecision(row, published.source, version and replace(version, place=place, file=unread.key))
            )
        return taken

    def _version(self, published: Published) -> Version:
        sources = (published.source, published.digest)
        _, version = self.catalog.holding(published.source) or (None, None)
        if version and version.is_held and version.reader == READER_VERSION and published.digest in version.sources:
            return replace(version, sources=sources)
        decision = published.parse()
        return describe(decision, self.texts.write(decision), sources, READER_VERSION)
