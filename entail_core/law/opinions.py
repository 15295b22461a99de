"""Whose reasons each paragraph is in, and whether they are the majority's, a concurrence or a dissent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from entail_core.law.bylines import Byline, byline_in_head, surname

OpinionKind = Literal["majority", "concurrence", "dissent", "unknown"]

_DISSENTING = re.compile(r"(?i)dissent|dissident")
_IN_PART = re.compile(r"(?i)in part|partly|partially|en partie|dissenting (?:on|as to|in (?!the result))")
_CONCURRING = re.compile(r"(?i)^\W*(?:\w+ ){0,2}(?:concurring|concordants)\b(?<!J concurring)")
_COVER_ENTRY = re.compile(
    r"(?i)\b(dissenting|concurring|)(?: joint)? ?reasons( for judgment| dissenting in part|)[a-z ]{0,30}:?"
    r" \(paras?\.? (\d{1,4})\b"
)
_OF_THE_COURT = re.compile(
    r"(?im)^(?:judgment|order|reasons|arrêt|ordonnance) (?:of the (?:general )?court|de la cour|du tribunal)\b"
)
_SAYS_IT_DISSENTS = re.compile(
    r"\b(?:I|[Ww]e) (?:(?:must|therefore|respectfully|would|accordingly) ){0,3}dissent\b"
    r"|\b(?:I|[Ww]e) would(?:,? (?:therefore|accordingly|myself|for my part|also),?)? have (?:allowed|dismissed) th"
    r"|\b(?:I am|I find myself|we are) in (?:a|the) minority\b(?! (?:on|as to|in))"
)
_SAYS_IT_AGREES = re.compile(
    r"\b(?:I|[Ww]e) (?:(?:also|too|entirely|fully|respectfully) )?(?:agree|concur)\b|\bI(?:,? too,?| also) would\b"
    r"|\bI am in (?:\w+ )?agreement\b|\b[Ff]or the reasons (?:(?:that |which )?(?:he|she|they) gives?|given by)"
)
_SAYS_IT_DIFFERS = re.compile(
    r"(?i)\b(?:disagree|(?:unable to|cannot|not) (?:\w+ )?(?:agree|share|concur)|differ|dissent|minority|regret|except)"
)
_OUTCOME = re.compile(
    r"\bwould(?:,? \w+,?){0,3}? (allow|dismiss)\b|\bappeals? (?:should|must) (?:\w+ )?be (allow|dismiss)ed"
)
_JOINED_BY = re.compile(r"(?i)with wh\w+ (.*?) (?:agrees?|concurs?|joins?)\b")
_LIST_SEPARATOR = re.compile(r"(?i),? and |, ")
_QUOTATION = re.compile(r"“[^“”]{0,2000}”|\"[^\"]{0,2000}\"")
_SMALLEST_PANEL_MAJORITY = 3
_WORDS_REACH = 1_500


@dataclass(frozen=True)
class Opinion:
    """One set of reasons. It runs from its first paragraph to the next set's."""

    first: int = 0
    """The number of its first paragraph."""
    author: str | None = None
    """As the decision writes it."""
    kind: OpinionKind = "unknown"
    in_part: bool = False
    """It dissents on some points only."""


@dataclass(frozen=True)
class _Reasons:
    byline: Byline
    opening: str
    closing: str

    @property
    def signers(self) -> set[str]:
        joined = _JOINED_BY.search(self.byline.remarks)
        names = _LIST_SEPARATOR.split(f"{self.byline.author}, {joined[1]}" if joined else self.byline.author or "")
        return {name.casefold() for name in names if name}

    @property
    def outcomes(self) -> set[str]:
        return {found[1] or found[2] for found in _OUTCOME.finditer(f"{self.opening} {self.closing}")}


def find_opinions(head: str, paragraphs: Sequence[tuple[str, str]], bylines: Mapping[int, Byline]) -> list[Opinion]:
    """`bylines` are keyed by their paragraph's place in `paragraphs`."""
    if not paragraphs:
        return []
    bylines = dict(bylines)
    if 0 not in bylines and (title := byline_in_head(head)):
        bylines[0] = title
    if 0 in bylines and bylines[0].delivered:
        # A court that uses the formula uses it for all reasons. Other names head its account of the courts below.
        bylines = {place: byline for place, byline in bylines.items() if byline.delivered or not byline.length}
    on_the_cover = _kinds_on_the_cover(head)
    listed = [place for place, (number, _) in enumerate(paragraphs) if int(number) in on_the_cover]
    starts = sorted({0, *bylines, *listed})
    opinions, reasons = [], []
    for start, end in zip(starts, [*starts[1:], len(paragraphs)], strict=True):
        byline = bylines.get(start, Byline(0, None, ""))
        reasons.append(_Reasons(byline, _judges_words(paragraphs[start][1]), _judges_words(paragraphs[end - 1][1])))
        first = int(paragraphs[start][0])
        kind = _stated_kind(reasons[-1], has_company=len(starts) > 1)
        if kind != "dissent":
            kind = on_the_cover.get(first, kind)
        in_part = kind == "dissent" and bool(_IN_PART.search(byline.remarks))
        opinions.append(Opinion(first, byline.author, kind, in_part))
    if len(opinions) == 1:
        return [_as_the_only_one(opinions[0], head, paragraphs)]
    return _beside_one_another(opinions, reasons)


def _judges_words(paragraph: str) -> str:
    """Without what the paragraph quotes."""
    return _QUOTATION.sub("", paragraph.partition("\n")[0][:_WORDS_REACH])


def _kinds_on_the_cover(head: str) -> dict[int, OpinionKind]:
    """From a list such as "Dissenting Reasons: (paras. 56 to 85)", by first paragraph."""
    kinds: dict[int, OpinionKind] = {}
    for entry in _COVER_ENTRY.finditer(head.replace("\n", " ")) if "(para" in head else ():
        if _DISSENTING.search(entry[0]):
            kinds[int(entry[3])] = "dissent"
        elif entry[1]:
            kinds[int(entry[3])] = "concurrence"
        elif entry[2]:
            kinds[int(entry[3])] = "majority"
    return kinds


def _stated_kind(reasons: _Reasons, has_company: bool) -> OpinionKind:
    byline = reasons.byline
    if _DISSENTING.search(_JOINED_BY.sub("", byline.remarks)):
        return "dissent"
    if _CONCURRING.match(byline.remarks):
        return "concurrence"
    if byline.delivered == "judgment" or re.search(r"(?i)court|cour\b|curiam", byline.author or ""):
        return "majority"
    if re.search(r"(?i)(?:for|of) the (?:court|majority)", byline.remarks):
        return "majority"
    # A court that uses the formula labels every dissent.
    if has_company and not byline.delivered and _SAYS_IT_DISSENTS.search(f"{reasons.opening} {reasons.closing}"):
        return "dissent"
    return "unknown"


def _as_the_only_one(opinion: Opinion, head: str, paragraphs: Sequence[tuple[str, str]]) -> Opinion:
    """Reasons that stand alone are the court's, unless another judge seems to speak under a byline that was missed."""
    if opinion.kind != "unknown" or not (opinion.author or _OF_THE_COURT.search(head)):
        return opinion
    for _, text in paragraphs:
        if text.startswith(("I agree.", "I also agree", "I have had the ")) or ("dissent" in text and _dissents(text)):
            return opinion
    return replace(opinion, kind="majority")


def _dissents(paragraph: str) -> bool:
    return "(dissenting" in paragraph[:80] or bool(_SAYS_IT_DISSENTS.search(_judges_words(paragraph)))


def _beside_one_another(opinions: list[Opinion], reasons: list[_Reasons]) -> list[Opinion]:
    """Settle the kinds that follow from the other opinions."""
    has_majority = any(opinion.kind == "majority" for opinion in opinions)
    unnamed = sum(not opinion.author for opinion in opinions)
    bench = len(set().union(*(written.signers for written in reasons))) + unnamed
    not_dissenting = [written for opinion, written in zip(opinions, reasons, strict=True) if opinion.kind != "dissent"]
    # Where outcomes differ, a judge who agrees may be agreeing with a dissent that has no label.
    is_one_outcome = len(set().union(*(written.outcomes for written in not_dissenting))) <= 1
    dissenters = {surname(opinion.author) for opinion in opinions if opinion.kind == "dissent" and opinion.author}
    settled = []
    for opinion, written in zip(opinions, reasons, strict=True):
        kind = opinion.kind
        if kind == "unknown" and written.byline.delivered:
            # The label of a dissent stands beside its author's name.
            kind = "concurrence" if has_majority and opinion.author else "unknown"
        elif kind == "unknown" and _is_most_of(len(written.signers), bench):
            kind = "majority"
        elif kind == "unknown" and is_one_outcome and _agrees(written.opening, dissenters):
            kind = "concurrence"
        settled.append(replace(opinion, kind=kind))
    kinds = [opinion.kind for opinion in settled]
    if kinds.count("unknown") == 1 and "majority" not in kinds and is_one_outcome:
        place = kinds.index("unknown")
        # The one that the others agree with or dissent from.
        if not _SAYS_IT_DIFFERS.search(reasons[place].opening) and not reasons[place].byline.delivered:
            settled[place] = replace(settled[place], kind="majority")
    return settled


def _is_most_of(signers: int, bench: int) -> bool:
    return signers >= _SMALLEST_PANEL_MAJORITY and 2 * signers > bench


def _agrees(opening: str, dissenters: set[str]) -> bool:
    if _SAYS_IT_DIFFERS.search(opening) or not dissenters.isdisjoint(re.findall(r"\w+", opening.casefold())):
        return False
    return bool(_SAYS_IT_AGREES.search(opening))
