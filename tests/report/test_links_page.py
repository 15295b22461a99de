"""An editor's paths through the page of links, checked against the run's own Parquet. The decisions are invented."""

import csv
import json
import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from entail_core.corpus.index import Index
from entail_core.runs.links import SCHEMA, relied_on
from entail_core.runs.marks import link_id
from entail_core.storage.location import Location
from tests.invented import EXAMPLES, write_jsonl
from tests.nights import Nights, everything_in
from tests.report.pages import DESKTOP, MARKUP, PHONE, download, printed, squeezed, statuses, style

pytestmark = pytest.mark.usefixtures("local_ray")
both_widths = pytest.mark.parametrize("width", [DESKTOP, PHONE])

ALDER = "Alder v. Harbour Licensing Board, 2031 FC 101"
MISQUOTATION = (
    "A tribunal “must first tell the holder what is alleged and give her a brief chance to answer it”: "
    f"{ALDER} at para 4."
)
DECISIONS = [
    {
        "citation": "2034 SCC 1",
        "name": MARKUP,
        "url": "javascript:alert(1)",
        "text": "The reasons of Ash, Beech and Cherry JJ. were delivered by\nAsh J. —\n"
        f"[1] It rained 🌧 all week. A ferry {MARKUP} must carry lifejackets for every passenger. So ordered.\n"
        "[2] I would dismiss it.\nThe following are the reasons delivered by\nYew J. (dissenting) —\n"
        "[3] Moorings should never be taxed by a public body.\n[4] I would allow it.",
    },
    {
        "citation": "2035 BCSC 2",
        "name": "Fir v. Quay Authority",
        "url": "https://court.invalid/2",
        "text": "[1] A ferry must carry lifejackets for every passenger: 2034 SCC 1 at para 1.\n"
        f"[2] The Authority met at dawn. {MISQUOTATION} It told nobody.\n"
        "[3] Moorings should never be taxed by a public body: 2034 SCC 1 at para 3.\n"
        f"[4] Reasons are adequate if they show the person affected why she lost: {ALDER} at paras 3-8.\n"
        "[5] A berth is no lease of land: Gorse v. Pier Trust, 2029 SCC 9, [2029] 1 SCR 50 at para 3.\n"
        "[6] =SUM(1) says that delay alone does not defeat an application: 2032 BCSC 303 at para 30.\n"
        f"[7] Zebras migrate southward during winter months: {ALDER} at para 2.",
    },
    {
        "citation": "2035 BCSC 20",
        "name": "Hazel v. Quay Authority",
        "text": "[1] A berth may be shared between two boats: Gorse v. Pier Trust, [2029] 1 SCR 50.\n"
        f"[2] A tribunal must tell the holder what is alleged before it takes away a licence: {ALDER} at para 4.",
    },
]


@pytest.fixture(scope="module")
def two_nights(local_ray, entail, tmp_path_factory):
    nights = Nights(entail, tmp_path_factory.mktemp("links"), EXAMPLES.parent / "decisions")
    (nights.new / "elm.txt").write_text(
        f"Elm v. Dock Board, 2033 FC 500\n[1] It is late.\n[2] Urgency may justify a suspension: {ALDER} at para 50."
    )
    nights.run("--night", "monday")
    write_jsonl(DECISIONS, nights.new / "more.jsonl")
    nights.run("--night", "tuesday")
    entail("report", nights.out)
    return nights


@pytest.fixture
def nights(two_nights, entail, tmp_path):
    """A copy to change."""
    return Nights(entail, tmp_path, two_nights.folder)


@pytest.fixture
def open_links(open_page, two_nights):
    return lambda width=DESKTOP, address="": open_page(two_nights.out / "report.html", width, address)


@pytest.fixture(scope="module")
def rows(two_nights):
    return rows_of(two_nights.out)


def rows_of(out):
    return pq.read_table(out / "links").to_pylist()


def tonights_flags(rows):
    tonight = max(row["scored_at"] for row in rows)
    return [row for row in rows if row["status"] in ("doubtful", "no_support") and row["scored_at"] == tonight]


def ids_of(rows):
    return sorted(map(link_id, rows))


def listed(page):
    return page.locator("article").evaluate_all("cards => cards.map(card => card.dataset.link)")


def card(page, words):
    return page.locator("article", has=page.locator(".sentence", has_text=words))


def read_csv(file):
    return list(csv.DictReader(Path(file).read_text("utf-8-sig").splitlines()))


@both_widths
def test_the_page_opens_on_tonights_flags_and_each_says_why(open_links, rows, width):
    page = open_links(width)
    flags = tonights_flags(rows)
    assert sorted(listed(page)) == ids_of(flags)
    assert statuses(page) == ["Doubtful"] * 3 + ["No support"]
    assert "Other nights have" in page.locator("#hints").inner_text()
    for row in flags:
        shown = page.locator(f"[data-link={link_id(row)}]")
        assert shown.locator(".sentence").inner_text() == row["sentence"]
        reasons = shown.locator(".reasons").inner_text()
        assert reasons
        assert all(entry["message"] in reasons for entry in row["evidence"])
        assert shown.locator(".cited .paragraph").count()
    assert "dissent, Yew J." in card(page, "Moorings").locator(".tag").all_inner_texts()
    misquoted = card(page, "brief chance")
    assert misquoted.locator(".only-written, .only-source").all_inner_texts() == ["brief", "fair"]
    misquoted.get_by_text("The paragraph around it").click()
    assert (
        misquoted.locator(".citing details p").inner_text()
        == f"The Authority met at dawn. {MISQUOTATION} It told nobody."
    )
    left, right = (side.bounding_box() for side in misquoted.locator(".sides > div").all())
    assert (left["y"] == right["y"]) == (width == DESKTOP)


def test_the_tiles_and_filters_agree_with_the_table(open_links, rows):
    page = open_links()
    page.get_by_role("link", name="Clear filters").click()
    assert sorted(listed(page)) == ids_of(rows)
    assert sum(map(int, page.locator(".tile strong").all_inner_texts())) == len(rows)
    page.get_by_role("button", name="Could not be checked").click()
    assert sorted(listed(page)) == ids_of(row for row in rows if row["status"].startswith("unchecked"))
    assert "not in the corpus" in page.locator("article").first.inner_text()
    for label, value, wanted in [
        ("Finding", "misquoted", lambda row: "misquoted" in row["findings"]),
        ("Citing court", "BCSC", lambda row: "BCSC" in row["citing"]),
        ("Cited court", "ONCA", lambda row: "ONCA" in row["cited"]),
        ("Night", "monday", lambda row: row["citing"].startswith("2033")),
    ]:
        page.get_by_role("link", name="Clear filters").click()
        page.get_by_label(label).select_option(value)
        assert sorted(listed(page)) == ids_of(filter(wanted, rows)) != []


@both_widths
def test_a_citation_or_a_pasted_title_finds_one_decision(open_links, rows, width):
    page = open_links(width)
    its_rows = [row for row in rows if row["citing"] == "2035 BCSC 2"]
    for query in ("2035 BCSC 2", "Fir v. Quay Authority", "Fir Ltd v Quay Authority, 2035 BCSC 2 (CanLII), at para. 3"):
        page.get_by_label("Search").fill(query)
        assert sorted(listed(page)) == ids_of(its_rows)
    page.get_by_role("link", name="in paragraph order").click()
    in_order = sorted(its_rows, key=lambda row: int(row["citing_paragraph"]))
    assert listed(page) == list(map(link_id, in_order))
    expect(page.get_by_role("heading", level=2)).to_be_in_viewport()
    assert "Pinpoint 3–8" in card(page, "Reasons are adequate").locator(".facts").inner_text()
    page.get_by_role("link", name="Citing decisions").click()
    assert page.get_by_role("link", name="Elm v. Dock Board, 2033 FC 500").count() == 1, "a file's head gives its name"
    assert page.locator("tbody tr").first.locator("th, td").all_inner_texts() == [
        "Fir v. Quay Authority, 2035 BCSC 2",
        *["4", "4", str(len(its_rows))],
    ]


def test_a_filter_that_hides_what_was_sought_says_so(open_links):
    page = open_links(address="#kind=flag&night=monday")
    page.get_by_label("Search").fill('RAINED "every passenger"')
    assert listed(page) == []
    page.get_by_role("link", name="Show them").click()
    assert statuses(page) == ["Confirmed"]


def test_text_stays_text_and_only_web_links_are_followed(open_links):
    page = open_links()
    page.get_by_label("Search").fill("lifejackets")
    assert page.locator(".cited mark").inner_text() == f"A ferry {MARKUP} must carry lifejackets for every passenger."
    assert [link.get_attribute("href") for link in page.locator("a:not([href^='#'])").all()] == [
        "https://court.invalid/2"
    ]
    page.get_by_label("Search").fill(f"{MARKUP} &link=%")
    page.reload()
    assert page.get_by_label("Search").input_value() == f"{MARKUP} &link=%"
    page.evaluate("citing => location.hash = new URLSearchParams({citing, view: 'constructor', night: 'x'})", MARKUP)
    expect(page.get_by_role("heading", level=2)).to_have_text(MARKUP)
    assert page.locator("#injected, img").count() == 0


def test_the_missing_decisions_are_listed_by_name_with_their_parallels_joined(open_links, rows):
    page = open_links(PHONE)
    page.get_by_role("link", name="Missing decisions").click()
    assert [row.locator("th, td").all_inner_texts() for row in page.locator("tbody tr").all()] == [
        ["Gorse v. Pier Trust, 2029 SCC 9, [2029] 1 SCR 50", "2", "2"],
        ["Elder v. Port Authority, 2030 FCA 55", "1", "1"],
    ]
    assert [row["cited_by"] for row in read_csv(download(page, "Export this list"))] == ["2", "1"]
    page.get_by_role("link", name="Gorse").click()
    assert sorted(listed(page)) == ids_of(row for row in rows if "2029" in row["cited"])


@both_widths
def test_each_cell_of_a_heat_map_shows_its_paragraph_and_who_relies_on_it(open_links, two_nights, rows, width):
    page = open_links(width)
    texts = dict(Index(Location.of(two_nights.out / "index")).read("2031 FC 101").paragraphs)
    into_it = [row for row in rows if row["cited"] == "2031 FC 101"]
    page.get_by_role("link", name="Cited decisions").click()
    numbers = page.locator("article").first.locator(".heat a").all_inner_texts()
    assert set(numbers) == {number for row in into_it for number in relied_on(row)} & texts.keys()
    for number in numbers:
        relying = [row for row in into_it if number in relied_on(row)]
        label = f"Paragraph {number}: relied on by {len({row['citing'] for row in relying})} decision"
        page.locator(".heat").first.get_by_role("link", name=label).click()
        assert page.locator(".paragraph .text").all_inner_texts() == [texts[number]]
        expect(page.locator(".paragraph")).to_be_in_viewport()
        assert sorted(listed(page)) == ids_of(relying), "no filter is left over"


def test_more_reliance_stands_out_more_in_light_and_in_dark(open_links):
    page = open_links(address="#view=cited")

    def brightness(locator):
        return sum(map(int, re.findall(r"\d+", style(locator, "backgroundColor"))[:3]))

    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        heat_map = page.locator("article").first
        swatch = heat_map.locator(".legend i").first
        contrasts = []
        for level in range(1, 5):
            swatch.evaluate("(element, level) => element.className = `heat-${level}`", level)
            contrasts.append(abs(brightness(swatch) - brightness(heat_map)))
        assert contrasts == sorted(set(contrasts))
    assert page.evaluate("[...heatLegend(10, 3).children].map(level => level.textContent)") == [
        "1–3",
        "4–6",
        "7–9",
        "10",
    ]


def test_reload_back_and_a_sent_link_keep_the_view(open_links):
    page = open_links()
    opening = listed(page)
    page.get_by_label("Finding").select_option("misquoted")
    (misquoted,) = listed(page)
    page.get_by_label("Search").press_sequentially("zebra")
    page.reload()
    assert (listed(page), page.get_by_label("Search").input_value()) == ([], "zebra")
    page.go_back()
    assert (listed(page), page.get_by_label("Search").input_value()) == ([misquoted], "")
    page.get_by_role("link", name="Copy link").click()
    expect(page.locator("#toast")).to_contain_text("Copied")
    address = page.evaluate("navigator.clipboard.readText()")
    page.go_back()
    assert (listed(page), page.get_by_label("Finding").input_value()) == (opening, "")
    assert listed(open_links(address="#" + address.partition("#")[2])) == [misquoted]
    assert "not on the page" in open_links(address="#link=link-0").locator("#panel").inner_text()


def test_the_queue_is_worked_through_by_keyboard(open_links):
    page = open_links()
    first, second, third, fourth = listed(page)
    for key in "jo":
        page.keyboard.press(key)
    expect(page.locator(".citing details p").first).to_be_visible()
    for key in ("d", "f", *["Tab"] * 3, "Enter"):
        page.keyboard.press(key)
    assert page.locator("#progress").inner_text() == "3 of 4 flags marked"
    page.keyboard.press("/")
    page.keyboard.type("df")
    assert page.get_by_label("Search").input_value() == "df"
    page.go_back()
    page.reload()
    assert listed(page) == [fourth]
    marks = {row["link_id"]: row["mark"] for row in read_csv(download(page, "Export 3 marks"))}
    assert marks == {first: "dealt_with", second: "false_alarm", third: "false_alarm"}


def test_the_queue_is_exported_without_formulas(open_links, rows):
    page = open_links()
    exported = {row["link_id"]: row for row in read_csv(download(page, "Export this list"))}
    assert list(exported) == listed(page)
    for row in tonights_flags(rows):
        assert exported[link_id(row)]["sentence"] == row["sentence"].replace("=SUM", "'=SUM")
    assert page.evaluate("['\\t@a', 'a;-1', 'b \"c\"'].map(csvCell)") == ['"\' @a"', '"a;\'-1"', '"b ""c"""']


def test_a_mark_outlasts_later_nights_until_its_statement_or_source_changes(open_report, nights):
    def marks():
        return {row["citing_paragraph"]: row["mark"] for row in rows_of(nights.out) if row["mark"]}

    page = open_report(nights.out, PHONE)
    for words, mark in [
        ("brief", "False alarm"),
        ("Moorings", "Dealt with"),
        ("=SUM", "Dealt with"),
        ("Zebras", "Dealt with"),
    ]:
        card(page, words).get_by_role("button", name=mark).click()
    file = shutil.copy(download(page, "Export 4 marks"), nights.folder / "marks.csv")
    before = nights.links["scored_at"]
    assert "Stored 4 marks" in nights.run("--night", "tuesday", "--marks", file)
    assert marks() == {"2": "false_alarm", "3": "dealt_with", "6": "dealt_with", "7": "dealt_with"}
    assert nights.links["scored_at"].equals(before)

    page = open_report(nights.out)
    assert listed(page) == []
    page.get_by_label("Mark").select_option("dealt_with")
    card(page, "Zebras").get_by_role("button", name="Dealt with").click()
    reopened = shutil.copy(download(page, "Export 1 mark"), nights.folder / "reopened.csv")
    nights.run("--night", "wednesday", "--overwrite", "--marks", reopened)
    assert marks() == {"2": "false_alarm", "3": "dealt_with", "6": "dealt_with"}

    corrected = json.loads(
        json.dumps(DECISIONS).replace("a brief chance", "a short chance").replace("So ordered", "Done")
    )
    write_jsonl(corrected, nights.new / "more.jsonl")
    assert "Passed over 2 marks" in nights.run("--night", "thursday", "--marks", file, "--marks", reopened)
    assert marks() == {"6": "dealt_with"}
    open_report(nights.out)
    nights.run("--night", "friday", "--withdraw", "2035 BCSC 2", "--marks", file)
    assert marks() == {}
    assert not re.search("SUM|2035 BCSC 2\\b|link-", everything_in(nights.out))


def test_a_large_night_holds_and_prints_every_flag(open_report, nights, monkeypatch):
    copies = 30
    for file in (nights.out / "links").iterdir():
        original = pq.read_table(file).to_pylist()
        repeated = [row | {"sentence": f"Copy {copy} of {link_id(row)}."} for copy in range(copies) for row in original]
        pq.write_table(pa.Table.from_pylist(repeated, SCHEMA), file)
    rows = rows_of(nights.out)
    flags = tonights_flags(rows)
    monkeypatch.setattr("entail_core.report.link_rows.MOST_STATEMENTS", 10)
    monkeypatch.setattr("entail_core.report.link_cards.MOST_IN_FULL", 10)
    page = open_report(nights.out)
    assert f"holds {len(flags) + 10} of {len(rows)} links" in page.locator("header").inner_text()
    assert (page.locator("#count").inner_text(), len(listed(page))) == (f"{len(flags)} links", 50)

    page.emulate_media(color_scheme="dark")
    on_paper = printed(page)
    assert [row for row in flags if squeezed(row["sentence"]) not in on_paper] == []
    assert squeezed("Status: Flagged. Mark: Not marked. Night: tuesday") in on_paper
    page.emulate_media(media="print")
    highlight = page.locator(".cited mark").first
    assert (style(highlight, "printColorAdjust"), style(highlight, "backgroundColor")) == (
        "exact",
        "rgb(251, 234, 166)",
    )
    page.emulate_media(media="screen")

    page.get_by_role("button", name="Show more").click()
    last = page.locator("article").nth(99)
    last.locator(".cited h3 a").first.click()
    page.go_back()
    expect(last).to_be_in_viewport()
    page.get_by_role("link", name="Clear filters").click()
    assert sum(map(int, page.locator(".tile strong").all_inner_texts())) == len(rows)
    assert f"and {len(rows) - len(flags) - 10} more that only links/ holds" in page.locator("#count").inner_text()


def test_the_first_flags_show_before_the_rest_of_the_page_has_come(open_page, two_nights, rows, tmp_path):
    start, end_of_script, _ = (two_nights.out / "report.html").read_text().partition("startPage(pageView);\n</script>")
    probe = "document.title = document.querySelectorAll('article').length"
    without_policy = re.sub("<meta http-equiv.*", "", start)
    (tmp_path / "start.html").write_text(f"{without_policy}{end_of_script}<script>{probe}</script>")
    assert open_page(tmp_path / "start.html").title() == str(len(tonights_flags(rows)))


def test_a_drafts_unverified_authorities_come_first(open_page, entail, two_nights, tmp_path):
    draft, out = tmp_path / "<b>brief.txt", tmp_path / "out"
    invented = "Delay alone defeats nothing: Cedar Residents' Association v. Town of Marlow Bay, 2032 BCSC 999."
    sound = f"Reasons are adequate if they show the person affected why she lost: {ALDER} at para 6."
    draft.write_text(f"{sound}\n\nWe begin. {MISQUOTATION}\n\n{invented}")
    entail("check", draft, "--corpus", two_nights.out, "--out", out, "--model", "bm25")
    written = (out / "report.html").read_bytes()
    entail("report", out)
    assert (out / "report.html").read_bytes() == written
    page = open_page(out / "report.html", PHONE)
    assert statuses(page) == ["Unverified", "Doubtful", "Confirmed"]
    assert "2032 BCSC 303" in page.locator(".reasons").first.inner_text(), "the suggestion"
    assert page.locator(".citing h3 a").first.inner_text() == draft.name
    assert page.locator(".citing details p").all_text_contents() == [f"We begin. {MISQUOTATION}"]
    page.locator(".citing h3 a").first.click()
    assert listed(page) == list(map(link_id, rows_of(out)))


def test_an_llms_verdict_and_its_sentence_are_shown(open_report, nights):
    quote = "The silence of the statute does not displace that duty."
    reading = {"llm_model": "<i>big", "llm_verdict": "supports", "llm_paragraph": "4", "llm_quote": quote}
    for file in (nights.out / "links").iterdir():
        read = [row | reading if row["citing"] == "2035 BCSC 20" else row for row in pq.read_table(file).to_pylist()]
        pq.write_table(pa.Table.from_pylist(read, SCHEMA), file)
    page = open_report(nights.out, address="#citing=2035+BCSC+20&kind=confirmed")
    assert "LLM (<i>big) supported" in page.locator(".facts").inner_text()
    assert page.locator(".cited mark").inner_text() == quote


def test_a_folder_of_the_first_release_has_a_page_whose_ids_outlast_the_upgrade(open_report, entail, tmp_path):
    nights = Nights(entail, tmp_path, EXAMPLES.parent / "decisions")
    shutil.copytree(Path(__file__).parents[1] / "stored/v1/links", nights.out)
    for file in (nights.out / "links").iterdir():
        table = pq.read_table(file)
        old_rows = [
            row | {"status": "doubtful"} if row["citing_paragraph"] == "4" else row for row in table.to_pylist()
        ]
        pq.write_table(pa.Table.from_pylist(old_rows, table.schema), file)
    page = open_report(nights.out)
    (flag,) = page.locator("article").all()
    assert "Another paragraph fits far better" in flag.inner_text()
    assert flag.locator("h4").all_text_contents() == ["Paragraph 6pinpoint", "Paragraph 4found"]
    assert "Cedar Residents' Association" in flag.locator(".citing details p").text_content()
    nights.run()
    assert listed(page) == ids_of(row for row in rows_of(nights.out) if row["citing_paragraph"] == "4")


def test_a_report_of_the_users_own_is_left_alone(entail, nights, tmp_path):
    record = json.loads((nights.out / "run.json").read_text())
    record["files"].remove("report.html")
    (nights.out / "run.json").write_text(json.dumps(record))
    assert "did not write it" in entail("report", nights.out, status=1)
    assert "holds no run" in entail("report", tmp_path / "absent", status=1)
    assert not (tmp_path / "absent").exists()
