"""Later citations of a case by a part of its name, or by the volume of its report."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from entail_core.law.authorities import squeezed
from entail_core.law.full_citations import VOLUME_AT_A_PAGE, Citation
from entail_core.law.names import form_key, short_forms
from entail_core.law.references import Reference, same_decision

_LONGEST_FORM = 100
_LONGEST_LOOK_BACK = 40
_MOST_REFERENCES = 12
_OPENING_LETTERS = 3

_CAPITALISED = re.compile(r"[A-ZÀ-Ý](?<![\w.’'‐-].)|(?<=\b[ld][’'])[A-ZÀ-Ý]")
_WORD_END = re.compile(r"(?<=[\w.)])(?![\w‐-]|\.\w|[’']\w\w)")
_SUPRA = re.compile(
    r"(?: case)?(?:,? (?:supra|(?:cited )?above|op\. ?cit\.|précitée?)(?:,? (?:n|note)\.? ?\d{1,3})?\b"
    r"| \((?:supra|(?:cited )?above|(?:above )?n \d{1,3})\))"
)
_CASE_WORD = re.compile(r"(?:[’']s)? (?:case|decision|judgment)\b")
# A short form that follows another capitalised word is part of some other name, such as a judge's.
_PART_OF_A_NAME = re.compile(
    r"\b(?!(?:In|See|Cf|Also|And|But|As|The|Both|From|Since|Under|Contra|Compare|Following|Applying|Voir|Dans)\b)"
    r"(?:[A-Z][\w’'‐-]{1,30}|Mrs?\.|Ms\.|Dr\.|v\.?|juge) $"
)
_NAME_GOES_ON = re.compile(r" (?:[A-Z]|v\b)")
_NAMES_OPENING = re.compile(r"\b(?:(?:R|Regina|Reg)\.? [vc]\.?|Reference re|In re|Re) $")
_INTRODUCED = re.compile(r"\b(?:[Ii]n|[Ss]ee|from|of|[Uu]nder|[Dd]ans|[Vv]oir|arrêt) (?:the )?$")
_AS_A_SUBJECT = re.compile(
    r" (?:also |itself )?(?:held|holds|establishe[ds]|stands|teaches|confirm(?:s|ed)|ma[dk]es? (?:it )?clear"
    r"|was a case|concerned|involved|recogni[sz]e[ds]|instructs|sets out|says|states|explains)\b"
)
_AT_A_PAGE = re.compile(r"(?:,|,? [\[(]?\d.{0,30}?)? at (?:pp?\b|\d)")
_VOLUME = re.compile(rf"(?<![\w/]){VOLUME_AT_A_PAGE}")
_MAY_HOLD_A_VOLUME = re.compile(r" at (?<=[A-Z.,] at )[p\d\[]")

Cases = list[list[Reference]]


def gaps(text: str, citations: Sequence[Citation]) -> Iterator[tuple[int, int]]:
    """The stretches around citations."""
    starts = [0] + [citation.end for citation in citations]
    ends = [citation.start for citation in citations] + [len(text)]
    return zip(starts, ends, strict=True)


class ShortForms:
    """What each short form stands for in one decision. A form that two cases share stands for neither."""

    def __init__(self, citations: Sequence[Citation]) -> None:
        declared: dict[str, Cases] = defaultdict(list)
        derived: dict[str, Cases] = defaultdict(list)
        volumes: dict[str, Cases] = defaultdict(list)
        for citation in citations:
            if not citation.is_a_use:
                continue
            for alias in citation.aliases:
                _add(declared[form_key(alias)], citation.references)
            for form in short_forms(citation.name):
                _add(derived[form_key(form)], citation.references)
            for reference in citation.references:
                _add(volumes[squeezed(reference.key.rpartition(" ")[0])], citation.references)
        self._meanings = _unambiguous(derived | declared)
        self._volumes = _unambiguous(volumes)
        self._openings = {key[:_OPENING_LETTERS] for key in self._meanings}

    def mentions(self, text: str, full: Sequence[Citation]) -> list[Citation]:
        by_name = [citation for start, end in gaps(text, full) for citation in self._by_name(text, start, end)]
        if not _MAY_HOLD_A_VOLUME.search(text):
            return by_name
        named = sorted([*full, *by_name], key=lambda citation: citation.start)
        return by_name + [
            citation for start, end in gaps(text, named) for citation in self._by_volume(text, start, end)
        ]

    def _by_name(self, text: str, floor: int, limit: int) -> Iterator[Citation]:
        position = floor
        while self._meanings and (capital := _CAPITALISED.search(text, position, limit)):
            position = capital.end()
            if citation := self._mention_at(text, capital.start(), floor, limit):
                floor = position = citation.end
                yield citation

    def _by_volume(self, text: str, position: int, limit: int) -> Iterator[Citation]:
        while match := _VOLUME.search(text, position, limit):
            position = match.end()
            year = match["year"] if match[0].startswith("[") else None
            volume = "".join(filter(None, (year, match["part"], match["volume"], squeezed(match["series"]))))
            if references := self._volumes.get(volume):
                citation = Citation(match.start(), match.start() + len(match[0].rstrip()), references, form="short")
                citation.take_tail(text, limit)
                position = citation.end
                yield citation

    def _mention_at(self, text: str, start: int, floor: int, limit: int) -> Citation | None:
        end = self._end_of_form(text, start, limit)
        if end is None:
            return None
        before = max(floor, start - _LONGEST_LOOK_BACK)
        opening = _NAMES_OPENING.search(text, before, start)
        if not opening and _PART_OF_A_NAME.search(text, before, start):
            return None
        references = self._meanings[form_key(text[start:end])]
        if opening:
            start = opening.start()
        name = text[start:end]
        if text[start - 1 : start] == "[" and text.startswith("]", end) and start > floor:  # An editor's insertion.
            start, end = start - 1, end + 1
        supra = _SUPRA.match(text, end, limit)
        suffix = supra or _CASE_WORD.match(text, end, limit)
        named_end = suffix.end() if suffix else end
        citation = Citation(start, named_end, references, name, form="short")
        if not _NAME_GOES_ON.match(text, named_end):
            citation.take_tail(text, limit)
            citation.take_lead(text, floor)
        elif not suffix:
            return None
        points = citation.pinpoint or _AT_A_PAGE.match(text, named_end, citation.end)
        citation.is_a_use = bool(references and (points or supra))
        if not (points or citation.is_a_use):
            citation.end = named_end
            if not (suffix or _INTRODUCED.search(text, before, start) or _AS_A_SUBJECT.match(text, end)):
                citation.references = []  # It may be the party, and not the case.
        return citation

    def _end_of_form(self, text: str, start: int, limit: int) -> int | None:
        """Of the longest form that starts here."""
        opening = form_key(text[start : start + 3 * _OPENING_LETTERS])
        if not any(opening[:length] in self._openings for length in range(1, _OPENING_LETTERS + 1)):
            return None
        ends = [end.end() for end in _WORD_END.finditer(text, start, min(limit, start + _LONGEST_FORM))]
        end = next((end for end in reversed(ends) if form_key(text[start:end]) in self._meanings), None)
        if end and text[end - 1] == "." and text[end - 2].islower() and text[end : end + 1] != ",":
            return end - 1  # The sentence's full stop.
        return end


def _unambiguous(table: dict[str, Cases]) -> dict[str, list[Reference]]:
    return {key: cases[0] if len(cases) == 1 else [] for key, cases in table.items()}


def _add(cases: Cases, references: list[Reference]) -> None:
    """Merge the references into the case that they name, or add a case. Two are enough to show doubt."""
    keys = [reference.key for reference in references]
    for case in cases:
        known = [reference.key for reference in case]
        if same_decision(known, keys):
            case += [reference for reference in references if reference.key not in known]
            del case[_MOST_REFERENCES:]
            return
    if len(cases) < 2:
        cases.append(list(references))
