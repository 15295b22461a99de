"""All decisions here are invented."""

import json
import textwrap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fpdf import FPDF
from PIL import Image

from entail_core import EntailError, inspect
from entail_core.cases import Rejected
from entail_core.errors import InputError
from entail_core.formats.decisions.files import list_files
from entail_core.formats.decisions.table_row import read_row
from entail_core.law.decision import Decision, Published
from entail_core.law.uses import find_uses
from tests.invented import csv_text, write_jsonl

CITATION = "[2031] NZHC 7"
NOTE = "Birch v Cedar [2030] NZCA 12 at [4]."
FILLER = "The Board met in private, and the holder learned of the complaint only when the notice came by post."
TEXTS = [f"{FILLER} {FILLER} That was the café’s matter number {word}." for word in "one two three four".split() * 6]
TEXTS[1] = "A tribunal must hear the holder before it revokes a licence."


def read(path):
    found = [item for file in list_files([path]) for item in file.read()]
    return [item if isinstance(item, Rejected) else item[1].parse() for item in found]


def assert_is_the_decision(path):
    (decision,) = read(path)
    assert decision.citations == (CITATION,)
    assert [(number, " ".join(text.split())) for number, text in decision.candidates] == [
        (str(number), text) for number, text in enumerate(TEXTS, 1)
    ]
    (use,) = find_uses(decision)
    assert (use.citing_paragraph, use.cited, use.pinpoint) == ("2", "[2030] NZCA 12", ("4",))
    assert use.fragment.rstrip(".") == TEXTS[1].rstrip(".")


def called(call):
    return [(number, text + call * (number == 2)) for number, text in enumerate(TEXTS, 1)]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("cp1252", "\r\n"), ("utf-16", "\r")])
def test_wrapped_text_with_a_footnote(tmp_path, encoding, newline):
    lines = [textwrap.fill(f"[{number}] {text}", 70) for number, text in called("1")]
    lines[3] = lines[3].replace("\n", f"\n{' ' * 49}1  {NOTE}   ", 1)
    text = "\n".join([f"On appeal from: [2029] NZDC 3\nALDER v BOARD {CITATION}", *lines])
    (tmp_path / "a.TXT").write_text(text, encoding, newline=newline)
    assert_is_the_decision(tmp_path)


@pytest.mark.parametrize(
    "row",
    ["<p>[{}]&nbsp;{}</p>", "<table><tr><td>{}</td><td><p>{}</p></td></tr></table>", "<ol start='{}'><li>{}</li></ol>"],
)
def test_html(tmp_path, row):
    body = "".join(row.format(*item) + "<!-- 9 --><h2>Next</h2>" for item in called("<sup><a href='#fn1'>1</a></sup>"))
    page = f"<script>'2020 SCC 1'</script><h1>Alder v <i>Board</i> {CITATION}</h1>{body}<p id='fn1'>[1] {NOTE}</p>"
    (tmp_path / "a.html").write_text(page, "utf-8")
    assert_is_the_decision(tmp_path)


def test_akoma_ntoso(tmp_path):
    paragraphs = "".join(
        f"<level><num>{n}.</num><heading>Next</heading><paragraph><num>{n}.</num><content><p>{text}</p></content></paragraph></level>"
        for n, text in called(f"<authorialNote><p>{NOTE}</p></authorialNote>")
    )
    (tmp_path / "a.xml").write_text(
        '<?xml version="1.0" encoding="utf-8"?><akomaNtoso xmlns="http://docs.oasis-open.org/legaldocml/ns/akn/3.0">'
        f"<judgment><header><p>{CITATION}</p></header><judgmentBody>{paragraphs}</judgmentBody></judgment></akomaNtoso>",
        "utf-16",
    )
    assert_is_the_decision(tmp_path)


class Printed(FPDF):
    def header(self):
        self.set_font("Times", size=10)
        self.cell(text=f"Alder v Board {CITATION} - Page {self.page_no()}", new_x="LMARGIN")
        self.set_y(35)

    def footer(self):
        if self.page_no() == 1:
            self.set_font("Times", size=9)
            self.text(10, 262, f"1 {NOTE}")
        self.text(105, 287, str(self.page_no()))


def test_a_pdf_with_page_headers_and_a_footnote(tmp_path):
    pdf = Printed()
    pdf.core_fonts_encoding = "cp1252"
    pdf.set_auto_page_break(True, 45)
    pdf.add_page()
    pdf.set_font("Times", size=12)
    for number, text in enumerate(TEXTS, 1):
        pdf.write(9, f"[{number}] {text}")
        if number == 2:
            with pdf.local_context(char_vpos="SUP"):
                pdf.write(9, "1")
        pdf.ln(11)
    assert pdf.pages_count >= 3
    pdf.output(tmp_path / "a.pdf")
    assert_is_the_decision(tmp_path)


def test_what_is_no_decision_is_set_aside_with_that_reason(tmp_path):
    Image.new("L", (200, 300), 255).save(tmp_path / "scan.pdf")
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.4")
    (tmp_path / "feed.xml").write_text("<rss/>")
    (tmp_path / "photo.jpg").write_bytes(b"")
    (tmp_path / "prices.csv").write_text("citation,price\n1,2")
    write_jsonl([{"citation": "2031 FC 1", "text": None}, {"citation": "", "text": "x"}], tmp_path / "rows.jsonl")
    reasons = {item.path.rpartition("/")[2]: item.reason for item in read(tmp_path)}
    expected = {
        "scan.pdf": "scanned PDF",
        "cut.pdf": "damaged",
        "feed.xml": "no decision",
        "photo.jpg": "no decision",
        "prices.csv": "no table of decisions",
        "rows.jsonl, line 1": "2031 FC 1 has no text",
        "rows.jsonl, line 2": "no citation",
    }
    assert {name: words for name, words in expected.items() if words in reasons[name]} == expected


ENGLISH, FRENCH = "[1] The appeal is late.\n[2] It is dismissed.", "[1] Le pourvoi est tardif.\n[2] Il est rejeté."


@pytest.mark.parametrize(
    "row",
    [
        {
            "citation_en": "2031 SCC 5",
            "citation2_en": "[2031] 1 SCR 9",
            "unofficial_text_en": ENGLISH,
            "unofficial_text_fr": FRENCH,
        },
        {"citation": "2031 SCC 5", "citation2": "[2031] 1 SCR 9", "language": "en", "unofficial_text": ENGLISH},
        {"Citation": "2031 SCC 5", "parallel_citations": "[2031] 1 S.C.R. 9", "Text": ENGLISH, "date": "2031-02-03"},
    ],
)
def test_tables(tmp_path, row):
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "a.parquet")
    write_jsonl([row], tmp_path / "a.jsonl")
    (tmp_path / "a.json").write_text(json.dumps(row, indent=1))
    (tmp_path / "a.csv").write_text(csv_text([row], ";"), "utf-8-sig")
    decisions = read(tmp_path)
    assert len(decisions) == 4
    for decision in decisions:
        assert (decision.citations[0], decision.keys, decision.year) == (
            "2031 SCC 5",
            ("!2031 SCC 5", "2031 1 SCR 9"),
            2031,
        )
        assert (decision.is_english, decision.candidates[1]) == (True, ("2", "It is dismissed."))


def test_a_decision_that_exists_only_in_french(tmp_path):
    row = {"citation_en": None, "citation_fr": "2031 CSC 5", "unofficial_text_en": None, "unofficial_text_fr": FRENCH}
    (decision,) = read(write_jsonl([row], tmp_path / "a.jsonl"))
    assert (decision.keys, decision.is_english) == (("!2031 SCC 5",), False)


def test_another_decisions_neutral_citation_is_no_parallel(tmp_path):
    row = {"citation": "[2031] UKSC 21", "parallel_citations": ["[2031] UKSC 4", "[2031] 1 WLR 9"], "text": ENGLISH}
    (decision,) = read(write_jsonl([row], tmp_path / "a.jsonl"))
    assert decision.keys == ("![2031] UKSC 21", "2031 1 WLR 9")


PLAIN = "\n".join(f"[{number}] {text}" for number, text in enumerate(TEXTS[:3], 1))


@pytest.mark.parametrize("text", [PLAIN.encode(), PLAIN.split("\n")], ids=["binary", "list"])
def test_a_text_that_is_no_string(tmp_path, text):
    pq.write_table(pa.Table.from_pylist([{"citation": CITATION.encode(), "text": text}]), tmp_path / "a.parquet")
    (decision,) = read(tmp_path)
    assert (decision.citations, [text for _, text in decision.candidates]) == ((CITATION,), TEXTS[:3])


@pytest.mark.parametrize(("text", "cause"), [(TEXTS, "without paragraph numbers"), ([{"id": 1}], "must be text")])
def test_a_text_that_cannot_be_read_is_refused_with_the_cause(tmp_path, text, cause):
    (rejected,) = read(write_jsonl([{"citation": CITATION, "text": text}], tmp_path / "a.jsonl"))
    assert cause in rejected.reason


@pytest.mark.parametrize(
    ("folder", "columns"),
    [
        (".", {"date": 20190304}),
        (".", {"date": "20190304.0"}),
        (".", {"date": 1551657600000}),
        (".", {"date": "03/04/2019"}),
        (".", {"year": 2019}),
        ("court=HC/year=2019", {}),
    ],
)
def test_a_tables_year(tmp_path, folder, columns):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    write_jsonl([{"citation": "50 CCC (2d) 324", "text": PLAIN} | columns], tmp_path / folder / "a.jsonl")
    assert read(tmp_path)[0].year == 2019


@pytest.mark.parametrize(
    ("head", "is_its_own"),
    [
        (f"Neutral Citation Number: {CITATION}", True),
        (f"This judgment may be cited as Alder v Board {CITATION}.", True),
        (f"In the matter of the estate of the late Alder, {CITATION}", True),
        (f"In the matter of the estate of the late John Alder, {CITATION}.", True),
        (f"Alder v Board {CITATION} on appeal from the District Court", True),
        ("MEMORANDUM\nPlease read the judgment in Case C-958/14 before Monday.", False),
        (f"Alder v Board {CITATION} at [4]", False),
        (f"Please check {CITATION} before we go to press", False),
        (f"We should read what the court said in Alder v Board {CITATION}.", False),
        ("Alder v Board [2031] NZHC 0000", False),
    ],
)
def test_a_citation_in_a_sentence_is_only_a_mention(head, is_its_own):
    published = Published(f"{head}\n{PLAIN}")
    if is_its_own:
        assert published.parse().citations == (CITATION,)
    else:
        with pytest.raises(EntailError, match="lacks its own citation"):
            published.parse()


def test_a_decision_keeps_its_french_text_and_is_still_known_by_its_english():
    row = {"citation_en": "2031 SCC 5", "unofficial_text_en": ENGLISH}
    english, both, corrected = (read_row(row | {"unofficial_text_fr": text}) for text in (None, FRENCH, f"{FRENCH}."))
    assert english.digest == both.digest == corrected.digest
    assert len({english.source, both.source, corrected.source}) == 3
    decision = Decision.from_json(json.loads(json.dumps(both.parse().as_json())))
    assert (decision.candidates[1], decision.french.candidates[1]) == (
        ("2", "It is dismissed."),
        ("2", "Il est rejeté."),
    )
    assert english.parse().french is None


def test_markdown(tmp_path):
    body = "\n\n## Next\n\n".join(f"**{number}\\.** {text}" for number, text in called("[^a]"))
    note = NOTE.replace("Birch v Cedar", "[*Birch v Cedar*](https://example.org/12)")
    (tmp_path / "a.md").write_text(f"# *Alder v Board* {CITATION}\n\n{body}\n\n---\n\n[^a]: {note}\n", "utf-8")
    assert_is_the_decision(tmp_path)


def test_akoma_ntoso_says_which_numbers_are_quoted_and_where_its_notes_are(tmp_path):
    def paragraph(number, content):
        return f"<paragraph><num>{number}</num><content>{content}</content></paragraph>"

    quotation = f"<block><embeddedStructure>{paragraph('2.', '<p>It is so.</p>')}</embeddedStructure></block>"
    body = paragraph("1.", f"<p>It was said.</p>{quotation}")
    body += paragraph("(2)", f'<p>{TEXTS[1]}<noteRef href="#n1"/></p>') + paragraph("[9]", "<p>eMail will do.</p>")
    (tmp_path / "a.xml").write_text(
        f'<akomaNtoso><judgment><meta><notes><note eId="n1"><p>{NOTE}</p></note></notes></meta>'
        f"<header><p>{CITATION}</p></header><judgmentBody>{body}</judgmentBody></judgment></akomaNtoso>"
    )
    (decision,) = read(tmp_path)
    assert decision.candidates == [("1", "It was said.\n2. It is so."), ("2", TEXTS[1]), ("9", "eMail will do.")]
    assert [(use.citing_paragraph, use.cited) for use in find_uses(decision)] == [("2", "[2030] NZCA 12")]


def test_a_first_row_without_its_text_costs_only_itself(tmp_path):
    rows = [{"citation": "2031 FC 1"}, {"citation": CITATION, "text": PLAIN}]
    rejected, decision = read(write_jsonl(rows, tmp_path / "a.jsonl"))
    assert (rejected.reason, decision.citations) == ("2031 FC 1 has no text", (CITATION,))


def test_a_markdown_note_may_be_called_twice(tmp_path):
    body = "1. Notice is always owed.[^a]\n\n2. Reasons are always owed.[^a]"
    (tmp_path / "a.md").write_text(f"# Alder v Board {CITATION}\n\n{body}\n\n[^a]: {NOTE}\n", "utf-8")
    (inspection,) = inspect(tmp_path / "a.md")
    assert [use.citing_paragraph for use in inspection.uses] == ["1", "2"]


@pytest.mark.parametrize("junk", ["no data", "Not found", "N/A", "not-yet-assigned"])
def test_a_placeholder_in_the_citation_column_names_no_decision(junk):
    with pytest.raises(InputError, match="the row has no citation"):
        read_row({"citation": junk, "text": "[1] It is so."})
    row = {"citation": junk, "parallel_citations": ["2031 FCA 7"], "text": "[1] It is so."}
    assert read_row(row).parse().citations == ("2031 FCA 7",)


@pytest.mark.parametrize("citation", ["Alder v Board", "Alder", "doc-a"])
def test_a_tables_citation_needs_no_number(citation):
    assert read_row({"citation": citation, "text": "[1] It is so."}).parse().citations == (citation,)
