"""All decisions here are invented."""

import pypdfium2
import pytest
from fpdf import FPDF

from entail_core import inspect

HEAD = "Alder v Board, 2031 BCSC 7"
STAMP = "2031 BCSC 7 (CanLII)"
FIRST = "The Board met in private, and the holder was not told of it."
RULE = "A tribunal must hear the holder before it revokes a licence."
LAST = "The decision is set aside, and the Board must start again."
TEXTS = {"1": FIRST, "2": RULE, "3": LAST}


class Printer(FPDF):
    def __init__(self):
        super().__init__(unit="pt", format="letter")
        self.turn()

    def turn(self):
        self.add_page()
        self.baseline = 130

    def put(self, text, left=72, size=12, call="", baseline=None):
        self.baseline = baseline or self.baseline + 18
        self.set_font("Times", size=size)
        self.text(left, self.baseline, text)
        if call:
            self.raised(call, left + self.get_string_width(text))

    def raised(self, number, left):
        self.set_font("Times", size=7)
        self.text(left, self.baseline - 4, number)

    def stamp(self, angle, left):
        self.set_font("Times", size=9)
        with self.rotation(angle, left, 400):
            self.text(left, 400, STAMP)

    def read(self, folder):
        self.output(folder / "a.pdf")
        (inspection,) = inspect(folder / "a.pdf")
        assert inspection.rejected is None
        return inspection


def texts(inspection):
    return dict(inspection.decision.candidates)


def cited(inspection):
    return [(use.citing_paragraph, use.cited, use.pinpoint) for use in inspection.uses]


@pytest.mark.parametrize(("angle", "left"), [(90, 590), (270, 20), (45, 200), (0, 520)])
@pytest.mark.parametrize("head", [HEAD, "Alder v Board"])
def test_a_stamp_is_no_text_but_may_give_the_citation(tmp_path, angle, left, head):
    pdf = Printer()
    pdf.put(head)
    pdf.put(f"[1] {FIRST}")
    pdf.put("[2] A tribunal must hear the holder before it")
    pdf.stamp(angle, left)
    pdf.turn()
    pdf.stamp(angle, left)
    pdf.put("revokes a licence.")
    pdf.put(f"[3] {LAST}")
    inspection = pdf.read(tmp_path)
    assert texts(inspection) == TEXTS
    assert inspection.decision.citations == ("2031 BCSC 7",)


def test_numbers_hang_in_the_margin_and_a_reports_letters_do_not_count(tmp_path):
    pdf = Printer()
    pdf.put(HEAD)
    for letter, (number, text) in zip("ABC", TEXTS.items(), strict=True):
        pdf.put(f"{number}.", left=50)
        pdf.put(text, left=100, baseline=pdf.baseline)
        pdf.put(letter, left=570, baseline=pdf.baseline)
    assert texts(pdf.read(tmp_path)) == TEXTS


def test_pages_that_are_turned_for_display(tmp_path):
    pdf = Printer()
    for line in (HEAD, *(f"[{number}] {text}" for number, text in TEXTS.items())):
        pdf.put(line)
    with pypdfium2.PdfDocument(bytes(pdf.output())) as document:
        document[0].set_rotation(90)
        document.save(tmp_path / "a.pdf")
    assert texts(inspect(tmp_path)[0]) == TEXTS


def test_a_small_quotation_above_a_footnote_stays(tmp_path):
    pdf = Printer()
    pdf.put(HEAD)
    pdf.put(f"1. {RULE}", call="1")
    pdf.put("2. The Board has a rule to the same effect, which reads:")
    pdf.put("3. The holder is to be heard in person.", left=108, size=10)
    pdf.put("1 Birch v Cedar [2030] NZCA 12 at [4].", size=10, baseline=700)
    pdf.turn()
    pdf.put(f"3. {LAST}")
    inspection = pdf.read(tmp_path)
    assert texts(inspection) == {
        "1": RULE,
        "2": "The Board has a rule to the same effect, which reads:\n3. The holder is to be heard in person.",
        "3": LAST,
    }
    assert cited(inspection) == [("1", "[2030] NZCA 12", ("4",))]


@pytest.mark.parametrize("size", [9, 10.5])
def test_a_footnote_that_runs_on_to_the_next_page(tmp_path, size):
    pdf = Printer()
    pdf.put(HEAD)
    pdf.put(f"[1] {FIRST}")
    pdf.put(f"[2] {RULE}", call="1")
    pdf.baseline = 700
    pdf.raised("1", 72)
    pdf.put("Birch v Cedar [2030]", left=90, size=size, baseline=700)
    pdf.turn()
    pdf.put(f"[3] {LAST}")
    pdf.put("NZCA 12 at [4].", left=90, size=size, baseline=700)
    inspection = pdf.read(tmp_path)
    assert (texts(inspection), cited(inspection)) == (TEXTS, [("2", "[2030] NZCA 12", ("4",))])


def test_a_header_that_stands_on_one_page_only(tmp_path):
    pdf = Printer()
    pdf.put(HEAD)
    pdf.put(f"[1] {FIRST}")
    pdf.put("[2] A tribunal must hear the holder before it")
    pdf.turn()
    pdf.put("Alder v Board Page 2", baseline=50)
    pdf.put("revokes a licence.", baseline=130)
    pdf.put(f"[3] {LAST}")
    assert texts(pdf.read(tmp_path)) == TEXTS


def test_a_scan_with_a_stamp_is_still_a_scan(tmp_path):
    pdf = Printer()
    for _ in range(3):
        pdf.stamp(90, 590)
    pdf.output(tmp_path / "a.pdf")
    assert "ocrmypdf" in inspect(tmp_path)[0].rejected
