"""The command and the Python API. All drafts and decisions are invented."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import docx
import pyarrow.parquet as pq
import pytest

from entail_core import Llm
from entail_core.checks.findings import Finding
from entail_core.drafts import suggestions
from entail_core.drafts.checker import Checker
from entail_core.errors import InputError
from entail_core.linking.linker import Linker
from entail_core.storage.location import Location
from tests.corpus.desk import Desk
from tests.drafts.invented import ALDER, BIRCH, CEDAR, CORPUS, COSTS, ELDER, EXAMPLES, FACTUM, HARM, HEARING, TERM
from tests.llm.servers import Stub, completion

STORED = Path(__file__).parents[1] / "stored/v1"
SOUND, INVENTED = f"{HEARING}: {ALDER} at para 4.", f"{COSTS}: {ELDER} at para 12."


def as_a_link_folder(folder):
    record = {"product": "entail", "format_version": 1, "job": "link", "complete": True, "files": []}
    (folder / "run.json").write_text(json.dumps(record))
    return folder


def indexed(folder):
    desk = Desk(folder)
    for decisions in CORPUS:
        shutil.copytree(decisions, folder / "corpus", dirs_exist_ok=True)
    desk.night()
    as_a_link_folder(desk.out)
    return desk


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in [folder, *folder.rglob("*")]
    }


def rows_in(out):
    return pq.read_table(out / "links").to_pylist()


def write_word(file, *texts):
    document = docx.Document()
    for text in texts:
        document.add_paragraph(text)
    document.save(file)
    return file


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    return indexed(tmp_path_factory.mktemp("desk")).out


@pytest.fixture(scope="module")
def checker(links):
    return Checker(links, "bm25")


@pytest.fixture
def check(entail, links, tmp_path):
    def run(*arguments, corpus=links, out=tmp_path / "out", status=0):
        return entail("check", *arguments, "--corpus", corpus, "--out", out, "--model", "bm25", status=status)

    return run


@pytest.mark.slow
def test_the_demo_has_one_fault_of_each_kind_and_needs_no_ray(links, tmp_path):
    before = snapshot(links)
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "entail_core",
        "check",
        FACTUM,
        "--corpus",
        links,
        "--out",
        tmp_path,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    rows = rows_in(tmp_path)
    assert sorted(finding for row in rows for finding in row["findings"]) == sorted(Finding)
    assert [row["status"] for row in rows] == ["confirmed", *["doubtful"] * 7, "unchecked_not_in_corpus"]
    opening = done.stdout.splitlines()[:3]
    assert [line.split()[0] for line in opening] == ["Unverified.", "Elder", "Perhaps"]
    assert "ray" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert snapshot(links) == before


def test_a_statement_against_a_citation(checker):
    assert checker.check_statement(HEARING, f"{ALDER} at para 4")["status"] == "confirmed"
    assert checker.check_statement(HEARING, "2031 FC 101")["supporting"] == ["4"]
    misquoted = checker.check_statement("Harm is “irreparable when damages cannot make it good”.", f"{CEDAR} at para 4")
    assert misquoted["findings"] == ["misquoted"]
    for statement, citation in ((HEARING, "the ferry case"), (HEARING, f"{ALDER}; {BIRCH}"), (" ", ALDER)):
        with pytest.raises(InputError):
            checker.check_statement(statement, citation)


def test_plain_decisions_give_the_verdicts_of_their_index(checker):
    with Checker(CORPUS, "bm25") as plain:
        rows = plain.check(FACTUM.read_text("utf-8"))
    same = checker.check(FACTUM.read_text("utf-8"))
    assert len(rows) > 5
    assert [row | {"scored_at": None} for row in rows] == [row | {"scored_at": None} for row in same]


QUOTED = f"It is settled that “{HARM.lower()}”"


@pytest.mark.parametrize("most_searched", [2_000, 1])
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (f"{HEARING}: Alder v. Harbour Licensing Board, 2031 FC 110.", "2031 FC 101"),
        (f"{TERM}: Birch Orchards v. Coldstore, 2031 FC 101.", "2031 ONCA 202"),
        (f"{QUOTED}: {ELDER}. Delay is not fatal: {CEDAR}.", "2032 BCSC 303"),
        (f"{COSTS}: R. v. Alder, 2031 FC 110.", None),
        (INVENTED, None),
    ],
    ids=["name", "wrong name", "quotation", "one party", "nothing"],
)
def test_another_decision_is_suggested(checker, monkeypatch, text, meant, most_searched):
    monkeypatch.setattr(suggestions, "MOST_DECISIONS_SEARCHED", most_searched)
    remarks = [entry["message"] for entry in checker.check(text)[0]["evidence"] if entry["finding"] is None]
    assert [f"{meant} is meant" in remark for remark in remarks] == ([True] if meant else [])


def test_a_small_corpus_is_searched_for_a_quotation_and_a_shortened_name(checker):
    for text in (f"{QUOTED}: {ELDER}.", f"{HARM}: Cedar Residents v. Marlow Bay (Town), 2032 BCSC 330."):
        assert "2032 BCSC 303 is meant" in checker.check(text)[0]["evidence"][0]["message"]


def test_a_decision_that_itself_cites_the_missing_one_is_not_suggested():
    text = f"It is settled that “{COSTS.lower()}”: Elder v. Port Authority, 2030 FCA {{}}."
    with Checker(EXAMPLES / "decisions", "bm25") as checker:
        assert [len(checker.check(text.format(number))[0]["evidence"]) for number in (55, 56)] == [0, 1]


def test_an_authority_is_unverified_in_french_too(checker):
    (row,) = checker.check(f"Les dépens suivent le sort de la cause : {ELDER} au para 12.")
    assert row["status"] == "unchecked_not_in_corpus"


def test_a_night_may_withdraw_a_decision_in_the_middle_of_a_check(tmp_path, monkeypatch):
    desk = indexed(tmp_path)
    checker, link, waiting = Checker(desk.out, "bm25"), Linker.link, ["2031 FC 101"]

    def after_a_night(*arguments):
        if waiting:
            desk.night(withdraw=[waiting.pop()])
        return link(*arguments)

    monkeypatch.setattr(Linker, "link", after_a_night)
    (row,) = checker.check(SOUND)
    assert (row["status"], row["evidence"]) == ("unchecked_not_in_corpus", [])


def test_an_index_of_format_1_is_read_and_not_migrated(check, tmp_path):
    old = Path(shutil.copytree(STORED / "links", tmp_path / "old"))
    before = snapshot(old)
    (tmp_path / "a.txt").write_text(SOUND)
    assert "An earlier release made this index" in check(tmp_path / "a.txt", corpus=old)
    assert [row["status"] for row in rows_in(tmp_path / "out")] == ["confirmed"]
    assert snapshot(old) == before


def test_what_format_1_withdrew_stays_out(tmp_path):
    shutil.copytree(STORED / "indexes/withdrawn", tmp_path / "index")
    text = f"{SOUND} {COSTS}: Dogwood Water Taxis Inc. v. Harbour Licensing Board, 2033 FC 404."
    rows = Checker(as_a_link_folder(tmp_path), "bm25").check(text)
    assert [row["status"] for row in rows] == ["confirmed", "unchecked_not_in_corpus"]


def test_the_draft_the_corpus_and_the_result_may_be_on_s3(check, links, store, tmp_path):
    corpus, out = Location.of(store.uri("check/corpus")), Location.of(store.uri("check/out"))
    for file in filter(Path.is_file, links.rglob("*")):
        (corpus / str(file.relative_to(links))).write(file.read_bytes())
    Location.of(store.uri("check/a.docx")).write(write_word(tmp_path / "a.docx", SOUND, INVENTED).read_bytes())
    before = corpus.children()
    shown = check(store.uri("check/a.docx"), corpus=store.uri("check/corpus"), out=store.uri("check/out"))
    assert "1  confirmed" in shown
    assert [entry.name for entry in out.children() if entry.name.endswith(".docx")] == ["a.checked.docx"]
    assert corpus.children() == before


def test_a_draft_among_the_decisions_stays_out_and_faulty_files_are_reported(check, tmp_path):
    corpus = Path(shutil.copytree(CORPUS[0], tmp_path / "corpus"))
    (corpus / "draft.txt").write_text(f"{ELDER}\n[1] {SOUND}")
    (corpus / "scan.png").write_text("a picture")
    (tmp_path / "b.txt").write_text(INVENTED)
    (tmp_path / "c.doc").write_text(INVENTED)
    shown = check(corpus / "draft.txt", tmp_path / "b.txt", tmp_path / "c.doc", corpus=corpus, status=3)
    assert [row["status"] for row in rows_in(tmp_path / "out")] == ["confirmed", "unchecked_not_in_corpus"]
    assert all(words in shown for words in ("scan.png", "save it as .docx", "2030 FCA 55 was taken for the citation"))


def test_checking_again_replaces_the_result_but_no_file_of_the_users(check, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    draft, copy = write_word(out / "brief.docx", INVENTED), out / "brief.checked.docx"
    check(draft)
    original = write_word(draft, SOUND, INVENTED, INVENTED).read_bytes()
    check(draft)
    assert (len(rows_in(out)), len(docx.Document(copy).comments)) == (3, 2)

    edited = write_word(copy, SOUND, "Here is a day's work.").read_bytes()
    for _ in range(2):
        assert "brief.checked-2.docx" in check(draft)
    unedited = (out / "brief.checked-2.docx").read_bytes()
    check(out / "brief.checked-2.docx")
    check(copy)
    kept = [file.read_bytes() for file in (draft, copy, out / "brief.checked-2.docx")]
    assert kept == [original, edited, unedited]


def test_an_llm_reads_a_draft_once_and_its_replies_stay_out_of_the_corpus(check, links, tmp_path):
    before = snapshot(links)
    draft = write_word(tmp_path / "a.docx", SOUND)
    with Stub() as stub:
        stub.replies(completion({"paragraph": "A", "quote": "must first tell the holder", "verdict": "contradicts"}))
        options = ["--llm", stub.url, "--llm-model", "stub"]
        assert "would read 1 citation" in check(draft, *options, "--dry-run")
        assert not (tmp_path / "out").exists()
        assert "0 from the cache" in check(draft, *options)
        assert "1 from the cache" in check(draft, *options)
        (row,) = Checker(links, "bm25", llm=Llm(stub.url, "stub")).check(SOUND)
        stub.shutdown()
    assert row["findings"] == rows_in(tmp_path / "out")[0]["findings"] == ["contradicted"]
    (comment,) = docx.Document(tmp_path / "out/a.checked.docx").comments
    assert "must first tell the holder" in comment.text
    assert snapshot(links) == before


def test_drafts_of_one_name_are_told_apart(check, tmp_path):
    for folder in ("monday", "friday"):
        (tmp_path / "drafts" / folder).mkdir(parents=True)
        write_word(tmp_path / "drafts" / folder / "brief.docx", INVENTED)
    check(tmp_path / "drafts")
    assert [row["citing"] for row in rows_in(tmp_path / "out")] == ["friday/brief.docx", "monday/brief.docx"]
    assert len(list((tmp_path / "out").glob("*.docx"))) == 2


def test_the_report_can_be_written_again_without_the_inputs(check, entail, tmp_path):
    draft, report = write_word(tmp_path / "a.docx", SOUND, INVENTED), tmp_path / "out/report.html"
    check(draft)
    page = report.read_text("utf-8")
    draft.unlink()
    report.unlink()
    entail("report", tmp_path / "out")
    assert "1 unverified" in page
    assert report.read_text("utf-8") == page


def test_a_draft_without_citations_says_so(check, tmp_path):
    (tmp_path / "a.txt").write_text(f"{HEARING}.")
    assert "No citation of a decision was found in a.txt" in check(tmp_path / "a.txt")
    assert rows_in(tmp_path / "out") == []


def test_what_cannot_work_is_refused_before_anything_is_written(check, links, tmp_path):
    before = snapshot(links)
    (tmp_path / "empty.txt").touch()
    assert "only read" in check(FACTUM, out=links, status=1)
    assert "only read" in check(FACTUM, out=links / "drafts", status=1)
    assert "the only --corpus" in check(FACTUM, "--corpus", CORPUS[0], status=1)
    assert "is empty" in check(tmp_path / "empty.txt", status=1)
    assert "does not exist" in check(FACTUM, corpus=tmp_path / "nowhere", status=1)
    assert snapshot(links) == before
    assert not (tmp_path / "out").exists()
    (tmp_path / "report.html").write_text("mine")
    assert "in the way" in check(FACTUM, out=tmp_path, status=1)


def test_a_quotation_that_is_not_found_is_shown_and_is_no_finding(check, tmp_path):
    text = f"The Court wrote that “reasons must always be short and need not be clear”: {ALDER} at para 6."
    shown = check(write_word(tmp_path / "a.docx", text))
    (row,) = rows_in(tmp_path / "out")
    (comment,) = docx.Document(tmp_path / "out/a.checked.docx").comments
    assert (row["status"], row["findings"]) == ("unconfirmed", [])
    assert "nothing like the quoted words" in comment.text
    assert comment.text in shown
