"""All decisions here are invented."""

import zipfile

import pytest

from entail_core import inspect, limits
from tests.formats.word_files import STRICT, USUAL, definition, level, listing, paragraph, run, write_word

HEAD = paragraph("Alder v Board [2031] NZHC 7")
INDENTED = '<w:ind w:left="1440"/>'


@pytest.fixture
def read(tmp_path):
    def write_and_read(*body, **parts):
        (inspection,) = inspect(write_word(tmp_path / "a.docx", *body, **parts))
        assert inspection.rejected is None
        return inspection

    return write_and_read


def texts(inspection):
    return dict(inspection.decision.candidates)


@pytest.mark.parametrize("namespace", [USUAL, STRICT])
def test_automatic_numbers_at_every_level(read, namespace):
    body = [
        paragraph("Two things went wrong:", 1),
        paragraph("no notice came,", 1, 1),
        paragraph("by post or by hand; and", 1, 2),
        paragraph("no reasons came.", 1, 1),
        paragraph("Relief", properties='<w:outlineLvl w:val="0"/>'),
        paragraph("One remedy is open:", 1),
        paragraph("a new hearing.", 1, 1),
    ]
    assert texts(read(HEAD, *body, namespace=namespace)) == {
        "1": "Two things went wrong:\n(a) no notice came,\n(i) by post or by hand; and\n(b) no reasons came.",
        "2": "One remedy is open:\n(a) a new hearing.",
    }


def test_numbers_that_a_style_inherits(read):
    styles = (
        '<w:style w:styleId="Base"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
        '<w:style w:styleId="Reasons"><w:basedOn w:val="Base"/></w:style>'
    )
    body = [
        paragraph("It is late.", style="Reasons"),
        paragraph("It is very late.", 0, style="Reasons"),
        paragraph("It fails.", style="Reasons"),
    ]
    assert texts(read(HEAD, *body, styles=styles)) == {"1": "It is late.\nIt is very late.", "2": "It fails."}


def test_lists_that_go_on_start_late_or_belong_to_a_paragraph(read):
    numbering = definition(0, level(0, "%1.")) + definition(1, level(0, "%1.")) + definition(2, level(0, "%1."))
    numbering += listing(1, 0) + listing(2, 0) + listing(3, 1) + listing(4, 2, start=3)
    body = [
        paragraph("There are three issues.", 1),
        *(paragraph(issue, 3, properties=INDENTED) for issue in ("Notice.", "Reasons.", "Costs.")),
        paragraph("Notice was given.", 2),
        paragraph("Reasons were not.", 4),
        paragraph("4.\tCosts follow."),
    ]
    assert texts(read(HEAD, *body, numbering=numbering)) == {
        "1": "There are three issues.\n1. Notice.\n2. Reasons.\n3. Costs.",
        "2": "Notice was given.",
        "3": "Reasons were not.",
        "4": "Costs follow.",
    }


@pytest.mark.parametrize("quoted", [{"style": "Quote"}, {"properties": INDENTED}], ids=["style", "indent"])
@pytest.mark.parametrize("is_typed", [True, False])
def test_a_quotations_numbers_stay_in_its_paragraph(read, quoted, is_typed):
    def numbered(number, text):
        return paragraph(f"[{number}] {text}") if is_typed else paragraph(text, 1)

    quotation = [paragraph("[2] A notice is needed.", **quoted), paragraph("[3] It must be signed.", **quoted)]
    body = [numbered(1, "The Board put it well."), *quotation, numbered(2, "I agree with that.")]
    assert texts(read(HEAD, *body)) == {
        "1": "The Board put it well.\n[2] A notice is needed.\n[3] It must be signed.",
        "2": "I agree with that.",
    }


def test_tracked_changes_are_accepted(read):
    deleted_mark = "<w:rPr><w:del/></w:rPr>"
    edited = (
        f"{run('The notice was ')}<w:del><w:r><w:delText>not </w:delText></w:r></w:del><w:ins>{run('duly ')}</w:ins>"
    )
    body = [
        paragraph(edited + run("served.") + run(" Check this.", "<w:vanish/>"), 1),
        paragraph(f"<w:moveFrom>{run('Costs follow.')}</w:moveFrom>", 1, properties=deleted_mark),
        paragraph("The lease ", 1, properties=deleted_mark),
        paragraph("has ended.", 1),
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('A row.', 1)}</w:tc></w:tr></w:tbl>",
        paragraph(f"<w:moveTo>{run('Costs follow.')}</w:moveTo>", 1),
    ]
    assert list(texts(read(HEAD, *body)).items()) == [
        ("1", "The notice was duly served."),
        ("2", "The lease has ended."),
        ("3", "Costs follow."),
    ]


@pytest.mark.parametrize("kind", ["footnote", "endnote"])
def test_a_note_backs_the_sentence_that_calls_it(read, kind):
    statement = "A tribunal must hear the holder before it revokes a licence."
    notes = {f"{kind}s": f'<w:{kind} w:id="2">{paragraph("Birch v Cedar [2030] NZCA 12 at [4].")}</w:{kind}>'}
    body = [paragraph("It is late.", 1), paragraph(f'{run(statement)}<w:r><w:{kind}Reference w:id="2"/></w:r>', 1)]
    inspection = read(HEAD, *body, **notes)
    assert texts(inspection)["2"] == statement
    assert [(use.citing_paragraph, use.cited, use.pinpoint) for use in inspection.uses] == [
        ("2", "[2030] NZCA 12", ("4",))
    ]


def test_a_citation_that_only_the_page_header_gives(read):
    inspection = read(paragraph("It is late.", 1), paragraph("It fails.", 1), header=HEAD)
    assert (inspection.decision.citations, len(texts(inspection))) == (("[2031] NZHC 7",), 2)


def test_a_field_shows_its_result_and_not_its_code(read):
    field = f"<w:r><w:instrText> REF _Ref1 </w:instrText></w:r>{run('[1]')}"
    number = "<w:r><w:instrText> AUTONUM </w:instrText></w:r>"
    body = [
        paragraph(number + run("It is late.")),
        paragraph(number + run("As I said at ") + field + run(", it fails.")),
    ]
    assert texts(read(HEAD, *body)) == {"1": "It is late.", "2": "As I said at [1], it fails."}


@pytest.mark.parametrize(
    ("content", "advice"), [(b"\xd0\xcf\x11\xe0" + bytes(60), "without a password"), (b"PK\x03\x04", "save it again")]
)
def test_a_file_that_word_must_save_again(tmp_path, content, advice):
    (tmp_path / "a.docx").write_bytes(content)
    assert advice in inspect(tmp_path)[0].rejected


def test_a_file_that_unpacks_past_the_limit(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package,
        package.open("word/document.xml", "w") as part,
    ):
        for _ in range((limits.FILE_BYTES >> 20) + 1):
            part.write(b" " * (1 << 20))
    assert "bytes unpacked, and the limit is 134,217,728" in inspect(tmp_path)[0].rejected


def test_a_file_with_more_tags_than_memory_would_hold(tmp_path):
    assert "XML tags, and the limit is" in inspect(write_word(tmp_path / "a.docx", "<w:p/>" * 4_000_000))[0].rejected
