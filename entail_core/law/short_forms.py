"""Later citations of a case by a part of its name, or by the volume of its report."""

import re
from collections.abc import Iterator, Sequence

from entail_core.law.authorities import squeezed
from entail_core.law.full_citations import VOLUME_AT_A_PAGE, Citation
from entail_core.law.names import form_key, short_forms
from entail_core.law.namesakes import CitedCase, CitedCases, choose
from entail_core.law.ranks import is_european
from entail_core.law.references import Reference

_LONGEST_FORM = 100
_LONGEST_LOOK_BACK = 40
_MOST_NAMESAKES = 5

_CAPITALISED = re.compile(r"[A-ZÀ-Ý](?:(?<![\w.’'‐-].)|(?<=\b[ld][’'].))\w*")
_WORD_END = re.compile(r"(?<=[\w.)])(?![\w&‐-]|\.\w|[’']\w\w)")
_SUPRA = re.compile(
    r"(?: case)?(?:,? (?:supra|(?:cited )?above|op\. ?cit\.|précitée?)(?:,? (?:n|note)\.? ?\d{1,3})?\b"
    r"| \((?:supra|(?:cited )?above|(?:above )?n \d{1,3})\))"
)
_CASE_WORD = re.compile(r"(?:[’']s)? (?:case|decision|judgment|Court)\b")
_WHICH_YEAR = re.compile(r" \((\d{4})\)")
_WHICH_COURT = re.compile(r" \((?:[A-Z]|No\b)")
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
    r"|was a case|concerned|involved|recogni[sz]e[ds]|instructs|sets out|says|states|explain(?:s|ed))\b"
)
_AT_A_PAGE = re.compile(r"(?:,|,? [\[(]?\d.{0,30}?)? at (?:pp?\b|\d)")
_VOLUME = re.compile(rf"(?<![\w/]){VOLUME_AT_A_PAGE}")
_MAY_HOLD_A_VOLUME = re.compile(r" at (?<=[A-Z.,] at )[p\d\[]")

_Meanings = dict[str, list[CitedCase]]


def gaps(text: str, citations: Sequence[Citation]) -> Iterator[tuple[int, int]]:
    """The stretches around citations."""
    starts = [0] + [citation.end for citation in citations]
    ends = [citation.start for citation in citations] + [len(text)]
    return zip(starts, ends, strict=True)


class ShortForms:
    """What each short form stands for in one decision."""

    def __init__(self, full: Sequence[Sequence[Citation]]) -> None:
        """`full` has each paragraph's full citations."""
        cited = CitedCases()
        declared: _Meanings = {}
        derived: _Meanings = {}
        self._volumes: _Meanings = {}
        for place, citations in enumerate(full):
            for citation in citations:
                if not citation.is_a_use:
                    continue
                case = cited.record(citation, place)
                for alias in citation.aliases:
                    _add(declared, form_key(alias), case)
                for form in short_forms(citation.name, is_european(citation.references)):
                    _add(derived, form_key(form), case)
                for reference in citation.references:
                    _add(self._volumes, squeezed(reference.key.rpartition(" ")[0]), case)
        self._meanings = derived | declared
        self._beginnings = {key[:end] for key in self._meanings for end in range(1, min(len(key), _LONGEST_FORM) + 1)}

    def mentions(self, text: str, full: Sequence[Citation], place: int) -> list[Citation]:
        """In the paragraph at `place`, whose full citations are given."""
        by_name = [citation for start, end in gaps(text, full) for citation in self._by_name(text, start, end, place)]
        if not _MAY_HOLD_A_VOLUME.search(text):
            return by_name
        named = sorted([*full, *by_name], key=lambda citation: citation.start)
        return by_name + [
            citation for start, end in gaps(text, named) for citation in self._by_volume(text, start, end)
        ]

    def _by_name(self, text: str, floor: int, limit: int, place: int) -> Iterator[Citation]:
        for word in _CAPITALISED.finditer(text, floor, limit):
            if word[0] not in self._beginnings or word.start() < floor:
                continue
            if citation := self._mention_at(text, word.start(), floor, limit, place):
                floor = citation.end
                yield citation

    def _by_volume(self, text: str, position: int, limit: int) -> Iterator[Citation]:
        while match := _VOLUME.search(text, position, limit):
            position = match.end()
            year = match["year"] if match[0].startswith("[") else None
            volume = "".join(filter(None, (year, match["part"], match["volume"], squeezed(match["series"]))))
            if len(cases := self._volumes.get(volume, [])) == 1:
                end = match.start() + len(match[0].rstrip())
                citation = Citation(match.start(), end, cases[0].references, form="short")
                citation.take_tail(text, limit)
                position = citation.end
                yield citation

    def _mention_at(self, text: str, start: int, floor: int, limit: int, place: int) -> Citation | None:
        end = self._end_of_form(text, start, limit)
        if end is None:
            return None
        before = max(floor, start - _LONGEST_LOOK_BACK)
        opening = _NAMES_OPENING.search(text, before, start)
        if not opening and _PART_OF_A_NAME.search(text, before, start):
            return None
        references = self._references(text, start, end, place)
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

    def _references(self, text: str, start: int, end: int, place: int) -> list[Reference]:
        """Empty where the text does not show which case the form means."""
        cases = self._meanings[form_key(text[start:end])]
        if len(cases) == 1:
            return cases[0].references
        if len(cases) > _MOST_NAMESAKES or _WHICH_COURT.match(text, end):
            return []
        year = _WHICH_YEAR.match(text, end)
        case = choose(cases, place, int(year[1]) if year else None)
        return case.references if case else []

    def _end_of_form(self, text: str, start: int, limit: int) -> int | None:
        """Of the longest form that starts here."""
        end = None
        for word_end in _WORD_END.finditer(text, start + 1, min(limit, start + _LONGEST_FORM)):
            key = form_key(text[start : word_end.end()])
            if key not in self._beginnings:
                break
            if key in self._meanings:
                end = word_end.end()
        if end and text[end - 1] == "." and text[end - 2].islower() and text[end : end + 1] != ",":
            return end - 1  # The sentence's full stop.
        return end


def _add(meanings: _Meanings, key: str, case: CitedCase) -> None:
    cases = meanings.setdefault(key, [])
    if case not in cases and len(cases) <= _MOST_NAMESAKES:
        cases.append(case)
