"""Ordinary handling of files, through `entail link`. The inputs are invented."""

import json
import re
import shutil
from pathlib import Path

import duckdb
import pytest
import yaml

from tests.faults.fragile import FragileLinking
from tests.invented import FAULTS
from tests.nights import Nights

pytestmark = pytest.mark.usefixtures("local_ray")
ROOT = Path(__file__).parents[2]
DOGWOOD, CEDAR = "2033 FC 404", "2032 BCSC 303"


@pytest.fixture
def start(entail, tmp_path):
    return lambda name: Nights(entail, tmp_path / "tree", FAULTS / "nights" / name)


def pinpoint(nights):
    return nights.links.set_index("cited")["pinpoint"][CEDAR].tolist()


def new_tonight(nights):
    query = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/linking.md").read_text(), re.DOTALL)[0]
    return len(duckdb.sql(query.replace("DIR", str(nights.out))).fetchall())


@pytest.mark.parametrize(
    ("folder", "name", "claimed"),
    [("memo", "memo.txt", CEDAR), ("stray-note", "notes.txt", CEDAR), ("stray-note", "corrigendum.txt", DOGWOOD)],
)
def test_a_note_is_set_aside(start, folder, name, claimed):
    nights = start(folder)
    nights.run()
    before = nights.answers
    shutil.copy(nights.folder / "later" / name, nights.new)
    assert re.search(f"{name}: .*{claimed}", nights.run(status=3))
    assert nights.answers == before
    assert nights.ledger[-1]["action"] == "set aside"


@pytest.mark.parametrize("change", ["move", "rename", "move the tree", "restore"])
def test_no_handling_of_files_reverts_a_correction(start, entail, tmp_path, change):
    nights = start("correction-reverted")
    nights.new.mkdir()
    for name in ("a.txt", "a-corrected.txt"):
        shutil.copy(nights.folder / name, nights.new)
        printed = nights.run()
    assert f"replaced {DOGWOOD} from {nights.new}/a-corrected.txt" in printed
    if change == "move the tree":
        nights = Nights(entail, tmp_path / "elsewhere", nights.folder)
        (nights.new / "a.txt").touch()
    elif change == "restore":
        shutil.copy(nights.folder / "a.txt", nights.new / "a-corrected.txt")
    else:
        (nights.new / "a.txt").rename(nights.corpus / "a.txt" if change == "move" else nights.new / "b.txt")
    assert "No new links" in nights.run()
    assert pinpoint(nights) == ["4"]
    nights.run("--undo", DOGWOOD)
    assert pinpoint(nights) == ["6"]
    nights.run("--prefer", next(event["version"] for event in nights.ledger if event["action"] == "replaced"))
    assert pinpoint(nights) == ["4"]


@pytest.mark.parametrize("has_moved", [False, True])
def test_the_latest_version_is_reinstated(start, has_moved):
    nights = start("reinstate-old-text")
    nights.run()
    shutil.copy(nights.folder / "later/a-corrected.txt", nights.new)
    nights.run()
    nights.run("--withdraw", DOGWOOD)
    assert "Dogwood" not in nights.everything_stored()
    for file in list(nights.new.iterdir()) if has_moved else ():
        file.rename(nights.corpus / file.name)
    nights.run("--reinstate", DOGWOOD)
    assert (len(nights.links), pinpoint(nights)) == (5, ["4"])


@pytest.mark.parametrize(("typo", "status"), [("2033 FC 440", 0), (CEDAR, 3)])
def test_a_corrected_citation_renames_the_decision(start, typo, status):
    nights = start("own-citation-typo")
    (nights.new / "a.txt").write_text((nights.new / "a.txt").read_text().replace("2033 FC 440", typo))
    nights.run(status=status)
    shutil.copy(nights.folder / "a-fixed.txt", nights.new / "a.txt")
    assert "holds 4 decisions" in nights.run()
    assert nights.links["citing"].tolist() == [DOGWOOD] * 5
    assert (nights.links["supporting"][3].tolist(), nights.rejected) == (["4"], [])


@pytest.mark.parametrize("form", ["files", "table"])
def test_a_judgment_and_its_opinion_are_two_decisions(start, form):
    nights = start(f"shared-case-number/{form}")
    assert "holds 3 decisions" in nights.run()
    assert sorted(event["decision"] for event in nights.ledger) == ["C-958/14", "C-958/14 (opinion)", "C-999/18"]
    assert nights.links[["cited", "status"]].values.tolist() == [["C-958/14", "confirmed"]]


@pytest.mark.parametrize("blank", ["[]", "N/A", "NaN"])
def test_a_blank_parallel_merges_nothing(start, blank):
    nights = start("blank-parallel")
    (nights.corpus / "c.csv").write_text((nights.corpus / "c.csv").read_text().replace("[]", blank))
    assert "holds 3 decisions" in nights.run()
    assert nights.links[["cited", "status"]].values.tolist() == [["[1995] 1 SCR 226", "confirmed"]]


def test_copies_become_one_decision_and_then_none(start):
    nights = start("withdraw-duplicate")
    nights.run()
    shutil.copy(nights.folder / "later/both.txt", nights.corpus)
    assert "holds 2 decisions" in nights.run()
    assert nights.links[["cited", "status"]].values[3].tolist() == [CEDAR, "unconfirmed"]
    assert "holds 1 decision." in nights.run("--withdraw", CEDAR)
    assert nights.links["status"][3] == "unchecked_not_in_corpus"
    assert "Quay Street" not in nights.everything_stored()


def test_a_retry_is_the_same_night(start):
    nights = start("retry-empties")
    nights.run("--night", "monday", status=3)
    assert "Night monday: set aside 1, added 4" in nights.run("--night", "monday")
    assert new_tonight(nights) == 5
    nights.run("--night", "tuesday")
    assert new_tonight(nights) == 0
    assert "must be up to 64" in nights.run("--night", "../escape", status=1)


def test_the_default_night_is_the_date_in_utc(start):
    nights = start("retry-empties")
    nights.run(status=3)
    record = json.loads((nights.out / "run.json").read_text())
    assert (record["night_name"], record["night"][-6:]) == (record["night"][:10], "+00:00")


def test_the_shipped_job_is_not_retried_for_a_file_set_aside(start):
    entrypoint = yaml.safe_load((ROOT / "cluster/rayjob.yaml").read_text())["spec"]["entrypoint"]
    assert "Set aside 1 input" in start("retry-empties").run(*entrypoint.partition("/links")[2].split())


def test_a_file_that_could_not_be_read_is_tried_until_it_can(start):
    nights = start("memo")
    # Root reads any file, so the link's target is what comes and goes.
    target = (nights.corpus / "cedar.txt").rename(nights.folder / "cedar.txt")
    (nights.corpus / "cedar.txt").symlink_to(nights.folder / "mounted.txt")
    for _ in range(2):
        assert re.search("No such file.*cedar.txt", nights.run(status=3))
    assert len(nights.rejected) == len([event for event in nights.ledger if event["action"] == "set aside"]) == 1
    target.rename(nights.folder / "mounted.txt")
    nights.run()
    assert (nights.links["status"][3], nights.rejected) == ("unconfirmed", [])


def test_a_decision_that_crashes_its_worker_keeps_its_rows_and_is_tried_again(start, entail, monkeypatch):
    nights = start("reinstate-old-text")
    nights.run()
    before = nights.answers
    shutil.copy(nights.folder / "later/a-corrected.txt", nights.new)
    with monkeypatch.context() as patch:
        patch.setattr("entail_core.pipelines.steps.relinking.LinkDecisions", FragileLinking)
        for night in ("monday", "tuesday"):
            assert "crashed its worker" in nights.run("--night", night, status=3)
            assert (nights.answers, [each["path"] for each in nights.rejected]) == (before, [DOGWOOD])
    entail("report", nights.out)
    nights.run()
    assert (pinpoint(nights), nights.rejected) == (["4"], [])


def test_each_file_in_a_folder_is_used_or_listed(start):
    nights = start("memo")
    nights.out = nights.corpus / "out"
    nights.run()
    strays = [nights.corpus / "a.xlsx", nights.corpus / "b.zip", nights.out / "notes.txt", nights.corpus / ("d/" * 13)]
    strays[-1].mkdir(parents=True)
    for file in (*strays[:3], nights.corpus / "README.md"):
        file.write_text("Some words.")
    nights.run(status=3)
    assert sorted(each["path"] for each in nights.rejected) == sorted(map(str, strays))
