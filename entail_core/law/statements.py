"""The statement that each citation backs, with every citation cut out so that the answer cannot leak into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from entail_core.law.attribution import (
    LIST_LABEL,
    gives_anothers_words,
    is_the_source_of,
    quotations_by_cluster,
    quoted_block,
    quoted_from,
)
from entail_core.law.citations import Found
from entail_core.law.full_citations import Citation
from entail_core.law.quotations import quotations_in
from entail_core.law.sentences import sentences_of
from entail_core.law.slots import (
    ANY_SLOT,
    BACK_SLOT,
    FINITE_VERB,
    MARK,
    OWN_NUMBER,
    PLACE_SLOT,
    SLOT,
    WORD,
    as_quoted,
    clusters_in,
    without_citations,
    word_count,
    words_beside_citations,
)
from entail_core.law.voices import REPORTING_VERB
from entail_core.text.vocabulary import STOP_WORDS

_FEWEST_TERMS = 2
"""Less substance than this is no statement."""
_WHOLE_CLAUSE_WORDS = 10
_SELF_CONTAINED_WORDS = 8
_SELF_CONTAINED_TERMS = 3
_LONG_SENTENCE_WORDS = 70
_FEWEST_WORDS_BESIDE_CITATIONS = 3
_MOST_LINES_OF_A_BLOCK = 6
_MOST_EARLIER_ASIDES = 3
_MOST_CLUSTERS = 12
_REACH = 1500
"""A statement lies within this many characters of its citation."""
_LONGEST_TEXT = 3000
_LONGEST_LEAD_IN = 60

_REFERS_BACK = re.compile(r"(?:For )?(?:[Tt]h(?:is|at|ese|ose)|The same) (?![Cc]ourt|case)")
_SUBORDINATE = re.compile(r"(?:^(?:Although|While|Since|If)|that,? (?:although|while|since|if)) [^,]{0,300}$")
_SEMICOLON = re.compile(r"(?=; [a-z(])")
_OPENS_A_CLAUSE = re.compile(
    r"(?:[;,.]? (?:and|but|while|whereas)(?: that)?|[;.](?: that)?)(?: \(\w{1,4}\))? "
    r"(?=(?:the|an?|it|this|these|there|s?he|they|no|such|if|where|when)\b|[A-Z])"
)
_ENDS_A_CLAUSE = re.compile(r"[.;]|$| [A-Z]|,? (?:and|but|while|whereas|which|although|though)\b")
_ONLY_CLOSING_MARKS = re.compile(r"[.?”\"’]{0,3}")
_FINITE_VERB = re.compile(FINITE_VERB)
_ENDS_ITS_SENTENCE = re.compile(r"\.(?:$|\n| (?=[A-Z“](?![A-Z.]|\w+ (?:[A-Z]?J|v)\b)))")
_PREPOSITION = re.compile(r"(?:[Aa]t|[Ii]n|[Aa]ux?) ")
_OPENING_MARKS = ("“", '"', "‘", "'", "«")
_FINISHES_A_SENTENCE = re.compile(rf"[“\"‘'«. …]{{0,8}}(?:{LIST_LABEL})?[a-z]")
_GOES_ON_TO_REPORT = re.compile(
    rf"(?:There,? )?(?:[Ii]t|[Ss]?[Hh]e|[Tt]hey|[Tt]he [Cc]ourt) (?:there )?{REPORTING_VERB}(?: that\b|[:,]? [“\"])"
)
_POINTS_ELSEWHERE = re.compile(r"\b(?:paras?|paragraphs?|pp?)\b|\[\d|:$")
_REPORTS = re.compile(rf"\b(?:that|{REPORTING_VERB})(?:[ ,(]{{1,3}}(?:in )?{ANY_SLOT}\)?,?){{0,2}}(?: that)?[:, -]*$")
_EMPTY_WORDS = STOP_WORDS | frozenset(
    """above accepted adopted again agreed all applied approach approval approved below case cases cited concurring
    considered court decision described discussed dissenting earlier effect endorsed explained expressly further held
    illustration judgment judgments later made majority members more noted observations observed opinion other out
    paragraph passage point pointed principle principles quoted recent recently referred relevant said same see set
    similar speech stated summarised summarized""".split()
)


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
        yield from _Paragraph(found.text.replace(MARK, " "), cut).statements()


def substance(statement: str) -> int:
    """How many of its words say something, and do not just name a judge or report that a thing was said."""
    return sum(word.islower() and word not in _EMPTY_WORDS for word in WORD.findall(statement))


def _if_a_statement(fragment: str) -> str:
    return fragment if substance(fragment) >= _FEWEST_TERMS else ""


def _is_cut_out(citation: Citation) -> bool:
    """A mere mention of a case is a part of the statement."""
    return citation.is_a_use or bool(citation.pinpoint) or (citation.form == "full" and bool(citation.name))


def _slot_for(citation: Citation, text: str) -> str:
    slot = SLOT if citation.name else BACK_SLOT
    if _PREPOSITION.match(text, citation.start) and not text.startswith(citation.name or MARK, citation.start):
        slot = PLACE_SLOT
    # The full stop of "per Elm J." or "ibid." may end the sentence too.
    return f"{slot}." if _ENDS_ITS_SENTENCE.match(text, citation.end - 1) else slot


class _Paragraph:
    def __init__(self, text: str, citations: list[Citation]) -> None:
        self._text = text
        pieces, position = [], 0
        for citation in citations:
            pieces += [text[position : citation.start], _slot_for(citation, text)]
            position = citation.end
        self._lines = ("".join(pieces) + text[position:]).split("\n")
        self._sentences: list[_Sentence] = []
        waiting = iter(citations)
        for number, line in enumerate(self._lines):
            # A line without citations is only ever used whole.
            for sentence in _sentences(line) if MARK in line else [line]:
                self._sentences.append(_Sentence(sentence, number, list(islice(waiting, sentence.count(MARK)))))

    def statements(self) -> Iterator[tuple[Citation, Statement]]:
        for index, sentence in enumerate(self._sentences):
            if not any(citation.is_a_use for citation in sentence.citations):
                continue
            clusters = clusters_in(sentence.text)
            quoted = quotations_by_cluster(sentence.text, clusters)
            written = self._as_written(sentence)
            waiting = iter(sentence.citations)
            for place, cluster in enumerate(clusters):
                citations = list(islice(waiting, cluster[0].count(MARK)))
                if not any(citation.is_a_use for citation in citations):
                    continue
                fragment, quotations = self._backed_by(index, clusters, place, citations, quoted[place])
                for citation in citations:
                    # A block may end with citations of its own, right before the pinpoint that closes it.
                    if citation.closes_a_quotation and (block := self._closed_block(index, cluster, citation)):
                        words = quoted_from(citation, [citation], [quoted_block(block)])
                        yield citation, Statement(_if_a_statement(without_citations(block)), written, words)
                    elif citation.is_a_use:
                        words = quoted_from(citation, citations, quotations)
                        yield citation, Statement(_if_a_statement(fragment), written, words)

    def _backed_by(
        self, index: int, clusters: list[re.Match[str]], place: int, citations: list[Citation], quoted: list[str]
    ) -> tuple[str, list[str]]:
        """A cluster's statement and quotations. `quoted` are those that its own sentence gives it."""
        sentence, cluster = self._sentences[index], clusters[place]
        if not _is_superseded(citations, sentence) and (block := self._introduced_block(sentence, cluster)):
            if is_the_source_of(block, clusters, place):
                quoted = [*quoted, quoted_block(block)]
            return _with_its_lead(block, sentence.text), quoted
        if block := self._closed_block(index, cluster, citations[0]):
            return without_citations(block), [quoted_block(block)]
        fragment = self._fragment(index, clusters, place)
        if not quoted and substance(fragment) <= _SELF_CONTAINED_TERMS and (report := self._report(index, cluster)):
            return without_citations(report), [as_quoted(quotation.words) for quotation in quotations_in(report)]
        return fragment, quoted

    def _report(self, index: int, cluster: re.Match[str]) -> str:
        """The second sentence of "The Court dealt with notice in Birch. It said that ...", if it cites nothing."""
        sentence = self._sentences[index]
        if cluster["aside"] or sentence.text[cluster.end() :] != "." or index + 1 == len(self._sentences):
            return ""
        following = self._sentences[index + 1]
        if following.line != sentence.line or following.citations or _POINTS_ELSEWHERE.search(following.text):
            return ""
        return following.text[:_LONGEST_TEXT] if _GOES_ON_TO_REPORT.match(following.text) else ""

    def _as_written(self, sentence: _Sentence) -> str:
        pieces = re.split(ANY_SLOT, sentence.text)
        written = pieces[:1]
        for citation, piece in zip(sentence.citations, pieces[1:], strict=True):
            is_shared = _ENDS_ITS_SENTENCE.match(self._text, citation.end - 1)
            written += [self._text[citation.start : citation.end], piece.removeprefix(".") if is_shared else piece]
        return "".join(written).replace("\n", " ")[:_LONGEST_TEXT]

    def _introduced_block(self, sentence: _Sentence, cluster: re.Match[str]) -> str:
        text, line, lines = sentence.text, sentence.line, self._lines
        if line + 1 < len(lines) and _introduces(text, lines[line + 1]):
            rest = text[cluster.end() : cluster.end() + _REACH]
            if not cluster["aside"] or word_count(without_citations(rest)) < _SELF_CONTAINED_WORDS:
                return _block_from(lines, line + 1)
        return ""

    def _closed_block(self, index: int, cluster: re.Match[str], citation: Citation) -> str:
        line, lines = self._sentences[index].line, self._lines
        closes_line = index + 1 == len(self._sentences) or self._sentences[index + 1].line != line
        is_bracketed = cluster["aside"] and closes_line and cluster[0].startswith("[")
        if citation.closes_a_quotation and closes_line:
            return lines[line][:_LONGEST_TEXT] if word_count(lines[line]) else lines[line - 1][:_LONGEST_TEXT]
        if cluster["aside"] and not citation.signal and _is_the_source_line_of_a_block(lines, line):
            return lines[line - 1][:_LONGEST_TEXT]
        return lines[line][:_LONGEST_TEXT] if is_bracketed and line and lines[line - 1].endswith(":") else ""

    def _fragment(self, index: int, clusters: list[re.Match[str]], place: int) -> str:
        sentence, cluster = self._sentences[index], clusters[place]
        start, end = _reach(clusters, place)
        if cluster["aside"]:
            start, end = _clause(sentence.text, clusters, place, start, end)
        fragment = without_citations(sentence.text[start:end])
        if not index or not _leans_on_the_last_sentence(fragment, sentence.text, bool(cluster["aside"])):
            return fragment
        previous = self._sentences[index - 1]
        before = previous.text if previous.line == sentence.line else self._lines[previous.line]
        return without_citations(f"{without_citations(before[-_LONGEST_TEXT:])} {fragment}")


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
    if MARK not in text or text.endswith(":"):
        return False
    return words_beside_citations(text[:_REACH]) < _FEWEST_WORDS_BESIDE_CITATIONS


def _is_the_source_line_of_a_block(lines: list[str], line: int) -> bool:
    """Whether a colon introduces the line before, and this one only cites."""
    if line < 2 or not lines[line - 2].endswith(":") or not _only_cites(lines[line]):
        return False
    return not re.match(LIST_LABEL, lines[line - 1]) and not gives_anothers_words(lines[line - 2][-_LONGEST_LEAD_IN:])


def _leans_on_the_last_sentence(fragment: str, sentence: str, is_an_aside: bool) -> bool:
    """As do "But it may do so: Birch, at para. 9" and "That view was repeated in Birch"."""
    if _REFERS_BACK.match(fragment):
        return substance(fragment) <= _SELF_CONTAINED_TERMS
    return substance(fragment) < _SELF_CONTAINED_TERMS and (is_an_aside or _only_cites(sentence))


def _is_superseded(citations: list[Citation], sentence: _Sentence) -> bool:
    """Whether the sentence goes on to pinpoint another case, which is then the one that a block is quoted from."""
    last = sentence.citations[-1]
    return bool(last.pinpoint) and not any(citation.is_of_the_same_case(last) for citation in citations)


def _introduces(sentence: str, next_line: str) -> bool:
    if sentence.endswith((":", ":-", ": -")):
        return True
    return next_line.startswith(_OPENING_MARKS) and (sentence.endswith(",") or sentence[-1:].islower())


def _with_its_lead(block: str, lead: str) -> str:
    """A block that only finishes the sentence before it is no statement alone."""
    if _FINISHES_A_SENTENCE.match(OWN_NUMBER.sub("", block)) and not _REPORTS.search(lead[-_LONGEST_LEAD_IN:]):
        return without_citations(f"{lead[-_REACH:]} {block}")
    return without_citations(block)


def _reach(clusters: list[re.Match[str]], place: int) -> tuple[int, int]:
    """In a sentence with very many clusters, each has only the words up to its neighbours, to save time."""
    start, end = max(0, clusters[place].start() - _REACH), clusters[place].end() + _REACH
    if len(clusters) > _MOST_CLUSTERS and place > 0:
        start = max(start, clusters[place - 1].end())
    if len(clusters) > _MOST_CLUSTERS and place + 1 < len(clusters):
        end = min(end, clusters[place + 1].start())
    return start, end


def _clause(text: str, clusters: list[re.Match[str]], place: int, start: int, end: int) -> tuple[int, int]:
    """An aside backs what stands before it: back to the last aside, or in a long list to the last semicolon."""
    cluster = clusters[place]
    if len(clusters) == 1 and cluster.end() + 1 >= len(text) and ";" not in text[: cluster.start()]:
        return start, end
    cuts = [earlier.end() for earlier in clusters[max(0, place - _MOST_EARLIER_ASIDES) : place] if earlier["aside"]]
    if text.count(" ", start, cluster.start()) > _LONG_SENTENCE_WORDS:
        cuts += [semicolon.end() for semicolon in _SEMICOLON.finditer(text, start, cluster.start())]
    for cut in sorted((cut for cut in cuts if cut > start), reverse=True):
        opening = _OPENS_A_CLAUSE.match(text, cut)
        if opening and _is_a_clause(text[opening.end() : cluster.start()]):
            start = opening.end()
            break
    # In "she observed (para. 9) that ...", the statement is still to come.
    awaits_its_main_clause = text.startswith(", ", cluster.end()) and _SUBORDINATE.search(text, start, cluster.start())
    ends_the_sentence = _ONLY_CLOSING_MARKS.fullmatch(text, cluster.end())
    if awaits_its_main_clause or ends_the_sentence or not _ENDS_A_CLAUSE.match(text, cluster.end()):
        return start, end
    return start, cluster.end() if _is_a_clause(text[start : cluster.start()]) else end


def _is_a_clause(text: str) -> bool:
    return bool(_FINITE_VERB.search(text)) and word_count(text) >= _WHOLE_CLAUSE_WORDS


def _block_from(lines: list[str], first: int) -> str:
    """The block that a colon introduces. A short first line, or one that ends in a colon, runs on."""
    block = lines[first][:_LONGEST_TEXT]
    for line in lines[first + 1 : first + _MOST_LINES_OF_A_BLOCK]:
        # Each paragraph of a quotation may open with a mark, and only the last one closes it.
        if line.startswith("“") and block.startswith("“") and block.count("“") > block.count("”"):
            line = line.removeprefix("“")
        elif word_count(block) >= _SELF_CONTAINED_WORDS and not block.endswith((":", ";", ",", " and", " or")):
            break
        block += " " + OWN_NUMBER.sub("", line[:_LONGEST_TEXT])
    return block
