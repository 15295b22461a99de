"""Citations written out: a name, one or more parallel references, and perhaps a pinpoint."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from entail_core.law.names import is_a_case_name, name_before
from entail_core.law.pinpoints import PINPOINT, expand
from entail_core.law.references import DASH, Reference, find_references

_PEER = r"(?:Lord|Lady|Baroness|Sir) [A-Z][\w’'‐-]{1,20}(?: of [A-Z][\w‐-]{1,30})?"
_JUSTICES = r"(?:[A-Z][\w’'‐-]{1,20} (?:and )?){1,4}(?:[CLD]\.? ?)?(?:JJ?|MR)\b\.?(?:A\b\.?)?"
_JUDGE = rf"(?:{_PEER}|{_JUSTICES})"
_PAGES = (
    r"(?:,? (?:and )?at (?:pp?\.? ?|pages? )?|, (?:pp?\.? ?|pages? )?|,? (?:and|à la) pp?\. ?)"
    rf"\d{{1,5}}[A-H]?(?: ?{DASH} ?(?:\d{{1,5}}[A-H]?|[A-H]\b))?"
    # Not a date, nor a count of something.
    r"(?![\w/]| [A-Z][a-z]+ \d{4}| (?!and|at|per|para|where|that|in)[a-z])"
)
# What may stand between a reference and its pinpoint, or trail after both.
_ASIDE = re.compile(
    r" ?[\[(][“\"‘']?(?P<alias>[A-Z][\w.’'&‐ -]{1,40}?)[”\"’']?[\])]"
    r"| ?\((?:emphasis|citations?|footnotes?|underlining|per) [^()]{0,60}\)"
    rf"|,? (?:per )?{_JUDGE}(?=,? (?:at|para)|[;)])|,? per {_JUDGE}"
    r"|,? not (?:yet )?published|,? (?:HL|CA|PC|ECJ|DC)\b"
    r"|,? and (?:the )?case.law (?:there )?cited(?: therein)?"
    rf"|{_PAGES}"
)
_POINTER = re.compile(
    r"(?:,? (?:(?:and |especially |particularly |in particular )?(?:at|in|aux?) )?|,|(?P<open> ?\((?:at |see )?))"
    rf"(?P<pinpoint>{PINPOINT})(?(open)\)?)"
)
_POINTS_ELSEWHERE = re.compile(
    r",? (?:above|below|supra|infra)\b"
    r"| of (?!(?:his|her|their|that|the) (?:judgment|speech|reasons|opinion)(?! under| of the [A-Z]| in|,? of))"
)
_LEADING = re.compile(
    rf"(?:\b(?:[Aa]t|[Ii]n) )?(?P<pinpoint>{PINPOINT}) (?:of|in) "
    r"(?:(?:the|its|his|her) (?:judgment|decision|reasons) in )?$"
)
_BETWEEN_PARALLELS = re.compile(r"[,;]? ?\(?(?:reported (?:at|in) )?")
_MORE_DOCKETS = re.compile(r",? (?:and|to) |, ")
_DOCKET_NAME = re.compile(r",? [A-Z][^;:\[\]\d]{1,120}")


@dataclass
class Citation:
    """A stretch of a paragraph that names a decision."""

    start: int
    end: int
    references: list[Reference]
    name: str = ""
    pinpoint: tuple[str, ...] = ()
    aliases: list[str] = field(default_factory=list)
    is_a_use: bool = True
    """False for a journal, or for a name that is only mentioned."""

    @property
    def keys(self) -> list[str]:
        return [reference.key for reference in self.references]

    def take_tail(self, text: str, limit: int) -> None:
        """Take in the asides and the pinpoint that follow, up to `limit`."""
        for _ in range(12):
            pointer = _POINTER.match(text, self.end, limit)
            if pointer and not _POINTS_ELSEWHERE.match(text, pointer.end("pinpoint")):
                self.pinpoint = tuple(dict.fromkeys(self.pinpoint + expand(pointer["pinpoint"])))
                self.end = pointer.end()
            elif aside := _ASIDE.match(text, self.end, limit):
                # "[Birch]" and "(“Birch”)" declare a short form; "(C.A.)" does not.
                if aside["alias"] and re.match(r" ?(?:\[|\([“\"‘'])", aside[0]):
                    self.aliases.append(aside["alias"])
                self.end = aside.end()
            else:
                return

    def take_lead(self, text: str, floor: int) -> None:
        """Take in a pinpoint that comes first, as in `at para. 73 of Birch`."""
        if not self.pinpoint and (lead := _LEADING.search(text, max(floor, self.start - 120), self.start)):
            self.start, self.pinpoint = lead.start(), expand(lead["pinpoint"])


def find_full_citations(text: str) -> Iterator[Citation]:
    references = list(find_references(text))
    limits = [reference.start for reference in references[1:]] + [len(text)]
    citation: Citation | None = None
    for reference, limit in zip(references, limits, strict=False):
        if citation and _is_parallel(text, citation, reference):
            if not citation.name and citation.references[-1].kind == "docket":
                citation.name = text[citation.end : reference.start].strip(" ,()") * (reference.kind != "docket")
            citation.references.append(reference)
            citation.end = reference.end
        else:
            floor = citation.end if citation else 0
            if citation:
                yield _finished(citation)
            start, name = name_before(text, reference.start, floor, reference.text[0] in "CETF")
            citation = Citation(start, reference.end, [reference], name)
            citation.take_lead(text, floor)
        citation.take_tail(text, limit)
        # As in "Cedar (C-258/14, EU:C:2017:448), paragraph 30".
        if text[citation.end : citation.end + 1] == ")" and _is_open(text[citation.start : citation.end]):
            citation.end += 1
            citation.take_tail(text, limit)
    if citation:
        yield _finished(citation)


def _is_open(text: str) -> bool:
    return text.count("(") > text.count(")")


def _finished(citation: Citation) -> Citation:
    citation.is_a_use = is_a_case_name(citation.name) or any(r.kind != "unknown" for r in citation.references)
    return citation


def _is_parallel(text: str, citation: Citation, reference: Reference) -> bool:
    """Whether `reference` is another name for the same decision."""
    earlier = citation.references
    if reference.start - citation.end > 130 or len(earlier) >= 12:
        return False
    between = text[citation.end : reference.start]
    if all(each.kind == "docket" for each in earlier) and not citation.pinpoint:
        if reference.kind == "docket":
            return bool(_MORE_DOCKETS.fullmatch(between))
        if reference.text.startswith("EU:") or reference.series in ("ECR", "CMLR"):
            return bool(_BETWEEN_PARALLELS.fullmatch(between) or _DOCKET_NAME.fullmatch(between))
    if not _BETWEEN_PARALLELS.fullmatch(between):
        return False
    if reference.kind == "neutral" and "CanLII" not in reference.text:
        # After a semicolon it is the same case in another court, or another case.
        if ";" in between or any(each.kind == "neutral" and "CanLII" not in each.text for each in earlier):
            return False
    elif reference.series and any(each.series == reference.series for each in earlier):
        return False
    years = [each.year for each in earlier if each.year]
    return not (years and reference.year and abs(reference.year - years[0]) > 3)
