"""What the commented copy of a Word draft says, and on which words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from entail_core.checks.verdict import Status
from entail_core.drafts.draft import Draft
from entail_core.drafts.verdicts import Checked
from entail_core.formats.comments.word_copy import Comment, with_comments
from entail_core.law.authorities import Authorities
from entail_core.law.citations import find_citations
from entail_core.law.footnotes import notes_in_brackets
from entail_core.law.full_citations import Citation
from entail_core.law.statements import Statement, statements
from entail_core.law.uses import Use
from entail_core.report.link_kinds import FINDING_LABELS


def commented_copy(content: bytes, draft: Draft, citations: Sequence[Checked], authorities: Authorities) -> bytes:
    """`citations` are the draft's. Those that an editor should look at get a comment."""
    bench = [opinion.author for opinion in draft.decision.opinions if opinion.author]
    passages = find_citations([notes_in_brackets(passage.text) for passage in draft.passages], authorities, bench)
    by_place = defaultdict(list)
    for citation in citations:
        if citation.is_flagged or citation.is_unverified or citation.has_untraced_quotation:
            by_place[citation.found.place].append(citation)
    comments, offset = [], 0
    for place, passage in enumerate(passages):
        written = list(statements(passage)) if by_place[place] else []
        for citation in by_place[place]:
            spans = _spans(citation.found.use, written, passage.text)
            comments += [Comment(offset + start, offset + end, list(_lines(citation))) for start, end in spans]
        offset += len(passage.text) + 1
    return with_comments(content, "\n".join(passage.text for passage in passages), comments)


def _spans(use: Use, written: Sequence[tuple[Citation, Statement]], text: str) -> list[tuple[int, int]]:
    """Where the use is written. One row may stand for a sentence that is repeated, or for a citation in two parts."""
    parts = [
        citation
        for citation, statement in written
        if not set(citation.keys).isdisjoint(use.keys) and statement.fragment == use.fragment
    ]
    if not parts:
        return [(0, len(text))]
    # The row has the pinpoints of all its parts, and any of them may be at fault.
    wordings = {text[part.start : part.end] for part in [part for part in parts if part.pinpoint] or parts[:1]}
    return [(part.start, part.end) for part in parts if text[part.start : part.end] in wordings]


def _lines(citation: Checked) -> Iterator[str]:
    row = citation.link.row
    if citation.is_unverified:
        yield f"Unverified: {row['cited']} is not in the corpus. Check that it exists and says this."
    if row["status"] == Status.NO_SUPPORT:
        yield f"No support: no paragraph of {row['cited']} fits the statement well."
    for evidence in row["evidence"]:
        label = FINDING_LABELS.get(evidence["finding"])
        yield f"{label}: {evidence['message']}" if label else evidence["message"]
