import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-quic", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def open_report(browser, entail):
    """Writes a run's report and opens it. A script error, a dialog or a request for anything else fails the test."""
    context, faults = browser.new_context(offline=True), []

    def opened(run, width=1200):
        def record_outside_request(request):
            if not request.url.startswith(("data:", run.as_uri())):
                faults.append(request.url)

        entail("report", run)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", record_outside_request)
        page.goto((run / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield opened
    context.close()
    assert faults == []
