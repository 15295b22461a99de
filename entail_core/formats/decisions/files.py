"""Find the files that hold decisions, and read each by its format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from entail_core.cases import Rejected
from entail_core.decisions import Published
from entail_core.digest import digest
from entail_core.errors import InputError, first_line
from entail_core.formats.archive import READ_ERRORS, Node, Zipped, visible
from entail_core.formats.decisions.akoma_ntoso import read_akoma_ntoso
from entail_core.formats.decisions.html import read_html
from entail_core.formats.decisions.table_row import KEY_COLUMNS, is_a_decision_row, read_row
from entail_core.formats.decoding import read_text
from entail_core.formats.rows import is_table, read_rows
from entail_core.law.footnotes import lift_notes
from entail_core.limits import FILE_BYTES, require_within
from entail_core.storage import Entry, Location, PathLike

_MAX_DEPTH = 12


@dataclass(frozen=True, slots=True)
class DecisionFile:
    node: Node
    entry: Entry

    @property
    def stamp(self) -> str:
        return digest(self.entry.size, self.entry.stamp)

    def read(self) -> Iterator[tuple[str, Published] | Rejected]:
        """Each decision with its place, for messages."""
        try:
            if is_table(self.entry.name):
                yield from self._rows()
            else:
                yield str(self.node), self._document()
        except (InputError, *READ_ERRORS) as error:
            yield Rejected(str(self.node), first_line(error))

    def _rows(self) -> Iterator[tuple[str, Published] | Rejected]:
        has_decisions = False
        for row in read_rows(self.node, KEY_COLUMNS):
            if not (row.fault or has_decisions or is_a_decision_row(row.values)):
                raise InputError("this is no table of decisions: it needs a citation and a text column")
            has_decisions |= not row.fault
            try:
                yield Rejected(row.place, row.fault) if row.fault else (row.place, read_row(row.values))
            except InputError as error:
                yield Rejected(row.place, str(error))
        if not has_decisions:
            raise InputError("the table has no rows of decisions")

    def _document(self) -> Published:
        require_within(FILE_BYTES, self.entry.size, "bytes", "the file")
        match self.entry.name.rpartition(".")[2].lower():
            case "txt" | "text":
                return Published(lift_notes("\n".join(read_text(self.node).splitlines())))
            case "html" | "htm" | "xhtml":
                return read_html(read_text(self.node))
            case "xml" | "akn":
                return read_akoma_ntoso(read_text(self.node))
            case "pdf":
                from entail_core.formats.decisions.pdf import read_pdf

                return read_pdf(self.node.read())
        raise InputError("this is no decision: expected text, HTML, Akoma Ntoso XML, PDF or a table")


def list_files(paths: Sequence[PathLike], output: Location) -> list[DecisionFile]:
    """Oldest first, so that a correction comes after what it corrects. `output` may lie among the inputs."""
    files: list[DecisionFile] = []
    for location in dict.fromkeys(map(Location.of, paths)):
        if not location.exists():
            raise InputError(f"{location} does not exist")
        files += _walk(location, Entry.of(location.info()), output, _MAX_DEPTH)
    return sorted(files, key=lambda file: (getattr(file.node, "stamp", file.entry.stamp), str(file.node)))


def _walk(node: Node, entry: Entry, output: Location, depth: int) -> Iterator[DecisionFile]:
    if isinstance(node, Location) and not entry.is_folder and entry.name.lower().endswith(".zip"):
        node = Zipped(node, entry.stamp)
    elif not entry.is_folder:
        yield DecisionFile(node, entry)
        return
    if not depth:
        raise InputError(f"{node} lies more than {_MAX_DEPTH} folders deep, or in a loop of links")
    children = [] if str(node) == str(output) else visible(node)
    if not {"run.json", "ray.log"} <= {child.name for child in children}:
        for child in children:
            yield from _walk(node / child.name, child, output, depth - 1)
