"""No citation of a draft is lost, whatever its shape. All drafts are invented."""

import io
import textwrap

import docx
import pytest
from fpdf import FPDF

from entail_core import inspect
from entail_core.drafts.files import read_draft_text
from entail_core.law.authorities import NO_ADDITIONS
from tests.drafts.invented import ALDER, BIRCH, CEDAR, COSTS, ELDER, EXAMPLES, HARM, HEARING, TERM
from tests.formats.word_files import paragraph, run, write_word

FIRST, SECOND = f"{HEARING}: {ALDER} at para 4.", f"{TERM}: {BIRCH} at para 4."
THIRD, FOURTH = f"{HARM}: {CEDAR} at para 4.", f"{COSTS}: {ELDER} at para 12."
ALL_FOUR = [
    ("2031 FC 101", ("4",), HEARING),
    ("2031 ONCA 202", ("4",), TERM),
    ("2032 BCSC 303", ("4",), HARM),
    ("2030 FCA 55", ("12",), COSTS),
]
FILLER = "The Board met in private, and the holder was not told of it."


def read(content, name="draft.txt", look_up=lambda _: None):
    content = content.encode() if isinstance(content, str) else content
    return read_draft_text(content, name).parse(name, NO_ADDITIONS, look_up)


def uses(content, name="draft.txt"):
    return [found.use for found in read(content, name).uses(NO_ADDITIONS)]


def cited(found):
    return [(use.cited, use.pinpoint, use.fragment.rstrip(".")) for use in found]


def wrapped(text, width):
    return "\n\n".join(textwrap.fill(part, width) for part in text.split("\n"))


SHAPES = {
    "unnumbered": (f"Memorandum\n{FIRST}\n{SECOND}\n{THIRD}\n{FOURTH}", [None] * 4),
    "one paragraph": (f"{FIRST} {SECOND} {THIRD} {FOURTH}", [None] * 4),
    "an overview and a schedule": (
        f"Overview\n{FIRST}\n[1] {SECOND}\n[2] {THIRD}\nAPPENDIX A\n{FOURTH}",
        [None, "1", "2", None],
    ),
    "after the order": (f"[1] {FIRST}\n[2] {SECOND}\n[3] {THIRD}\nAppeal dismissed.\n{FOURTH}", ["1", "2", "3", None]),
    "in parts": (
        f"Part I\n1. {FIRST}\n2. {SECOND}\nPart II\n1. {THIRD}\n2. {FILLER}\n3. {FOURTH}",
        ["1", "2", "1", "3"],
    ),
    "by two judges": (
        f"ELM J. —\n[1] {FIRST}\n[2] {SECOND}\nROWAN J. (dissenting) —\n[1] {THIRD}\n[2] {FOURTH}",
        ["1", "2", "1", "2"],
    ),
    "with a list": (
        f"1. {FIRST}\n2. The Board has two duties:\n1. It must listen.\n2. It must explain.\n"
        f"3. {SECOND}\n4. {THIRD}\n5. {FOURTH}",
        ["1", "3", "4", "5"],
    ),
}


@pytest.mark.parametrize("width", [None, 45, 60, 72, 100])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_citation_is_found_with_its_statement(shape, width):
    text, numbers = SHAPES[shape]
    found = uses(wrapped(text, width) if width else text)
    assert cited(found) == ALL_FOUR
    assert [use.citing_paragraph for use in found] == numbers


@pytest.mark.parametrize("width", range(40, 150, 7))
def test_one_sentence_may_break_anywhere(width):
    assert cited(uses(textwrap.fill(FIRST, width))) == ALL_FOUR[:1]


NOTED = {
    "notes.md": f"{HEARING}.[^a]\n\n{TERM}.[^b]\n\n[^a]: {ALDER} at para 4.\n[^b]: *{BIRCH}* at para 4.",
    "notes.html": (
        f'<p>{HEARING}.<sup><a href="#fn1">1</a></sup></p><p>{TERM}.<sup><a href="#fn2">2</a></sup></p>'
        f'<footer><p id="fn1">1 {ALDER} at para 4.</p><p id="fn2">2 {BIRCH} at para 4.</p></footer>'
    ),
    "titled.txt": f"{HEARING}.[1]\n\n{TERM}.[2]\n\nNotes\n[1] {ALDER} at para 4.\n[2] {BIRCH} at para 4.",
    "bracketed.txt": f"{HEARING}.[1]\n\n{TERM}.[2]\n\n[1] {ALDER} at para 4.\n[2] {BIRCH} at para 4.",
    "typed.md": f"# Memo\n\n{HEARING}.[1]\n\n{TERM}.[2]\n\n[1] {ALDER} at para 4.\n\n[2] {BIRCH} at para 4.",
    "bare.txt": f"{HEARING}.1\n\n{TERM}.2\n\n1 {ALDER} at para 4.\n2 {BIRCH} at para 4.",
    "raised.txt": f"{HEARING}.¹\n\n{TERM}.²\n\n¹ {ALDER} at para 4.\n² {BIRCH} at para 4.",
    "dotted.txt": f"1. {HEARING}.[1]\n\n2. {TERM}.[2]\n\n[1] {ALDER} at para 4.\n[2] {BIRCH} at para 4.",
    "under.txt": f"Dogwood v. Board, 2033 FC 404\n\n{HEARING}.\n\n{ALDER} at para 4.\n\n{TERM}.\n\n{BIRCH} at para 4.",
    "table.html": (
        f"<table><tr><th>Point<th>Authority<tr><td>{HEARING}<td>{ALDER} at para 4"
        f"<tr><td>{TERM}<td>{BIRCH} at para 4</table>"
    ),
    "table.md": (
        f"| Point | Authority |\n|---|---|\n| {HEARING} | {ALDER} at para 4 |\n| {TERM} | {BIRCH} at para 4 |"
    ),
}


@pytest.mark.parametrize("name", NOTED)
def test_a_citation_apart_from_its_statement(name):
    assert cited(uses(NOTED[name], name)) == ALL_FOUR[:2]


def test_a_digest_gives_no_citation_the_statement_of_the_one_before():
    found = uses(f"Digest\n{ALDER} at para 4\n{HEARING}.\n{BIRCH} at para 4\n{TERM}.")
    assert cited(found) == [("2031 FC 101", ("4",), ""), ("2031 ONCA 202", ("4",), "")]


@pytest.mark.parametrize("width", [None, 50, 60, 72, 95])
def test_a_block_quotation_belongs_to_the_sentence_that_leads_to_it(width):
    text = f"{FILLER}\nIn {ALDER} at para 4, the court said:\n{HEARING}.\n{FILLER}\nThe deposit\n{SECOND}"
    quoting, after_a_heading = uses(wrapped(text, width) if width else text)
    assert (quoting.quotations, after_a_heading.fragment) == ((f"{HEARING}.",), f"{TERM}.")


def test_short_forms_and_ibid_reach_across_the_parts():
    text = f"{HEARING}: {ALDER} [Alder].\nI. Reasons\n1. Reasons need not be long at all: Alder at para 6.\n"
    found = uses(f"{text}II. Urgency\n1. Urgency may justify a short suspension (ibid at para 5).")
    assert [(use.cited, use.pinpoint) for use in found] == [
        ("2031 FC 101", pinpoint) for pinpoint in ((), ("6",), ("5",))
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("heading.md", f"1. {FIRST}\n\n## The rule in {ELDER}\n\n2. {FILLER}"),
        ("uncalled.md", f"{FIRST}\n\n[^9]: {ELDER} at para 12."),
        ("footer.html", f"<p>{FIRST}</p><footer>See {ELDER}.</footer>"),
        ("uncalled.txt", f"{FIRST}\n{' ' * 40}7 {ELDER} at para 12.\f"),
    ],
)
def test_a_citation_outside_the_running_text_is_kept(name, content):
    assert [use.cited for use in uses(content, name)] == ["2031 FC 101", "2030 FCA 55"]


def test_a_citation_in_a_text_box_is_kept(tmp_path):
    box = f"<w:r><w:pict><w:txbxContent>{paragraph(FOURTH)}</w:txbxContent></w:pict></w:r>"
    file = write_word(tmp_path / "a.docx", paragraph(run(FIRST) + box))
    assert cited(uses(file.read_bytes(), file.name)) == [ALL_FOUR[0], ALL_FOUR[3]]


def test_a_pdf_with_footnotes():
    pdf = FPDF(unit="pt", format="letter")
    pdf.add_page()
    pdf.set_font("Times", size=12)
    for number, statement in enumerate((HEARING, TERM), 1):
        pdf.set_x(72)
        pdf.write(18, f"{FILLER} {statement}.")
        pdf.char_vpos = "SUP"
        pdf.write(18, str(number))
        pdf.char_vpos = "LINE"
        pdf.ln(36)
    pdf.set_font("Times", size=9)
    for number, note in enumerate((f"{ALDER} at para 4.", f"{BIRCH} at para 4.", f"{ELDER}."), 1):
        pdf.text(30, 680 + 12 * number, f"{number} {note}")
    assert cited(uses(bytes(pdf.output()), "a.pdf")) == [*ALL_FOUR[:2], ("2030 FCA 55", (), "")]


def test_a_decision_gives_the_uses_of_link():
    file = EXAMPLES / "decisions/new/dogwood.txt"
    assert uses(file.read_bytes()) == inspect(file)[0].uses


@pytest.mark.parametrize(
    ("head", "own"),
    [
        ("Dogwood v. Board, 2033 FC 404", ("2033 FC 404",)),
        ("FEDERAL COURT\nNeutral citation number: 2033 FC 404", ("2033 FC 404",)),
        ("Dogwood v. Board, 2033 FC 0", ()),
    ],
)
@pytest.mark.parametrize("number", ["", "[1] "])
def test_its_own_citation_is_no_authority(head, own, number):
    draft = read(f"{head}\n{number}{FIRST}")
    assert (draft.own_citations, [found.use.cited for found in draft.uses(NO_ADDITIONS)]) == (own, ["2031 FC 101"])


@pytest.mark.parametrize(
    "text",
    [
        ELDER,
        f"Costs follow events: {ELDER}.",
        f"{ELDER}\n{COSTS}.",
        f"{ELDER}\n{BIRCH}",
        f"The rule in {ELDER}\n1. {FIRST}",
        f"Re: {ELDER}\n1. {FILLER}",
        f"Table of Authorities\n{ELDER}\n1. {FILLER}",
        f"{ELDER}\n{FILLER} {FOURTH}",
        f"{ELDER}\n1. {FIRST}\n2. {FOURTH}",
        f"{ELDER}\nThe court held that costs follow the event.\n{FIRST}",
        f"Citation: {ELDER}\n{FIRST}\n{FOURTH}",
        f"Citation: {ELDER}\n1. {FIRST}\n2. {COSTS}: {ELDER}.",
        f"Summary\nCitation: {ELDER}\n{COSTS}.\nCitation: {ALDER}\n{HEARING}.",
    ],
)
def test_an_authority_at_the_top_is_not_its_own(text):
    assert "2030 FCA 55" in [use.cited for use in uses(text)]


def test_a_title_that_names_a_decision_of_the_corpus_is_its_own_only_with_that_text():
    file = EXAMPLES / "decisions/corpus/alder.txt"
    published = inspect(file)[0].decision
    assert read(file.read_bytes(), look_up=lambda _: published).own_citations == ("2031 FC 101",)
    assert read(f"{ALDER}\n1. {TERM}.", look_up=lambda _: published).own_citations == ()


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        (f"Onerous terms require notice: {BIRCH}.", True),
        ("\n".join([ALDER, BIRCH] * 60), True),
        (f"Le retard ne suffit pas : {CEDAR} au para 3.", False),
    ],
    ids=["terse", "list", "French"],
)
def test_the_language_of_a_short_draft(text, is_english):
    assert read(text).decision.is_english == is_english


@pytest.mark.parametrize(
    ("body", "is_its_own"),
    [([FIRST], False), ([f"[1] {FIRST}", f"[2] {FOURTH}"], False), ([f"[1] {FIRST}", f"[2] {SECOND}"], True)],
)
def test_a_footer_is_the_own_citation_only_of_a_judgment_that_does_not_rely_on_it(body, is_its_own):
    document, file = docx.Document(), io.BytesIO()
    for text in body:
        document.add_paragraph(text)
    document.sections[0].footer.paragraphs[0].text = ELDER
    document.save(file)
    assert ("2030 FCA 55" not in [use.cited for use in uses(file.getvalue(), "a.docx")]) == is_its_own


def test_like_citations_at_the_edges_of_pages_are_no_headers():
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("Times", size=12)
    numbers = [str(number) for number in range(1, 21)]
    for number in numbers:
        pdf.multi_cell(0, 7, f"{number}. {FILLER} Reasons need not be long: {ALDER} at para {number}.", new_x="LMARGIN")
        pdf.ln(4)
    found = uses(bytes(pdf.output()), "a.pdf")
    assert [(use.citing_paragraph, *use.pinpoint) for use in found] == [(number, number) for number in numbers]


@pytest.mark.parametrize("mark", ["> ", ">> ", "> > "])
@pytest.mark.parametrize("width", range(45, 80, 5))
def test_a_quoted_email(mark, width):
    text = textwrap.indent(wrapped(f"{FIRST}\n{SECOND}\n{THIRD}\n{FOURTH}", width), mark, lambda _: True)
    assert cited(uses(text)) == ALL_FOUR


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
@pytest.mark.parametrize("typed", ["2030 fca 55", "2030FCA55", "2030 Fca55"])
def test_a_hastily_typed_citation_is_found_only_after_a_name(typed, name):
    assert cited(uses(FOURTH.replace("2030 FCA 55", typed), name)) == ALL_FOUR[3:]
    assert uses(f"The file is kept under {typed} in the registry.", name) == []
