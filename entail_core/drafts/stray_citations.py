"""Citations in text that a reader sets aside: a text box, a page's footer, or a footnote whose call was not found."""

import re
from collections.abc import Iterator, Sequence

from lxml import etree

from entail_core.drafts.passages import Passage
from entail_core.formats.decoding import decode
from entail_core.law.authorities import Authorities
from entail_core.law.decision import Published, as_lines
from entail_core.law.footnotes import notes_in_brackets
from entail_core.law.full_citations import Citation, find_full_citations
from entail_core.law.spacing import tidied

TYPED = frozenset(("txt", "text", "md", "markdown"))
_WEB_PAGES = frozenset(("html", "htm", "xhtml"))
_MARKDOWN = re.compile(r"[*_\\]|\]\([^\s)]*\)")


def text_set_aside(suffix: str, content: bytes, published: Published) -> str:
    """What the reader may have dropped. It may hold text that was read, too."""
    margins = published.layout.margins
    if suffix in TYPED:
        return _MARKDOWN.sub("", decode(content, "the file"))
    if suffix in _WEB_PAGES:
        root = etree.HTML(decode(content, "the file").encode(errors="replace"), etree.HTMLParser(encoding="utf-8"))
        return "\n".join(" ".join("".join(footer.itertext()).split()) for footer in root.iter("footer"))
    if suffix == "pdf":
        # A page's number or header could fall inside a citation.
        skipped = set(as_lines(margins).split("\n"))
        lines = as_lines(_all_text_of_pdf(content)).split("\n")
        return "\n".join([*(line for line in lines if line not in skipped and not line.isdigit()), margins])
    return margins


def stray_passages(set_aside: str, passages: Sequence[Passage], authorities: Authorities) -> Iterator[Passage]:
    """Each citation that `passages` lack, with its line if it has that to itself."""
    read_text = tidied(notes_in_brackets(" ".join(passage.text for passage in passages))).replace("\n", " ")
    read = list(find_full_citations(read_text, authorities))
    pinpoints = {(key, number) for citation in read for key in citation.keys for number in ("", *citation.pinpoint)}
    wordings = {_from_its_reference(citation, read_text) for citation in read}
    text = tidied(as_lines(notes_in_brackets(set_aside)))
    flat = text.replace("\n", " ")
    for citation in find_full_citations(flat, authorities):
        pairs = {(key, number) for key in citation.keys for number in citation.pinpoint[:1] or ("",)}
        if not citation.is_a_use or pairs & pinpoints or _has_a_call_attached(citation, flat, wordings):
            continue
        pinpoints |= pairs
        start, end = text.rfind("\n", 0, citation.start) + 1, f"{text}\n".find("\n", citation.end)
        if sum(1 for _ in find_full_citations(flat[start:end], authorities)) > 1:
            start, end = citation.start, citation.end
        yield Passage(None, flat[start:end])


def _from_its_reference(citation: Citation, text: str) -> str:
    return text[citation.references[0].start : citation.end]


def _has_a_call_attached(citation: Citation, text: str, wordings: set[str]) -> bool:
    """Without its layout, "at para 4" with footnote 12 reads "at para 412"."""
    wording = _from_its_reference(citation, text)
    return any(wording[-digits:].isdigit() and wording[:-digits] in wordings for digits in (1, 2, 3))


def _all_text_of_pdf(content: bytes) -> str:
    import pypdfium2  # It is slow to import.

    with pypdfium2.PdfDocument(content) as document:
        return "\n".join(page.get_textpage().get_text_bounded() for page in document)
