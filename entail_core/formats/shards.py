"""An input, cut into pieces that workers read on their own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from entail_core.cases import Case, Rejected
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS

SHARD_PAIRS = 4_000

T = TypeVar("T")


class Unread(Protocol):
    """What a worker needs to read one case."""

    @property
    def case_id(self) -> str: ...

    @property
    def path(self) -> str: ...

    def read(self) -> Case: ...


@dataclass(frozen=True)
class Shard:
    """The unit of work, of output files and of resuming. An input always gives the same shards."""

    number: int
    items: Sequence[Unread | Rejected]
    input_size: int
    """Items in all the shards together."""

    def read(self) -> tuple[list[Case], list[Rejected]]:
        cases, rejected = [], []
        for item in self.items:
            if isinstance(item, Rejected):
                rejected.append(item)
                continue
            try:
                cases.append(item.read())
            except (InputError, *READ_ERRORS) as error:
                rejected.append(Rejected(item.path, first_line(error), item.case_id))
        return cases, rejected

    def __iter__(self) -> Iterator["Shard"]:
        yield self


@dataclass(frozen=True)
class Source:
    """An input that has been found and checked, but not read."""

    fingerprint: str
    """Of the files' names, sizes and times of change, and of the labels."""
    parts: Sequence[Iterable[Shard]]
    """Each is small, and can be sent to a worker and iterated there."""
    shard_count: int
    """An estimate for tables. With fewer shards than cores, each actor gets more threads."""
    label_files: Sequence[str] = ()
    paths: Sequence[str] = ()


def pack(items: Iterable[tuple[str, int, T]], size: int = SHARD_PAIRS) -> Iterator[list[T]]:
    """Fill shards from (decision, pair count, item), given in order of decision.

    The cases that cite one decision stay together, so that it is processed once, unless they would make a giant.
    """
    shard: list[T] = []
    pairs, last_decision = 0, None
    for decision, count, item in items:
        if pairs >= size * (8 if decision == last_decision else 1):
            yield shard
            shard, pairs = [], 0
        shard.append(item)
        pairs, last_decision = pairs + max(count, 1), decision
    if shard:
        yield shard
