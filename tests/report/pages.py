"""What the tests of the pages share."""

import pypdfium2

DESKTOP, PHONE = 1200, 375
MARKUP = '</script><img src=x onerror=alert(1)><b id="injected">'


def statuses(page):
    return page.locator("article .status").all_inner_texts()


def printed(page):
    """The text on paper, without white space, as lines break anywhere."""
    return squeezed("".join(sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf())))


def squeezed(text):
    return "".join(text.split()).replace("\ufffe", "-")


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path()


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)
