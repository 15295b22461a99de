"""An input, cut into pieces that workers read on their own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from entail_core.cases import Case, Rejected
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.location import Location

SHARD_PAIRS = 4_000
_MOST_OVERSIZE = 8
"""A shard may grow to this many times its usual size, to keep one decision's cases together."""

T = TypeVar("T")


class UnreadCase(Protocol):
    """What a worker needs to read one case."""

    @property
    def case_id(self) -> str: ...

    @property
    def path(self) -> str: ...

    def read(self) -> Case: ...


@dataclass(frozen=True)
class Shard:
    """The unit of work, of output files and of resuming. An input always gives the same shards."""

    items: Sequence[UnreadCase | Rejected]

    def read(self, guard: CrashGuard | None = None) -> tuple[list[Case], list[Rejected]]:
        cases = []
        rejected = [item for item in self.items if isinstance(item, Rejected)]

        def set_aside(item: UnreadCase, reason: str) -> None:
            rejected.append(Rejected(item.path, reason, item.case_id))

        unread = [item for item in self.items if not isinstance(item, Rejected)]
        guard = guard or CrashGuard()
        for item in guard.watch(unread, lambda item: item.case_id, set_aside):
            try:
                cases.append(item.read())
            except (InputError, *READ_ERRORS) as error:
                set_aside(item, first_line(error))
        return cases, rejected


@dataclass(frozen=True)
class Source:
    """An input that has been found and checked, but not read."""

    fingerprint: str
    """A digest of the files' names, sizes and times of change, and of the labels."""
    shards: Iterable[Shard]
    label_files: Sequence[str] = ()
    paths: Sequence[str] = ()
    read_by_workers: Sequence[Location] = ()
    """The paths that workers must be able to see. Tables have none, because their shards hold the text itself."""


def require_cases(count: int, rejected: Sequence[Rejected]) -> None:
    if not count:
        first = f"; the first, {rejected[0].path}: {rejected[0].reason}" if rejected else ""
        raise InputError(f"no case could be read ({len(rejected)} set aside{first})")


def pack(items: Iterable[tuple[str, int, T]], size: int = SHARD_PAIRS) -> Iterator[list[T]]:
    """Fill shards of about `size` pairs from (decision, pair count, item), given in order of decision.

    The cases that cite one decision stay together, so that it is processed once, unless the shard grows far too large.
    """
    shard: list[T] = []
    pairs = 0
    previous_decision = None
    for decision, pair_count, item in items:
        limit = size * _MOST_OVERSIZE if decision == previous_decision else size
        if pairs >= limit:
            yield shard
            shard = []
            pairs = 0
        shard.append(item)
        pairs += max(pair_count, 1)
        previous_decision = decision
    if shard:
        yield shard
