"""Find the files that hold decisions, and read each by its format."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from entail_core.cases import Rejected
from entail_core.errors import InputError, ReadError
from entail_core.formats.archive import READ_ERRORS, Node, Zipped, as_input_error
from entail_core.formats.decisions.readers import reader_for, refusal_of
from entail_core.formats.decisions.table_row import KEY_COLUMNS, is_a_decision_row, read_row
from entail_core.formats.rows import is_table, read_rows
from entail_core.formats.walk import Found, is_zip, walk
from entail_core.law.decision import Published
from entail_core.limits import FILE_BYTES, require_within
from entail_core.storage.digest import digest
from entail_core.storage.location import Entry, Location, PathLike

_ROWS_TRIED = 16


@dataclass(frozen=True, slots=True)
class DecisionFile:
    node: Node
    entry: Entry
    fault: InputError | None = None
    """Set for a folder or a zip whose files cannot be listed."""

    @property
    def stamp(self) -> str:
        return digest(self.entry.size, self.entry.stamp)

    @property
    def modified(self) -> int:
        return self.node.stamp if isinstance(self.node, Zipped) else self.entry.stamp

    def read(self) -> Iterator[tuple[str, Published] | Rejected]:
        """Each decision with its place, for messages. Raises `ReadError` where the file's content is not to blame."""
        try:
            if self.fault:
                raise self.fault
            if not self.entry.size and (is_table(self.entry.name) or reader_for(self.entry.name)):
                self.node.open().close()  # A file that cannot be reached is listed without a size too.
                raise InputError("the file is empty")
            if is_table(self.entry.name):
                yield from self._rows()
            else:
                yield str(self.node), self._document()
        except (InputError, *READ_ERRORS) as error:
            fault = as_input_error(error)
            if isinstance(fault, ReadError):
                raise fault from error
            yield Rejected(str(self.node), str(fault))

    def _rows(self) -> Iterator[tuple[str, Published] | Rejected]:
        rows = read_rows(self.node, KEY_COLUMNS)
        # JSON writers leave out null fields, so the first row alone does not show the table's columns.
        first_rows = list(islice(rows, _ROWS_TRIED))
        readable = [row for row in first_rows if not row.fault]
        if readable and not any(is_a_decision_row(row.values) for row in readable):
            raise InputError("this is no table of decisions: it needs a citation and a text column")
        if not first_rows:
            raise InputError("the table has no rows of decisions")
        for row in chain(first_rows, rows):
            try:
                yield Rejected(row.place, row.fault) if row.fault else (row.place, read_row(row.values))
            except InputError as error:
                yield Rejected(row.place, str(error))

    def _document(self) -> Published:
        require_within(FILE_BYTES, self.entry.size, "bytes", "the file")
        reader = reader_for(self.entry.name)
        if reader is None:
            raise refusal_of(self.entry.name)
        content = self.node.read()
        return replace(reader(content), source=hashlib.sha256(content).hexdigest()[:20])


def list_files(paths: Sequence[PathLike]) -> list[DecisionFile]:
    """Oldest first, so that a correction comes after what it corrects."""
    found: list[Found] = []
    for location in dict.fromkeys(map(Location.of, paths)):
        if not location.exists():
            raise InputError(f"{location} does not exist")
        entry = Entry.of(location.info())
        if is_zip(entry):
            found += walk(Zipped(location, entry.stamp))
        elif entry.is_folder:
            found += walk(location, opens_zips=True)
        else:
            found.append(Found(location, entry))
    files = [DecisionFile(file.node, file.entry, file.fault) for file in found]
    return sorted(files, key=lambda file: (file.modified, str(file.node)))
