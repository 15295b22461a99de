"""Find the input that kills a worker.

Before the worker starts on an input it writes a note, a file named after that input, and afterwards it deletes the
note. So each note that is left behind stands for one crash.
"""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from entail_core.errors import first_line
from entail_core.storage.digest import digest
from entail_core.storage.location import Location

T = TypeVar("T")

CRASHES_TO_SET_ASIDE = 2
"""One crash proves nothing, because a node may be preempted whatever it is working on."""
_MOST_ERROR_CHARACTERS = 200


class CrashGuard:
    """Without a folder for its notes the guard does nothing. Every shard is first tried that way."""

    def __init__(self, notes: Location | None = None) -> None:
        self._folder = notes
        self._current_note: Location | None = None
        self._earlier_notes: dict[str, list[Location]] = defaultdict(list)
        if notes:
            for entry in notes.children():
                key = entry.name.partition("-")[0]
                self._earlier_notes[key].append(notes / entry.name)

    @property
    def is_active(self) -> bool:
        return self._folder is not None

    def watch(
        self, items: Iterable[T], name: Callable[[T], object], set_aside: Callable[[T, str], None]
    ) -> Iterator[T]:
        """Yield the items, with a note for the one in hand. Those that have crashed too often go to `set_aside`.

        Loops may be nested. The inner item's note then replaces the outer item's, until the inner item is done.
        """
        if self._folder is None:
            yield from items
            return
        outer_note = self._current_note
        for item in items:
            key = digest(name(item))
            crashes = self._earlier_notes[key]
            if len(crashes) >= CRASHES_TO_SET_ASIDE:
                set_aside(item, f"it crashed its worker every time ({recorded_cause(crashes)})")
                continue
            self._replace_note(self._folder / f"{key}-{uuid.uuid4().hex}")
            yield item
            self._replace_note(outer_note)

    def record_error(self, error: BaseException) -> None:
        """Write the error into the note of the item in hand, as the cause of its crash."""
        if self._current_note:
            cause = f"{type(error).__name__}: {first_line(error)[:_MOST_ERROR_CHARACTERS]}"
            self._current_note.write(cause.encode(errors="replace"))

    def clear_note(self) -> None:
        """Call this after a failure that the item in hand did not cause, so that it is not counted as a crash."""
        self._replace_note(None)

    def _replace_note(self, note: Location | None) -> None:
        if self._current_note:
            self._current_note.delete_file()
        self._current_note = note
        if note:
            note.write(b"")


def recorded_cause(notes: Iterable[Location]) -> str:
    """One of the errors that the notes record. A note is empty if its process died without raising one."""
    causes = (note.read().decode(errors="replace") for note in notes)
    return max(causes, default="") or "the process died"
