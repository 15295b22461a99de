"""Reading marks as spreadsheets save them, and keeping them on their links."""

import pyarrow as pa
import pytest

from entail_core.errors import InputError
from entail_core.runs.links import SCHEMA, Links, file_for
from entail_core.runs.marks import link_id, read_marks
from entail_core.storage.location import Location

LINK = {
    "citing": "2035 FC 1",
    "citing_paragraph": "2",
    "fragment": "Rent is due in May",
    "cited": "2031 FC 101",
    "pinpoint": ["4"],
    "cited_version": "first",
    "status": "doubtful",
    "sentence": None,
}
FIRST, SECOND = link_id(LINK), link_id(LINK | {"pinpoint": []})


def marks_from(tmp_path, *texts, encoding="utf-8"):
    files = [tmp_path / f"{number}.csv" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text.encode(encoding))
    return read_marks(files)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f'link_id,mark,sentence\r\n"{FIRST}","false_alarm","a, ""b"""\r\n{SECOND},,\r\n', "utf-8-sig"),
        (f"My marks;;\n;;\nNote;Mark;Link ID\nCôté;False Alarm ;{FIRST.upper()}\n;;\nTotal: 1;;\n", "cp1252"),
        (f"link_id\tmark\n{FIRST}\tfalse-alarm\n{FIRST}\tfalse alarm\n{SECOND}\n", "utf-16"),
    ],
)
def test_marks_are_read_as_spreadsheets_save_them(tmp_path, text, encoding):
    assert marks_from(tmp_path, text, encoding=encoding) == {FIRST: "false_alarm"}


def test_the_last_file_wins_and_a_blank_says_nothing(tmp_path):
    earlier = f"link_id,mark\n{FIRST},dealt with\n{SECOND},dealt with"
    later = f"link_id,mark\n{FIRST},reopened\n{SECOND},"
    assert marks_from(tmp_path, earlier, later, "link_id,mark") == {FIRST: None, SECOND: "dealt_with"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"link_id,mark\n{FIRST},done", "line 2: the mark 'done' is none of these: dealt with, false alarm, reopened"),
        ("link_id,mark\n1.2E+19,dealt with", "line 2: '1.2e\\+19' is not a link_id"),
        (f"link_id,mark\n{FIRST},dealt with\n{FIRST},false alarm", "line 3: an earlier row gives"),
        (f"link_id,note\n{FIRST},dealt with", "has no mark column"),
        ("citing,mark\n2035 FC 1,dealt with", "has no header with a link_id column"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        marks_from(tmp_path, text)


def test_a_workbook_or_an_absent_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="there is no file of marks"):
        read_marks([tmp_path / "marks.xlsx"])
    (tmp_path / "marks.xlsx").touch()
    with pytest.raises(InputError, match="save the marks as CSV"):
        read_marks([tmp_path / "marks.xlsx"])


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        ({"citing_paragraph": "3", "status": "confirmed", "sentence": "Rent is due in May: Alder."}, True),
        ({"fragment": "Rent is due, in May."}, True),
        ({"fragment": "Rent is due in June"}, False),
        ({"pinpoint": ["5"]}, False),
        ({"cited": "2031 FC 102"}, False),
        ({"cited_version": "second"}, False),
    ],
)
def test_a_new_row_inherits_a_mark_only_for_the_same_statement_and_source(tmp_path, change, is_kept):
    links, citing = Links(Location.of(tmp_path)), [LINK["citing"]]
    file = file_for(*citing)
    for row in (LINK | {"mark": "dealt_with"}, LINK | change):
        links.replace(file, citing, [pa.Table.from_pylist([row], SCHEMA)])
    assert [row["mark"] for row in links.rows_of(file, citing)] == ["dealt_with" if is_kept else None]
