"""One night's changes to the index."""

from collections.abc import Sequence

from entail_core.cases import Rejected
from entail_core.decisions import as_lines
from entail_core.digest import digest
from entail_core.errors import InputError
from entail_core.formats.decisions.files import DecisionFile
from entail_core.law.references import keys_of
from entail_core.linking.catalog import Listing
from entail_core.linking.index import Index, Seen


class Update:
    """A decision whose file has gone stays, as tonight's folder may be emptied each morning."""

    def __init__(
        self,
        index: Index,
        corpus: Sequence[DecisionFile],
        new: Sequence[DecisionFile],
        withdraw: Sequence[str],
        reinstate: Sequence[str],
    ) -> None:
        self._index, self._withdraw = index, withdraw
        self.catalog, self._files = index.read_state()
        self._before = set(self.catalog)
        self._written: set[str] = set()
        self._is_asked = bool(withdraw or reinstate)
        self.rejected: list[Rejected] = []
        for citation in reinstate:
            if not (entries := self.catalog.withdrawals(_keys(citation))):
                raise InputError(f"{citation} was not withdrawn")
            self.catalog.withdrawn -= entries
        # The new decisions come last, so that their version wins.
        self._new_paths = {str(file.node) for file in new}
        self._given = [*(file for file in corpus if str(file.node) not in self._new_paths), *new]
        self.unread = [file for file in self._given if reinstate or self._seen(file).stamp != file.stamp]
        self.known = {} if reinstate else {str(file.node): self._seen(file).digests for file in self.unread}
        """The versions that each unread file held before."""

    def take(self, results: Sequence[tuple[Seen, list[Listing]]]) -> None:
        """`results` are for the unread files. Only a version that is new to its file can replace another."""
        for file, (seen, listings) in zip(self.unread, results, strict=True):
            before = self._seen(file)
            old_versions, old_faults = set(before.digests), set(before.rejected)
            for listing in listings:
                is_linked = str(file.node) in self._new_paths
                self.catalog.add(listing._replace(is_linked=is_linked), is_fresh=listing.digest not in old_versions)
                self._written.add(listing.digest)
            self.rejected += [each for each in seen.rejected if each not in old_faults]
            self._files[self._name(file)] = seen

    def apply_withdrawals(self) -> None:
        for citation in self._withdraw:
            found = self.catalog.matches(_keys(citation))
            if len(found) == 1:
                self.catalog.withdraw(found[0])
            elif found or not self.catalog.is_withdrawn(_keys(citation)):
                problem = f"could be {found[0].citation} or {found[1].citation}" if found else "is not in the index"
                raise InputError(f"cannot withdraw {citation}, which {problem}")

    def changes(self) -> tuple[set[str], set[str]]:
        """The decisions that came, changed or went, and all their keys."""
        changed = self._before ^ set(self.catalog)
        return {each.citation for each in changed}, {key for each in changed for key in each.keys}

    def all_rejected(self) -> list[Rejected]:
        return [each for file in self._given for each in self._seen(file).rejected]

    def save(self, thorough: bool) -> None:
        """Commit the catalog, then delete the versions that are no longer current."""
        # A file that has gone is forgotten if it had faults, as their records name it.
        given = set(map(self._name, self._given))
        files = {name: seen for name, seen in self._files.items() if name in given or not seen.rejected}
        if self.unread or self._is_asked or thorough or len(files) < len(self._files):
            self._index.write_state(self.catalog, files)
        stored = set(self._index.stored_versions()) if thorough else self._written | {x.digest for x in self._before}
        self._index.delete(stored - {each.digest for each in self.catalog})

    def _name(self, file: DecisionFile) -> str:
        """A digest, as a file's name may be a withdrawn decision's. The same file is read again once it is new."""
        return digest(file.node, str(file.node) in self._new_paths)

    def _seen(self, file: DecisionFile) -> Seen:
        return self._files.get(self._name(file)) or Seen("", [], [])


def _keys(citation: str) -> list[str]:
    return keys_of(as_lines(citation))
