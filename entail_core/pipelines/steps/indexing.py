"""Read new and changed files of decisions into an index, on Ray."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

from entail_core.cases import Rejected
from entail_core.corpus.intake import Intake, ParsedDecision, PendingFile
from entail_core.corpus.update import Update
from entail_core.formats.rows import is_table
from entail_core.formats.shards import pack
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Batch, Job, Progress
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.digest import digest
from entail_core.storage.location import Location

T = TypeVar("T")

_Parsed = list[tuple[int, list[ParsedDecision]]]
"""Each slice's decisions, with the number of its file."""

_BYTES_A_TASK = 4 << 20
_MOST_SLICES = 16
"""Each slice of a table reads all of it, which costs about a twentieth of parsing it."""


class _Slice(NamedTuple):
    number: int
    """The file's."""
    pending: PendingFile
    first: int
    step: int

    @property
    def weight(self) -> int:
        return self.pending.file.entry.size if self.step == 1 else _BYTES_A_TASK

    @property
    def identity(self) -> str:
        pending = self.pending
        return digest(self.number, pending.key, pending.file.stamp, pending.is_from_scratch, self.first, self.step)


def index_files(update: Update, work: Location, progress: Progress) -> list[list[ParsedDecision]]:
    """What `update.apply` takes."""
    slices = []
    for number, pending in enumerate(update.unread):
        entry = pending.file.entry
        step = min(_MOST_SLICES, entry.size // _BYTES_A_TASK + 1) if is_table(entry.name) else 1
        slices += [_Slice(number, pending, first, step) for first in range(step)]
    groups = pack(((str(number), piece.weight, piece) for number, piece in enumerate(slices)), _BYTES_A_TASK)
    named = ((digest(*(piece.identity for piece in group)), group) for group in groups)
    executor = ShardExecutor(_Indexing(work / update.intake.fingerprint, update.intake), named)
    by_file: dict[int, list[ParsedDecision]] = defaultdict(list)
    for done, (_, results) in enumerate(executor, 1):
        for number, parsed in results:
            by_file[number] += parsed
        progress("Indexing", done, executor.size)
    return [sorted(by_file[number], key=lambda parsed: parsed.row) for number in range(len(update.unread))]


@dataclass(frozen=True)
class _Indexing(Job[list[_Slice], _Parsed, _Parsed]):
    intake: Intake
    result_type: ClassVar[Any] = _Parsed

    def read(self, shard: list[_Slice], guard: CrashGuard) -> Batch[_Parsed]:
        results: _Parsed = []

        def fail(piece: _Slice, reason: str) -> None:
            rejected = Rejected(str(piece.pending.file.node), reason)
            results.append((piece.number, [ParsedDecision(0, rejected=rejected, is_failure=True)]))

        for piece in guard.watch(shard, lambda piece: (piece.pending.key, piece.first), fail):
            results.append((piece.number, self.intake.parse(piece.pending, piece.first, piece.step, guard)))
        return Batch(results)

    def reduce(self, name: str, batch: Batch[_Parsed]) -> _Parsed:
        return batch.carried


def in_tasks(items: Sequence[T], size: int) -> Iterator[list[T]]:
    return (list(items[start : start + size]) for start in range(0, len(items), size))
