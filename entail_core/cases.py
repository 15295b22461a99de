"""The record that flows through every stage: a fragment and the paragraphs that may support it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

from entail_core import limits
from entail_core.errors import InputError
from entail_core.limits import require_within
from entail_core.storage.digest import digest
from entail_core.text.cleaning import clean, clean_paragraph

_MOST_ID_DIGITS = 18
_NUMBER = re.compile(rf"(\d{{1,{_MOST_ID_DIGITS}}})")
_CONTEXT_CHARACTERS = 6_000
_DECISIONS_CACHED = 32


@dataclass(frozen=True, slots=True)
class Case:
    """One query, with cleaned text. Build it with `make_case`."""

    case_id: str
    fragment: str
    paragraph_ids: tuple[str, ...]
    paragraphs: tuple[str, ...]
    entailing: tuple[str, ...] | None = None
    """The right answers, or None where they are not known."""
    citing: str | None = None
    """The decision that the fragment comes from."""
    cited: str | None = None
    """The decision that the paragraphs come from."""
    year: int | None = None
    citing_paragraph: int | None = None
    """The number of the citing decision's paragraph that holds the fragment."""
    context: str | None = None
    """The citing paragraph, as `as_context` gives it."""
    citing_paragraphs: int | None = None
    """How many paragraphs the citing decision has."""

    @property
    def labels(self) -> list[bool]:
        """Whether each paragraph is a known answer."""
        answers = set(self.entailing or ())
        return [paragraph_id in answers for paragraph_id in self.paragraph_ids]

    @property
    def decision_digest(self) -> str:
        """Equal for cases that have the same candidates."""
        return _decision_digest(self.paragraphs)

    @property
    def text_digest(self) -> str:
        """Equal for cases that ask the same question, whatever their ids."""
        return digest(self.fragment, self.decision_digest)

    def labelled(self, names: Iterable[str | int]) -> "Case":
        """This case with `names` as its answers. `2`, `002` and `002.txt` name the same paragraph."""
        return replace(self, entailing=match_ids(self.case_id, names, self.paragraph_ids))


@dataclass(frozen=True, slots=True)
class Rejected:
    """An input that was set aside."""

    path: str
    reason: str
    case_id: str | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def format_rejected(rejected: Iterable[Rejected]) -> bytes:
    """The content of rejected.jsonl."""
    return "".join(json.dumps(rejection.as_json()) + "\n" for rejection in rejected).encode()


def make_case(
    case_id: str,
    fragment: str,
    paragraphs: Mapping[str, str] | Sequence[str] | Sequence[tuple[str, str]],
    entailing: Iterable[str | int] | None = None,
    context: str | None = None,
) -> Case:
    """Clean and check a case. Paragraphs given without ids are numbered from 1."""
    if isinstance(paragraphs, str):
        raise InputError(f"case {case_id}: the paragraphs must be a list, not one text")
    with_ids = _with_ids(paragraphs)
    _require_within_limits(case_id, fragment, with_ids)
    ids, texts = _clean_decision(with_ids)
    case = Case(case_id, clean(fragment), ids, texts, context=as_context(context))
    if not any(character.isalnum() for character in case.fragment):
        raise InputError(f"case {case_id} has an empty fragment")
    if not ids:
        raise InputError(f"case {case_id} has no candidate paragraphs")
    if not any(texts):
        raise InputError(f"case {case_id} has no candidate paragraphs that hold text")
    if len(set(ids)) < len(ids):
        repeated_id, _ = Counter(ids).most_common(1)[0]
        raise InputError(f"case {case_id} has paragraph {repeated_id} twice")
    return case if entailing is None else case.labelled(entailing)


def _with_ids(paragraphs: Mapping[str, str] | Sequence[str | tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    if isinstance(paragraphs, Mapping):
        return tuple(paragraphs.items())
    return tuple(
        (str(number), paragraph) if isinstance(paragraph, str) else paragraph
        for number, paragraph in enumerate(paragraphs, 1)
    )


def _require_within_limits(case_id: str, fragment: str, paragraphs: Sequence[tuple[str, str]]) -> None:
    require_within(limits.FRAGMENT_CHARACTERS, len(fragment), "characters", f"the fragment of case {case_id}")
    require_within(limits.DECISION_PARAGRAPHS, len(paragraphs), "paragraphs", f"case {case_id}")
    sizes = [len(text) for _, text in paragraphs]
    require_within(limits.PARAGRAPH_CHARACTERS, max(sizes, default=0), "characters", f"a paragraph of case {case_id}")
    require_within(limits.DECISION_CHARACTERS, sum(sizes), "characters", f"case {case_id}")


def as_context(text: str | None) -> str | None:
    """Clean a citing paragraph. Words that hold a digit are dropped, so that no pinpoint gives the answer away."""
    cleaned = clean((text or "")[:_CONTEXT_CHARACTERS])
    words = [word for word in cleaned.split() if not _NUMBER.search(word)]
    return " ".join(words) if any(map(str.isalpha, words)) else None


def match_ids(case_id: str, names: Iterable[str | int], paragraph_ids: Sequence[str]) -> tuple[str, ...]:
    """The paragraphs that `names` mean, as the case spells them and in its order."""
    found: set[str] = set()
    for name in map(bare_id, names):
        if name in paragraph_ids:
            matches = [name]
        else:
            matches = [paragraph_id for paragraph_id in paragraph_ids if id_key(paragraph_id) == id_key(name)]
        if len(matches) != 1:
            problem = f"could be {' or '.join(matches)}" if matches else "does not exist"
            raise InputError(f"case {case_id} is labelled with paragraph {name}, which {problem}")
        found.update(matches)
    return tuple(paragraph_id for paragraph_id in paragraph_ids if paragraph_id in found)


def bare_id(name: object) -> str:
    """An id as the input spells it, without `.txt`."""
    text = str(name).strip()
    return text[: -len(".txt")] if text.lower().endswith(".txt") else text


def id_key(name: str) -> tuple[str | int, ...]:
    """Orders ids as numbers (`999` before `1000`), and makes `2` equal to `002` and `2.0`."""
    # The split alternates between text and numbers, and starts with text.
    parts = _NUMBER.split(without_point_zero(name))
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))


def without_point_zero(name: str) -> str:
    """Tools that pass whole numbers through floats write 7.0 for 7."""
    if name.endswith(".0") and name[:-2].isdecimal():
        return name[:-2]
    return name


@lru_cache(maxsize=_DECISIONS_CACHED)
def _clean_decision(paragraphs: tuple[tuple[str, str], ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The paragraphs' ids and cleaned texts, in numerical order if every id is a number.

    It is cached, so that the cases that cite one decision clean it once and share its text.
    """
    ordered = [(bare_id(name), text) for name, text in paragraphs]
    if all(name.isdecimal() and len(name) < _MOST_ID_DIGITS for name, _ in ordered):
        ordered.sort(key=lambda paragraph: int(paragraph[0]))
    ids = tuple(name for name, _ in ordered)
    texts = tuple(clean_paragraph(text, name) for name, text in ordered)
    return ids, texts


@lru_cache(maxsize=_DECISIONS_CACHED)
def _decision_digest(paragraphs: tuple[str, ...]) -> str:
    return digest(*paragraphs)
