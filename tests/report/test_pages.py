import csv
import json
import shutil
from xml.etree import ElementTree

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from entail_core.report.exhibits import Table
from entail_core.report.reader import matching_sentence, web_address
from tests.invented import EXAMPLES, case_rows, example_cases, many_cases, write_jsonl

pytestmark = pytest.mark.usefixtures("local_ray")
MARKUP = '</script><img src=x onerror=alert(1)><b id="injected">'


@pytest.fixture(scope="module")
def links(local_ray, entail, tmp_path_factory):
    """Two nights, whose input has then gone."""
    folder = tmp_path_factory.mktemp("links")
    inputs = shutil.copytree(EXAMPLES.parent / "decisions", folder / "in")
    arguments = ["link", inputs / "new", "--corpus", inputs / "corpus", "--out", folder / "out"]
    entail(*arguments, "--night", "first")
    rule = f"It rained 🌧 all week. A ferry {MARKUP} must carry lifejackets for every passenger. So ordered."
    rows = [
        {
            "citation": "2034 ONCA 1",
            "name": MARKUP,
            "url": "javascript:alert(1)",
            "text": f"[1] It is late.\n[2] {rule}",
        },
        {
            "citation": "2035 BCSC 2",
            "url": "https://court.invalid/2",
            "text": "[1] A ferry must carry lifejackets for every passenger: Gum v. Hazel, 2034 ONCA 1 at para 2.",
        },
    ]
    write_jsonl(rows, inputs / "new/more.jsonl")
    entail(*arguments)
    shutil.rmtree(inputs)
    return folder / "out"


def statuses(page):
    return page.locator("article .status").all_inner_texts()


@pytest.mark.parametrize("width", [1200, 375])
def test_the_urgent_come_first_and_the_unchecked_are_never_fine(open_report, links, width):
    page = open_report(links, width)
    assert statuses(page) == ["Doubtful pinpoint", "Could not be checked", "Supported", *["Confirmed"] * 3]
    assert page.locator(".tile strong").all_inner_texts() == ["1", "0", "1", "1", "3"]
    doubtful, unchecked = page.locator("article").all()[:2]
    assert doubtful.locator("h4").all_text_contents() == ["Paragraph 4found", "Paragraph 6judge's pinpoint"]
    assert "not in the corpus" in unchecked.inner_text()
    assert "Confidence" in doubtful.inner_text()
    assert "Confidence" not in unchecked.inner_text()
    left, right = (side.bounding_box() for side in doubtful.locator(".sides > div").all())
    assert (left["y"] == right["y"]) == (width == 1200)


def test_search_and_filters(open_report, links):
    page = open_report(links)
    page.get_by_role("button", name="Could not be checked").click()
    assert statuses(page) == ["Could not be checked"]
    for label, value, count in [("Citing court", "BCSC", 1), ("Cited court", "ONCA", 2), ("Night", None, 1)]:
        page.get_by_role("button", name="Clear filters").click()
        page.get_by_label(label).select_option(**{"value": value} if value else {"index": 1})
        assert page.locator("#count").inner_text() == f"{count} of 6 links"
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Search").fill("RAINED ferry")
    assert statuses(page) == ["Confirmed"]


def test_text_stays_text_and_only_web_links_are_followed(open_report, links):
    page = open_report(links)
    page.get_by_label("Search").fill("lifejackets")
    assert page.locator("mark").inner_text() == f"A ferry {MARKUP} must carry lifejackets for every passenger."
    assert page.locator("#injected, img").count() == 0
    assert [link.get_attribute("href") for link in page.locator("a").all()] == ["https://court.invalid/2"]


def test_a_heat_map_leads_to_the_statements(open_report, links):
    page = open_report(links)
    page.get_by_role("button", name="Cited decisions").click()
    cells = page.locator("article").first.locator(".heat button")
    assert cells.all_inner_texts() == ["4", "6"]
    cells.last.click()
    assert page.locator("#count").inner_text() == "1 of 6 links rely on paragraph 6 of 2031 FC 101"


def test_many_links_are_paged_and_what_is_left_out_is_said(open_report, links, tmp_path, monkeypatch):
    out = shutil.copytree(links, tmp_path / "out")
    file = max((out / "links").iterdir(), key=lambda part: pq.read_metadata(part).num_rows)
    pq.write_table(pa.concat_tables([pq.read_table(file)] * 2_400), file)
    monkeypatch.setattr("entail_core.report.links.MOST_STATEMENTS", 10_000)
    page = open_report(out)
    assert "lists 10,000 of 12,001 links" in page.locator(".notice").inner_text()
    assert page.locator(".tile strong").all_inner_texts() == ["2,400", "0", "2,400", "2,400", "4,801"]
    page.get_by_role("button", name="Show more").click()
    assert statuses(page) == ["Doubtful pinpoint"] * 100
    page.get_by_label("Search").fill("lifejackets")
    assert len(statuses(page)) == 1, "the last night's links are always listed"


def test_a_withdrawal_takes_the_old_report_away(entail, links, tmp_path):
    out, empty = shutil.copytree(links, tmp_path / "out"), tmp_path / "empty"
    empty.mkdir()
    entail("report", out)
    entail("link", empty, "--corpus", empty, "--out", out)
    entail("report", out)
    entail("link", empty, "--corpus", empty, "--out", out, "--withdraw", "2035 BCSC 2")
    assert not (out / "report.html").exists()


def test_scored_cases_show_hits_and_misses(open_report, entail, tmp_path):
    rows = case_rows(example_cases())
    rows[1]["entailing"], rows[2]["entailing"], rows[3]["entailing"] = ["1"], None, [*rows[3]["entailing"], "1"]
    entail("score", write_jsonl(rows, tmp_path / "cases.jsonl"), "--out", tmp_path / "out")
    page = open_report(tmp_path / "out")
    assert statuses(page) == ["Miss", "Partly right", "Hit", "Hit", "Hit", "Unlabelled"]
    assert page.locator("article").first.locator(".tag").all_inner_texts() == ["wrong", "missed"]


def test_a_campaign_has_its_figures_and_exports(open_report, entail, tmp_path):
    rows = case_rows(many_cases(24))
    rows[0] |= {"case_id": "=1+1 $a_b$", "fragment": f"@SUM(1) {MARKUP}", "entailing": ["8"]}
    run, methods = tmp_path / "out", ["--method", "bm25", "--method", "ua-mwt:threshold=0.1"]
    entail("crossval", write_jsonl(rows, tmp_path / "cases.jsonl"), "--out", run, "--folds", 3, *methods)
    page = open_report(run, 375)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert f"@SUM(1) {MARKUP}" in page.locator(".hard summary").last.inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").first.click()
    entail("report", run, "--export", tmp_path / "files")
    assert download.value.path().read_bytes() == (tmp_path / "files/methods.csv").read_bytes()

    def table(name):
        return pd.read_csv(tmp_path / f"files/{name}.csv", index_col=0)

    metrics, pairs = json.loads((run / "metrics.json").read_text()), pd.read_parquet(run / "pairs")
    for name, system_pairs in pairs.groupby("method"):
        assert table("methods").loc[name, "F1"] == pytest.approx(metrics[name]["f1"])
        counts = system_pairs.value_counts(["label", "selected"])
        assert table("confusion").loc[name].tolist() == [
            counts.get((label, selected), 0) for label in (True, False) for selected in (True, False)
        ]
        assert (table("answers")[name] == "yes").sum() == metrics[name]["right"]
    assert table("f1-by-threshold-similarity").loc[0.1, "Multi-word tokens"] == pytest.approx(
        metrics[methods[-1]]["f1"]
    )
    assert 0 < metrics[methods[-1]]["f1"] < 1
    assert table("hard-cases").loc["'=1+1 $a_b$", "Fragment"].startswith("'@SUM")
    labels = [text.text for text in ElementTree.parse(tmp_path / "files/predictions.svg").iterfind(".//{*}text")]
    assert "=1+1 $a_b$" in labels


def test_exports_hold_no_markup_or_formula():
    files = Table("t", "", ["A & B"], [[r"\input{x} 50% ~_^"], ["[1]"], [" -2+3"], [-0.5]]).files
    assert files["t.tex"].splitlines()[2:8] == [
        r"A \& B \\",
        r"\hline",
        r"\textbackslash{}input\{x\} 50\% \textasciitilde{}\_\textasciicircum{} \\",
        r"{[}1{]} \\",
        r"-2+3 \\",
        r"-0.500 \\",
    ]
    assert list(csv.reader(files["t.csv"].splitlines()))[3:] == [["' -2+3"], ["-0.5"]]


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", " JAVASCRIPT://a/%0aalert(1)", "data:text/html,x", "//a", "http://[", None]
)
def test_other_addresses_are_dropped(url):
    assert web_address(url) is None


def test_nothing_is_marked_where_nothing_matches():
    assert matching_sentence("tax", "The rent is due.") == matching_sentence("", "") == (0, 0)


def test_a_report_of_the_users_own_is_left_alone(entail, links, tmp_path):
    out = shutil.copytree(links, tmp_path / "out")
    record = json.loads((out / "run.json").read_text())
    (out / "run.json").write_text(
        json.dumps(record | {"files": [name for name in record["files"] if name != "report.html"]})
    )
    (out / "report.html").write_text("mine")
    assert "did not write it" in entail("report", out, status=1)
    assert "holds no run" in entail("report", tmp_path / "absent", status=1)
    assert not (tmp_path / "absent").exists()
