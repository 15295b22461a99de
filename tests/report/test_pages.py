"""The pages of `score` and `crossval`."""

import json
import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.invented import case_rows, example_cases, many_cases, write_jsonl
from tests.report.pages import DESKTOP, MARKUP, PHONE, printed, squeezed, statuses, style

pytestmark = pytest.mark.usefixtures("local_ray")
REPORT_CITATION = "[1999] 3 SCR 759"


def test_scored_cases_show_each_paragraphs_rank_and_score_side_by_side(open_report, entail, tmp_path):
    rows = case_rows(example_cases())
    rows[1]["entailing"], rows[2]["entailing"], rows[3]["entailing"] = ["1"], None, [*rows[3]["entailing"], "1"]
    rows[1]["cited"] = REPORT_CITATION
    rows[1]["paragraphs"][0]["text"] = f"{REPORT_CITATION} is cited."
    out = tmp_path / "out"
    entail("score", write_jsonl(rows, tmp_path / "cases.jsonl"), "--out", out, "--model", "bm25")
    pairs = pd.read_parquet(out / "pairs").query("case_id == @rows[1]['case_id']").set_index("paragraph_id")
    for width in (PHONE, DESKTOP):
        page = open_report(out, width)
        assert statuses(page) == ["Miss", "Partly right", "Hit", "Hit", "Hit", "Unlabelled"]
        miss = page.locator("article").first
        left, right = (paragraph.bounding_box() for paragraph in miss.locator(".paragraph").all()[:2])
        assert (left["y"] == right["y"]) == (width == DESKTOP)
    assert miss.inner_text().count(REPORT_CITATION) == 2
    headings = [
        re.fullmatch(r"Paragraph (\d+)(\D+)rank (\d+) score (\S+)", text)
        for text in miss.locator("h4").all_text_contents()
    ]
    assert [heading[2] for heading in headings[:3]] == ["wrong", "missed", "not selected"]
    for number, _, rank, score in (heading.groups() for heading in headings):
        assert int(rank) == pairs["rank"][number]
        assert float(score) == pytest.approx(pairs["score"][number], abs=5e-4)
    page.get_by_label("Search").fill(REPORT_CITATION)
    page.reload()
    assert statuses(page) == ["Miss"]


def test_a_campaign_has_its_figures_and_exports(open_report, entail, tmp_path):
    rows = case_rows(many_cases(24))
    rows[0] |= {"case_id": "=1+1 $a_b$", "fragment": f"@SUM(1) {MARKUP}", "entailing": ["8"]}
    run, methods = tmp_path / "out", ["--method", "bm25", "--method", "ua-mwt:threshold=0.1"]
    entail("crossval", write_jsonl(rows, tmp_path / "cases.jsonl"), "--out", run, "--folds", 3, *methods)
    page = open_report(run, PHONE)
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
    assert "=1+1 $a_b$" in labels_in(tmp_path / "files/predictions.svg")

    best = max(metrics, key=lambda name: metrics[name]["f1"])
    assert page.locator(".verdict").inner_text().startswith(f"{best} is best")
    assert all(shown.bounding_box()["width"] <= PHONE for shown in page.locator("img, table").all())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth < 375)"), "drawn for a phone"
    cells = page.locator("tbody").first.locator("td:first-child").all()
    colours = {cell.inner_text(): as_hex(style(cell.locator("i"), "backgroundColor")) for cell in cells}
    assert len(set(colours.values())) == len(metrics)
    for file in (tmp_path / "files").glob("*.svg"):
        named = {name for name in metrics if any(name in label for label in labels_in(file))}
        assert named == ({methods[-1]} if "threshold" in file.name else set(metrics)), file.name
        if file.stem != "predictions":
            assert {name for name, colour in colours.items() if colour in file.read_text()} == named
    on_paper = printed(page)
    texts = page.locator(".hard .text, tbody tr").all_text_contents()
    assert [text for text in texts if squeezed(text) not in on_paper] == []


def labels_in(svg_file):
    return [text.text for text in ElementTree.parse(svg_file).iterfind(".//{*}text")]


def as_hex(rgb):
    return "#" + bytes(map(int, re.findall(r"\d+", rgb))).hex()
