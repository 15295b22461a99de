"""A decision or a draft as a Word file (.docx)."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from entail_core.errors import InputError
from entail_core.formats.decisions.word_numbering import Numbering
from entail_core.formats.decisions.word_package import WordPackage, setting
from entail_core.formats.decisions.word_styles import Indent, Styles
from entail_core.formats.decisions.word_text import WordText, is_all_bold, joins_the_next, paragraphs_in
from entail_core.law.decision import Published
from entail_core.law.footnotes import without_notes
from entail_core.law.headings import LABELLED, may_be_a_heading
from entail_core.law.layout import Block, Layout, Role

_PLAIN_LABEL = re.compile(r"\[ ?\d{1,4} ?\]\.?|\d{1,4}\.?")
_LIST_LABEL = re.compile(r"\(?\d{1,4}\)")
_TYPED_NUMBER = re.compile(rf"(?:{_PLAIN_LABEL.pattern})\s")
_LEAST_SHARE = 0.25
_LEAST_INDENT = 400
"""In twentieths of a point: a little over a quarter of an inch."""


class _Paragraph(NamedTuple):
    label: str
    """Its automatic number."""
    series: str
    text: str
    position: int
    """How far it is indented."""
    is_heading: bool
    is_quotation: bool

    @property
    def has_a_number(self) -> bool:
        return bool(_PLAIN_LABEL.fullmatch(self.label) if self.label else _TYPED_NUMBER.match(self.text))


def read_word(content: bytes) -> Published:
    package = WordPackage(content)
    words = WordText(package)
    paragraphs = list(_paragraphs(package, words))
    if not paragraphs:
        raise InputError("the Word file has no text: if it holds pictures of pages, run OCR on them first")
    beside_the_text = [*package.body.iter("{*}txbxContent"), *package.parts("header"), *package.parts("footer")]
    margins = "\n".join(words.of(paragraph) for part in beside_the_text for paragraph in paragraphs_in(part))
    layout = Layout(tuple(_blocks(paragraphs)), margins)
    return Published(layout.text, layout=layout)


def _paragraphs(package: WordPackage, words: WordText) -> Iterator[_Paragraph]:
    styles, numbering = Styles(package.parts("styles")), Numbering(package.parts("numbering"))
    joined: list[str] = []
    opens_a_list = False
    elements = list(paragraphs_in(package.body))
    for element in elements:
        joined.append(words.of(element))
        if joins_the_next(element) and element is not elements[-1]:
            continue
        text, joined = "".join(joined).strip(), []
        properties = element.find("{*}pPr")
        named_style = styles.get(setting(properties, "pStyle"))
        style = named_style.with_properties(properties)
        label = numbering.next_label(style)
        if style.is_contents or not (text or (label and label.text)):
            continue
        if label is None:
            indent = style.indent
        elif style.list_id == named_style.list_id:
            indent = style.indent.over(label.indent)
        else:
            indent = Indent.of(properties).over(label.indent).over(style.indent)
        # The issues that a colon introduces are often set as the headings that they will become.
        is_listed = opens_a_list and bool(LABELLED.match(f"{label.text} {text}" if label else text))
        opens_a_list = is_listed or text.endswith(":")
        has_a_headings_words = may_be_a_heading(without_notes(text)) and not opens_a_list
        yield _Paragraph(
            label=label.text if label else "",
            series=label.series if label else "",
            text=text,
            position=indent.position,
            is_heading=has_a_headings_words and (style.is_heading or style.is_bold or is_all_bold(element)),
            is_quotation=style.is_quotation,
        )


def _margin_of(numbered: list[_Paragraph]) -> int:
    """Where the paragraphs' numbers stand. Quoted numbers may be more, but stand further in."""
    positions = Counter(paragraph.position for paragraph in numbered)
    most = max(positions.values(), default=0)
    return min((position for position, times in positions.items() if times >= _LEAST_SHARE * most), default=0)


def _blocks(paragraphs: list[_Paragraph]) -> Iterator[Block]:
    numbered = [item for item in paragraphs if item.has_a_number and not (item.is_heading or item.is_quotation)]
    margin = _margin_of(numbered)
    # "(1)" marks parties and sub-paragraphs, unless the document has no other numbers.
    label_pattern = _PLAIN_LABEL if numbered else _LIST_LABEL
    inner_series: set[str] = set()
    text = ""
    for paragraph in paragraphs:
        starts_a_list = text.endswith(":") or paragraph.label.strip("[]().") == "1"
        text = f"{paragraph.label} {paragraph.text}".strip()
        is_indented = bool(numbered) and paragraph.position >= margin + _LEAST_INDENT
        # Indents are often uneven, so an indent alone does not make an automatic number a quoted one.
        if not is_indented:
            inner_series.discard(paragraph.series)
        elif starts_a_list:
            inner_series.add(paragraph.series)
        if paragraph.is_quotation:
            yield Block(text, Role.INNER)
        elif paragraph.is_heading:
            yield Block(text, Role.HEADING)
        elif label_pattern.fullmatch(paragraph.label) and paragraph.series not in inner_series:
            yield Block(text, Role.NUMBERED, paragraph.series)
        else:
            yield Block(text, Role.INNER if is_indented else Role.TEXT)
