"""Every use of a citation in a decision: in full, by a short form, or as `ibid`. A doubtful one is left out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from entail_core.law.full_citations import Citation, find_full_citations
from entail_core.law.names import form_key, short_forms
from entail_core.law.pinpoints import PINPOINT, expand
from entail_core.law.references import Reference, same_decision

_CAPITALISED = re.compile(r"(?<![\w.’'‐-])[A-Z]")
_WORD_END = re.compile(r"(?<=[\w.)])(?![\w‐-]|\.\w|[’']\w\w)")
_LONGEST_FORM = 100
_SUPRA = re.compile(
    r"(?: case)?(?:,? (?:supra|(?:cited )?above|op\. ?cit\.|précité)(?:,? (?:n|note)\.? ?\d{1,3})?\b"
    r"| \((?:supra|above|n \d{1,3})\))"
)
_CASE_WORD = re.compile(r"(?:[’']s)? (?:case|decision|judgment)\b")
# A short form that follows another capitalised word is part of some other name, such as a judge's.
_PART_OF_A_NAME = re.compile(
    r"\b(?!(?:In|See|Cf|Also|And|But|As|The|Both|From|Since|Under)\b)(?:[A-Z][\w’'‐-]{1,30}|Mrs?\.|Ms\.|Dr\.|v\.?) $"
)
_CROWN = re.compile(r"\b(?:R|Regina|Reg)\.? [vc]\.? $")
_INTRODUCED = re.compile(r"\b(?:[Ii]n|[Ss]ee|from|of) (?:the )?$")
_BACK_REFERENCE = re.compile(
    r"(?P<ibid>\b(?:[Ii]bid|Id)\b\.?)"
    rf"|(?:(?<=[(\[])|(?<=[:;] )|(?<=\. )(?=At )|\b(?=[Aa]t ))(?:see )?(?:(?P<at>[Aa]t) )?(?P<pinpoint>{PINPOINT})"
)
_ENDS_A_BARE_PINPOINT = re.compile(r" ?(?:[)\].,;:(]|that\b|$)")
_AFTER_AN_UNKNOWN_NAME = re.compile(
    r"\b(?:[Ii]n|[Ss]ee) (?:the )?(?!Lord|Lady|Baroness)(?:[A-Z][\w.’'‐-]{0,20} ?){1,3}(?: case)?,? \(?$"
)
_NOT_THAT_CASE = re.compile(r",? (?:above|below|supra|infra|of)\b")
_RECORD = r"[AR]\.[FR]\.|I\.F\.|[Ff]actum|[Tt]ranscript|[Aa]ffidavit|[Ee]xhibit|Record\b"
_STATUTE = (
    r"R\.?S\.?[A-Z]\.?(?=,? \d)|S\.[A-Z]\. \d|SOR/|Act,? \d{4}|Act,|Code ?,|Schedule|Annex|Regulations?\b"
    r"|of the (?:[A-Z]\w+ ){0,5}(?:Act|Code|Directive)\b"
)
_PUBLICATION = r"[Rr]eport\b|[Gg]uidance|Guidelines|ed\.|ed,"
_ANOTHER_VOICE = (
    r"colleagues?\b|learned friend|courts? below|[Cc]ourt of [Aa]ppeal|Divisional Court|General Court"
    r"|Advocate General|[Tt]he judge (?:found|held|said)|(?:[Tt]rial|[Ss]entencing|[Aa]pplication|[Mm]otion) judge"
    r"(?:’s reasons| (?:found|held|said|stated|noted|concluded|wrote))"
)
_ANOTHER_CASE = r"reasons,|(?:this|present) (?:case|appeal)|at bar| v\.? "
# After one of these, a bare pinpoint may mean something other than the authority just cited.
_INTERVENES = re.compile(rf"\b(?:{_RECORD}|{_STATUTE}|{_PUBLICATION}|{_ANOTHER_VOICE}|{_ANOTHER_CASE})")
_FARTHEST_BACK = 1500


@dataclass(frozen=True)
class Found:
    """A paragraph's citations in order, with mere mentions among them."""

    text: str
    citations: list[Citation]


def find_citations(paragraphs: Sequence[str]) -> list[Found]:
    flat = [text.replace("\n", " ") for text in paragraphs]  # A citation may be broken over lines.
    full = [list(find_full_citations(text)) for text in flat]
    forms = _ShortForms([citation for own in full for citation in own])
    found: list[Found] = []
    for with_blocks, text, own in zip(paragraphs, flat, full, strict=True):
        named = sorted([*own, *forms.mentions(text, own)], key=lambda citation: citation.start)
        pointing_back = _back_references(text, named, found[-1] if found else None)
        found.append(Found(with_blocks, sorted([*named, *pointing_back], key=lambda citation: citation.start)))
    return found


def _gaps(text: str, citations: Sequence[Citation]) -> Iterator[tuple[Citation | None, int, int]]:
    """The stretches between citations, each with the citation before it."""
    ends = [citation.start for citation in citations] + [len(text)]
    for before, end in zip([None, *citations], ends, strict=True):
        yield before, before.end if before else 0, end


class _ShortForms:
    """What each short form stands for in one decision. A form that two cases share stands for neither."""

    def __init__(self, citations: Sequence[Citation]) -> None:
        declared: dict[str, list[list[Reference]]] = defaultdict(list)
        derived: dict[str, list[list[Reference]]] = defaultdict(list)
        for citation in (each for each in citations if each.is_a_use):
            for table, forms in ((declared, citation.aliases), (derived, short_forms(citation.name))):
                for form in forms:
                    _add(table[form_key(form)], citation.references)
        self._meanings = {key: cases[0] if len(cases) == 1 else [] for key, cases in (derived | declared).items()}
        self._openings = {key[:2] for key in self._meanings}

    def mentions(self, text: str, full: Sequence[Citation]) -> Iterator[Citation]:
        for _, position, limit in _gaps(text, full) if self._meanings else ():
            floor = position
            while capital := _CAPITALISED.search(text, position, limit):
                position = capital.end()
                if citation := self._mention_at(text, capital.start(), floor, limit):
                    floor = position = citation.end
                    yield citation

    def _mention_at(self, text: str, start: int, floor: int, limit: int) -> Citation | None:
        if form_key(text[start : start + 6])[:2] not in self._openings:
            return None
        ends = [end.end() for end in _WORD_END.finditer(text, start, min(limit, start + _LONGEST_FORM))]
        end = next((end for end in reversed(ends) if form_key(text[start:end]) in self._meanings), None)
        if end is None:
            return None
        if text[end - 1] == "." and text[end - 2].islower() and text[end : end + 1] != ",":
            end -= 1  # The sentence's full stop.
        before = max(floor, start - 40)
        crown = _CROWN.search(text, before, start)
        if not crown and _PART_OF_A_NAME.search(text, before, start):
            return None
        citation = Citation(crown.start() if crown else start, end, self._meanings[form_key(text[start:end])])
        suffix = _SUPRA.match(text, end, limit) or _CASE_WORD.match(text, end, limit)
        citation.end = named_end = suffix.end() if suffix else end
        if not re.match(r" (?:[A-Z]|v\b)", text[named_end : named_end + 3]):
            citation.take_tail(text, limit)
            citation.take_lead(text, floor)
        elif not suffix:
            return None
        points = citation.pinpoint or re.match(
            r",? at (?:pp?\b|\d)", text[named_end : min(citation.end, named_end + 9)]
        )
        citation.is_a_use = bool(citation.references and (points or (suffix and suffix.re is _SUPRA)))
        if not (points or citation.is_a_use):
            citation.end = named_end
            if not _INTRODUCED.search(text, before, citation.start):
                citation.references = []  # It may be the party, and not the case.
        return citation


def _add(cases: list[list[Reference]], references: list[Reference]) -> None:
    """Merge the references into the case that they name, or add a case. Two are enough to show doubt."""
    keys = [reference.key for reference in references]
    for case in cases:
        known = [reference.key for reference in case]
        if same_decision(known, keys):
            case += [reference for reference in references if reference.key not in known][: 12 - len(case)]
            return
    if len(cases) < 2:
        cases.append(list(references))


def _back_references(text: str, named: Sequence[Citation], previous: Found | None) -> Iterator[Citation]:
    """`ibid` and bare pinpoints mean the authority just cited, unless something else came between."""
    for index, (last, position, limit) in enumerate(_gaps(text, named)):
        # After a list of authorities, or one that another cites, a bare pinpoint could mean any of them.
        stands_alone = (
            index < 2
            or _sentence_ends(text, named[index - 2].end, named[index - 1].start)
            or (named[index - 2].keys == named[index - 1].keys)
        )
        carried = ""
        if last is None and previous and previous.citations:
            carried = previous.text[previous.citations[-1].end :]
        while match := _BACK_REFERENCE.search(text, position, limit):
            is_ibid = bool(match["ibid"])
            antecedent = last or (previous.citations[-1] if is_ibid and previous and previous.citations else None)
            if antecedent is None or not antecedent.references or match.start() - position > _FARTHEST_BACK:
                break
            between = carried + text[position : match.start()]
            if len(between) > _FARTHEST_BACK or _INTERVENES.search(between) or not (is_ibid or stands_alone):
                break
            citation = Citation(match.start(), match.end(), antecedent.references)
            if is_ibid:
                citation.take_tail(text, limit)
                if citation.end == match.end():
                    citation.pinpoint = antecedent.pinpoint
            elif _is_bare_pinpoint(text, match):
                citation.pinpoint = expand(match["pinpoint"])
            else:
                break
            if antecedent.references[0].kind != "unknown" or antecedent.is_a_use:
                yield citation
            last, position, carried, stands_alone = citation, citation.end, "", True


def _is_bare_pinpoint(text: str, match: re.Match[str]) -> bool:
    if match["pinpoint"].startswith("[") and not match["at"]:
        return False
    if _AFTER_AN_UNKNOWN_NAME.search(text, max(0, match.start() - 50), match.start()):
        return False
    return bool(_ENDS_A_BARE_PINPOINT.match(text, match.end())) and not _NOT_THAT_CASE.match(text, match.end())


def _sentence_ends(text: str, start: int, end: int) -> bool:
    return bool(re.search(r"[a-z)”\"\]]{2}[.?:][”\"]? [A-Z]|^\)?\. ", text[start : end + 1]))
