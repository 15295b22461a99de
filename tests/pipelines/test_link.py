import json
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from entail_core import read_cases
from entail_core.storage.location import Location
from entail_core.storage.locking import locked
from tests.invented import EXAMPLES, write_jsonl
from tests.nights import Nights, edit

pytestmark = pytest.mark.usefixtures("local_ray")
ROOT = Path(__file__).parents[2]
DOGWOOD = "2033 FC 404"
FIR = """Fir v. Board, 2034 FC 9
[1] The appeal is late.
[2] The Board cancelled the licence of the water taxis and kept the deposit: Dogwood v. Board, 2033 FC 404 at para 1."""


@pytest.fixture
def nights(entail, tmp_path):
    return Nights(entail, tmp_path, EXAMPLES.parent / "decisions")


def test_the_demo_and_the_docs_queries(nights):
    assert "5 new or changed links. The index holds 4 decisions." in nights.run(model="default")
    links = nights.links
    assert set(links["citing"]) == {DOGWOOD}
    columns = ["citing_paragraph", "cited", "pinpoint", "supporting", "status"]
    assert [(a, b, list(c), list(d), e) for a, b, c, d, e in links[columns].values] == [
        ("2", "2031 FC 101", ["4"], ["4"], "confirmed"),
        ("2", "2031 FC 101", ["6"], ["6"], "confirmed"),
        ("3", "2031 ONCA 202", [], ["4"], "supported"),
        ("4", "2032 BCSC 303", ["6"], ["4"], "doubtful"),
        ("5", "2030 FCA 55", ["12"], [], "unchecked_not_in_corpus"),
    ]
    assert links["confidence"].isna().tolist() == [False] * 4 + [True]
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/linking.md").read_text(), re.DOTALL)
    tonight, relying, most, faults = (
        duckdb.sql(
            query.replace("DIR", str(nights.out)).replace("2019 SCC 65", "2031 FC 101").replace("47", "6")
        ).fetchall()
        for query in queries
    )
    assert (len(tonight), [row[:2] for row in relying], most) == (5, [(DOGWOOD, "2")], [("4", 1), ("6", 1)])
    assert [row[3:] for row in faults] == [
        ("wrong_pinpoint", "Paragraph 4 fits the statement far better than paragraph 6.")
    ]
    assert "doubtful" in subprocess.check_output(
        [sys.executable, ROOT / "examples/show_links.py", nights.out], text=True
    )


def test_scoring_never_sees_the_pinpoint(nights):
    nights.run()
    before = nights.links
    edit(nights.new / "dogwood.txt", "at para 4 [Alder]", "at para 8 [Alder]")
    nights.run("--night", "second")
    assert (list(nights.links["pinpoint"][0]), nights.links["status"][0]) == (["8"], "unconfirmed")
    assert nights.links["confidence"].equals(before["confidence"])
    assert (nights.links["scored_at"] > before["scored_at"]).tolist() == [True, False, False, False, False]


def test_a_night_with_nothing_new_starts_nothing_and_changes_nothing(nights, monkeypatch):
    nights.run()
    before = nights.links
    for name in ("load_model", "ray_session"):
        monkeypatch.setattr(f"entail_core.pipelines.link.{name}", lambda *_: pytest.fail("it was not needed"))
    (nights.new / "dogwood.txt").unlink()
    assert "No new links" in nights.run()
    assert nights.links.map(str).equals(before.map(str))


def test_a_night_reads_only_what_is_new_and_what_that_cites(nights):
    nights.run()
    before = nights.links
    for file in nights.out.glob("index/decisions/*/*"):
        if "Dogwood" not in pa.input_stream(file).read().decode():
            file.write_bytes(b"not to be read")
    (nights.new / "fir.txt").write_text(FIR)
    assert "1 new or changed link." in nights.run()
    assert json.loads((nights.out / "run.json").read_text())["counts"]["files_read"] == 1
    assert nights.links[:5].map(str).equals(before.map(str))
    assert nights.links[["citing", "cited", "status"]].values[5].tolist() == ["2034 FC 9", DOGWOOD, "confirmed"]


def test_a_target_that_arrives_or_changes_is_taken_up(nights):
    nights.run()
    elder = {"citation": "[2030] 2 FCR 8", "parallel_citations": ["2030 FCA 55"], "text": "Costs follow the event."}
    statuses = []
    for text in (
        elder["text"],
        "[11] Rien.\n[12] Les dépens suivent.",
        "[11] It is late.\n[12] Costs follow the event.\n[13] So be it.\n[14] Done.",
    ):
        write_jsonl([elder | {"text": text}], nights.corpus / "more.jsonl")
        nights.run("--night", len(statuses))
        statuses.append(nights.links["status"][4])
    # A translation does not replace the English text.
    assert statuses == ["unchecked_no_paragraphs", "unchecked_no_paragraphs", "confirmed"]
    assert (len(nights.links), nights.links["cited"][4], nights.links["scored_at"].nunique()) == (
        5,
        "[2030] 2 FCR 8",
        2,
    )


def test_each_reason_for_not_checking_is_kept_apart(nights):
    rows = [
        {
            "citation": "2035 CF 1",
            "text": "[1] Le titulaire doit être entendu : Alder c. Board, 2031 CF 101 au para 4.",
        },
        {
            "citation": "2035 FC 2",
            "text": "[1] See Alder v. Board, 2031 FC 101.\n"
            "[2] The holder of a licence must be heard: 2035 FC 1.\n"
            "[3] Volcanoes erupt molten basalt over sleepy villages nightly: 2031 FC 101.",
        },
    ]
    write_jsonl(rows, nights.new / "rows.jsonl")
    nights.run()
    assert nights.links["status"][5:].tolist() == [
        "unchecked_language",
        "unchecked_no_statement",
        "unchecked_language",
        "no_support",
    ]


def test_a_correction_in_another_file_replaces_the_rows_for_good(nights):
    nights.run()
    corrected = (nights.new / "dogwood.txt").read_text().partition("[4]")[0]
    (nights.new / "corrected.txt").write_text(corrected)
    nights.run()
    (nights.new / "dogwood.txt").touch()
    nights.run()
    assert len(nights.links) == 3
    assert "Costs ordinarily" not in " ".join(nights.links["fragment"])


def test_a_withdrawn_decision_leaves_no_trace_and_stays_out(nights):
    nights.run()
    before = nights.answers
    assert "is not in the index" in nights.run("--withdraw", "2033 FC 4", status=1)
    nights.run("--withdraw", "2033 CF 404")
    (nights.new / "dogwood.txt").rename(nights.new / "again.txt")
    nights.run()
    assert len(nights.links) == 0
    assert not re.search("Dogwood|water taxis|FC 404", nights.everything_stored(), re.IGNORECASE)
    nights.run("--reinstate", DOGWOOD)
    assert nights.answers == before
    nights.run("--withdraw", "2031 FC 101")
    assert nights.links["status"][:2].tolist() == ["unchecked_not_in_corpus"] * 2
    assert "Lake Verrin" not in nights.everything_stored()


@pytest.mark.parametrize(
    "step",
    [
        "corpus.index.Index.save_state",
        "runs.links.Links.replace",
        "corpus.ledger.Ledger.append",
        "corpus.texts.Texts.delete",
    ],
)
def test_an_interrupted_night_is_made_good(nights, entail, tmp_path, monkeypatch, step):
    def interrupt(*_):
        raise OSError("the disk is full")

    nights.run()
    (nights.new / "fir.txt").write_text(FIR)
    edit(nights.corpus / "alder.txt", "[6] Reasons", "[6] Nothing here.\n[7] Reasons")
    with monkeypatch.context() as patch:
        patch.setattr(f"entail_core.{step}", interrupt)
        nights.run(status=1)
    assert not json.loads((nights.out / "run.json").read_text())["complete"]
    nights.run()
    assert sorted(event["action"] for event in nights.ledger) == ["added"] * 5 + ["replaced"]
    assert len(list(nights.out.glob("index/decisions/*/*"))) == 6
    recovered = nights.answers
    nights.out = tmp_path / "undisturbed"
    nights.run()
    assert recovered == nights.answers


def test_an_overlapping_run_another_model_and_another_job_are_refused(nights, entail):
    nights.run()
    before = nights.answers
    with locked(Location.of(nights.out)):
        assert "another run is writing" in nights.run(status=1)
    assert "--overwrite" in nights.run(model="default", status=1)
    assert "entail link" in entail("score", EXAMPLES, "--out", nights.out, "--overwrite", status=1)
    assert nights.answers == before
    nights.run("--overwrite", model="default")
    assert len(nights.links) == 5
    assert nights.links["confidence"].max() <= 1


def test_a_corpus_can_be_indexed_before_anything_is_new(nights):
    (nights.new / "dogwood.txt").unlink()
    assert "No new links. The index holds 3 decisions." in nights.run()
    assert len(nights.links) == 0


def test_a_bad_file_is_reported_once_and_stays_listed(nights):
    (nights.new / "minutes.txt").write_text("Minutes of the meeting.")
    assert "minutes.txt: this is no decision" in nights.run(status=3)
    nights.run()
    assert "minutes.txt" in (nights.out / "rejected.jsonl").read_text()
    assert len(nights.links) == 5


def test_mined_cases_go_straight_into_training(nights, entail, tmp_path):
    (nights.new / "fir.txt").write_text(FIR)
    assert "Mined 4 labelled cases from 5 decisions" in entail(
        "mine", nights.new, nights.corpus, "--out", tmp_path / "all"
    )
    entail("mine", nights.new, nights.corpus, "--out", tmp_path / "early", "--until", 2033)
    cases = read_cases(tmp_path / "early")
    assert sorted((c.citing, c.year, c.citing_paragraph, c.cited, c.entailing) for c in cases) == [
        (DOGWOOD, 2033, 2, "2031 FC 101", ("4",)),
        (DOGWOOD, 2033, 2, "2031 FC 101", ("6",)),
        (DOGWOOD, 2033, 4, "2032 BCSC 303", ("6",)),
    ]
    assert "to 4 cases" in entail("train", tmp_path / "all", "--out", tmp_path / "model", "--method", "ua-mwt:fitted")
    (unused,) = (tmp_path / "early/unused.jsonl").read_text().splitlines()
    assert json.loads(unused)["path"] == str(nights.new / "fir.txt")
    assert "has a pinpoint" in entail("mine", nights.corpus, "--out", tmp_path / "none", status=1)


def test_the_corpus_teaches_its_reports_and_a_user_adds_spellings(nights):
    rule = "A carrier must keep the cargo dry throughout the voyage"
    text = f"[1] It is late.\n[2] {rule}: 14 Lomond 203 at [2].\n[3] {rule}: Gum v Hazel, 14 Lom Rep 203 at [2]."
    write_jsonl([{"citation": "2035 FC 1", "text": text}], nights.new / "citing.jsonl")
    nights.run()
    write_jsonl([{"citation": "14 Lomond 203", "text": f"[1] It rained.\n[2] {rule}."}], nights.corpus / "old.jsonl")

    def confirmed():
        links = nights.links.query("citing == '2035 FC 1' and status == 'confirmed'")
        return links["citing_paragraph"].tolist()

    nights.run()
    assert confirmed() == ["2"]
    (nights.folder / "mine.txt").write_text("[reports]\nLomond, Lom Rep\n")
    nights.run("--authorities", nights.folder / "mine.txt")
    assert confirmed() == ["2", "3"]
    (nights.folder / "mine.txt").write_text("Lomond\n")
    assert "mine.txt, line 1" in nights.run("--authorities", nights.folder / "mine.txt", status=1)


def test_a_link_has_its_sentence_signal_and_opinion(nights, entail):
    view = "Costs should never follow the event against a public body"
    cited = (
        "The reasons of Ash, Beech and Cherry JJ. were delivered by\nAsh J. —\n"
        "[1] It is late.\n[2] I would dismiss it.\n"
        f"The following are the reasons delivered by\nYew J. (dissenting) —\n[3] {view}.\n[4] I would allow it."
    )
    sentence = f"{view}: see also Gum v. Hazel, 2034 SCC 1 at para 3."
    rows = [{"citation": "2034 SCC 1", "text": cited}, {"citation": "2035 FC 1", "text": f"[1] Late.\n[2] {sentence}"}]
    write_jsonl(rows, nights.new / "rows.jsonl")
    nights.run()
    link = nights.links.iloc[-1]
    assert (link["sentence"], link["signal"], link["opinion"]) == (sentence, "see also", "dissent")
    entail("report", nights.out)
    assert '"opinion":"dissent, Yew J."' in (nights.out / "report.html").read_text()


def test_the_night_warns_of_a_gap_in_the_numbering(nights):
    edit(nights.corpus / "alder.txt", "[5] Urgency", "Urgency")
    assert re.search(r"warned of 2031 FC 101 from .*paragraph 5", nights.run())
    assert "warned of" not in nights.run("--night", "next")
