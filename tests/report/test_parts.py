"""The parts of the pages that need no browser."""

import csv

import pytest

from entail_core.report.campaign import verdict
from entail_core.report.exhibits import Table
from entail_core.report.passages import Passage, Span, differences, find_roughly, matching_sentence
from entail_core.report.plots import system_colours
from entail_core.report.reader import web_address


def picked_out(passage):
    return [passage.text[span.start : span.end] for span in passage.spans]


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
    assert matching_sentence("tax", "The rent is due.") is None
    assert matching_sentence("", "") is None
    assert find_roughly("The tax was paid in full.", "The rent is due on the first day of the month.") is None


def test_the_matching_sentence_may_be_in_a_block_quotation():
    text = "The lease says:\nRent is due in May. Notice is given by post."
    assert picked_out(Passage.of(text, [matching_sentence("notice by post", text)])) == ["Notice is given by post."]


def test_differences_are_of_words_and_not_of_a_quoters_liberties():
    written, source = differences(
        "[t]he rent . . . is due in June, at [the office]", "“The rent for a berth is not due in May” at our desk."
    )
    assert (picked_out(written), picked_out(source)) == (["June"], ["not", "May"])


@pytest.mark.parametrize("start", [0, 500, 996])
def test_an_excerpt_keeps_what_is_picked_out(start):
    text = "." * start + "rent" + "." * (996 - start)
    excerpt = Passage(text, (Span(start, start + 4),)).excerpt(100)
    assert picked_out(excerpt) == ["rent"]
    assert (excerpt.text.startswith("…"), excerpt.text.endswith("…")) == (start > 0, start < 996)


@pytest.mark.parametrize(
    ("f1", "p_value", "ending"),
    [
        (
            {"a": 0.7, "b": 0.6},
            0.004,
            "a is best, with F1 0.700, and its lead of 0.100 over b is significant at the 5% level (p = 0.004).",
        ),
        ({"a": 0.7, "b": 0.6, "c": 0.1}, 0.05, "over b is not significant at the 5% level (p = 0.050)."),
        ({"a": 0.7, "c": 0.6}, 0.004, "over c cannot be tested, because the cases come from one citing decision."),
        ({"a": 0.7, "b": 0.7}, 1.0, "No system leads: a ties with b at F1 0.700."),
        ({"a": 0.7}, 1.0, "a is the only system, with F1 0.700."),
    ],
)
def test_the_verdict_of_a_campaign(f1, p_value, ending):
    assert verdict(f1, [{"first": "b", "second": "a", "p_value": p_value}]).endswith(ending)


@pytest.mark.parametrize("count", [3, 14, 40])
def test_no_two_systems_share_a_colour(count):
    assert len(set(system_colours(list(map(str, range(count)))).values())) == count
