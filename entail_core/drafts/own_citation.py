"""A draft's own citation, which is no authority. A memo's title may look just like one."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from entail_core.corpus.wording import overlap
from entail_core.drafts.lines import only_cites, terms_beside_citations
from entail_core.drafts.passages import Passage
from entail_core.errors import InputError
from entail_core.law.decision import Decision, citation_keys
from entail_core.law.footnotes import notes_in_brackets
from entail_core.law.full_citations import find_full_citations
from entail_core.law.head import HEAD_CHARACTERS, own_citations
from entail_core.law.headings import has_a_pinpoint
from entail_core.law.names import is_a_case_name
from entail_core.law.references import find_references, is_unnumbered, same_decision

LookUp = Callable[[Sequence[str]], Decision | None]
"""Finds the corpus's decision that has some keys."""

_LABEL = re.compile(
    r"(?i)\b(?:(?:neutral )?citation(?: number)?|cite as|référence(?: neutre)?|in (?:joined )?cases?)\b"
)
_SUBJECT = re.compile(r"(?i)(?:re|subject|objet) ?:|(?:memo\w*|case (?:note|comment|brief)|notes? on)\b")
_LIST_OF_AUTHORITIES = re.compile(r"(?im)^.{0,30}\b(?:authorities|cases|jurisprudence)\W*$")
_REPORTS_A_HOLDING = re.compile(r"(?i)the (?:court|judge|majority|tribunal) (?:held|found|ruled|decided|said)\b")
_LEAST_SHARE_INHERITED = 0.5


def own_citations_of(head: str, draft: Decision, look_up: LookUp) -> tuple[str, ...]:
    """`head` is what stands before the first numbered paragraph, or else all the text."""
    head = head[:HEAD_CHARACTERS]
    citations: tuple[str, ...] = ()
    with suppress(InputError):
        citations = own_citations(head)
    keys = citation_keys(*citations)
    caption = next((line for line in head.split("\n") if _gives(line, keys)), None)
    if caption is None:
        return ()
    published = look_up(keys)
    if published and overlap(published, draft)[1] >= _LEAST_SHARE_INHERITED:
        return citations
    before, _, after = head.partition(caption)
    if not _is_a_caption(caption) or _SUBJECT.match(caption) or _LIST_OF_AUTHORITIES.search(before):
        return ()
    if _relies_on(draft, keys, caption):
        return ()
    if _LABEL.search(caption):
        # A summary of research gives each of its cases under a label.
        is_a_summary = any(_LABEL.match(line) and _names_another_case(line, keys) for line in after.split("\n"))
        return () if is_a_summary else citations
    # Without a label, it may open a list of authorities, or be the title of a note on that case.
    next_line = after.lstrip("\n").partition("\n")[0]
    opens_a_list = _names_another_case(next_line, keys)
    is_a_title = bool(draft.unnumbered) and (_REPORTS_A_HOLDING.match(next_line) or _cites_only(draft.unnumbered, keys))
    return () if published or opens_a_list or is_a_title else citations


def without_captions(passages: Sequence[Passage], keys: Sequence[str]) -> list[Passage]:
    """Without the lines that give the draft's own citation, or a placeholder for it such as 2033 FC 0.

    A party's name or a bare pinpoint would otherwise be taken for a reference back to them.
    """
    kept = []
    for passage in passages:
        references = [] if passage.number else list(find_references(passage.text))
        is_own = [is_unnumbered(reference) or reference.key in keys for reference in references]
        if not (is_own and all(is_own) and _is_a_caption(passage.text)):
            kept.append(passage)
    return kept


def _gives(line: str, keys: Sequence[str]) -> bool:
    return any(reference.key in keys for reference in find_references(line))


def _is_a_caption(line: str) -> bool:
    line = _LABEL.sub("", line)
    return only_cites(line) and not terms_beside_citations(line) and not has_a_pinpoint(line)


def _names_another_case(line: str, keys: Sequence[str]) -> bool:
    citations = find_full_citations(line) if _is_a_caption(line) else ()
    return any(is_a_case_name(citation.name) and not same_decision(citation.keys, keys) for citation in citations)


def _relies_on(draft: Decision, keys: Sequence[str], caption: str) -> bool:
    """Whether the body cites that decision with a pinpoint or by its name. A caption may stand on every page."""
    lines = (draft.unnumbered or draft.head).split("\n")
    unnumbered = " ".join(line for line in lines if line != caption and (line.endswith(".") or not _is_a_caption(line)))
    return any(
        same_decision(citation.keys, keys) and (citation.pinpoint or is_a_case_name(citation.name))
        for text in (unnumbered, *(paragraph for _, paragraph in draft.paragraphs))
        for citation in find_full_citations(notes_in_brackets(text).replace("\n", " "))
    )


def _cites_only(text: str, keys: Sequence[str]) -> bool:
    return all(same_decision(citation.keys, keys) for citation in find_full_citations(text.replace("\n", " ")))
