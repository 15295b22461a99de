import pytest
from hypothesis import given
from hypothesis import strategies as st

from entail_core.text.cleaning import clean, clean_paragraph


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  two\r\n lines\tand\u00a0more ", "two lines and more"),
        ("see FRAGMENT_SUPPRESSED now", "see now"),
        ("see [REFERENCE_SUPPRESSED] and <CITATION_SUPPRESSED> now", "see and now"),
        ("onDATE_SUPPRESSEDthe court", "on the court"),
        ("[TRANSLATION] It is so. [Emphasis\nadded.] [my emphasis][End of Document]", "It is so."),
        ("So. [Emphasis added; citations omitted.]", "So."),
        ("a de\u0301cision in [1998] 2 S.C.R.", "a décision in [1998] 2 S.C.R."),
        ("\ufeffjuris\u00addic\u200btion \ud800", "jurisdiction"),
    ],
)
def test_cleaning(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("[2]\nSee [3] above.", "002", "See [3] above."),
        ("[2] [1998] 2 S.C.R. 1", "002", "[1998] 2 S.C.R. 1"),
        ("[1998] 2 S.C.R. 1", "002", "[1998] 2 S.C.R. 1"),
        ("[1002]\nText", "1002", "Text"),
        ("[2]\n", "002", ""),
    ],
)
def test_only_the_leading_marker_is_stripped(text, name, expected):
    assert clean_paragraph(text, name) == expected


@given(st.lists(st.text("abé[]1.", min_size=1), max_size=8), st.text(" \t\r\n\u00a0\u2003", min_size=1))
def test_white_space_never_matters(words, space):
    assert clean(space + space.join(words) + space) == " ".join(words)
