import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entail_core.law.decision import Published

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
