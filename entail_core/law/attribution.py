"""Whose words each quotation in a citing sentence is. Where the sentence leaves that in doubt, they are no one's."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from entail_core.law.full_citations import Citation
from entail_core.law.mending import without_editors_notes
from entail_core.law.quotations import Quotation, quotations_in, without_marks
from entail_core.law.slots import MARK, as_quoted, word_count
from entail_core.law.voices import Role, speakers_in, unquoted

LIST_LABEL = r"\(?(?:[a-z]|[ivx]{1,4}|\d{1,2})\) |[-•] "

_LONGEST_GAP_AFTER_A_QUOTATION = 3
_MOST_WORDS_BEFORE_ITS_SOURCE = 20
_MOST_WORDS_AFTER_ITS_SOURCE = 35
_MOST_WORDS_AFTER_AN_ASIDE = 2
_FARTHEST_SOURCE = 2000
_LONGEST_LEAD = 100

_STARTS_A_LIST = re.compile(LIST_LABEL)
_STILL_TO_COME = re.compile(r"[,:]? (?:that\b|que\b|[“\"«])")
_SUPPORTS_WITHOUT_QUOTING = frozenset({"see also", "see generally", "see by analogy", "cf", "but see", "contra"})
# A reference that is no use of a case, such as "(para. 9)" into the ruling below, or "(s. 3)".
_ANOTHER_REFERENCE = re.compile(rf"\([^(){MARK}]{{0,60}}\b(?:paras?|pp?|ss?)\.? ?\d")
_ANOTHER_TEXT = re.compile(
    r"\b(?:provide[ds]|enact(?:s|ed)|described as|so.called|the (?:words?|phrase|expression|term))\b"
)
_CITED_FOR_ANOTHER = re.compile(r"\b(?:[Cc]iting|[Rr]elying on|[Rr]eferring to|[Aa]pplying) [^,;]{0,40}$")


def quotations_by_cluster(text: str, clusters: Sequence[re.Match[str]]) -> list[list[str]]:
    quoted: list[list[str]] = [[] for _ in clusters]
    quotations = quotations_in(text)
    if not quotations:
        return quoted
    starts, blanked = [cluster.start() for cluster in clusters], unquoted(text)
    for quotation in quotations:
        place = _source_of(quotation, blanked, clusters, starts)
        if place is not None:
            quoted[place].append(as_quoted(quotation.words))
    return quoted


def is_the_source_of(block: str, clusters: Sequence[re.Match[str]], place: int) -> bool:
    """Whether the sentence gives the block after it as this cluster's words, and not as a party's or a statute's."""
    cluster = clusters[place]
    if place + 1 < len(clusters) or _STARTS_A_LIST.match(block):
        return False
    rest = cluster.string[cluster.end() :]
    if cluster["aside"] and word_count(rest) > _MOST_WORDS_AFTER_AN_ASIDE:
        return False
    return _is_still_reported(cluster, unquoted(rest))


def quoted_block(block: str) -> str:
    return without_marks(as_quoted(without_editors_notes(block)))


def quoted_from(citation: Citation, cluster: Sequence[Citation], quotations: Sequence[str]) -> tuple[str, ...]:
    """Of a list, the first has the quoted words. A case that it quotes has those that are quoted inside them."""
    if citation is cluster[0]:
        is_quoted = citation.signal not in _SUPPORTS_WITHOUT_QUOTING and citation.signal != "citing"
    else:
        is_quoted = citation.signal in ("quoting", "quoted in")
    if not is_quoted:
        return ()
    if citation.signal == "quoting":
        quotations = [inner.words for words in quotations for inner in quotations_in(words)] or quotations
    return tuple(filter(None, quotations))


def _source_of(quotation: Quotation, text: str, clusters: Sequence[re.Match[str]], starts: list[int]) -> int | None:
    """The aside right after it, or else the case that the sentence has been reporting, or else the next citation."""
    before = bisect_right(starts, quotation.start) - 1
    after = bisect_left(starts, quotation.end)
    if before >= 0 and clusters[before].end() >= quotation.end:
        # In an aside it is the title of an article, unless it is in the brackets that explain a citation.
        return before if quotation.start and text[quotation.start - 1] == "(" else None
    has_next = after < len(clusters)
    gap = text[quotation.end : min(starts[after] if has_next else len(text), quotation.end + _FARTHEST_SOURCE)]
    if has_next and clusters[after]["aside"] and len(gap) <= _LONGEST_GAP_AFTER_A_QUOTATION:
        return after
    if _ANOTHER_REFERENCE.search(gap):
        return None
    if before >= 0 and (not clusters[before]["aside"] or _STILL_TO_COME.match(text, clusters[before].end())):
        start = clusters[before].end()
        between = text[start : min(quotation.start, start + _FARTHEST_SOURCE)]
        return before if _is_still_reported(clusters[before], between) else None
    lead = text[max(clusters[before].end() if before >= 0 else 0, quotation.start - _LONGEST_LEAD) : quotation.start]
    if has_next and word_count(gap) <= _MOST_WORDS_BEFORE_ITS_SOURCE and not gives_anothers_words(lead):
        return after
    return None


def _is_still_reported(cluster: re.Match[str], between: str) -> bool:
    """After the words `between` the cluster and a quotation."""
    if word_count(between) > _MOST_WORDS_AFTER_ITS_SOURCE or gives_anothers_words(between):
        return False
    return not _CITED_FOR_ANOTHER.search(cluster.string, max(0, cluster.start() - _FARTHEST_SOURCE), cluster.start())


def gives_anothers_words(lead: str) -> bool:
    """Whether a quotation after `lead` is a statute's, a party's or a lower court's."""
    if _ANOTHER_TEXT.search(lead):
        return True
    return any(voice.role is Role.OTHER and "appeal" not in voice.names for voice in speakers_in(lead))
