"""Citations written out: a name, one or more parallel references, and perhaps a pinpoint."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from entail_core.law.authorities import NO_ADDITIONS, SERIES_NAME, Authorities
from entail_core.law.judges import JUDGE
from entail_core.law.names import is_a_case_name, name_before, names_a_statute
from entail_core.law.pinpoints import NUMBERS, PINPOINT, expand
from entail_core.law.references import DASH, Reference, find_references

_MOST_TAIL_PARTS = 16
_MOST_PARALLELS = 12
_LONGEST_LEAD = 120
_LONGEST_GAP_BETWEEN_PARALLELS = 130
_MOST_YEARS_BETWEEN_PARALLELS = 3

PAGE = rf"\d{{1,5}}[A-H]?(?: ?{DASH} ?(?:\d{{1,5}}[A-H]?|[A-H]\b))?"
_PAGES = (
    rf"(?:,? (?:and )?at (?:pp?\.? ?|pages? )?|, (?:pp?\.? ?|pages? )?|,? (?:and|à la|aux) pp?\. ?| pp?\.? ?){PAGE}"
    rf"(?: and {PAGE}(?=[,;.)]| \[))?"
    # Not a date, nor a count of something.
    r"(?![\w/]| [A-Z][a-z]+ \d{4}| (?!and|at|per|para|where|that|in)[a-z])"
)
VOLUME_AT_A_PAGE = (
    rf"(?:[\[(](?P<year>\d{{4}})[\])] (?:(?P<part>\d{{1,4}}) )?|(?P<volume>\d{{1,4}}) )(?P<series>{SERIES_NAME}),?"
    rf" at (?:(?:pp?\.? ?)?{PAGE}\b|(?={PINPOINT}))"
)
"""A report that was cited before, without its first page: `202 CLR at 983`."""
_DATE = r"\d{1,2}(?:er)? [A-Za-zéû]{3,9} \d{4}"
_ROLE = r"(?:dissenting|concurring|dissidente?|in dissent|for the (?:majority|[Cc]ourt))(?: in (?:part|the result))?"
_REMARK = (
    r"[Ee]mphasis|citations?|footnotes?|underlining|per|unreported|dec\.|no\.|en ligne|available|sub nom|as [a-z]+ then"
)
_STAGE = r"merits|preliminary objections|admissibility|just satisfaction"
# What may stand between a reference and its pinpoint, or trail after both.
_ASIDE = re.compile(
    r" ?[\[(](?:hereinafter |ci-après |the )?(?:[“\"‘'«] ?)?"
    r"(?P<alias>[A-ZÀ-Ý][\w.’'&‐ -]{1,40}?(?: ?\([\w. ]{1,12}\))?)(?: ?[”\"’'»])?[\])]"
    rf"| ?\((?:{_REMARK}|{_STAGE})(?:[^()]|\([^()]{{0,30}}\)){{0,80}}\)| \((?:\w[\w. ]{{0,20}} )?\d{{4}}\)(?!,? \d)"
    rf"| \((?:{_ROLE}|{JUDGE}(?:,? {_ROLE})?)\)"
    rf"|[,;]? (?:and )?(?:per |by )?{JUDGE}(?=,? \(?(?:at )?(?:para|\[\d))"
    rf"|,? (?:and )?(?:per |by )?{JUDGE}(?=,? at |[;)])|,? per {JUDGE}|, {_ROLE}(?=[,;.)])"
    r"|,? not (?:yet )?published|, non publiée?|,? (?:HL|CA|PC|ECJ|DC|GC)\b|,? unreported"
    r"|(?:,| and) \d{3,5}/\d\d\b|,? (?:Series A,? [Nn]o\.? ?\d{1,3}|(?:Reports|ECHR) \d{4})(?:-[A-Z]{1,4})?\b"
    r"|, (?:Trial|Appeals|Grand) Chamber| ?\(\d\w\w Section\)"
    rf"|,? (?:judgment )?(?:(?:given|decided|of) )?{_DATE}"
    r"(?=(?: \(GC\))?,? (?:at )?(?:para|§|\[\d|Reports|Series)|[,;.)])"
    r"|,? and (?:the )?case.law (?:there )?cited(?: therein)?| et (?:la )?jurisprudence citée"
    r"|,? (?:online: )?(?:<https?://[^\s<>]{1,300}>|https?://[^\s<>()]{1,300}[\w/])"
    rf"|,? {VOLUME_AT_A_PAGE}|{_PAGES}"
)
_DECLARES_A_SHORT_FORM = re.compile(r" ?(?:\[|\((?:the )?[“\"‘'«]|\((?:hereinafter|ci-après))")
_EMPHASIS = r"(?:(?:and|et|especially|esp\.?|particularly|in particular|notamment|see(?: also)?|e\.g\.),? ){0,3}"
_POINTER = re.compile(
    rf"(?:(?:,|(?P<colon> ?:))? {_EMPHASIS}(?:(?:at|in|aux?) )?|,|(?P<open> ?[(\[]{_EMPHASIS}(?:(?:at|aux?) )?))"
    rf"(?P<pinpoint>{PINPOINT})(?(open)(?:[)\]]|(?=[,; ])))"
    # After a colon, a number may also start a block quotation.
    r"(?(colon)(?=[,;)]|\.|$| per ))"
)
# The Court of Justice numbers "points" in French, and its advocates general do so in English too.
_EUROPEAN_POINTER = re.compile(rf", (?P<pinpoint>points? {NUMBERS})")
_FURTHER_POINTER = re.compile(
    rf"(?:;|(?<=\D),|(?<=\D) and) (?:(?:and|but|see|also|cf\.?|voir|aussi|également),? ){{0,3}}(?:(?:at|aux?) )?"
    rf"(?:pp?\.? ?{PAGE}, )?(?P<pinpoint>{PINPOINT})"
)
_NEXT_JUDGES_POINTER = re.compile(rf"(?<=\))(?:,| and|, and) (?P<pinpoint>{NUMBERS})(?= \({JUDGE}\))")
_REASONS = r"(?:judgment|speech|reasons|opinion|decision)"
_A_JUDGES_REASONS = rf"(?:{JUDGE}(?:[’']s?)? {_REASONS}|the {_REASONS} of {JUDGE})"
POINTS_ELSEWHERE = re.compile(
    r",? \(?(?:above|below|supra|infra|ci-dessus|ci-dessous|hereof|du|des|de l[a’'])(?!\w)"
    rf"| of (?!which\b|{_A_JUDGES_REASONS}(?! in| below)|(?:his|her|their|that|the|its) {_REASONS}"
    r"(?! under| of the (?!Appellate Committee|Board)[A-Z]| in"
    r"|,? of (?!the (?:Appellate Committee|Board))| below| at (?:issue|first)| appealed| refer))"
)
OF_THE_REASONS = re.compile(rf" of (?:{_A_JUDGES_REASONS}|(?:his|her|their|that|the|its) {_REASONS})")
_LEADING = re.compile(
    rf"(?:\b(?:[Aa]t|[Ii]n|[Aa]ux?) )?(?P<pinpoint>{PINPOINT})\.? (?:of|in|de) (?:l[’']arrêt |la décision )?"
    rf"(?:(?:the|its|his|her|their|my|{JUDGE}[’']?s?) (?:\w+ )?{_REASONS}"
    rf"(?: of (?:{JUDGE}|the (?:[Cc]ourt|House|majority)(?: of [A-Z]\w+)?))? in |the )?$"
)
_MAY_LEAD = (" of ", " in ", " de ", " the ", "arrêt ", "décision ")
_BETWEEN_PARALLELS = re.compile(r"[,;]? ?\(?(?:reported (?:at|in) |BAILII: )?")
_MORE_DOCKETS = re.compile(r",? (?:and|to|et|à) |, ")
_DOCKET_NAME = re.compile(r",? [A-Z][^;:\[\]\d]{1,120}")
_AFTER_A_TITLE = re.compile(r"[”\"’'»][,.]? ?$")


@dataclass
class Citation:
    """A stretch of a paragraph that names a decision."""

    start: int
    end: int
    references: list[Reference]
    name: str = ""
    """As it is written here."""
    form: Literal["full", "short", "back"] = "full"
    """`back` is `ibid` or a bare pinpoint."""
    pinpoint: tuple[str, ...] = ()
    aliases: list[str] = field(default_factory=list)
    is_a_use: bool = True
    """False for a journal, or for a name that is only mentioned."""
    signal: str = ""
    closes_a_quotation: bool = False

    @property
    def keys(self) -> list[str]:
        return [key for reference in self.references for key in (reference.key, *reference.other_keys)]

    def is_of_the_same_case(self, other: "Citation") -> bool:
        return not set(self.keys).isdisjoint(other.keys)

    def take_tail(self, text: str, limit: int) -> None:
        """Take in the asides and the pinpoints that follow, up to `limit`."""
        for _ in range(_MOST_TAIL_PARTS):
            if not (self._take_pinpoint(text, limit) or self._take_aside(text, limit)):
                break
        # A bracket that opened before the pinpoint, as in "Birch (at para 9, per Elm J)".
        if text.startswith(")", self.end) and _is_open(text[self.start : self.end]):
            self.end += 1
            self.take_tail(text, limit)

    def take_lead(self, text: str, floor: int) -> None:
        """Take in a pinpoint that comes first, as in `at para. 73 of Birch`."""
        if self.pinpoint or not text.endswith(_MAY_LEAD, floor, self.start):
            return
        if lead := _LEADING.search(text, max(floor, self.start - _LONGEST_LEAD), self.start):
            self.start = lead.start()
            self.pinpoint = expand(lead["pinpoint"])

    def _take_pinpoint(self, text: str, limit: int) -> bool:
        pointer = _POINTER.match(text, self.end, limit)
        if not pointer and self.references and self.references[0].is_european:
            pointer = _EUROPEAN_POINTER.match(text, self.end, limit)
        if not pointer and self.pinpoint:
            pointer = _FURTHER_POINTER.match(text, self.end, limit) or _NEXT_JUDGES_POINTER.match(text, self.end, limit)
        if not pointer or POINTS_ELSEWHERE.match(text, pointer.end("pinpoint")):
            return False
        self.pinpoint = tuple(dict.fromkeys(self.pinpoint + expand(pointer["pinpoint"])))
        self.end = (OF_THE_REASONS.match(text, pointer.end(), limit) or pointer).end()
        return True

    def _take_aside(self, text: str, limit: int) -> bool:
        aside = _ASIDE.match(text, self.end, limit)
        if aside is None:
            return False
        # "[Birch]" and "(“Birch”)" declare a short form; "(C.A.)" does not.
        if aside["alias"] and _DECLARES_A_SHORT_FORM.match(aside[0]):
            self.aliases.append(aside["alias"])
        self.end = aside.end() - 1 if aside[0].endswith(" ") else aside.end()
        return True


def find_full_citations(
    text: str, authorities: Authorities = NO_ADDITIONS, trusts_commas: bool = True
) -> Iterator[Citation]:
    """With `trusts_commas`, a neutral citation and a report that a comma joins are one, even if their years differ."""
    references = list(find_references(text, authorities))
    limits = [reference.start for reference in references[1:]] + [len(text)]
    citation: Citation | None = None
    for reference, limit in zip(references, limits, strict=False):
        if citation and _is_parallel(text, citation, reference, trusts_commas):
            if not citation.name and citation.references[-1].kind == "docket" and reference.kind != "docket":
                citation.name = text[citation.end : reference.start].strip(" ,()")
            citation.references.append(reference)
            citation.end = reference.end
        else:
            floor = citation.end if citation else 0
            if citation:
                yield _finished(citation, text)
            start, name = name_before(text, reference.start, floor, reference.is_european)
            citation = Citation(start, reference.end, [reference], name)
            citation.take_lead(text, floor)
        citation.take_tail(text, limit)
    if citation:
        yield _finished(citation, text)


def _is_open(text: str) -> bool:
    return text.count("(") > text.count(")")


def _finished(citation: Citation, text: str) -> Citation:
    citation.is_a_use = _is_a_decision(citation, text)
    return citation


def _is_a_decision(citation: Citation, text: str) -> bool:
    """A series that is known only by its shape needs more: a case's name, a court's code or a pinpoint."""
    first = citation.references[0]
    if citation.name.endswith(("”", '"')) and not first.is_a_courts_number:
        return False  # The title of a comment on a case.
    if is_a_case_name(citation.name):
        return True
    if any(reference.kind in ("report", "docket") or not reference.series for reference in _certain(citation)):
        return True
    if _AFTER_A_TITLE.search(text, max(0, first.start - 3), first.start) or names_a_statute(citation.name):
        return False
    return bool(_certain(citation) or (citation.pinpoint and first.kind == "unknown" and first.series))


def _certain(citation: Citation) -> list[Reference]:
    return [reference for reference in citation.references if reference.kind not in ("unknown", "journal")]


def _is_parallel(text: str, citation: Citation, reference: Reference, trusts_commas: bool) -> bool:
    """Whether `reference` is another name for the same decision."""
    earlier = citation.references
    if reference.start - citation.end > _LONGEST_GAP_BETWEEN_PARALLELS or len(earlier) >= _MOST_PARALLELS:
        return False
    between = text[citation.end : reference.start]
    if all(other.kind == "docket" for other in earlier) and not citation.pinpoint:
        if reference.kind == "docket":
            return bool(_MORE_DOCKETS.fullmatch(between))
        if reference.is_european or reference.series in ("ECR", "CMLR"):
            return bool(_BETWEEN_PARALLELS.fullmatch(between) or _DOCKET_NAME.fullmatch(between))
    if not _BETWEEN_PARALLELS.fullmatch(between):
        return False
    if reference.is_a_courts_number:
        if any(other.is_a_courts_number for other in earlier):
            return False
        # Only the British style puts a semicolon between parallels. Elsewhere it starts another case.
        if ";" in between and (citation.pinpoint or not reference.text.startswith("[")):
            return False
    elif reference.series and any(other.series == reference.series for other in earlier):
        return False
    is_one_a_courts_number = any(other.is_a_courts_number for other in [*earlier, reference])
    if trusts_commas and between == ", " and is_one_a_courts_number and not citation.pinpoint:
        return True
    years = [other.year for other in earlier if other.year]
    return not (years and reference.year and abs(reference.year - years[0]) > _MOST_YEARS_BETWEEN_PARALLELS)
