"""The statement that each citation backs, with every citation cut out so that the answer cannot leak into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from entail_core.law.citations import Found
from entail_core.law.full_citations import Citation
from entail_core.law.pinpoints import PINPOINT
from entail_core.text.cleaning import clean
from entail_core.text.sentences import split_sentences
from entail_core.text.vocabulary import STOP_WORDS

_FEWEST_TERMS = 2
"""Less substance than this is no statement."""
_MAX_WORDS = 160
_WHOLE_CLAUSE_WORDS = 10
_SELF_CONTAINED_WORDS = 8
_SELF_CONTAINED_TERMS = 3
_LONG_SENTENCE_WORDS = 70

# Stands in for a citation. It looks like a name, so that sentences still break around it.
_SLOT = "Cite\ue010"
_SIGNAL = (
    r"\b(?:[Ss]ee|[Aa]lso|[Cc]f|e\.g|eg|for (?:example|instance)|generally|and|but|in particular|inter alia|by analogy"
    r"|to (?:that|this) effect|similarly|citing|quoting|cited in|quoted in|aff[’']d|rev[’']d|per|in this regard"
    r"|[Ee]mphasis (?:added|deleted|in original)|dissenting|concurring|[Cc]ompare|in)\b\.?"
)
_FILL = rf"(?:{_SIGNAL}|[ ,;])"
_FILL_OR_REMARK = rf"(?:{_FILL}| ?\([^()\ue010]{{0,200}}\))"
_RUN = rf"{_SLOT}(?:{_FILL_OR_REMARK}{{0,16}}{_SLOT}){{0,60}}"
_IN_BRACKETS = (
    rf"[(\[](?:{_FILL}{{0,16}}{_RUN}|(?:[Ss]ee|cf)\b[^()\ue010]{{0,200}}\ue010)"
    r"(?:[^()\[\]]|\([^()]{0,200}\)|\[\d{4}\]){0,600}[)\]]"
)
_AFTER_SEE = (
    r"(?:[:;,]| [-–—]|^|(?<=[.”\"])) ?(?:and |but )?(?:[Ss]ee|[Cc]f)\b"
    r"(?=[^\ue010]{0,160}\ue010)[^“\"]{1,700}$(?<!:)"
)
_ENDING_A_CLAUSE = (
    rf"(?:[:;]|^|(?<=[.”\"])|,(?= see\b)){_FILL}{{0,16}}{_RUN}{_FILL_OR_REMARK}{{0,8}}"
    r"(?:(?=[.;)]|$)|(?:per|for the) [^\ue010]{0,80}$)"
)
_PART_OF_THE_SENTENCE = rf"(?:\b(?:[Ii]n|[Aa]t|of|by|from) (?:the )?)?{_RUN},?"
# Citations that stand together. An aside is no part of its sentence's grammar.
_CLUSTER = re.compile(rf"(?P<aside>{_IN_BRACKETS}|{_AFTER_SEE}|{_ENDING_A_CLAUSE})|{_PART_OF_THE_SENTENCE}")
_STRAY_PINPOINT = re.compile(rf"(?:\b(?:[Aa]t|[Ii]n) )?{PINPOINT}")
_OWN_NUMBER = re.compile(r"^[“\"‘']?(?:\[?\d{1,3}\]?\.? )(?=[A-Z.…\[])|(?<=[.”\"] )\d{1,3}\. (?=[A-Z])")
_SEMICOLON = re.compile(r"; (?=[a-z(])")
_STILL_TO_COME = re.compile(r"[,:]? (?:that\b|[“\"])")
_WORD = re.compile(r"[^\W\d_]{2,}")
_EMPTY_WORDS = STOP_WORDS | frozenset(
    """above accepted adopted again agreed all applied approach approval approved below case cases cited concurring
    considered court decision described discussed dissenting earlier effect endorsed explained expressly further held
    illustration judgment judgments later made majority members more noted observations observed opinion other out
    paragraph passage point pointed principle principles quoted recent recently referred relevant said same see set
    similar speech stated summarised summarized""".split()
)
_ONLY_SIGNALS = re.compile(_SIGNAL)


@dataclass(frozen=True)
class _Sentence:
    text: str
    line: int


def statements(found: Found) -> Iterator[tuple[Citation, str]]:
    """Each use of a citation in the paragraph, with its statement; that is empty where there is none."""
    cut = [citation for citation in found.citations if citation.is_a_use or citation.pinpoint or citation.name]
    if not any(citation.is_a_use for citation in cut):
        return
    edges = [0, *(edge for citation in cut for edge in (citation.start, citation.end)), len(found.text)]
    text = found.text.replace(_SLOT[-1], " ")
    masked = _SLOT.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    lines = masked.split("\n")
    sentences = [_Sentence(text, number) for number, line in enumerate(lines) for text in _sentences(line)]
    waiting = iter(cut)
    for index, sentence in enumerate(sentences):
        clusters = list(_CLUSTER.finditer(sentence.text))
        for place, cluster in enumerate(clusters):
            statement = _statement(sentences, index, lines, clusters, place)
            for _ in range(cluster[0].count(_SLOT)):
                if (citation := next(waiting)).is_a_use:
                    yield citation, statement if substance(statement) >= _FEWEST_TERMS else ""


def substance(statement: str) -> int:
    """How many of its words say something, and do not just name a judge or report that a thing was said."""
    return sum(word.islower() and word not in _EMPTY_WORDS for word in _WORD.findall(statement))


def _sentences(line: str) -> list[str]:
    """Punkt's, but a sentence that only cites stays with the one that it backs."""
    sentences: list[str] = []
    for sentence in split_sentences(line):
        if sentences and len(sentences[-1]) < 2000 and (sentence[0].islower() or _only_cites(sentence)):
            sentences[-1] += f" {sentence}"
        else:
            sentences.append(sentence)
    return sentences


def _only_cites(text: str) -> bool:
    return _SLOT in text and not text.endswith(":") and _word_count(_without_citations(text[:2000])) < 3


def _statement(
    sentences: list[_Sentence], index: int, lines: list[str], clusters: list[re.Match[str]], place: int
) -> str:
    sentence, cluster = sentences[index], clusters[place]
    text, line = sentence.text, sentence.line
    start, end = max(0, cluster.start() - 1500), cluster.end() + 1500
    introduces = text.endswith((":", ":-")) and line + 1 < len(lines)
    if introduces and (not cluster["aside"] or _word_count(_without_citations(text[cluster.end() : end])) < 8):
        return _without_citations(_quotation(lines, line + 1))
    if cluster["aside"]:
        start, end = _clause(text, clusters, place, start, end)
    own = _without_citations(text[start:end])
    opens_line = index == 0 or sentences[index - 1].line != line
    closes_line = index + 1 == len(sentences) or sentences[index + 1].line != line
    if cluster["aside"] and closes_line and line and cluster[0].startswith("[") and lines[line - 1].endswith(":"):
        return _without_citations(lines[line][:3000])
    # "But it may do so: Birch, at para. 9" needs the sentence before it.
    if substance(own) >= _SELF_CONTAINED_TERMS:
        return own
    if index and (cluster["aside"] or _only_cites(text)):
        before = lines[sentences[index - 1].line][-3000:] if opens_line else sentences[index - 1].text[-3000:]
        return _without_citations(f"{before} {own}")
    return own


def _clause(text: str, clusters: list[re.Match[str]], place: int, start: int, end: int) -> tuple[int, int]:
    """An aside backs what stands before it: back to the last aside, or in a long list to the last semicolon."""
    cluster = clusters[place]
    cuts = [earlier.end() for earlier in clusters[max(0, place - 3) : place] if earlier["aside"]]
    if _word_count(text[start : cluster.start()]) > _LONG_SENTENCE_WORDS:
        cuts += [semicolon.end() for semicolon in _SEMICOLON.finditer(text, start, cluster.start())]
    for cut in sorted((cut for cut in cuts if cut > start), reverse=True):
        if _word_count(text[cut : cluster.start()]) >= _WHOLE_CLAUSE_WORDS:
            start = cut
            break
    # In "she observed (para. 9) that ...", the statement is still to come.
    is_whole = _word_count(text[start : cluster.start()]) >= _WHOLE_CLAUSE_WORDS
    return start, cluster.end() if is_whole and not _STILL_TO_COME.match(text, cluster.end()) else end


def _quotation(lines: list[str], first: int) -> str:
    """The block that a colon introduces. A short first line, or one that ends in a colon, runs on."""
    block = lines[first][:3000]
    for line in lines[first + 1 : first + 6]:
        if _word_count(block) >= _SELF_CONTAINED_WORDS and not block.endswith((":", ";", ",", " and", " or")):
            break
        block += " " + _OWN_NUMBER.sub("", line[:3000])
    return block


def _without_citations(text: str) -> str:
    text = _STRAY_PINPOINT.sub("", _CLUSTER.sub(" ", _OWN_NUMBER.sub("", text))).replace("\ue010", "")
    text = re.sub(r"[(\[](?:[ ,;.]|see|at){0,8}[)\]]", "", clean(text))
    text = re.sub(r" ?[,;:]? ?([,;:.])(?= |$)", r"\1", " ".join(text.split()[:_MAX_WORDS]))
    return re.sub(r"(?<!\.)\.\.$", ".", text.lstrip(" ,;:.)"))


def _word_count(text: str) -> int:
    return len(_WORD.findall(_ONLY_SIGNALS.sub("", text.replace(_SLOT, ""))))
