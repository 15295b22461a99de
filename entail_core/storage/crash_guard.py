"""Find the input that kills a worker, by a note that outlives the worker."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from entail_core.errors import first_line
from entail_core.storage.digest import digest
from entail_core.storage.location import Location

T = TypeVar("T")

STRIKES = 2
"""One crash may be a preempted node's, whatever it was working on."""


class CrashGuard:
    """Without a folder for its notes it does nothing, which is how every shard is first tried."""

    def __init__(self, notes: Location | None = None) -> None:
        self._notes = notes
        self._current: Location | None = None
        self._left: dict[str, list[Location]] = defaultdict(list)
        if notes:
            for entry in notes.children():
                self._left[entry.name.partition("-")[0]].append(notes / entry.name)

    @property
    def is_careful(self) -> bool:
        return self._notes is not None

    def each(self, items: Iterable[T], name: Callable[[T], object], set_aside: Callable[[T, str], None]) -> Iterator[T]:
        """While the loop works on an item, a note names it. An inner loop's note stands in for the outer one's."""
        if self._notes is None:
            yield from items
            return
        outer = self._current
        for item in items:
            key = digest(name(item))
            if len(self._left[key]) >= STRIKES:
                causes = (note.read().decode(errors="replace") for note in self._left[key])
                set_aside(item, f"it crashed its worker every time ({max(causes) or 'the process died'})")
                continue
            self._note(self._notes / f"{key}-{uuid.uuid4().hex}")
            yield item
            self._note(outer)

    def blame(self, error: BaseException) -> None:
        if self._current:
            self._current.write(f"{type(error).__name__}: {first_line(error)[:200]}".encode(errors="replace"))

    def excuse(self) -> None:
        """The failure was not the item's."""
        self._note(None)

    def _note(self, file: Location | None) -> None:
        if self._current:
            self._current.delete_file()
        self._current = file
        if file:
            file.write(b"")
