"""The decisions that a draft is checked against: a `link` folder's index, or an index that is made for the occasion."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from entail_core.cases import Rejected
from entail_core.corpus import format_1
from entail_core.corpus.index import Index
from entail_core.corpus.intake import ParsedDecision
from entail_core.corpus.update import Update
from entail_core.errors import InputError, OutputError, StoreError
from entail_core.formats.decisions.files import list_files
from entail_core.law.decision import READER_VERSION
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import INDEX, LINK, PRODUCT, RECORD
from entail_core.storage.scratch import scratch_folder

T = TypeVar("T")
Progress = Callable[[str, int, int | None], None]

_MOST_ATTEMPTS = 3


class Corpus:
    """It never writes to the index's folder, and takes no lock there."""

    def __init__(self, folder: Location, rejected: Sequence[Rejected] = (), notes: Sequence[str] = ()) -> None:
        self.rejected = list(rejected)
        """The corpus's files that were set aside."""
        self._folder = folder
        self._notes = notes
        self._index = Index(folder)
        self._stored = self._index.format_1 or self._index.state.segments
        if not self._stored:
            raise InputError(f"{folder.parent} has no index yet: let `entail link` finish there first")
        _bring_up_to_date(self._index)

    @property
    def notes(self) -> list[str]:
        """What the user should know of the corpus."""
        if self._index.state.reader >= READER_VERSION:
            return list(self._notes)
        return [
            *self._notes,
            "An earlier release made this index, so some findings may be missed. "
            "The next `entail link` brings it up to date.",
        ]

    def read(self, work: Callable[[Index], T]) -> T:
        """Run `work` on the index as it stands. If a night changes the index meanwhile, `work` is run again."""
        self._refresh()
        for _ in range(_MOST_ATTEMPTS - 1):
            try:
                result = work(self._index)
            except (OutputError, StoreError):  # The night may have deleted the file that could not be read.
                if not self._refresh():
                    raise
            else:
                if not self._refresh():
                    return result
        return work(self._index)

    def _refresh(self) -> bool:
        """Returns whether a night has changed the index."""
        index = Index(self._folder)
        stored = index.format_1 or index.state.segments
        if stored == self._stored:
            return False
        _bring_up_to_date(index)
        self._index, self._stored = index, stored
        return True


@contextmanager
def open_corpus(
    paths: Sequence[PathLike], drafts: Collection[str] = (), progress: Progress = lambda *_: None
) -> Iterator[Corpus]:
    """`drafts` are the paths of files that must stay out of an index."""
    if folder := link_folder_among(paths):
        yield Corpus(folder / INDEX)
        return
    files = list_files(paths)
    decisions = [file for file in files if str(file.node) not in drafts]
    if not decisions:
        raise InputError(f"{Location.of(paths[0])} holds no decisions to check against")
    notes = []
    if len(decisions) < len(files):
        notes.append("The drafts that lie among the corpus's files were left out of the corpus.")
    with scratch_folder() as scratch:
        folder = Location.of(scratch / INDEX)
        update = Update(Index(folder), decisions)
        parsed: list[list[ParsedDecision]] = []
        for pending in update.unread:
            progress("Indexing", len(parsed), len(update.unread))
            parsed.append(update.intake.parse(pending))
        update.apply(parsed)
        update.require_decisions()
        update.commit()
        rejected = list(update.rejected())
        if not update.index.state.decisions:
            raise InputError(f"no decision of the corpus could be read; {rejected[0].path}: {rejected[0].reason}")
        yield Corpus(folder, rejected, notes)


def link_folder_among(paths: Sequence[PathLike]) -> Location | None:
    """None if the paths are of plain decisions."""
    locations = list(dict.fromkeys(map(Location.of, paths)))
    folder = next(filter(_is_a_link_folder, locations), None)
    if folder and len(locations) > 1:
        raise InputError(f"{folder} is a result of `entail link`, so it must be the only --corpus")
    if folder:
        OutputFolder(folder)  # This refuses the format of a later release.
    return folder


def _is_a_link_folder(location: Location) -> bool:
    if location.is_folder() and (location / RECORD).exists():
        with suppress(TypeError, ValueError):  # A user's own file may have that name.
            record = dict(json.loads((location / RECORD).read()))
            return (record.get("product"), record.get("job")) == (PRODUCT, LINK)
    return False


def _bring_up_to_date(index: Index) -> None:
    """In memory only."""
    if index.format_1:
        format_1.migrate(index, index.format_1)
        index.learn_series(version for listing in index.catalog for version in listing.held)
        index.state.decisions = sum(1 for _ in index.catalog)
