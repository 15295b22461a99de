"""The statement that each citation backs, with every citation cut out so that the answer cannot leak into it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from entail_core.law.citations import Found
from entail_core.law.full_citations import Citation
from entail_core.law.mending import mended
from entail_core.law.pinpoints import PINPOINT
from entail_core.law.quotations import Quotation, quotations_in, without_marks
from entail_core.law.sentences import sentences_of
from entail_core.law.voices import REPORTING_VERB
from entail_core.text.cleaning import clean
from entail_core.text.vocabulary import STOP_WORDS

_FEWEST_TERMS = 2
"""Less substance than this is no statement."""
_MAX_WORDS = 160
_WHOLE_CLAUSE_WORDS = 10
_SELF_CONTAINED_WORDS = 8
_SELF_CONTAINED_TERMS = 3
_LONG_SENTENCE_WORDS = 70
_FEWEST_WORDS_BESIDE_CITATIONS = 3
_MOST_LINES_OF_A_BLOCK = 6
_MOST_EARLIER_ASIDES = 3
_REACH = 1500
"""A statement lies within this many characters of its citation."""
_LONGEST_TEXT = 3000
_LONGEST_VERB = 20
_LONGEST_CLAUSE = 70
_LONGEST_GAP_AFTER_A_QUOTATION = 3

_MARK = "\ue010"
# Stands in for a citation. It looks like a name, so that sentences still break around it.
_SLOT = "Cite\ue010"
# A bare pinpoint or `ibid` is never a subject or an object.
_BACK_SLOT = "Back\ue010"
_ANY_SLOT = r"(?:Cite|Back)\ue010"
_SIGNAL = (
    r"\b(?:[Ss]ee|[Aa]lso|[Cc]f|e\.g|eg|for (?:example|instance)|generally|and|but|in particular|inter alia|by analogy"
    r"|to (?:that|this) effect|similarly|citing|quoting|cited in|quoted in|aff[’']d|rev[’']d|per|in this regard"
    r"|[Ee]mphasis (?:added|deleted|in original)|dissenting|concurring|[Cc]ompare|in"
    r"|But|[Cc]ontra|however|too|further|with approval|(?:aff|rev)[’']?[dg]|affirmed|reversed|on other grounds|applying"
    r"|leave to appeal (?:to [\w.]{2,8} )?(?:refused|denied|dismissed)|[Vv]oir|aussi|également|notamment|citant|et"
    r"|par (?:exemple|analogie)|en ce sens)\b\.?"
)
_FILL = rf"(?:{_SIGNAL}|[ ,;])"
_FILL_OR_REMARK = rf"(?:{_FILL}| ?\([^()\ue010]{{0,200}}\))"
_RUN = rf"{_ANY_SLOT}(?:{_FILL_OR_REMARK}{{0,16}}{_ANY_SLOT}){{0,60}}"
_IN_BRACKETS = (
    rf"[(\[](?:{_FILL}{{0,16}}{_RUN}|(?:[Ss]ee|cf|[Vv]oir|(?:at )?paras?)\b"
    r"(?:[^()\ue010]|\([^()\ue010]{0,60}\)){0,200}\ue010)"
    r"(?:[^()\[\]]|\([^()]{0,200}\)|\[[^\[\]]{0,60}\]){0,600}[)\]]"
)
_AFTER_SEE = (
    r"(?:[:;,]| [-–—]|^|(?<=[.”\"»])) ?(?:and |[Bb]ut )?(?:[Ss]ee|[Cc]f|[Vv]oir)\b"
    r"(?=[^\ue010]{0,160}\ue010)[^“\"]{1,700}$(?<!:)"
)
_ENDING_A_CLAUSE = (
    rf"(?:[:;]|^|(?<=[.”\"»])|,(?= see\b)){_FILL}{{0,16}}{_RUN}{_FILL_OR_REMARK}{{0,8}}"
    r"(?:(?=[.;)]|$)|(?:per|for the) [^\ue010]{0,80}$)"
)
_PART_OF_THE_SENTENCE = (
    r"(?P<first_comma>, )?(?P<preposition>\b(?:[Ii]n|[Aa]t|[Dd]ans) (?:the (?:case of )?|l[’'](?:arrêt|affaire) )?)?"
    rf"{_RUN}(?P<comma>,)?"
)
# Citations that stand together. An aside is no part of its sentence's grammar.
_CLUSTER = re.compile(rf"(?P<aside>{_IN_BRACKETS}|{_AFTER_SEE}|{_ENDING_A_CLAUSE})|{_PART_OF_THE_SENTENCE}")
# A case that is the subject or an object of its sentence leaves a hole, which these words fill.
_STAND_IN = "that case"
_TAKES_AN_OBJECT = re.compile(
    r"\b(?:of|by|from|to|on|with|under|since|after|before|between|than|unlike|like|following|applie[ds]|apply(?:ing)?"
    r"|followed|distinguish(?:ed)?|overruled?|cite[ds]|considered|that|is|was) (?:the )?$",
    re.IGNORECASE,
)
_SUPPORTS_WITHOUT_QUOTING = frozenset({"see also", "see generally", "see by analogy", "cf", "but see", "contra"})
_STRAY_PINPOINT = re.compile(
    rf"(?=[AaIiPp¶§\[])(?:\b(?:[Aa]t|[Ii]n|aux?) )?{PINPOINT}"
    # A statute's paragraph is a part of the statement.
    r"(?![\d, ]{0,12}(?:and \d+ )?(?:\(\w+\) )?of (?:Clause|Article|Schedule|Annex|[Ss]ection))"
    r"(?:,? (?:above|below)\b| of (?:his|her|their) \w+)?"
)
_OWN_NUMBER = re.compile(r"^[“\"‘']?(?:\[?\d{1,3}\]?\.? )(?=[A-Z.…\[])|(?<=[.”\"] )\d{1,3}\. (?=[A-Z])")
_PREDICATE = re.compile(r" (?!(?:the|an?|it|this|he|she|they|where)\b)[a-z]")
_END_OF_A_CLAUSE = re.compile(r"(?<=[a-z)”]{2})(?:[.?][”\"]?(?= [A-Z“])|;)")
_GOES_STRAIGHT_ON = re.compile(rf" (?:that|{REPORTING_VERB})\b")
_AS_SAID = re.compile(rf", as [^,]{{1,40}} {REPORTING_VERB} $")
_REFERS_BACK = re.compile(r"(?:For )?(?:[Tt]h(?:is|at|ese|ose)|The same) (?![Cc]ourt|case)")
_SUBORDINATE = re.compile(r"(?:^(?:Although|While|Since|If)|that,? (?:although|while|since|if)) [^,]{0,300}$")
_SEMICOLON = re.compile(r"; (?=[a-z(])")
_STILL_TO_COME = re.compile(r"[,:]? (?:that\b|que\b|[“\"«])")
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
class Statement:
    fragment: str
    """Empty where the citation backs no statement."""
    sentence: str
    """As it is written, with its citations."""
    quotations: tuple[str, ...]


@dataclass(frozen=True)
class _Sentence:
    text: str
    """With slots for its citations."""
    line: int
    citations: list[Citation]


def statements(found: Found) -> Iterator[tuple[Citation, Statement]]:
    """Each use of a citation in the paragraph, with its statement."""
    cut = [citation for citation in found.citations if _is_cut_out(citation)]
    if any(citation.is_a_use for citation in cut):
        yield from _Paragraph(found.text.replace(_MARK, " "), cut).statements()


def substance(statement: str) -> int:
    """How many of its words say something, and do not just name a judge or report that a thing was said."""
    return sum(word.islower() and word not in _EMPTY_WORDS for word in _WORD.findall(statement))


def _is_cut_out(citation: Citation) -> bool:
    """A mere mention of a case is a part of the statement."""
    return citation.is_a_use or bool(citation.pinpoint) or (citation.form == "full" and bool(citation.name))


class _Paragraph:
    def __init__(self, text: str, citations: list[Citation]) -> None:
        self._text = text
        pieces, position = [], 0
        for citation in citations:
            pieces += [text[position : citation.start], _BACK_SLOT if citation.form == "back" else _SLOT]
            position = citation.end
        self._lines = ("".join(pieces) + text[position:]).split("\n")
        self._sentences: list[_Sentence] = []
        waiting = iter(citations)
        for number, line in enumerate(self._lines):
            # A line without citations is only ever used whole.
            for sentence in _sentences(line) if _MARK in line else [line]:
                self._sentences.append(_Sentence(sentence, number, list(islice(waiting, sentence.count(_MARK)))))

    def statements(self) -> Iterator[tuple[Citation, Statement]]:
        for index, sentence in enumerate(self._sentences):
            if not any(citation.is_a_use for citation in sentence.citations):
                continue
            clusters = list(_CLUSTER.finditer(sentence.text))
            quoted = _quotations_by_cluster(sentence.text, clusters)
            written = self._as_written(sentence)
            waiting = iter(sentence.citations)
            for place, cluster in enumerate(clusters):
                citations = list(islice(waiting, cluster[0].count(_MARK)))
                block = self._block(index, cluster, citations)
                fragment = _without_citations(block) if block else self._fragment(index, clusters, place)
                quotations = [without_marks(fragment)] if block else [_as_quoted(words) for words in quoted[place]]
                if substance(fragment) < _FEWEST_TERMS:
                    fragment = ""
                for citation in citations:
                    if citation.is_a_use:
                        is_quoted = _is_quoted_from(citation, citations)
                        yield (
                            citation,
                            Statement(fragment, written, tuple(filter(None, quotations if is_quoted else ()))),
                        )

    def _as_written(self, sentence: _Sentence) -> str:
        written = (self._text[citation.start : citation.end] for citation in sentence.citations)
        return re.sub(_ANY_SLOT, lambda _: next(written), sentence.text).replace("\n", " ")[:_LONGEST_TEXT]

    def _block(self, index: int, cluster: re.Match[str], citations: list[Citation]) -> str:
        """The block quotation that the cluster introduces or closes, if any."""
        sentence, lines = self._sentences[index], self._lines
        text, line = sentence.text, sentence.line
        if line + 1 < len(lines) and _introduces(text, lines[line + 1]):
            rest = text[cluster.end() : cluster.end() + _REACH]
            if not cluster["aside"] or _word_count(_without_citations(rest)) < _SELF_CONTAINED_WORDS:
                return _block_from(lines, line + 1)
        closes_line = index + 1 == len(self._sentences) or self._sentences[index + 1].line != line
        is_bracketed = cluster["aside"] and closes_line and cluster[0].startswith("[")
        if citations and citations[0].closes_a_quotation and closes_line:
            return lines[line][:_LONGEST_TEXT] if _word_count(lines[line]) else lines[line - 1][:_LONGEST_TEXT]
        return lines[line][:_LONGEST_TEXT] if is_bracketed and line and lines[line - 1].endswith(":") else ""

    def _fragment(self, index: int, clusters: list[re.Match[str]], place: int) -> str:
        sentence, cluster = self._sentences[index], clusters[place]
        start, end = max(0, cluster.start() - _REACH), cluster.end() + _REACH
        if cluster["aside"]:
            start, end = _clause(sentence.text, clusters, place, start, end)
        fragment = _without_citations(sentence.text[start:end])
        if not index or not _leans_on_the_last_sentence(fragment, sentence.text, bool(cluster["aside"])):
            return fragment
        previous = self._sentences[index - 1]
        before = previous.text if previous.line == sentence.line else self._lines[previous.line]
        return _without_citations(f"{_without_citations(before[-_LONGEST_TEXT:])} {fragment}")


def _sentences(line: str) -> list[str]:
    """A sentence that only cites stays with the one that it backs."""
    sentences: list[str] = []
    for sentence in sentences_of(line):
        if sentences and len(sentences[-1]) < _REACH and (sentence[0].islower() or _only_cites(sentence)):
            sentences[-1] += f" {sentence}"
        else:
            sentences.append(sentence)
    return sentences


def _only_cites(text: str) -> bool:
    if _MARK not in text or text.endswith(":"):
        return False
    return _word_count(_STRAY_PINPOINT.sub("", _CLUSTER.sub(" ", text[:_REACH]))) < _FEWEST_WORDS_BESIDE_CITATIONS


def _leans_on_the_last_sentence(fragment: str, sentence: str, is_an_aside: bool) -> bool:
    """As do "But it may do so: Birch, at para. 9" and "That view was repeated in Birch"."""
    if _REFERS_BACK.match(fragment):
        return substance(fragment) <= _SELF_CONTAINED_TERMS
    return substance(fragment) < _SELF_CONTAINED_TERMS and (is_an_aside or _only_cites(sentence))


def _introduces(sentence: str, next_line: str) -> bool:
    return sentence.endswith((":", ":-")) or (sentence.endswith((",", "that")) and next_line.startswith(("“", '"')))


def _clause(text: str, clusters: list[re.Match[str]], place: int, start: int, end: int) -> tuple[int, int]:
    """An aside backs what stands before it: back to the last aside, or in a long list to the last semicolon."""
    cluster = clusters[place]
    cuts = [earlier.end() for earlier in clusters[max(0, place - _MOST_EARLIER_ASIDES) : place] if earlier["aside"]]
    if _word_count(text[start : cluster.start()]) > _LONG_SENTENCE_WORDS:
        cuts += [semicolon.end() for semicolon in _SEMICOLON.finditer(text, start, cluster.start())]
    for cut in sorted((cut for cut in cuts if cut > start), reverse=True):
        if _word_count(text[cut : cluster.start()]) >= _WHOLE_CLAUSE_WORDS:
            start = cut
            break
    # In "she observed (para. 9) that ...", the statement is still to come.
    is_whole = _word_count(text[start : cluster.start()]) >= _WHOLE_CLAUSE_WORDS
    awaits_its_main_clause = text.startswith(", ", cluster.end()) and _SUBORDINATE.search(text, start, cluster.start())
    if is_whole and not awaits_its_main_clause and not _STILL_TO_COME.match(text, cluster.end()):
        return start, cluster.end()
    return start, end


def _block_from(lines: list[str], first: int) -> str:
    """The block that a colon introduces. A short first line, or one that ends in a colon, runs on."""
    block = lines[first][:_LONGEST_TEXT]
    for line in lines[first + 1 : first + _MOST_LINES_OF_A_BLOCK]:
        if _word_count(block) >= _SELF_CONTAINED_WORDS and not block.endswith((":", ";", ",", " and", " or")):
            break
        block += " " + _OWN_NUMBER.sub("", line[:_LONGEST_TEXT])
    return block


def _quotations_by_cluster(text: str, clusters: list[re.Match[str]]) -> list[list[str]]:
    quoted: list[list[str]] = [[] for _ in clusters]
    starts = [cluster.start() for cluster in clusters]
    for quotation in quotations_in(text):
        place = _source_of(quotation, clusters, starts)
        if place is not None:
            quoted[place].append(quotation.words)
    return quoted


def _source_of(quotation: Quotation, clusters: list[re.Match[str]], starts: list[int]) -> int | None:
    """The aside right after it, or else the case that the sentence has been reporting, or else the next citation."""
    before = bisect_right(starts, quotation.start) - 1
    after = bisect_left(starts, quotation.end)
    if before >= 0 and clusters[before].end() >= quotation.end:
        # In an aside it is the title of an article, unless it is in the brackets that explain a citation.
        return before if quotation.start and clusters[before].string[quotation.start - 1] == "(" else None
    has_next = after < len(clusters)
    if has_next and clusters[after]["aside"] and starts[after] - quotation.end <= _LONGEST_GAP_AFTER_A_QUOTATION:
        return after
    if before >= 0 and (
        not clusters[before]["aside"] or _STILL_TO_COME.match(clusters[before].string, clusters[before].end())
    ):
        return before
    return after if has_next else None


def _is_quoted_from(citation: Citation, cluster: list[Citation]) -> bool:
    """Of a list, the first has the quoted words. So has a case that it is said to quote, or to be quoted in."""
    if citation is cluster[0]:
        return citation.signal not in _SUPPORTS_WITHOUT_QUOTING
    return citation.signal in ("quoting", "quoted in")


def _as_quoted(words: str) -> str:
    """A citation inside a quotation is left out of it, as an ellipsis."""
    return re.sub(_ANY_SLOT, "…", words)


def _without_citations(text: str) -> str:
    text = _OWN_NUMBER.sub("", text)
    if _MARK in text:
        text = _CLUSTER.sub(_filling, text).replace(_MARK, "")
    return mended(_shortened(clean(_STRAY_PINPOINT.sub("", text))))


def _filling(cluster: re.Match[str]) -> str:
    """What takes a cluster's place, so that the sentence stays whole."""
    if cluster["aside"]:
        return " "
    before = cluster.string[max(0, cluster.start() - _LONGEST_VERB) : cluster.start()]
    comma = cluster["comma"] or ""
    if cluster["first_comma"]:
        # Two commas around it go with it, unless the first one also ends a phrase, as in "However, in Birch, ...".
        return " " if _GOES_STRAIGHT_ON.match(cluster.string, cluster.end()) and comma else ", "
    if not cluster["preposition"] and cluster[0].startswith(_SLOT):
        if _TAKES_AN_OBJECT.search(before):
            return _STAND_IN.removeprefix("that " if before.endswith("the ") else "") + comma
        if not before and _PREDICATE.match(cluster.string, cluster.end()):
            return _STAND_IN.capitalize()
    if not before.strip() or _GOES_STRAIGHT_ON.match(cluster.string, cluster.end()):
        return " "
    # In "as Elm J. said in Birch (at para 9) notice is owed", the pinpoint stood for the clause's closing comma.
    return (
        ", "
        if comma or _AS_SAID.search(cluster.string, max(0, cluster.start() - _LONGEST_CLAUSE), cluster.start())
        else " "
    )


def _shortened(text: str) -> str:
    """A long block is cut at the end of a sentence, if it has one."""
    words = text.split()
    if len(words) <= _MAX_WORDS:
        return text
    text = " ".join(words[:_MAX_WORDS])
    last_end = max((end.end() for end in _END_OF_A_CLAUSE.finditer(text, len(text) // 3)), default=len(text))
    return text[:last_end]


def _word_count(text: str) -> int:
    return len(_WORD.findall(_ONLY_SIGNALS.sub("", text.replace(_SLOT, "").replace(_BACK_SLOT, ""))))
