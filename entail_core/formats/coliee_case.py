"""One case folder of COLIEE Task 2: entailed_fragment.txt, paragraphs/ and perhaps base_case.txt."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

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

FRAGMENT = "entailed_fragment.txt"
PARAGRAPHS = "paragraphs"
BASE_CASE = "base_case.txt"
"""The citing decision."""
ANSWERS = "entailing_paragraphs.txt"
_PARTS = {FRAGMENT, PARAGRAPHS, BASE_CASE, ANSWERS}

_PARAGRAPH_NUMBER = re.compile(r"\[(\d{1,4})\]")
_EARLY_PARAGRAPH_NUMBER = re.compile(r"\[\d{1,3}\]")
"""At a decision's opening, four digits in brackets are a year, as in "[1999] 3 SCR 759"."""
_LARGEST_NUMBERING_STEP = 3
"""A number in brackets that does not follow the last one this closely is a year, or a quoted paragraph's."""
_FRAGMENT_WORDS_SOUGHT = 8
_OPENING_CHARACTERS = 2_000
"""What counts as the opening of a decision that has no second numbered paragraph."""
_LONGEST_NAME = 60
_NAME_DIGEST_CHARACTERS = 9


@dataclass(frozen=True, slots=True)
class CaseFolder:
    """A case that has been listed but not read."""

    folder: Node
    case_id: str
    files: dict[str, Entry]
    """What the folder holds, by its name in lower case."""
    pair_count: int
    paragraph_files: str
    """The names of the paragraphs' files, joined by slashes, because one string is far smaller to hold and send."""
    paragraph_bytes: int
    decision_key: str
    """A digest of the paragraphs' names and sizes, so it is equal for cases that cite the same decision."""
    fingerprint: str
    """Changes when any of the case's files does."""
    has_other_files: bool
    answers: Names | None = None
    indexed_paragraphs: Names = ()
    """The paragraphs that a 2019 index lists for this case."""
    possible_original: "CaseFolder | None" = None
    """A case of another set that has the same fragment, so this one may be a duplicate of it."""

    @classmethod
    def from_listing(cls, folder: Node) -> "CaseFolder":
        entries = visible(folder)
        files = {entry.name.lower(): entry for entry in entries}
        in_paragraphs = visible(folder / files[PARAGRAPHS].name) if PARAGRAPHS in files else []
        paragraphs = [entry for entry in in_paragraphs if entry.name.lower().endswith(".txt") and not entry.is_folder]
        decision_key = digest([(entry.name, entry.size) for entry in paragraphs])
        paragraph_stamps = [entry.stamp for entry in paragraphs]
        top_level_files = [entry for entry in entries if not entry.is_folder]
        return cls(
            folder=folder,
            case_id=folder.name,
            files=files,
            pair_count=len(paragraphs),
            paragraph_files="/".join(entry.name for entry in paragraphs),
            paragraph_bytes=sum(entry.size for entry in paragraphs),
            decision_key=decision_key,
            fingerprint=digest(decision_key, paragraph_stamps, top_level_files),
            has_other_files=len(paragraphs) < len(in_paragraphs) or len(files.keys() & _PARTS) < len(entries),
        )

    @property
    def looks_like_a_case(self) -> bool:
        return FRAGMENT in self.files or self.pair_count > 0

    @property
    def path(self) -> str:
        return str(self.folder)

    def other_files(self) -> Iterator[Found]:
        """The files in the folder that are no part of the case."""
        used = {self.folder / entry.name for name, entry in self.files.items() if name in _PARTS - {PARAGRAPHS}}
        if self.pair_count:
            used |= {self.folder / self.files[PARAGRAPHS].name / name for name in self.paragraph_files.split("/")}
        return walk(self.folder, skip=used)

    def text_of(self, name: str) -> str:
        return decode(_read(self.folder, self.files[name]), name)

    def read(self) -> Case:
        if FRAGMENT not in self.files:
            raise InputError(f"case {self.case_id} has no {FRAGMENT}")
        paragraphs = self._paragraphs()
        if self.indexed_paragraphs:
            self._require_indexed_paragraphs(paragraphs)
        answers = self.answers
        if answers is None and ANSWERS in self.files:
            answers = parse_names(self.text_of(ANSWERS).split()) or None
        case = make_case(self.case_id, self.text_of(FRAGMENT), paragraphs, answers)
        if self.possible_original and self.possible_original.has_same_text(case):
            raise InputError(f"case {self.case_id} is a duplicate of {self.possible_original.path}")
        if BASE_CASE in self.files:
            return _with_citing_decision(case, self.text_of(BASE_CASE))
        return case

    def has_same_text(self, case: Case) -> bool:
        try:
            return self.read().text_digest == case.text_digest
        except InputError:
            return False

    def _require_indexed_paragraphs(self, paragraphs: tuple[tuple[str, str], ...]) -> None:
        present = {id_key(name) for name, _ in paragraphs}
        for path in self.indexed_paragraphs:
            if id_key(path.rpartition("/")[2]) not in present:
                raise InputError(f"case {self.case_id} lacks paragraph {path}, which its index lists")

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
    """The paragraphs' ids and texts, in order. It is cached, because cases that cite one decision come together."""
    paragraphs = [(bare_id(name), decode(content, f"paragraphs/{name}")) for name, content in files]
    return tuple(sorted(paragraphs, key=lambda paragraph: id_key(paragraph[0])))


def _with_citing_decision(case: Case, base_case: str) -> Case:
    """Add which decision cites, and where in that decision the fragment stands."""
    numbers, starts = _numbered_paragraphs(base_case)
    opening_end = starts[1] if len(starts) > 1 else _OPENING_CHARACTERS
    citing_paragraph = context = None
    index = bisect_right(starts, _fragment_position(case.fragment, base_case)) - 1
    if index >= 0:
        end = starts[index + 1] if index + 1 < len(starts) else len(base_case)
        citing_paragraph = numbers[index]
        context = as_context(base_case[starts[index] : end])
    return replace(
        case,
        citing=_decision_name(base_case[:opening_end]),
        citing_paragraph=citing_paragraph,
        context=context,
        citing_paragraphs=numbers[-1] if numbers else None,
    )


def _numbered_paragraphs(decision: str) -> tuple[list[int], list[int]]:
    """The paragraphs' numbers, and the offsets at which they start."""
    numbers, starts = [], []
    previous = 0
    for marker in _PARAGRAPH_NUMBER.finditer(decision):
        number = int(marker[1])
        if 0 < number - previous <= _LARGEST_NUMBERING_STEP:
            numbers.append(number)
            starts.append(marker.start())
            previous = number
    return numbers, starts


def _fragment_position(fragment: str, decision: str) -> int:
    """The offset of the fragment's first words, or else of the placeholder that COLIEE puts there, or else -1."""
    first_words = fragment.split()[:_FRAGMENT_WORDS_SOUGHT]
    found = re.search(r"\s+".join(map(re.escape, first_words)), decision)
    return found.start() if found else decision.find("FRAGMENT_SUPPRESSED")


def _decision_name(opening: str) -> str | None:
    """The layout gives no citation, so a decision is named by its opening words, with a digest if they are many."""
    name = " ".join(re.findall(r"\[\d{4}\]|\w+", clean(_EARLY_PARAGRAPH_NUMBER.sub(" ", opening))))
    if len(name) > _LONGEST_NAME:
        suffix = f" {digest(name)[:_NAME_DIGEST_CHARACTERS]}"
        return name[: _LONGEST_NAME - len(suffix)] + suffix
    return name or None
