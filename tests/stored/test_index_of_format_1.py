"""The release of format 1 made each of these indexes from invented decisions, most of them with a fault.

Never regenerate them.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from entail_core.storage.location import Location
from tests.corpus.desk import Desk, decision, paragraphs
from tests.invented import FAULTS
from tests.nights import everything_in

INDEXES = Path(__file__).parent / "v1/indexes"
DOGWOOD, CEDAR = "2033 FC 404", "2032 BCSC 303"
CORPUS = {f"corpus/{name}.txt": f"memo/corpus/{name}.txt" for name in ("alder", "birch", "cedar")}
FIRST = CORPUS | {"new/a.txt": "memo/new/a.txt"}
CORRECTED = FIRST | {"new/b.txt": "correction-reverted/a-corrected.txt"}


def files_of(folder):
    return {
        str(file.relative_to(FAULTS / "nights" / folder)): file for file in (FAULTS / "nights" / folder).glob("[cn]*/*")
    }


COPIES = files_of("withdraw-duplicate") | {"corpus/both.txt": "withdraw-duplicate/later/both.txt"}
TRUE_FILES = {
    "memo": FIRST | {"new/memo.txt": "memo/later/memo.txt"},
    "corrigendum": FIRST | {"new/note.txt": "stray-note/later/corrigendum.txt"},
    "reverted": CORRECTED,
    "corrected": CORRECTED,
    "typo": FIRST,
    "swapped": FIRST,
    "opinion-files": files_of("shared-case-number/files"),
    "opinion-table": files_of("shared-case-number/table"),
    "blank": files_of("blank-parallel"),
    "copies": COPIES,
    "parallel": {"corpus/cedar.txt": "memo/corpus/cedar.txt", "new/a.txt": "withdraw-duplicate/new/a.txt"},
}


def opened(name, folder):
    desk = Desk(folder)
    shutil.copytree(INDEXES / name, desk.out / "index")
    return desk


def give(desk, files):
    for path, source in files.items():
        desk.write(path, (FAULTS / "nights" / source).read_text())
    return desk


def content(desk):
    texts = {name: desk.text(name) for name in desk.names}
    return texts, desk.resolve("[2032] 1 SCR 5"), sorted(Path(each.path).name for each in desk.rejected)


@pytest.mark.parametrize("name", TRUE_FILES)
@pytest.mark.parametrize("files_come_later", [False, True])
def test_the_true_files_mend_it(tmp_path, name, files_come_later):
    desk, clean = opened(name, tmp_path / "old"), give(Desk(tmp_path / "clean"), TRUE_FILES[name])
    if files_come_later:
        desk.night()
    give(desk, TRUE_FILES[name]).night()
    clean.night()
    assert content(desk) == content(clean)


@pytest.mark.parametrize("name", sorted(folder.name for folder in INDEXES.iterdir()))
def test_no_text_is_lost_when_every_file_has_gone(tmp_path, name):
    desk = opened(name, tmp_path)
    index = desk.index
    before = {citation: index.read(citation) for citation, *_ in index.format_1["decisions"]}
    desk.night()
    after = {citation: desk.index.read(citation) for citation in desk.names}
    if name == "blank":  # The one text that is left of the merged decisions gets its own name back.
        before["[1996] 2 SCR 300"] = before.pop("[1995] 1 SCR 226")
    assert after == before


def test_the_old_text_does_not_replace_its_correction(tmp_path):
    desk = give(opened("corrected", tmp_path), FIRST)
    desk.night()
    assert "CORRECTED" in desk.text(DOGWOOD)


def test_the_files_own_times_show_that_a_reinstatement_brought_back_the_old_text(tmp_path):
    desk = give(opened("reinstated", tmp_path), CORRECTED)
    for name, written in (("a", 1799066420914828995), ("b", 1799066421057623377)):
        os.utime(tmp_path / f"new/{name}.txt", ns=(written, written))
    desk.night()
    assert "CORRECTED" in desk.text(DOGWOOD)


def test_a_correction_that_was_made_in_the_first_file_stays(tmp_path):
    desk = opened("corrected-twice", tmp_path)
    for path, revision in (("new/a.txt", 0), ("corpus/b.txt", 1), ("new/a.txt", 2)):
        desk.write(path, decision("Alder", "2030 FC 1", revision))
    desk.night()
    assert "revision 2" in desk.text("2030 FC 1")


def test_an_abridged_reissue_stands_until_the_user_prefers_the_full_text(tmp_path):
    desk = opened("abridged", tmp_path)
    full = desk.write("corpus/a.txt", decision("Alder", "2030 FC 1", count=20))
    desk.night()
    assert ("revision 1" in desk.text("2030 FC 1"), [news.path for news in desk.news]) == (True, [str(full)])
    desk.night(prefer=[full])
    assert "revision 0" in desk.text("2030 FC 1")


def test_companion_cases_stay_two(tmp_path):
    desk = opened("companions", tmp_path)
    row = {"citation": "2030 FC 2", "name": "Birch v. Board", "text": paragraphs("alike")}
    desk.write("new/today.jsonl", json.dumps(row))
    desk.night()
    assert desk.names == ["2030 FC 1", "2030 FC 2"]


def test_the_judgment_gets_its_case_number_back_though_the_opinions_file_has_gone(tmp_path):
    desk = give(opened("opinion-files", tmp_path), TRUE_FILES["opinion-files"])
    (tmp_path / "corpus/2-opinion.txt").unlink()
    desk.night()
    assert (len(desk.names), "pensions of the judges" in desk.text(desk.resolve("C-958/14"))) == (3, True)


def test_a_withdrawal_holds_until_it_is_lifted(tmp_path):
    desk = give(opened("withdrawn", tmp_path), CORRECTED)
    (tmp_path / "new/a.txt").touch()
    desk.night()
    assert "Dogwood" not in everything_in(desk.out)
    desk.night(reinstate=[DOGWOOD])
    assert "CORRECTED" in desk.text(DOGWOOD)


def test_decisions_of_a_court_that_format_1_did_not_know_stay_found_or_withdrawn(tmp_path):
    desk = opened("unlisted-court", tmp_path)
    desk.write("new/birch.jsonl", json.dumps({"citation": "2030 ZZCA 2", "text": paragraphs("Birch")}))
    desk.night()
    assert (desk.names, desk.resolve("2030 ZZCA 1")) == (["2030 ZZCA 1"], "2030 ZZCA 1")
    desk.night(reinstate=["2030 ZZCA 2"])
    assert len(desk.names) == 2


def test_a_copy_that_outlived_a_withdrawal_goes(tmp_path):
    desk = give(opened("copies-withdrawn", tmp_path), COPIES)
    desk.night()
    assert (desk.names, "Quay Street" in everything_in(desk.out)) == ([DOGWOOD], False)


def test_the_migration_may_be_cut_off_at_any_write(tmp_path, monkeypatch):
    clean, real = give(Desk(tmp_path / "clean"), CORRECTED), Location.move_to
    clean.night()
    for writes in range(100):
        desk, left = give(opened("reverted", tmp_path / str(writes)), CORRECTED), iter(range(writes))
        with monkeypatch.context() as patch:
            patch.setattr(Location, "move_to", lambda file, target, left=left: (next(left), real(file, target)))
            try:
                desk.night()
                break
            except StopIteration:
                assert desk.index.read(CEDAR)
        desk.night()
        assert content(desk) == content(clean)
    assert 5 < writes < 99
