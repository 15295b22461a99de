import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-quic", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def open_page(browser):
    """Opens a file. A script error, a dialog or a request for anything else fails the test."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    faults = []

    def opened(file, width=1200, address=""):
        def record_outside_request(request):
            if not request.url.startswith(("data:", "blob:", file.as_uri())):
                faults.append(request.url)

        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", record_outside_request)
        page.goto(file.as_uri() + address)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.fixture
def open_report(open_page, entail):
    """Writes a run's report and opens it."""

    def opened(run, width=1200, address=""):
        entail("report", run)
        return open_page(run / "report.html", width, address)

    return opened
