"""Sentences in which a slot stands for each citation, and how the slots are cut out of them."""

import re
from collections.abc import Callable
from functools import lru_cache

from entail_core.law.full_citations import PAGE
from entail_core.law.mending import mended
from entail_core.law.pinpoints import PINPOINT
from entail_core.law.voices import REPORTING_VERB
from entail_core.text.cleaning import clean

_MAX_WORDS = 160
_REMEMBERED_TEXTS = 8
"""The citations of one sentence often back the same words."""
_LONGEST_CLAUSE = 70
_LONGEST_LEAD = 300
"""How far before its first slot a cluster can start."""

MARK = "\ue010"
# Stands in for a citation. It looks like a name, so that sentences still break around it.
SLOT = "Cite\ue010"
# A bare pinpoint, `ibid` or a citation without a name is never a subject or an object.
BACK_SLOT = "Back\ue010"
# It has taken in a preposition, as "at para. 9 of Birch" has.
PLACE_SLOT = "Spot\ue010"
ANY_SLOT = r"(?:Cite|Back|Spot)\ue010"
_SIGNAL = (
    r"\b(?:[Ss]ee|[Aa]lso|[Cc]f|e\.g|eg|for (?:example|instance)|generally|and|but|in particular|inter alia|by analogy"
    r"|to (?:that|this) effect|similarly|citing|quoting|cited in|quoted in|aff[’']d|rev[’']d|per|in this regard"
    r"|[Ee]mphasis (?:added|deleted|in original)|dissenting|concurring|[Cc]ompare|in"
    r"|But|[Cc]ontra|however|too|further|with approval|(?:aff|rev)[’']?[dg]|affirmed|reversed|on other grounds|applying"
    r"|(?<=, )(?:following|approving|adopting)(?= Cite)"
    r"|leave to appeal (?:to [\w.]{2,8} )?(?:refused|denied|dismissed)|[Vv]oir|aussi|également|notamment|citant|et"
    r"|par (?:exemple|analogie)|en ce sens)\b\.?"
)
_FILL = rf"(?:{_SIGNAL}|[ ,;])"
_FILL_OR_REMARK = rf"(?:{_FILL}| ?\([^()\ue010]{{0,200}}\))"
_RUN = rf"{ANY_SLOT}(?:{_FILL_OR_REMARK}{{0,16}}{ANY_SLOT}){{0,60}}"
FINITE_VERB = (
    r"\b(?:is|are|was|were|has|have|had|do|does|did|must|may|might|can|cannot|could|should|would|will|shall"
    rf"|requires?|means|applies|involves|includes|depends|{REPORTING_VERB})\b"
)
_INNER_BRACKETS = r"\([^()\ue010]{0,60}\)"
_IN_BRACKETS = (
    rf"[(\[](?:{_FILL}{{0,16}}{_RUN}|(?:[Ss]ee|cf|[Vv]oir)\b(?:[^()\ue010]|{_INNER_BRACKETS}){{0,400}}\ue010"
    # A few words before a citation, such as a judge's name, are no statement. Nor are many without a verb.
    rf"|(?:[^()\[\]\ue010]|{_INNER_BRACKETS}){{0,50}}\ue010"
    rf"|(?:(?! {FINITE_VERB})[^()\[\]\ue010]|{_INNER_BRACKETS}|\[\d{{4}}\]){{0,250}}\ue010)"
    r"(?:[^()\[\]]|\([^()]{0,200}\)|\[[^\[\]]{0,60}\]){0,600}(?:[)\]]|(?=\.$))"
)
_SENTENCE_END = r"(?<=[a-z]{3}|..[\d)\ue010])(?<!para)(?=\.(?: [A-Z“]|[”\"]))|(?=\.?[”\"]?$)(?<!:)"
_REST_OF_THE_SENTENCE = rf"(?:[^“”\"()]|\((?:[^()]|{_INNER_BRACKETS}){{0,300}}\)){{0,700}}?(?:{_SENTENCE_END}|(?=\)))"
_DASH = r" [-–—](?= )|(?<! )—"
_AFTER_SEE = (
    rf"(?:[:;,]|{_DASH}|^|(?<=[.”’\"»])) ?(?:and |[Bb]ut )?(?:[Ss]ee|[Cc]f|[Vv]oir)\b"
    rf"(?=[^\ue010]{{0,160}}\ue010){_REST_OF_THE_SENTENCE}"
)
_ENDING_A_CLAUSE = (
    rf"(?:[:;]|{_DASH}|^|(?<=[.”\"»])|,(?= see\b)){_FILL}{{0,16}}{_RUN}{_FILL_OR_REMARK}{{0,8}}"
    rf"(?:(?:; (?:and |but )?(?:see|cf)\b{_REST_OF_THE_SENTENCE})|(?=[.;)]|$)|(?:per|for the) [^\ue010]{{0,80}}$)"
)
# A list of sources may hold any words, such as a book's title or a name that was not read, but it opens with no clause.
_LIST_OF_SOURCES = (
    rf"[:;] (?!In |At )(?=[A-Z]|(?:per|citing|quoting|e\.?g)\b)(?:(?! {FINITE_VERB}| in [CBS])[^“\"():;\ue010]"
    rf"|{_INNER_BRACKETS}){{0,160}}\ue010"
    rf"(?!,? (?:and |but )?(?!cited|quoted|applied|approved|followed){FINITE_VERB})"
    rf"{_REST_OF_THE_SENTENCE}"
)
_PART_OF_THE_SENTENCE = (
    r"(?P<first_comma>, )?(?P<preposition>\b(?:[Ii]n|[Aa]t|[Dd]ans) )?"
    r"(?P<article>\b[Tt]he (?:(?:\w+ )?case of )?|\b[Ll][’'](?:arrêt|affaire) )?"
    rf"{_RUN}(?P<comma>,)?"
)
# Most places fail this at once.
_MAY_START = r"(?:(?=[(\[:;,]| [-–—]|[—IiAaDdTtLlCBS])|^|(?<=[.”’\"»]))(?<![a-z](?=[a-z]))"
_CLUSTER = re.compile(
    rf"{_MAY_START}(?:(?P<aside>{_IN_BRACKETS}|{_AFTER_SEE}|{_ENDING_A_CLAUSE}|{_LIST_OF_SOURCES})"
    rf"|{_PART_OF_THE_SENTENCE})"
)
# A case that is the subject or an object of its sentence leaves a hole, which these words fill.
_STAND_IN = "that case"
_TAKES_AN_OBJECT = re.compile(r"\b(?:[a-z]+|Since|After|Before|Under|Following|Applying|Unlike|Like|From|To|By) $")
_NAMES_A_DECISION = re.compile(
    r"\b(?:case|decision|judgment|appeal|authority|arrêt|affaire|see|also|and|or|your|its|his|her) $"
)
_AWAITS_A_PLACE = re.compile(
    r"\b(?:be|is|are|was|were|been)(?: \w+ly)? (?:\w+ed|found|set out|said|made|given|seen|apparent|clear) $"
)
_IS_COMPLETE = re.compile(
    rf"(?:^|\b(?:And|But|Thus|So|Yet|Then|and|but|that|Court|court|[A-Z]\w+ [A-Z]{{1,3}}|J\.(?:A\.)?|(?:Lord|Lady) \w+)"
    rf"|\b[Aa]s [^,]{{1,60}} (?:{REPORTING_VERB}|it)) ?$"
)
_ENDS_IN_A_PHRASE = re.compile(r", \w+$")
_PREDICATE = re.compile(r" (?!(?:the|an?|it|this|he|she|they|where)\b)[a-z]")
_GOES_STRAIGHT_ON = re.compile(rf" (?:that|{REPORTING_VERB})\b")
_VERB_FOLLOWS = re.compile(
    rf" (?:{FINITE_VERB}|(?:supports?|shows?|establishes|discusses|[a-z]{{3,}}ed)\b)(?! by| above)"
)
_IN_A_REMARK = re.compile(rf", (?:which|who|[a-z]+(?:ed|ing)|as [^,]{{1,40}} {REPORTING_VERB})\b[^,]*$")
_AS_SAID = re.compile(rf", as [^,]{{1,40}} {REPORTING_VERB} $")
_MAY_HOLD_A_PINPOINT = re.compile(r"[Pp]ar(?:a|s?\.? ?[\d\[])|[¶§]|\[ ?\d|t pp?\b")
_OF_A_STATUTE = (
    r"(?:thereof|of (?:th(?:e|at|is) )?(?:(?i:clause|article|schedule|annex|section|directive|regulation|rule)"
    r"|(?:[A-Z]\w+ ){0,5}(?:Act|Code|Law|Rules)\b)|of the [A-Z][a-z]?[A-Z]+\b(?![’']| [a-z]*(?:judgment|decision)))"
)
_STRAY_PINPOINT = re.compile(
    rf"(?=[AaIiPp¶§\[])(?:(?P<preposition>\b(?:[Aa]t|[Ii]n|aux?) )?(?>{PINPOINT})"
    # A statute's paragraph is a part of the statement.
    rf"(?![\d, ]{{0,12}}(?:and \d+ )?(?:\(\w+\),? )?{_OF_A_STATUTE})"
    rf"|(?P<page>\b[Aa]t pp?\.? ?{PAGE}(?:(?:,| and) {PAGE})?(?![\w:])))"
    r"(?:,? (?P<place>above|below)\b|(?P<of> of ))?"
)
_AWAITS_A_NOUN = re.compile(r"\b(?:to|of|from|by|on|with|under|between) $")
_EXAMPLES_FOLLOW = ("for example", "for instance", "inter alia", "in particular")
_LINKING_WORDS = (" that", " where", " which", " and", " but", " when", " because")
_SLOT = re.compile(ANY_SLOT)
_ONLY_SIGNALS = re.compile(_SIGNAL)
WORD = re.compile(r"[^\W\d_]{2,}")
OWN_NUMBER = re.compile(r"^[“\"‘']?(?:\[?\d{1,3}\]?(?:\.? |(?=\.\.\.|…)))(?=[A-Z.…\[])|(?<=[.”\"] )\d{1,3}\. (?=[A-Z])")
_END_OF_A_CLAUSE = re.compile(r"(?<=[a-z)”]{2})(?:[.?][”\"]?(?= [A-Z“])|;)")


def clusters_in(text: str) -> list[re.Match[str]]:
    """The citations that stand together. One whose group `aside` is set is no part of its sentence's grammar."""
    clusters: list[re.Match[str]] = []
    position = 0
    while (slot := text.find(MARK, position)) >= 0:
        cluster = _CLUSTER.search(text, max(position, slot - _LONGEST_LEAD))
        if cluster is None:
            break
        clusters.append(cluster)
        position = cluster.end()
    return clusters


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def without_citations(text: str) -> str:
    """As whole sentences, without any pinpoint."""
    text = _with_clusters_as(_with_slots_for_pinpoints(OWN_NUMBER.sub("", text)), _filling)
    return mended(_shortened(clean(text)))


def as_quoted(text: str) -> str:
    """Quoted words, with an ellipsis for each citation that was among them, and for an end that is cut off."""
    whole = " ".join(_with_clusters_as(OWN_NUMBER.sub("", text), lambda _: " … ").split())
    shortened = _shortened(whole)
    return whole.strip(" …") if shortened == whole else f"{shortened.strip(' …')} …"


def words_beside_citations(text: str) -> int:
    return word_count(_with_clusters_as(_with_slots_for_pinpoints(text), lambda _: " "))


def word_count(text: str) -> int:
    """Without slots and signals."""
    return len(WORD.findall(_ONLY_SIGNALS.sub("", _SLOT.sub("", text))))


def _with_clusters_as(text: str, filling: Callable[[re.Match[str]], str]) -> str:
    pieces, position = [], 0
    for cluster in clusters_in(text):
        pieces += [text[position : cluster.start()], filling(cluster)]
        position = cluster.end()
    return "".join(pieces) + text[position:]


def _with_slots_for_pinpoints(text: str) -> str:
    """Those that belong to no case are then cut out as the others are."""
    return _STRAY_PINPOINT.sub(_for_a_pinpoint, text) if _MAY_HOLD_A_PINPOINT.search(text) else text


def _for_a_pinpoint(pinpoint: re.Match[str]) -> str:
    """ "At paragraph 9 of the award" becomes "In the award"."""
    has_a_preposition = pinpoint["preposition"] or pinpoint["page"]
    before = pinpoint.string[max(0, pinpoint.start() - _LONGEST_CLAUSE) : pinpoint.start()]
    follows_a_word = before[-2:].strip().isalpha()
    if before.rfind("(") > before.rfind(")") and not follows_a_word:
        return BACK_SLOT + (pinpoint["of"] or "")
    if pinpoint["of"]:
        words = "in " if has_a_preposition else "a part of "
        return words.capitalize() if pinpoint[0][0].isupper() else words
    if not has_a_preposition:
        return "that passage" if _AWAITS_A_NOUN.search(before) else BACK_SLOT
    return pinpoint["place"] if pinpoint["place"] and follows_a_word else BACK_SLOT


def _filling(cluster: re.Match[str]) -> str:
    """What takes a cluster's place, so that the sentence stays whole."""
    if cluster["aside"]:
        return " "
    text, comma = cluster.string, cluster["comma"] or ""
    before = text[max(0, cluster.start() - _LONGEST_CLAUSE) : cluster.start()]
    goes_straight_on = _GOES_STRAIGHT_ON.match(text, cluster.end())
    if comma and cluster["first_comma"] and before.endswith(_LINKING_WORDS):
        return ""
    if before.rstrip().endswith(_EXAMPLES_FOLLOW) and cluster[0].lstrip(", ").startswith(SLOT):
        return f"{cluster['first_comma'] or ''}{_STAND_IN}{comma}"
    if comma and _VERB_FOLLOWS.match(text, cluster.end()) and not _IN_A_REMARK.search(before):
        # The comma only closed the citation, as in "Birch, at para. 9, requires notice".
        return "" if cluster["first_comma"] else _stand_in(cluster, before)
    if cluster["first_comma"]:
        # Two commas around it go with it, unless the first one also ends a phrase, as in "However, in Birch, ...".
        return " " if goes_straight_on and (comma or not _ENDS_IN_A_PHRASE.search(before)) else ", "
    if stand_in := _stand_in(cluster, before):
        return stand_in + comma
    if not before.strip() or goes_straight_on or before.endswith(("And ", "But ", " and ", " but ", " that ")):
        return " "
    # In "as Elm J. said in Birch (at para 9) notice is owed", the pinpoint stood for the clause's closing comma.
    return ", " if comma or _AS_SAID.search(before) else " "


def _stand_in(cluster: re.Match[str], before: str) -> str:
    """Empty where the sentence is whole without the cluster."""
    preposition = (cluster["preposition"] or "").lower()
    is_named = cluster[0].startswith(SLOT, len(cluster["article"] or ""))
    introduces_a_quotation = cluster.string.startswith(":", cluster.end()) and (preposition or not is_named)
    if introduces_a_quotation or cluster[0].startswith(PLACE_SLOT):
        return f"in {_STAND_IN}" if _AWAITS_A_PLACE.search(before) else ""
    if preposition:
        is_needed = not _IS_COMPLETE.search(before) and not _GOES_STRAIGHT_ON.match(cluster.string, cluster.end())
        return f"in {_STAND_IN}" if is_needed and preposition == "in " and before[-2:-1].isalpha() else ""
    if not is_named:
        return ""
    if not before:
        return _STAND_IN.capitalize() if _PREDICATE.match(cluster.string, cluster.end()) else ""
    if _TAKES_AN_OBJECT.search(before) and not _NAMES_A_DECISION.search(before):
        return _STAND_IN
    return ""


def _shortened(text: str) -> str:
    """A long block is cut at the end of a sentence, if it has one."""
    words = text.split()
    if len(words) <= _MAX_WORDS:
        return text
    text = " ".join(words[:_MAX_WORDS])
    last_end = max((end.end() for end in _END_OF_A_CLAUSE.finditer(text, len(text) // 3)), default=len(text))
    return text[:last_end]
