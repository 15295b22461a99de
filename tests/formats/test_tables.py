import bz2
import gzip
import json
import lzma
import random
import shutil
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from entail_core import EntailError, read_cases
from entail_core.formats.decoding import read_lines
from entail_core.storage.location import Location
from tests.invented import FAULTS, case_rows, csv_text, essence, example_cases, pair_rows, write_jsonl, write_labels

CASES = example_cases()
CSV = csv_text(pair_rows(CASES))
HEADER, _, BODY = CSV.partition("\n")


def assert_clean_result(path):
    cases = read_cases(path)
    assert (essence(cases), cases.rejected) == (essence(CASES), [])


@pytest.mark.parametrize("rows", [case_rows, pair_rows])
def test_parquet_and_json(tmp_path, rows):
    pq.write_table(pa.Table.from_pylist(rows(CASES)), tmp_path / "a.parquet")
    write_jsonl(rows(CASES), tmp_path / "a.JSONL")
    (tmp_path / "a.json").write_text(json.dumps(rows(CASES), indent=2))
    (tmp_path / "indented.jsonl").write_text("\n".join(json.dumps(row, indent=2) for row in rows(CASES)))
    for file in tmp_path.iterdir():
        assert_clean_result(file)


def test_paragraphs_as_plain_strings(tmp_path):
    rows = [row | {"paragraphs": [paragraph["text"] for paragraph in row["paragraphs"]]} for row in case_rows(CASES)]
    assert_clean_result(write_jsonl(rows, tmp_path / "a.jsonl"))


def test_pairs_in_any_order_over_several_files(tmp_path):
    rows = pair_rows(CASES)
    random.Random(0).shuffle(rows)
    write_jsonl(rows[:15], tmp_path / "a.jsonl")
    (tmp_path / "b.csv").write_text(csv_text(rows[15:30]), "utf-8")
    pq.write_table(pa.Table.from_pylist(rows[29:]), tmp_path / "c.parquet")
    assert_clean_result(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CSV.encode("utf-8-sig"), id="bom"),
        pytest.param(CSV.encode("utf-16"), id="utf-16"),
        pytest.param(b"\xfe\xff" + CSV.encode("utf-16-be"), id="utf-16-be"),
        pytest.param(CSV.encode("cp1252"), id="windows-1252"),
        pytest.param(CSV.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(CSV.replace("\n", "\r").encode(), id="cr"),
        pytest.param(unicodedata.normalize("NFD", CSV).encode(), id="nfd"),
        pytest.param(csv_text(pair_rows(CASES), ";").encode(), id="semicolons"),
        pytest.param(csv_text(pair_rows(CASES), "\t").encode(), id="tabs"),
        pytest.param(f"sep=,\nMy export\n\n{CSV}".encode(), id="title"),
        pytest.param(f"Case ID, FRAGMENT ,ParagraphId,Paragraph,Label\n{BODY}".encode(), id="header"),
        pytest.param(CSV.replace("\n", "\n\n,,,,\n").encode(), id="empty rows"),
        pytest.param(CSV.replace(",1\n", ",1.00E+00\n").encode(), id="labels as floats"),
        pytest.param(CSV.replace("\n", ",\n").encode(), id="trailing separator"),
        pytest.param(CSV.replace(",1\n", ",TRUE\n").replace(",0\n", ",\n").encode(), id="only positives marked"),
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    assert_clean_result(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("009,a fragment,1,text, with a comma,0", "line 2: more cells than the header has"),
        ("009,a fragment,1,text,maybe", "line 2 has the label 'maybe'"),
        ("009,a fragment,1", "lacks its paragraph_id or paragraph"),
        ("009,,1,text,1", "empty fragment"),
        (",a fragment,1,text,1", "no case_id"),
        ("009,one,1,text,1\n009,another,2,text,0", "disagree on the fragment"),
        ("009,one,1,text,1\n009,one,1,other,1", "repeats paragraph 1"),
    ],
)
def test_a_bad_row_costs_only_its_case(tmp_path, line, reason):
    (tmp_path / "a.csv").write_text(f"{HEADER}\n{line}\n{BODY}", "utf-8")
    cases = read_cases(tmp_path / "a.csv")
    assert essence(cases) == essence(CASES)
    (rejected,) = cases.rejected
    assert reason in rejected.reason


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"case_id": "009", "frag', "not valid JSON"),
        ("7", "not a JSON object"),
        ('{"case_id": 9, "fragment": "x", "paragraphs": null}', "no candidate"),
        ('{"case_id": 9, "fragment": ["x"], "paragraphs": ["a"]}', "expected text"),
        ('{"case_id": 9, "fragment": "x", "paragraphs": [{"text": "a"}]}', "needs an id and a text"),
        ('{"case_id": 9, "fragment": "x", "paragraphs": ["a"], "year": "soon"}', "whole number"),
        ('{"case_id": "\\ud800", "fragment": "x", "paragraphs": ["a"]}', "case_id"),
        ("\n".join(f'{{"case_id": 9, "fragment": "{f}", "paragraphs": ["a"]}}' for f in "xy"), "same id"),
    ],
)
def test_a_bad_line_costs_only_its_case(tmp_path, line, reason):
    file = write_jsonl(case_rows(CASES), tmp_path / "a.jsonl")
    file.write_text(f"{line}\n{file.read_text()}")
    cases = read_cases(file)
    assert essence(cases) == essence(CASES)
    (rejected,) = cases.rejected
    assert reason in rejected.reason


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "no header"),
        ("a.csv", HEADER.encode(), "no rows"),
        ("a.csv", b"case_id,fragment,text\n1,a,b", "lacks paragraph_id and paragraph"),
        ("a.csv", b"case_id,Case ID\n1,1", "case_id twice"),
        ("a.csv", f'{HEADER}\n1,"open,1,text,1\n1,b,2,c,0\n'.encode(), "line 2: a quote is unclosed"),
        ("a.csv", CSV.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("a.jsonl", b"", "no rows"),
        ("a.parquet", b"not parquet", "cannot read"),
        ("a.zip", b"not a zip", "not a whole zip"),
        ("a.xlsx", b"", "is not a folder, nor"),
    ],
)
def test_a_bad_file_gets_a_message_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(EntailError, match=message):
        read_cases(tmp_path / name)


def test_labels_from_a_file_win(tmp_path):
    rows = [row | {"entailing": ["1"]} for row in case_rows(CASES)]
    write_jsonl(rows, tmp_path / "a.jsonl")
    cases = read_cases(tmp_path, labels=write_labels(CASES, tmp_path / "gold.json"))
    assert (essence(cases), cases.rejected) == (essence(CASES), [])


@pytest.mark.parametrize("shift", range(3))
def test_a_large_file_is_not_misjudged_by_a_sample_that_splits_a_character(tmp_path, shift):
    text = "x" * shift + "“" * 1_500_000
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert list(read_lines(Location.of(tmp_path / "a.csv"))) == [text]


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_tables(tmp_path, suffix, packer):
    (tmp_path / f"a.csv.{suffix}").write_bytes(packer.compress(CSV.encode("utf-16")))
    (tmp_path / f"b.json.{suffix}").write_bytes(packer.compress(json.dumps(case_rows(CASES), indent=1).encode()))
    for file in tmp_path.iterdir():
        assert_clean_result(file)


def test_each_file_in_a_folder_is_read_or_listed(tmp_path):
    folder = shutil.copytree(FAULTS / "tables/folder-skips", tmp_path / "in")
    reasons = {"c.xlsx": "no table", "a/b/c/d/deep.csv": "folders deep", "cut.csv.gz": "cannot read", "d.zip": "zip"}
    for name in (*reasons, "README.md", "_SUCCESS", ".hidden.csv"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(CSV)
    (folder / "gone.csv").symlink_to(tmp_path / "nowhere")
    (folder / "run.json").write_text('{"whose": "a user\'s"}')
    reasons |= {"gone.csv": "No such file", "run.json": "lacks case_id"}
    cases = read_cases(folder)
    assert [case.case_id for case in cases] == ["1", "2"]
    listed = {rejection.path.removeprefix(f"{folder}/"): rejection.reason for rejection in cases.rejected}
    assert listed.keys() == reasons.keys()
    assert all(reasons[name] in listed[name] for name in reasons), listed


def test_ids_that_passed_through_floats():
    cases = read_cases(FAULTS / "tables/float-ids/float.csv", labels=FAULTS / "tables/float-ids/lab.json")
    assert [(case.case_id, case.paragraph_ids, case.entailing) for case in cases] == [
        ("1", ("1", "2"), ("2",)),
        ("2", ("1", "2"), ("1",)),
    ]


def test_section_numbers_are_not_taken_for_floats(tmp_path):
    (tmp_path / "a.csv").write_text(f"{HEADER}\n1,tax,1.0,tax,1\n1,tax,1.1,rent,0\n")
    assert read_cases(tmp_path)[0].paragraph_ids == ("1.0", "1.1")


def test_deep_json_costs_only_its_case(tmp_path):
    folder = shutil.copytree(FAULTS / "tables/deep-json", tmp_path / "in")
    with pytest.raises(EntailError, match=r"1 set aside.*nested over 100 deep"):
        read_cases(folder)
    file = folder / "c.jsonl"
    file.write_text(file.read_text().strip() + "\n" + json.dumps(case_rows(CASES)[0]))
    cases = read_cases(folder)
    assert (len(cases), [rejection.case_id for rejection in cases.rejected]) == (1, ["x"])


def test_a_cell_of_20_million_characters_loses_no_row(tmp_path):
    (tmp_path / "a.csv").write_text(f'{HEADER},notes\n009,tax,1,tax,1,"{"a " * 10_000_000}"\n{BODY}', "utf-8")
    cases = read_cases(tmp_path)
    assert (len(cases), cases.rejected) == (len(CASES) + 1, [])


def test_a_partition_folder_gives_its_column(tmp_path):
    (tmp_path / "year=2019").mkdir()
    (tmp_path / "year=2019/a.csv").write_text(CSV, "utf-8")
    assert {case.year for case in read_cases(tmp_path)} == {2019}
