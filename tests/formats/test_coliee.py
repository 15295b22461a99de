import json
import shutil
from dataclasses import replace

import pytest

from entail_core import EntailError, make_case, read_cases
from entail_core.formats.inputs import open_source
from tests.invented import essence, example_cases, many_cases, write_folders, write_labels


@pytest.fixture
def download(tmp_path):
    cases = example_cases()
    write_folders(cases, tmp_path / "download/task2_train_files_2025")
    write_labels(cases, tmp_path / "download/task2_train_labels_2025.json")
    return tmp_path / "download"


@pytest.fixture
def files(download):
    return download / "task2_train_files_2025"


def test_folder_parent_and_zip_give_the_same_cases(download, files, tmp_path):
    for junk in (".DS_Store", "Thumbs.db", "001/paragraphs/._1.txt", "__MACOSX/001/entailed_fragment.txt"):
        (files / junk).parent.mkdir(parents=True, exist_ok=True)
        (files / junk).write_bytes(b"\0\1")
    whole = shutil.make_archive(tmp_path / "whole", "zip", tmp_path, "download")
    without_labels = shutil.make_archive(download / "files", "zip", download, files.name)
    flat = shutil.make_archive(download / "flat", "zip", files)
    for path in (files, download, whole, without_labels, flat, files.as_uri()):
        cases = read_cases(path)
        assert essence(cases) == essence(example_cases()), path
        assert [rejection.path for rejection in cases.rejected] == ([without_labels, flat] if path == download else [])


def test_a_file_that_no_case_reads_is_listed(download, files):
    strays = [download / "more.csv", files / "notes.txt", files / "001/old.txt", files / "002/paragraphs/9.docx"]
    strays.append(download / "a/b/c/d/e/001/entailed_fragment.txt")
    for file in (*strays, download / "README.txt"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("Some words.")
    write_labels(many_cases(2), download / "task2_test_labels_2025.json")
    cases = read_cases(download)
    assert essence(cases) == essence(example_cases())
    assert sorted(rejection.path for rejection in cases.rejected) == sorted(map(str, strays))


def test_one_case_folder_alone(files):
    assert essence(read_cases(files / "002")) == essence(example_cases()[1:2])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_other_encodings_and_crlf(tmp_path, encoding):
    write_folders(example_cases(), tmp_path / "cases", encoding, "\r\n")
    labels = write_labels(example_cases(), tmp_path / "cases/labels.json")
    labels.write_text(labels.read_text(), encoding)
    assert essence(read_cases(tmp_path)) == essence(example_cases())


@pytest.mark.parametrize("value", [["002.txt", "003.txt"], ["002", "003"], [2, 3], "002.txt, 003.txt", [3.0, "2"]])
def test_label_spellings(tmp_path, value):
    write_folders([make_case("001", "x", {"001": "a", "002": "b", "003": "c"})], tmp_path / "cases")
    (tmp_path / "labels.json").write_text(json.dumps({"001": value}))
    assert read_cases(tmp_path)[0].entailing == ("002", "003")


def test_each_bad_case_is_set_aside_with_its_reason(download, files):
    (files / "001/entailed_fragment.txt").write_text(" \n")
    (files / "002/entailed_fragment.txt").unlink()
    shutil.rmtree(files / "003/paragraphs")
    (files / "004/paragraphs/6.txt").unlink()
    (files / "005/paragraphs/1.txt").write_text("no byte-order mark", "utf-16-le")
    (files / "007").mkdir()
    cases = read_cases(download)
    assert [case.case_id for case in cases] == ["006"]
    assert {rejection.case_id: rejection.reason for rejection in cases.rejected} == {
        "001": "case 001 has an empty fragment",
        "002": "case 002 has no entailed_fragment.txt",
        "003": "case 003 has no candidate paragraphs",
        "004": "case 004 is labelled with paragraph 6, which does not exist",
        "005": "paragraphs/1.txt is binary, or UTF-16 without a byte-order mark: save it as UTF-8",
        "007": "case 007 has no entailed_fragment.txt",
    }


def test_two_label_files_that_fit_are_both_named(download):
    other = shutil.copy(download / "task2_train_labels_2025.json", download / "train_labels.json")
    with pytest.raises(EntailError, match=r"task2_train_labels_2025.json and .*/train_labels.json both fit.*--labels"):
        read_cases(download)
    assert read_cases(download, labels=other)[0].entailing == ("4",)


@pytest.mark.parametrize(("name", "count"), [("task2_test_files_2025", 6), ("task2_train_2020", 6), ("tonight", 4)])
def test_another_sets_labels_are_not_borrowed(download, name, count):
    folder = write_folders(many_cases(count), download / name)
    assert {case.entailing for case in read_cases(folder)} == {None}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"001": [', "cannot read the labels"),
        ('["001"]', "expected an object"),
        ('{"001": [1], "001": [2]}', "labelled twice"),
        ('{"001": [true]}', "not an id"),
        ('{"900": [1]}', "labels none of these cases"),
    ],
)
def test_a_bad_label_file_is_named(download, tmp_path, content, message):
    (tmp_path / "gold.json").write_text(content)
    with pytest.raises(EntailError, match=message):
        read_cases(download, labels=tmp_path / "gold.json")


def test_combined_years_are_told_apart_and_repeats_are_found(download):
    earlier = [replace(example_cases()[2], case_id="001"), many_cases(2)[1]]
    write_folders(earlier, download / "task2_train_files_2024")
    write_labels(earlier, download / "task2_train_labels_2024.json")
    cases = read_cases(download)
    assert [case.case_id for case in cases][:2] == ["task2_train_files_2024/002", "task2_train_files_2025/001"]
    assert cases[0].entailing == earlier[1].entailing
    (repeat,) = cases.rejected
    assert repeat.reason == f"case task2_train_files_2024/001 is a duplicate of {download}/task2_train_files_2025/003"


def index_2019(cases, labelled):
    instances = (
        f'<instance id="{case.case_id}"><noticed_case>'
        + "".join(f'<paragraph id="{name}">{name}.txt</paragraph>' for name in case.paragraph_ids)
        + "</noticed_case>"
        + f"<entailing_paragraphs>{','.join(case.entailing)}</entailing_paragraphs>" * labelled
        + "</instance>"
        for case in cases
    )
    return f'<COLIEE task="2">{"".join(instances)}</COLIEE>'


@pytest.mark.parametrize("labels_in", ["index", "folders", "golden"])
def test_the_2019_layout(tmp_path, labels_in):
    cases = example_cases()
    folder = write_folders(cases, tmp_path / "task2_test")
    (folder / "task2.xml").write_text(index_2019(cases, labels_in == "index"))
    if labels_in == "golden":
        (tmp_path / "task2_test_golden-labels.xml").write_text(index_2019(cases, True), "utf-16")
    for case in cases * (labels_in == "folders"):
        (folder / case.case_id / "entailing_paragraphs.txt").write_text("\r\n".join(case.entailing))
    assert essence(read_cases(folder)) == essence(read_cases(folder / "task2.xml")) == essence(cases)


def test_what_a_2019_index_promises_must_be_there(tmp_path):
    write_folders(example_cases()[1:], tmp_path)
    (tmp_path / "task2.xml").write_text(index_2019(example_cases(), True))
    (tmp_path / "002/paragraphs/1.txt").unlink()
    assert sorted(rejection.reason for rejection in read_cases(tmp_path).rejected) == [
        "case 001 is in the index but has no folder",
        "case 002 lacks paragraph 1, which its index lists",
    ]


def test_xml_entities_are_not_expanded(tmp_path):
    write_folders(example_cases()[:1], tmp_path)
    index = index_2019(example_cases()[:1], True).replace(">4</entailing", ">&answer;</entailing")
    (tmp_path / "task2.xml").write_text(f'<!DOCTYPE COLIEE [<!ENTITY answer "4">]>{index}')
    with pytest.raises(EntailError, match="&answer"):
        read_cases(tmp_path)


def test_the_base_case_gives_the_citing_decision_and_the_place(files):
    opening = "Invented v. Example\n[1] An appeal from [1998] 2 F.C. 1.\n[2] Facts.\n"
    (files / "001/base_case.txt").write_text(f"{opening}[3] So FRAGMENT_SUPPRESSED\n[4] Done.")
    (files / "002/base_case.txt").write_text(f"{opening}[3] So.\n[4] FRAGMENT_SUPPRESSED")
    first, second, third, *_ = read_cases(files)
    assert (first.citing_paragraph, first.citing_paragraphs, second.citing_paragraph) == (3, 4, 4)
    assert first.citing == second.citing != third.citing


def test_the_citing_decisions_name_keeps_its_year(files):
    (files / "001/base_case.txt").write_text("[1999] 3 SCR 759\n[1]\nFRAGMENT_SUPPRESSED\n[2]\nDone.")
    assert read_cases(files)[0].citing == "[1999] 3 SCR 759"


def test_the_cases_that_cite_a_decision_share_a_shard(tmp_path):
    write_folders(many_cases(18, paragraphs=450), tmp_path)
    shards = [{case.decision_digest for case in shard.read()[0]} for shard in open_source([tmp_path]).shards]
    assert len(shards) > 1
    assert sum(map(len, shards)) == len(set.union(*shards)) == 6


def test_the_fingerprint_follows_text_and_labels(download, files):
    seen = {open_source([download]).fingerprint, open_source([files]).fingerprint}
    assert len(seen) == 1
    (files / "001/paragraphs/1.txt").write_text("changed")
    seen.add(open_source([download]).fingerprint)
    write_labels(many_cases(6), download / "task2_train_labels_2025.json")
    seen.add(open_source([download]).fingerprint)
    assert len(seen) == 3
