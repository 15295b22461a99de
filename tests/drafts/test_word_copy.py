"""The commented copy of a Word draft. All drafts are invented."""

import io
import shutil
import subprocess
import zipfile

import docx
import pytest
from lxml import etree

from entail_core.drafts.job import check
from tests.drafts.invented import ALDER, BIRCH, CORPUS, COSTS, ELDER, HEARING, TERM
from tests.formats.word_files import STRICT, USUAL, paragraph, run, write_word

W = f"{{{USUAL}}}"
SOUND = f"{HEARING}: {ALDER} at para 4."
BOLD = "<w:b/>"


def faulty(number):
    """Birch has eight paragraphs."""
    return f"{BIRCH} at para {number}"


def field_mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def call(kind):
    return f'<w:r><w:{kind}Reference w:id="2"/></w:r>'


LEAD = run(f"{TERM}: ")
TRACKED = 'w:author="A. Clerk" w:date="2033-01-01T00:00:00Z"'
BODY = [
    paragraph("Factum"),
    paragraph(
        f'<w:commentRangeStart w:id="5"/>{run(SOUND)}<w:commentRangeEnd w:id="5"/>'
        '<w:r><w:commentReference w:id="5"/></w:r>'
    ),
    paragraph(f"{TERM}: {faulty(11)}. {COSTS}: {ELDER} at para 2. That ends the matter."),
    paragraph(
        LEAD + run("Birch Orch", "<w:i/>") + run("ards Ltd. v. Coldstore Co., 2031 ONCA 202 at para 12. So.", BOLD)
    ),
    paragraph(f'{LEAD}<w:hyperlink w:anchor="top">{run(faulty(13))}</w:hyperlink>{run(".")}'),
    paragraph(
        f"{LEAD}{field_mark('begin')}<w:r><w:instrText> REF birch </w:instrText></w:r>{field_mark('separate')}"
        f"{run(BIRCH)}{field_mark('end')}{run(' at para 14.')}"
    ),
    f'<w:tbl><w:tblPr/><w:tblGrid><w:gridCol w:w="9000"/></w:tblGrid><w:tr><w:tc>{paragraph(f"{TERM}: {faulty(15)}.")}'
    "</w:tc></w:tr></w:tbl>",
    paragraph(
        f'<w:del w:id="8" {TRACKED}><w:r><w:delText>{faulty(16)}</w:delText></w:r></w:del>'
        f'<w:ins w:id="9" {TRACKED}>{run(f"{TERM}: {faulty(16)}.")}</w:ins>'
    ),
    paragraph(f"{TERM}: {faulty(17)}."),
    paragraph(f"{TERM}: {faulty(17)}."),
    paragraph(run(f"{TERM}.") + call("footnote")),
    paragraph(run(f"{TERM}.") + call("endnote")),
    paragraph(f'{LEAD}<w:fldSimple w:instr="REF birch">{run(faulty(20))}</w:fldSimple>{run(".")}'),
]
IN_THE_BODY = [
    faulty(11),
    f"{ELDER} at para 2",
    *map(faulty, (12, 13, 14, 15, 16, 17, 17)),
    "attention.",
    "attention.",
    faulty(20),
]
PARTS = {
    "footnotes": f'<w:footnote w:id="2">{paragraph(f"See {faulty(18)}.")}</w:footnote>',
    "endnotes": f'<w:endnote w:id="2">{paragraph(f"{faulty(19)}.")}</w:endnote>',
    "comments": f'<w:comment w:id="5" w:author="A. Clerk">{paragraph("Is this still good law?")}</w:comment>',
}


def whole_word_file(file, body, **parts):
    """With all that Word and LibreOffice need to open it."""
    document = docx.Document()
    document.element.body[:] = etree.fromstring(f'<w:body xmlns:w="{USUAL}">{"".join(body)}</w:body>')
    for kind, content in parts.items():
        if kind.endswith("notes"):
            separators = (
                f'<w:{kind[:-1]} w:type="separator" w:id="{number}"><w:p/></w:{kind[:-1]}>' for number in (0, 1)
            )
            content = "".join(separators) + content
        part = docx.opc.part.Part(
            docx.opc.packuri.PackURI(f"/word/{kind}.xml"),
            f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml",
            f'<w:{kind} xmlns:w="{USUAL}">{content}</w:{kind}>'.encode(),
        )
        document.part.relate_to(part, f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}")
    document.save(file)
    return file


def checked(file):
    folder, _ = check([file], CORPUS, file.parent / "out", "bm25")
    return file.parent / "out" / folder.record["copies"][file.name]["file"]


def parts_of(file):
    with zipfile.ZipFile(file) as package:
        return {name: package.read(name) for name in package.namelist()}


def anchors(part):
    """The words under each comment, by its id."""
    found, open_ids = {}, set()
    for element in etree.fromstring(part).iter():
        name = etree.QName(element)
        comment_id = element.get(f"{{{name.namespace}}}id")
        if name.localname == "commentRangeStart":
            open_ids.add(comment_id)
            found[comment_id] = ""
        elif name.localname == "commentRangeEnd":
            open_ids.remove(comment_id)
        elif name.localname == "t":
            for open_id in open_ids:
                found[open_id] += element.text
    assert not open_ids
    return found


def characters(part):
    """Each with its formatting and the elements around it."""
    return [
        (
            character,
            [etree.tostring(style) for style in text.getparent().iter(f"{W}rPr")],
            [up.tag for up in text.iterancestors()],
        )
        for text in etree.fromstring(part).iter(f"{W}t", f"{W}delText", f"{W}instrText")
        for character in text.text
    ]


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    return whole_word_file(tmp_path_factory.mktemp("word") / "factum.docx", BODY, **PARTS)


@pytest.fixture(scope="module")
def copy(draft):
    return checked(draft)


def test_each_comment_is_on_its_citation(copy):
    anchored = anchors(parts_of(copy)["word/document.xml"])
    assert list(anchored.values()) == [SOUND, *IN_THE_BODY]
    by_id = {str(comment.comment_id): comment.text for comment in docx.Document(copy).comments}
    existing, first, unverified, *others = map(by_id.pop, anchored)
    assert (existing, by_id) == ("Is this still good law?", {})
    assert unverified.startswith("Unverified: 2030 FCA 55")
    assert [int(text[-3:-1]) for text in (first, *others)] == [11, 12, 13, 14, 15, 16, 17, 17, 18, 19, 20]
    assert [text.partition("\n")[0] for text in others[-3:-1]] == [
        f"In the footnote: {faulty(18)}",
        f"In the endnote: {faulty(19)}",
    ]


def test_nothing_else_changes(draft, copy):
    before, after = parts_of(draft), parts_of(copy)
    changed = {name for name in before if before[name] != after[name]}
    assert list(before) == list(after)
    assert changed == {"word/document.xml", "word/comments.xml"}
    assert characters(before["word/document.xml"]) == characters(after["word/document.xml"])


def test_a_copy_that_is_checked_in_its_turn_gets_no_comment_twice(copy, tmp_path):
    again = checked(shutil.copy(copy, tmp_path / "again.docx"))
    assert again.read_bytes() == copy.read_bytes()


@pytest.mark.parametrize("namespace", [USUAL, STRICT])
def test_automatic_numbers_headings_and_text_boxes_do_not_move_a_comment(tmp_path, namespace):
    box = f"<w:r><w:pict><w:txbxContent>{paragraph(f'{COSTS}: {ELDER}.')}</w:txbxContent></w:pict></w:r>"
    body = [paragraph(SOUND, 1), paragraph(run("Part 11", BOLD)), paragraph(f"{TERM} ({faulty(11)}).", 1)]
    file = write_word(tmp_path / "a.docx", *body, paragraph(run("That is all.") + box, 1), namespace=namespace)
    assert list(anchors(parts_of(checked(file))["word/document.xml"]).values()) == [faulty(11), f"{COSTS}: {ELDER}."]


def test_a_sound_draft_comes_back_as_it_is(tmp_path):
    file = whole_word_file(tmp_path / "a.docx", [paragraph(SOUND)])
    assert checked(file).read_bytes() == file.read_bytes()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_the_copies_with_their_comments(draft, copy, tmp_path):
    first_comment = checked(whole_word_file(tmp_path / "plain.docx", [paragraph(f"{TERM}: {faulty(11)}.")]))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "odt",
        "--outdir",
        tmp_path,
        draft,
        copy,
        first_comment,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=180)

    def opened(file):
        root = etree.parse(io.BytesIO(parts_of(tmp_path / f"{file.stem}.odt")["content.xml"])).getroot()
        comments = ["".join(comment.itertext()) for comment in root.iter("{*}annotation")]
        etree.strip_elements(root, "{*}annotation", "{*}tracked-changes", with_tail=False)
        for space in root.iter("{*}s"):
            space.text = " "
        return comments, "".join(root.find("{*}body").itertext())

    (_, text_before), (comments, text_after) = opened(draft), opened(copy)
    assert text_after == text_before
    for words in ["good law", "Unverified", *(f"no paragraph {number}" for number in range(11, 21))]:
        assert any(words in comment for comment in comments), words
    assert "no paragraph 11" in opened(first_comment)[0][0]


@pytest.mark.parametrize("second", [faulty(44), "ibid at para 44"])
def test_each_pinpoint_of_one_statement_has_the_comment(tmp_path, second):
    file = whole_word_file(tmp_path / "a.docx", [paragraph(f"{TERM}: {BIRCH} at para 4; see also {second}.")])
    assert list(anchors(parts_of(checked(file))["word/document.xml"]).values()) == [f"{BIRCH} at para 4", second]
