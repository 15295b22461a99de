import pytest

from entail_core import EntailError, make_case


def test_paragraphs_are_ordered_as_numbers():
    case = make_case("1", "x", {"1000.txt": "c", "999": "b", "002": "a"})
    assert case.paragraph_ids == ("002", "999", "1000")
    assert case.paragraphs == ("a", "b", "c")


def test_named_paragraphs_keep_their_order():
    assert make_case("1", "x", {"intro": "a", "body": "b"}).paragraph_ids == ("intro", "body")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("FRAGMENT_SUPPRESSED .", ["a"]), "case 7 has an empty fragment"),
        (("x", []), "case 7 has no candidate paragraphs"),
        (("x", ["", " "]), "no candidate paragraphs that hold text"),
        (("x", "one text"), "must be a list"),
        (("x", [("1", "a"), ("1.txt", "b")]), "paragraph 1 twice"),
        (("x", ["a"], [5]), "case 7 is labelled with paragraph 5, which does not exist"),
        (("x", {"01": "a", "001": "b"}, [1]), "could be 01 or 001"),
    ],
)
def test_faults_name_the_case(arguments, message):
    with pytest.raises(EntailError, match=message):
        make_case("7", *arguments)
