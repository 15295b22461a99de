"""Which decision a text is, and which text stands. All decisions here are invented."""

import json
import re
import shutil

import pytest

from entail_core import EntailError
from entail_core.corpus import keyvalues
from tests.corpus.desk import Desk, decision, paragraphs
from tests.nights import everything_in

ALDER, BIRCH, REPORT = "2031 FC 1", "2031 FC 2", "[2032] 1 SCR 5"
FRENCH = "\n".join(f"[{n}] Le titulaire du permis doit être entendu{' par le conseil' * 8}." for n in range(1, 7))


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.write("corpus/alder.txt", decision("Alder", ALDER))
    desk.night()
    return desk


def actions(desk):
    return [str(event.action) for event in desk.events]


def table(*rows):
    return "\n".join(map(json.dumps, rows))


@pytest.mark.parametrize(
    "text",
    [
        decision("Birch", ALDER),
        f"Alder v. Board, {ALDER}\n{paragraphs('a summary', 2)}",
        f"Alder v. Board, {ALDER}\nThe appeal was heard on Monday.",
        decision("Alder", ALDER, count=2),
    ],
    ids=["another decision", "summary", "notice", "cut short"],
)
def test_a_conflict_names_both_until_the_user_says_which_stands(desk, text):
    true = desk.text(ALDER)
    other = desk.write("new/other.txt", text)
    desk.night()
    (news,) = desk.news
    assert (news.path, desk.text(ALDER)) == (str(other), true)
    assert f"{ALDER} from {desk.folder}/corpus/alder.txt" in news.reason
    other = other.rename(desk.folder / "new/moved.txt")
    desk.night()
    assert (desk.news, [each.path for each in desk.rejected]) == ([], [str(other)])
    other.unlink()
    desk.night(prefer=re.findall(r"--prefer (\w+)", news.reason))
    assert (desk.text(ALDER) != true, actions(desk)) == (True, ["replaced"])
    desk.night(undo=[ALDER])
    assert desk.text(ALDER) == true


def test_preferring_the_text_that_stands_settles_a_conflict(desk):
    desk.write("new/other.txt", decision("Birch", ALDER))
    desk.night(prefer=[desk.folder / "corpus/alder.txt"])
    assert (desk.news, desk.rejected, "Alder" in desk.text(ALDER)) == ([], [], True)
    with pytest.raises(EntailError, match="no file or version"):
        desk.night(prefer=["nothing.txt"])


def test_on_one_night_the_full_text_stands_whichever_file_is_older(tmp_path):
    desk = Desk(tmp_path)
    desk.write("corpus/summary.txt", f"Alder v. Board, {ALDER}\n{paragraphs('a summary', 2)}")
    desk.write("corpus/full.txt", decision("Alder", ALDER))
    desk.night()
    assert "revision 0" in desk.text(ALDER)
    assert [each.path for each in desk.rejected] == [str(tmp_path / "corpus/summary.txt")]


def test_a_notice_gives_way_to_the_decision_but_not_to_another(desk):
    desk.write("new/notice.txt", f"Birch v. Board, {BIRCH}\nThe appeal is dismissed, with reasons to follow.")
    desk.night()
    desk.write("new/wrong.txt", decision("Cedar", BIRCH).replace("Board", "Town"))
    desk.write("new/full.txt", decision("Birch", BIRCH))
    desk.night()
    assert "Birch revision 0" in desk.text(BIRCH)
    assert [each.path for each in desk.news] == [str(desk.folder / "new/wrong.txt")]


def test_undo_goes_back_one_version_however_often_its_night_is_run(desk):
    for revision in (1, 2):
        desk.write("corpus/alder.txt", decision("Alder", ALDER, revision))
        desk.night()
    for night, revision in (("monday", 1), ("monday", 1), ("tuesday", 0)):
        desk.night(night, undo=[ALDER])
        assert f"revision {revision}" in desk.text(ALDER)
    shutil.copy(desk.folder / "corpus/alder.txt", desk.folder / "new")
    desk.night()
    assert "revision 0" in desk.text(ALDER)
    with pytest.raises(EntailError, match="no earlier version"):
        desk.night(undo=[ALDER])
    desk.night(prefer=[desk.folder / "new/alder.txt"])
    assert "revision 2" in desk.text(ALDER)


def test_the_old_words_in_another_format_revert_nothing(desk):
    desk.write("new/corrected.txt", decision("Alder", ALDER, 1))
    desk.night()
    desk.write(
        "new/old.html", "".join(f"<p>{line}</p>" for line in ["Reported", *decision("Alder", ALDER).split("\n")])
    )
    desk.night()
    assert ("revision 1" in desk.text(ALDER), actions(desk)) == (True, ["passed over"])


def test_a_translation_never_stands_before_the_english(tmp_path):
    texts = [decision("Alder", ALDER), f"Alder c. Conseil, 2031 CF 1\n{FRENCH}"]
    for desk, ordered in ((Desk(tmp_path / "a"), texts), (Desk(tmp_path / "b"), texts[::-1])):
        for number, text in enumerate(ordered):
            desk.write(f"new/{number}.txt", text)
            desk.night()
        assert (desk.names, desk.rejected, "revision 0" in desk.text(ALDER)) == ([ALDER], [], True)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_typo_that_was_another_decisions_citation(tmp_path, is_first):
    desk = Desk(tmp_path)
    files = [("new/birch.txt", decision("Birch", ALDER)), ("corpus/alder.txt", decision("Alder", ALDER))]
    for path, text in files if is_first else files[::-1]:
        desk.write(path, text)
        desk.night()
    assert len(desk.news) == 1
    desk.write("new/birch.txt", decision("Birch", BIRCH))
    desk.night()
    assert (desk.names, desk.rejected) == ([ALDER, BIRCH], [])
    assert ["Alder" in desk.text(ALDER), "Birch" in desk.text(BIRCH)] == [True, True]
    assert [each.citation for each in desk.index.catalog if each.is_linked] == [BIRCH]


@pytest.mark.parametrize("cited_as", [ALDER, f"{BIRCH}, {REPORT}"], ids=["a typo", "a slip in a parallel"])
def test_a_companion_case_that_was_taken_for_a_version_is_parted_from_it_again(tmp_path, cited_as):
    desk, alder = Desk(tmp_path), ALDER if cited_as == ALDER else REPORT
    desk.write("corpus/alder.txt", f"Alder v. Board, {alder}\n{paragraphs('alike')} Alder wins.")
    desk.night()
    for citation in (cited_as, BIRCH):
        desk.write("new/birch.txt", f"Birch v. Board, {citation}\n{paragraphs('alike')} Birch loses.")
        desk.night()
    assert {name: desk.text(name)[-11:] for name in desk.names} == {alder: "Alder wins.", BIRCH: "irch loses."}
    assert [listing.citation for listing in desk.index.catalog if listing.is_linked] == [BIRCH]


def test_another_decision_in_another_language_is_no_translation(desk):
    desk.write("new/other.txt", f"Tremblay c. Gagnon, {ALDER}\n{FRENCH}")
    desk.night()
    assert "seems to be no translation" in desk.news[0].reason


def test_undo_passes_over_copies_and_translations(desk):
    desk.write("new/french.txt", f"Alder c. Conseil, {ALDER}\n{FRENCH}")
    desk.write("new/corrected.txt", decision("Alder", ALDER, 1))
    desk.write("new/copy.jsonl", table({"citation": ALDER, "name": "Alder", "text": decision("Alder", ALDER, 1)}))
    desk.night()
    desk.night(undo=[ALDER])
    assert "revision 0" in desk.text(ALDER)
    with pytest.raises(EntailError, match="no earlier version"):
        desk.night(undo=[ALDER])


def test_a_formula_in_a_file_that_is_overwritten_loses_no_decision(desk):
    for number in (2, 3):
        text = "REASONS FOR JUDGMENT\n[1] The appeal is dismissed with costs.\n[2] It is so ordered."
        desk.write("new/today.jsonl", table({"citation": f"2031 FC {number}", "text": text}))
        desk.night()
    assert len(desk.names) == 3


def test_a_case_number_goes_on_meaning_the_judgment(desk):
    judgment = f"JUDGMENT OF THE COURT\n9 June 2017\nIn Case C-958/14,\n{paragraphs('judgment')}"
    desk.write("corpus/judgment.txt", judgment)
    desk.night()
    desk.write("corpus/judgment.txt", judgment.replace("9 June", "13 June"))
    desk.write("new/press.txt", "Press release\n14 June 2017\nJudgment in Case C-958/14\nThe board loses.")
    desk.write("new/digest.txt", f"Case C-958/14\nSummary of the Judgment\n{paragraphs('summary', 5)}")
    desk.night()
    assert (desk.resolve("C-958/14"), desk.index.read("C-958/14").date) == ("C-958/14", "2017-06-13")
    assert [news.path for news in desk.news] == [f"{desk.folder}/new/press.txt"]


def test_a_typo_in_a_table_is_mended_even_with_other_changes(desk):
    row = {"name": "Birch v. Board", "parallel_citations": [REPORT], "text": paragraphs("Birch")}
    desk.write("new/rows.jsonl", table(row | {"citation": "2031 FC 20"}))
    desk.night()
    desk.write("new/rows.jsonl", table(row | {"citation": BIRCH, "text": row["text"] + " So ordered."}))
    desk.night()
    assert (desk.names, desk.resolve("2031 FC 20"), desk.resolve(REPORT)) == ([ALDER, BIRCH], None, BIRCH)
    desk.night("monday", undo=[BIRCH])
    desk.night("monday", undo=[BIRCH])
    assert desk.names == [ALDER, "2031 FC 20"]


def test_a_file_that_is_given_a_new_decision_every_night_loses_none(desk):
    for number, name in enumerate(["Birch", "Cedar", "Dogwood"], 2):
        desk.write("new/today.txt", f"{name} v. Board, 2031 FC {number}\n{paragraphs('one form of words')}")
        desk.night()
    assert len(desk.names) == 4
    assert desk.events[0].detail == f"it has the same words as {BIRCH}"


@pytest.mark.parametrize(
    ("path", "revision", "keeps_the_old_file", "is_dropped"),
    [
        ("new/b.txt", 0, True, True),
        ("new/c.txt", 1, True, True),
        ("new/c.txt", 0, False, True),
        ("new/c.txt", 0, True, False),
    ],
    ids=["in place", "corrected beside", "in its stead", "a mere copy"],
)
def test_a_correction_drops_a_mistaken_parallel(desk, path, revision, keeps_the_old_file, is_dropped):
    old = desk.write("new/b.txt", decision("Birch", f"{BIRCH}, {REPORT}"))
    desk.night()
    if not keeps_the_old_file:
        old.unlink()
    desk.write(path, decision("Birch", BIRCH, revision))
    desk.night()
    assert desk.resolve(REPORT) == (None if is_dropped else BIRCH)


def test_a_mistaken_parallel_neither_merges_nor_hides_its_true_owner(desk):
    desk.write("corpus/birch.txt", decision("Birch", f"{BIRCH}, {REPORT}"))
    desk.write("corpus/cedar.txt", decision("Cedar", REPORT))
    desk.night()
    assert (len(desk.names), desk.rejected, desk.resolve(REPORT)) == (3, [], REPORT)


@pytest.mark.parametrize(
    "blank",
    [
        "[]",
        "['']",
        "N/A",
        "nan",
        float("nan"),
        "-",
        "None",
        "unreported",
        "2031 FC 0",
        "[2031] __ SCR __",
        "TBD",
        "No citation found",
        "2031 FC #",
        "[2031] _ SCR _",
        -1,
    ],
)
def test_a_placeholder_is_no_citation(tmp_path, blank):
    desk = Desk(tmp_path)
    rows = [{"citation": f"[199{n}] 1 SCR 2", "citation2": blank, "parallel_citations": blank} for n in range(2)]
    desk.write("corpus/a.jsonl", table(*(row | {"text": paragraphs("alike")} for row in [*rows, {"citation": blank}])))
    desk.night()
    assert len(desk.names) == 2
    assert [each.reason[:23] for each in desk.rejected] == ["the row has no citation"]


def test_a_case_number_alone_does_not_make_two_documents_one(desk):
    heads = {
        "order": "ORDER OF THE PRESIDENT OF THE COURT\n1 March 2016",
        "second order": "ORDER OF THE PRESIDENT OF THE COURT\n2 May 2016",
        "opinion": "OPINION OF ADVOCATE GENERAL ASHGROVE\ndelivered on 21 December 2016",
        "judgment": "JUDGMENT OF THE COURT (Grand Chamber)\n13 June 2017",
    }
    for name, head in heads.items():
        desk.write(f"corpus/{name}.txt", f"{head}\nIn Case C-958/14,\n{paragraphs('one form of words')} The {name}.")
        desk.night()
    assert (len(desk.names), desk.rejected) == (5, [])
    assert desk.text(desk.resolve("C-958/14")).endswith("The judgment.")
    desk.night(withdraw=["C-958/14 (opinion)"])
    assert len(desk.names) == 4


def test_a_copy_that_is_tied_to_a_withdrawn_decision_goes_too(desk):
    desk.write("corpus/report.txt", decision("Alder", REPORT))
    desk.night(withdraw=[ALDER])
    desk.write("new/both.txt", decision("Alder", f"{ALDER}, {REPORT}"))
    desk.night()
    assert (desk.names, "Alder" in everything_in(desk.out)) == ([], False)
    for _ in range(2):
        desk.night(reinstate=[REPORT])
    assert (desk.names, desk.resolve(REPORT)) == ([ALDER], ALDER)
    with pytest.raises(EntailError, match="was not withdrawn"):
        desk.night(reinstate=[BIRCH])


def test_a_withdrawal_reaches_old_versions_conflicts_and_the_ledger(desk):
    desk.write("new/alder-anonymised.txt", decision("Alder", ALDER, 1).replace("Alder", "A.B."))
    desk.write("new/alder-summary.txt", f"Alder v. Board, {ALDER}\n{paragraphs('a summary', 2)}")
    desk.night()
    desk.night(withdraw=[ALDER])
    assert not re.search(f"alder|{ALDER}|licence", everything_in(desk.out), re.IGNORECASE)
    assert not list(desk.out.glob("index/decisions/*/*"))
    (desk.folder / "corpus/alder.txt").unlink()
    (desk.folder / "new/alder-summary.txt").unlink()
    desk.night(reinstate=[ALDER])
    assert "Alder" not in everything_in(desk.out)


def test_a_withdrawal_reaches_a_miscited_copy_and_a_file_that_has_moved(desk):
    desk.write("new/birch-v-board.txt", "")
    desk.write("new/miscited.txt", decision("Birch", ALDER))
    desk.night()
    desk.write("new/birch-v-board.txt", decision("Birch", BIRCH))
    desk.night()
    (desk.folder / "new/birch-v-board.txt").rename(desk.folder / "corpus/birch-v-board.txt")
    desk.night(withdraw=[BIRCH])
    (desk.folder / "new/miscited.txt").rename(desk.folder / "new/moved.txt")
    desk.night()
    assert (desk.names, "birch" in everything_in(desk.out).lower()) == ([ALDER], False)


def test_a_withdrawal_leaves_the_ledger_of_others_that_came_in_the_same_file(desk):
    for name, citation in (("Birch", BIRCH), ("Cedar", REPORT)):
        desk.write("new/today.txt", decision(name, citation))
        desk.night()
    desk.night(withdraw=[REPORT])
    assert f'"decision": "{BIRCH}"' in everything_in(desk.out / "ledger")


def test_a_text_that_took_a_reinstated_citation_gives_way_to_the_true_one(desk):
    true = (desk.folder / "corpus/alder.txt").rename(desk.folder / "alder.txt")
    desk.night(withdraw=[ALDER])
    desk.write("new/birch.txt", decision("Birch", ALDER))
    desk.night(reinstate=[ALDER])
    true.rename(desk.folder / "corpus/alder.txt")
    desk.night()
    assert ("Alder" in desk.text(ALDER), [news.path for news in desk.news]) == (True, [f"{desk.folder}/new/birch.txt"])


def test_a_mended_reader_reaches_the_files_and_names_stay(desk, monkeypatch):
    desk.write("new/corrected.txt", decision("Alder", ALDER, 1))
    gone = desk.write("new/birch.txt", decision("Birch", BIRCH))
    desk.night()
    gone.unlink()
    desk.write("corpus/alder.txt", decision("Alder", ALDER))
    for module in ("update", "intake"):
        monkeypatch.setattr(f"entail_core.corpus.{module}.READER_VERSION", 99)
    monkeypatch.setattr(
        "entail_core.formats.decisions.readers.lift_notes", lambda text: text.replace("final", "mended")
    )
    monkeypatch.setattr("entail_core.law.decision.own_citations", lambda head: (REPORT, ALDER))
    desk.night()
    assert (desk.names, desk.resolve(REPORT)) == ([ALDER, BIRCH], ALDER)
    assert desk.text(ALDER).endswith("revision 1 is mended.")
    assert desk.text(BIRCH).endswith("final.")
    assert len(list(desk.out.glob("index/decisions/*/*"))) == 3
    desk.night()
    assert desk.files_read == 0


def test_a_night_reads_and_writes_in_proportion_to_its_changes(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    rows = ({"citation": f"2030 FC {number}", "text": paragraphs(number, 2)} for number in range(1, 3001))
    desk.write("corpus/all.jsonl", table(*rows))
    desk.night()
    before = {file: file.stat().st_size for file in desk.out.glob("index/catalog/*")}
    keyvalues._block.cache_clear()
    desk.write("new/alder.txt", decision("Alder", ALDER))
    desk.night()
    after = {file: file.stat().st_size for file in desk.out.glob("index/catalog/*")}
    assert before.items() < after.items()
    assert sum(after.values()) < 1.02 * sum(before.values())
    assert keyvalues._block.cache_info().misses < 15
