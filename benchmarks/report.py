"""How soon the page of a link folder can be used in Chromium, as it is and with its rows repeated."""

import shutil
import tempfile
from pathlib import Path

import click
import pyarrow as pa
import pyarrow.parquet as pq
from playwright.sync_api import Browser, sync_playwright

from benchmarks.timing import clocked, header, row, timed
from entail_core.checks.verdict import FLAGS, Status
from entail_core.storage.output_names import LINKS, REPORT

_WATCH_FOR_A_CARD = """
new MutationObserver((_, observer) => {
  if (!document.querySelector("article")) return;
  observer.disconnect();
  requestAnimationFrame(() => (window.firstCard = performance.now() / 1000));
}).observe(document, { childList: true, subtree: true });
"""


def repeat_rows(folder: Path, copies: int) -> tuple[int, int]:
    """Each copy has its own sentences, and unconfirmed links become flags. Returns the counts of links and flags."""
    link_count = flag_count = 0
    for file in (folder / LINKS).iterdir():
        table = pq.read_table(file)
        links = [
            link | {"sentence": f"{link['sentence']} ({copy})"} for copy in range(copies) for link in table.to_pylist()
        ]
        for link in links:
            if link["status"] == Status.UNCONFIRMED:
                link["status"] = Status.NO_SUPPORT
        pq.write_table(pa.Table.from_pylist(links, table.schema), file)
        link_count += len(links)
        flag_count += sum(link["status"] in FLAGS for link in links)
    return link_count, flag_count


def time_page(browser: Browser, file: Path) -> list[float]:
    """The seconds until the first card is drawn, until all is loaded, and for a first and a second search."""
    page = browser.new_page(offline=True)
    page.add_init_script(_WATCH_FOR_A_CARD)
    loading, _ = clocked(lambda: page.goto(file.as_uri()))
    first_card = page.wait_for_function("window.firstCard").json_value()
    first_search, _ = clocked(lambda: page.get_by_label("Search").fill("evidence"))
    second_search, _ = clocked(lambda: page.get_by_label("Search").fill("reasonable doubt"))
    page.close()
    return [first_card, loading, first_search, second_search]


@click.command(help=__doc__)
@click.argument("run", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--copies", multiple=True, type=int, default=(1, 100), help="How often each row stands. Repeatable.")
def main(run: Path, copies: tuple[int, ...]) -> None:
    header("Links", "Flags", "Writing", "MB", "First card", "All loaded", "First search", "Next search")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in copies:
            folder = shutil.copytree(run, Path(scratch, str(count)))
            counts = repeat_rows(folder, count)
            writing, _ = timed("entail_core", "report", folder)
            megabytes = (folder / REPORT).stat().st_size / 1e6
            row(*counts, writing, megabytes, *time_page(browser, folder / REPORT))


if __name__ == "__main__":
    main()
