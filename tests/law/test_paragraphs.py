import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entail_core.law.decision import Published
from entail_core.law.footnotes import note

STYLES = ["[{}]", "{}.", "{}"]
SENTENCES = [
    "The Board met in private and gave no reasons.",
    "See Alder v. Birch, [2008] 1 S.C.R. 190, at para. 3.",
    "Under s. 2 The Board may act on 3 March 2019.",
    "That was said at [4] And nothing turns on it.",
]


def split(text):
    return dict(Published(text, ("2030 SCC 1",)).parse().candidates)


@given(
    st.sampled_from(STYLES),
    st.lists(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=4), min_size=2, max_size=15),
    st.data(),
)
def test_paragraphs_are_found_among_other_numbers(style, bodies, data):
    expected, lines = {}, ["Alder v. Birch", "Heard: 2 May 2030"]
    skipped = data.draw(st.integers(3, 20))
    for place, sentences in enumerate(bodies, 1):
        number = place + (place >= skipped and skipped < len(bodies))
        text = " ".join(sentences)
        if data.draw(st.booleans()):
            text += f" The court said:\n{style.format(number + 40)} It is so."
        expected[str(number)] = text
        lines += ["II. The Next Issue"] * data.draw(st.booleans()) + [f"{style.format(number)} {text}"]
    assert split("\n".join(lines)) == expected


@given(st.integers(25, 90))
def test_hard_wrapping_changes_nothing(width):
    texts = [f"The tribunal that heard the matter gave its reasons in writing and {SENTENCES[n % 2]}" for n in range(6)]
    wrapped = "\n".join(textwrap.fill(f"[{n}] {text}", width) for n, text in enumerate(texts, 1))
    assert list(split(wrapped).values()) == texts


@given(st.text("[]12. \nA(:", max_size=80))
def test_numbers_always_rise(text):
    numbers = list(map(int, split(text)))
    assert numbers == sorted(set(numbers))


def test_markers_inside_a_line():
    text = (
        "I. Background [1] This appeal is late. [pp. 3-4] [2] It fails. II. Costs [3] None are due. Appeal dismissed."
    )
    assert split(text) == {"1": "This appeal is late. [pp. 3-4]", "2": "It fails.", "3": "None are due."}


def test_a_list_that_restarts_stays_in_its_paragraph():
    text = (
        "1. The issues are:\n1. Notice.\n2. Reasons.\n3. Costs.\n2. Notice was given.\n3. Reasons were not.\n4. Done."
    )
    assert list(split(text).values())[1:] == ["Notice was given.", "Reasons were not.", "Done."]


@pytest.mark.parametrize(
    "tail",
    [
        "Appeal allowed.\nSolicitors for the appellant: Elm & Oak, Marlow Bay.",
        "On those grounds, the Court hereby rules:\n1. It is so.",
        "JUDGMENT\nTHIS COURT ORDERS that the application is allowed.",
        "Elm J\nSolicitors:\nElm & Oak, Marlow Bay",
    ],
)
def test_the_order_and_solicitors_belong_to_no_paragraph(tail):
    assert split(f"[1] It is late.\n[2] I would allow it.\n{tail}")["2"] == "I would allow it."


def test_an_unnumbered_decision_with_a_list_has_no_paragraphs():
    prose = "\n".join([SENTENCES[0] * 6] * 20)
    assert split(f"{prose}\nThe issues are:\n1. Notice.\n2. Reasons.\n{prose}") == {}


def test_a_copy_that_lacks_pages_keeps_both_parts():
    numbers = [*range(1, 9), *range(40, 52)]
    assert list(split("\n".join(f"{number}. It is so." for number in numbers))) == list(map(str, numbers))


def parse(text):
    return Published(text, ("2030 SCC 1",)).parse()


LINE = "The tenant wrote to the landlord on the next day, and she had\nno answer at all until the lease had ended"


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "ending", ["under that rule.", "as referred to.", "by the R.C.M.P.", "in the U.S.", "and so on."]
)
def test_a_paragraph_may_end_in_any_word(style, ending):
    text = "\n".join(f"{style.format(number)} {LINE} {ending}" for number in (1, 2, 3))
    assert list(split(text)) == ["1", "2", "3"]


@pytest.mark.parametrize("pointer", ["under s.", "at para.", "in section"])
def test_a_number_that_a_line_break_parts_from_its_word(pointer):
    assert list(split(f"1. {LINE}.\n2. {LINE} {pointer}\n3. That ends the matter.")) == ["1", "2"]


@pytest.mark.parametrize(
    "closing",
    [
        "It was in vain. Costs go to Ms. Quenby",
        "It was in vain. The petition is dismissed",
        "See Alder v. Birch, 2019 FC 9 at para 4",
        "(Alder v. Birch, [2008] 1 S.C.R. 190 (Man. C.A.))",
    ],
)
@pytest.mark.parametrize("line", [LINE, LINE.replace("\n", " ")], ids=["wrapped", "whole"])
def test_closing_words_without_a_full_stop_stay(closing, line):
    found = split(f"[1] {line}. {closing}\n[2] {line}.\nThe Next Issue\n[3] {line}. {closing}")
    assert [text.endswith(closing) for text in found.values()] == [True, False, True]
    assert found["2"].endswith("ended.")


@pytest.mark.parametrize(
    "items", ["‘1. Rent is due.\n2. It is paid in cash.’", "1. Was notice given?\n2. Was it late?"]
)
def test_the_last_item_of_a_list_is_no_heading(items):
    assert split(f"[1] They read:\n{items}\nB. Was It Late?\n[2] It was.")["1"] == f"They read:\n{items}"


@pytest.mark.parametrize("styles", ["001111", "111100", "220022", "112111", "000001"])
def test_the_style_of_the_markers_may_change(styles):
    text = "\n".join(f"{STYLES[int(style)].format(number)} It is so." for number, style in enumerate(styles, 1))
    assert split(text) == dict.fromkeys("123456", "It is so.")


def test_a_reports_volume_after_a_line_break_is_no_change_of_style():
    assert list(split(f"[1] {LINE}. See Alder v. Birch, [1999]\n2 S.C.R. 817.")) == ["1"]


def test_a_list_in_another_style_does_not_go_on_with_the_paragraphs():
    items = "\n".join(f"{number}. It is so." for number in range(1, 5))
    assert list(split(f"[1] It is late.\n[2] It fails.\n[3] These terms apply.\n{items}")) == ["1", "2", "3"]


@pytest.mark.parametrize("title", ["DECISION AND REASONS", "Reasons for Judgment\nIntroduction", "Mr Justice Elm:"])
@pytest.mark.parametrize("points", [2, 4])
def test_a_numbered_headnote_is_no_part_of_the_reasons(title, points):
    headnote = "\n".join(f"{number}. A late appeal needs an excuse." for number in range(1, points + 1))
    text = f"Headnote\n{headnote}\n{title}\n1. It is late.\n2. It has no excuse.\n3. It fails."
    assert split(text) == {"1": "It is late.", "2": "It has no excuse.", "3": "It fails."}


@pytest.mark.parametrize(
    "second", ["\x1b[32m[2] It fails.\x1b[0m", "<p><b>[2]</b>&nbsp;It fails.</p>", "**[2]** It fails."]
)
def test_what_other_programs_leave_behind_is_no_text(second):
    assert split(f"[1] It is [page431] late.\n{second}") == {"1": "It is late.", "2": "It fails."}


def test_numbered_headings_are_no_paragraphs():
    prose = SENTENCES[0] * 3
    assert split(f"{prose}\n1. The Notice\n{prose}\n2. Was It Late?\n{prose}\n3. Costs\n{prose}") == {}
    text = f"1. The Notice\n1. {prose}\n2. {prose}\n2. Costs\n3. {prose}"
    assert split(text) == dict.fromkeys("123", prose)


@pytest.mark.parametrize("style", STYLES)
def test_short_reasons_after_a_long_head(style):
    head = "Counsel for an intervener filed written argument.\n" * 90
    text = f"{head}Oral Reasons for Judgment\n{style.format(1)} It is late.\n{style.format(2)} It fails."
    assert split(text) == {"1": "It is late.", "2": "It fails."}


@pytest.mark.parametrize(
    "text",
    [
        "[1] It is late.\n[2] Notice must be written.1\n[3] None\n1 Birch v Cedar [2030] NZCA 12 at [4].\n\fcame.",
        "[1] It is late.\n[2] Notice must be written.[1]\n[3] None came.\n[1] Birch v Cedar [2030] NZCA 12 at [4].",
        "1. It is late.\n2. Notice must be written.1\n3. None came.\nNotes\n1. Birch v Cedar [2030] NZCA 12 at [4].",
    ],
)
def test_footnotes_in_plain_text_go_to_their_calls(text):
    paragraphs = dict(parse(text).paragraphs)
    assert paragraphs["2"] == f"Notice must be written.{note('Birch v Cedar [2030] NZCA 12 at [4].')}"
    assert " ".join(paragraphs["3"].split()) == "None came."


@pytest.mark.parametrize(
    ("numbers", "warning"),
    [
        ([1, 2, 3], None),
        ([1, 2, 4, 5], "paragraph 3 was not found"),
        ([3, 4, 5, 6, 9, 10], "paragraphs 1-2 and 7-8 were not found"),
    ],
)
def test_gaps_are_described(numbers, warning):
    assert parse("\n".join(f"[{number}] It is so." for number in numbers)).numbering_warning == warning


def test_a_judge_who_starts_again_at_1_is_reported():
    decision = parse(
        "LORD ALDER\n1. It is late.\n2. It is bad.\n3. It fails.\nLORD ELM\n1. It is good.\n2. It succeeds."
    )
    assert dict(decision.candidates) == {"1": "It is late.", "2": "It is bad.", "3": "It fails."}
    assert "starts again at 1" in decision.numbering_warning
