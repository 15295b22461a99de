"""One case folder of COLIEE Task 2: entailed_fragment.txt, paragraphs/ and perhaps base_case.txt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from entail_core.cases import Case, as_context, bare_id, id_key, make_case
from entail_core.errors import InputError
from entail_core.formats.archive import Node, read_many, visible
from entail_core.formats.decoding import decode
from entail_core.formats.labels import Names, parse_names
from entail_core.formats.walk import Found, walk
from entail_core.limits import DECISION_PARAGRAPHS, FILE_BYTES, require_within
from entail_core.storage.digest import digest
from entail_core.storage.location import Entry
from entail_core.text.cleaning import clean

FRAGMENT, PARAGRAPHS, BASE_CASE, ANSWERS = (
    "entailed_fragment.txt",
    "paragraphs",
    "base_case.txt",
    "entailing_paragraphs.txt",
)
_PARTS = {FRAGMENT, PARAGRAPHS, BASE_CASE, ANSWERS}
_MARKER = re.compile(r"\[(\d{1,4})\]")


@dataclass(frozen=True, slots=True)
class CaseFolder:
    """A case that has been listed but not read."""

    folder: Node
    case_id: str
    files: dict[str, Entry]
    """What the folder holds, by its name in lower case."""
    pair_count: int
    paragraph_files: str
    """Their names, with slashes between: one string is far smaller to hold and send."""
    paragraph_bytes: int
    decision: str
    """From the paragraphs' names and sizes, so equal for cases that cite one decision."""
    stamp: str
    has_other_files: bool
    answers: Names | None = None
    listed: Names = ()
    """The paragraphs that a 2019 index promises."""
    twin: "CaseFolder | None" = None
    """A case of another set that has the same fragment."""

    @classmethod
    def survey(cls, folder: Node) -> "CaseFolder":
        entries = visible(folder)
        files = {entry.name.lower(): entry for entry in entries}
        listed = visible(folder / files[PARAGRAPHS].name) if PARAGRAPHS in files else []
        paragraphs = [entry for entry in listed if entry.name.lower().endswith(".txt") and not entry.is_folder]
        has_other_files = len(paragraphs) < len(listed) or len(files.keys() & _PARTS) < len(entries)
        decision = digest([(entry.name, entry.size) for entry in paragraphs])
        stamp = digest(decision, [e.stamp for e in paragraphs], [e for e in entries if not e.is_folder])
        names, size = "/".join(entry.name for entry in paragraphs), sum(entry.size for entry in paragraphs)
        return cls(folder, folder.name, files, len(paragraphs), names, size, decision, stamp, has_other_files)

    @property
    def looks_like_a_case(self) -> bool:
        return FRAGMENT in self.files or self.pair_count > 0

    @property
    def path(self) -> str:
        return str(self.folder)

    def other_files(self) -> Iterator[Found]:
        read = {self.folder / entry.name for name, entry in self.files.items() if name in _PARTS - {PARAGRAPHS}}
        if self.pair_count:
            read |= {self.folder / self.files[PARAGRAPHS].name / name for name in self.paragraph_files.split("/")}
        return walk(self.folder, but=read)

    def text_of(self, name: str) -> str:
        return decode(_read(self.folder, self.files[name]), name)

    def read(self) -> Case:
        if FRAGMENT not in self.files:
            raise InputError(f"case {self.case_id} has no {FRAGMENT}")
        paragraphs = self._paragraphs()
        present = {id_key(name) for name, _ in paragraphs} if self.listed else set()
        if missing := [name for name in self.listed if id_key(name.rpartition("/")[2]) not in present]:
            raise InputError(f"case {self.case_id} lacks paragraph {missing[0]}, which its index lists")
        answers = self.answers
        if answers is None and ANSWERS in self.files:
            answers = parse_names(self.text_of(ANSWERS).split()) or None
        case = make_case(self.case_id, self.text_of(FRAGMENT), paragraphs, answers)
        if self.twin and self.twin.holds(case):
            raise InputError(f"case {self.case_id} is a duplicate of {self.twin.path}")
        return replace(case, **_place(self.text_of(BASE_CASE), case.fragment)) if BASE_CASE in self.files else case

    def holds(self, case: Case) -> bool:
        try:
            return self.read().text_digest == case.text_digest
        except InputError:
            return False

    def _paragraphs(self) -> tuple[tuple[str, str], ...]:
        if not self.pair_count:
            return ()
        folder = self.folder / self.files[PARAGRAPHS].name
        require_within(DECISION_PARAGRAPHS, self.pair_count, "paragraphs", f"case {self.case_id}")
        require_within(FILE_BYTES, self.paragraph_bytes, "bytes", folder)
        return _decoded(read_many(folder, self.paragraph_files.split("/")))


def _read(folder: Node, entry: Entry) -> bytes:
    require_within(FILE_BYTES, entry.size, "bytes", folder / entry.name)
    return (folder / entry.name).read()


@lru_cache(maxsize=4)
def _decoded(files: tuple[tuple[str, bytes], ...]) -> tuple[tuple[str, str], ...]:
    paragraphs = [(bare_id(name), decode(content, f"paragraphs/{name}")) for name, content in files]
    return tuple(sorted(paragraphs, key=lambda paragraph: id_key(paragraph[0])))


def _place(base_case: str, fragment: str) -> dict[str, Any]:
    """Which decision cites, and where in it the fragment stands.

    The layout gives no citation, so the decision's opening words, up to its second paragraph, name it.
    """
    starts: list[int] = []
    numbers = [0]
    for marker in _MARKER.finditer(base_case):
        if 0 < int(marker[1]) - numbers[-1] <= 3:  # Years and quoted paragraphs fall outside the sequence.
            starts.append(marker.start())
            numbers.append(int(marker[1]))
    opening = _MARKER.sub(" ", base_case[: starts[1] if len(starts) > 1 else 2000])
    name = " ".join(re.findall(r"\w+", clean(opening)))
    found = re.search(r"\s+".join(map(re.escape, fragment.split()[:8])), base_case)
    position = found.start() if found else base_case.find("FRAGMENT_SUPPRESSED")
    place = sum(start <= position for start in starts)
    return {
        "citing": (name if len(name) <= 60 else f"{name[:50]} {digest(name)[:9]}") or None,
        "citing_paragraph": numbers[place] or None,
        "context": as_context(base_case[starts[place - 1] : [*starts, None][place]]) if place else None,
        "citing_paragraphs": numbers[-1] or None,
    }
