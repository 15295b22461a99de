"""All cases named here are invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entail_core.law.decision import Published
from entail_core.law.pinpoints import expand
from entail_core.law.references import keys_of, same_decision
from entail_core.law.uses import find_uses

RULE = "A tribunal must hear the holder before it revokes a licence"
BIRCH = "Birch v Canada (MCI), 2016 FC 1207"


def uses_in(*paragraphs):
    text = "\n".join(f"[{number}] {text}" for number, text in enumerate(paragraphs, 1))
    return find_uses(Published(text, ("2030 SCC 1",)).parse())


def cited_in(*paragraphs):
    return [(use.cited, *map(int, use.pinpoint)) for use in uses_in(*paragraphs)]


FORMS = [
    (
        "Alder v. Canada (Attorney General), 2019 SCC 65, [2019] 4 S.C.R. 653, at paras. 85-87 and 102",
        ("2019 SCC 65", 85, 86, 87, 102),
    ),
    ("R. v. Alder, [2004] 3 S.C.R. 59, 2004 SCC 52, at para. 4, per Cedar J.", ("2004 SCC 52", 4)),
    ("Alder v. Birch, 2008 SCC 9 at para 47, [2008] 1 SCR 190", ("2008 SCC 9", 47)),
    (f"{BIRCH} at para 14 [Birch]", ("2016 FC 1207", 14)),
    ("2008 FCA 72 (CanLII) at paras 112–14", ("2008 FCA 72", 112, 113, 114)),
    (f"{BIRCH} (CanLII), <https://example.org/t/y>, at para 14", ("2016 FC 1207", 14)),
    (f"{BIRCH} (CanLII), <https://example.org/t/y#par14> at para 14", ("2016 FC 1207", 14)),
    (f"{BIRCH}, online: https://example.org/t/y, at para 14", ("2016 FC 1207", 14)),
    ("2019 CSC 65 au para 23", ("2019 SCC 65", 23)),
    ("[1999] 2 SCR 817 at p. 840", ("[1999] 2 SCR 817",)),
    ("[1999] 2 S.C.R. 817, at 840", ("[1999] 2 SCR 817",)),
    ("R. v. Alder (1979), 50 C.C.C. (2d) 324 (Alta. C.A.), at para. 3", ("(1979) 50 CCC (2d) 324", 3)),
    ("R (Alder) v Birch [2019] UKSC 41; [2020] AC 373 at [50]–[52]", ("[2019] UKSC 41", 50, 51, 52)),
    ("[2020] EWCA Civ 1058, para 7", ("[2020] EWCA Civ 1058", 7)),
    ("[2010] EWHC 465 (Comm) at [3]", ("[2010] EWHC 465 (Comm)", 3)),
    ("[2007] FCA 123 at [12]", ("[2007] FCA 123", 12)),
    ("Alder v Birch [2014] NZSC 37, [2014] 1 NZLR 541 at [61] and [63]", ("[2014] NZSC 37", 61, 63)),
    ("Alder v Birch (1992) 175 CLR 1, 42, para 5", ("(1992) 175 CLR 1", 5)),
    (
        "judgment of 13 June 2017, Cedar, C‑258/14, EU:C:2017:448, paragraph 30 and the case-law cited",
        ("EU:C:2017:448", 30),
    ),
    ("judgment of 13 June 2017, Cedar (C‑258/14, EU:C:2017:448), paragraphs 30 to 32", ("EU:C:2017:448", 30, 31, 32)),
    ("Case C-287/98 Cedar [2000] ECR I-6917, para 51", ("C-287/98", 51)),
    ("Alder v Birch [2019] UKSC 41 at [31-33] and [40(2)]", ("[2019] UKSC 41", 31, 32, 33, 40)),
    ("Alder v Birch [2019] UKSC 41 at [12.3]", ("[2019] UKSC 41", 12)),
    ("Alder v Birch [2019] UKSC 41, §§ 26-27", ("[2019] UKSC 41", 26, 27)),
    ("Alder v Birch [2019] UKSC 41 per Lord Elm JSC at paras 7(a)-(c) and 9ff", ("[2019] UKSC 41", 7, 9)),
    ("Alder v Birch (1992) 175 CLR 1 at 42 [98] per Elm and Oak JJ", ("(1992) 175 CLR 1", 98)),
    ("Alder v Birch [2007] FCA 123 at pars 12 to 13", ("[2007] FCA 123", 12, 13)),
    ("Alder v. Birch, 2009 NSCA 65 at para. 12, 883 A.P.R. 901", ("2009 NSCA 65", 12)),
    (
        "Alder v. Birch, 2019 SCC 65, at para. 12, per Elm J.; see also paras. 6-7, per Oak J.",
        ("2019 SCC 65", 12, 6, 7),
    ),
    ("Alder v. Birch, [1999] 2 [page431] S.C.R. 817 , at para. 12", ("[1999] 2 SCR 817", 12)),
    ("Alder c. Birch, 2020 CAF 16, [2020] A.C.F. no 98 (QL), aux paragr. 12 à 13", ("2020 FCA 16", 12, 13)),
    ("arrêt du 13 juin 2017, Cedar, C‑258/14 , EU:C:2017:448 , points 30 et 32", ("EU:C:2017:448", 30, 32)),
]


@pytest.mark.parametrize(("written", "expected"), FORMS)
@pytest.mark.parametrize("frame", ["{}: {}.", "{} ({}).", "{} (see, e.g., {}).", "{}. See {}."])
def test_each_form_in_each_place(written, expected, frame):
    (use,) = uses_in(frame.format(RULE, written))
    assert (use.cited, *map(int, use.pinpoint)) == expected
    assert use.fragment.rstrip(".") == RULE


@given(st.sampled_from(FORMS), st.randoms())
def test_line_breaks_and_no_break_characters_change_nothing(form, random):
    written, expected = form
    spaced = "".join(random.choice([" ", "\u00a0", "\n", " \r\n", "\u202f"]) if c == " " else c for c in written)
    assert cited_in(f"{RULE}: {spaced.replace('-', random.choice('-‑–'))}.") == [expected]


def test_short_forms():
    later = ["Birch at para 20", "Birch, above, at paragraph 21", "Birch, supra", "at para. 22 of Birch"]
    found = cited_in(f"{RULE}: {BIRCH} at para 14 [Birch].", *(f"{RULE} ({form})." for form in later))
    assert found == [("2016 FC 1207", *pinpoint) for pinpoint in ([14], [20], [21], [], [22])]


@pytest.mark.parametrize("form", ["Birch 175 CLR at 42 [98]", "Birch (1992) 175 CLR at 42 [98]", "175 CLR at [98]"])
def test_a_short_form_with_a_volume(form):
    found = cited_in(f"{RULE}: Birch v Alder (1992) 175 CLR 1.", f"{RULE}: {form}.")
    assert found == [("(1992) 175 CLR 1",), ("(1992) 175 CLR 1", 98)]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("So it is in every such matter (ibid at para 9).", [9]),
        ("So it is in every such matter (para. 9).", [9]),
        ("So it is in every such matter (ibid.).", [14]),
        ("The applicant agrees with all of this (A.F., at para. 3). So it is here (para. 9).", None),
        ("The Harbour Act, R.S.C. 1985, c. H-1, says so too (ibid at para 9).", None),
        ("The trial judge found that it was so here (para. 9).", None),
        ("It is so for the reasons given at para 9 above.", None),
    ],
)
def test_back_references_mean_the_authority_just_cited(later, expected):
    found = cited_in(f"{RULE}: {BIRCH} at para 14. {later}")
    assert found[1:] == ([("2016 FC 1207", *expected)] if expected else [])


@pytest.mark.parametrize(
    "text",
    [
        "R. v. Birch, 2009 SCC 32, and R. v. Birch, 2015 SCC 9, differ. It is so (Birch, at para. 5).",
        f"{BIRCH} is one case. In the Court of Appeal, Lord Birch at para 5 disagreed.",
        "It is so (Alder v. Elm, 2001 SCC 1; Cedar v. Oak, 2002 SCC 2). It is always so (para. 5).",
        f"{BIRCH} applied paragraph 5 of the Schedule.",
    ],
)
def test_a_doubtful_pinpoint_is_given_to_no_one(text):
    assert [use.pinpoint for use in uses_in(text) if use.pinpoint] == []


def test_a_list_of_authorities_shares_the_statement_and_not_the_pinpoints():
    uses = uses_in(f"{RULE}: Alder v. Elm, 2001 SCC 1, at para. 3; see also {BIRCH} at para 4; 2018 FCA 2.")
    assert [(use.cited, use.pinpoint) for use in uses] == [
        ("2001 SCC 1", ("3",)),
        ("2016 FC 1207", ("4",)),
        ("2018 FCA 2", ()),
    ]
    assert {use.fragment for use in uses} == {f"{RULE}."}


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        (
            f"That is old law. In {BIRCH} at para 14, the Court held that notice is owed.",
            "the Court held that notice is owed.",
        ),
        (f"As was said in {BIRCH} at para 14:\n[14] {RULE}.\nThat governs here.", f"{RULE}."),
        (f"{BIRCH} is clear:\n{RULE}. It always must. [Emphasis added; para. 14.]", f"{RULE}. It always must."),
        (f"{RULE}. But it may delay: {BIRCH} at para 14.", f"{RULE}. But it may delay."),
        (f"See {BIRCH} at para 14.", ""),
        (f"That passage was cited with approval by Lord Elm in {BIRCH} at para 14.", ""),
    ],
    ids=["after", "quotation", "pinpoint after quotation", "too short alone", "none", "only a report"],
)
def test_where_the_statement_stands(text, fragment):
    assert [(use.pinpoint, use.fragment) for use in uses_in(text)] == [(("14",), fragment)]


@pytest.mark.parametrize(
    "text",
    [
        "It cost $2019 in 2019 or so.",
        "See A. Elm (1999), 12 Imag. L.J. 345, at para. 3.",
        "Under s. 12 [2] of 2030 SCC 1.",
    ],
)
def test_what_is_no_citation_of_another_decision(text):
    assert cited_in(text) == []


def test_which_citations_name_one_decision():
    assert keys_of("[2019] 4 R.C.S. 653") == keys_of("[2019] 4 SCR 653")
    assert not same_decision(keys_of("2007 FCA 123"), keys_of("[2007] FCA 123"))
    assert same_decision(keys_of("C‑258/14"), keys_of("C-258/14, EU:C:2017:448"))
    assert not same_decision(keys_of("C-258/14, EU:C:2016:995"), keys_of("C-258/14, EU:C:2017:448"))
    assert uses_in(f"{RULE} (Opinion of Advocate General Elm in Cedar, C-258/14, paragraph 3).")[0].keys == ()


@given(st.lists(st.tuples(st.integers(1, 900), st.integers(0, 9)), min_size=1, max_size=4), st.booleans())
def test_ranges_and_lists(ranges, shortened):
    def written(first, more):
        last = str(first + more)
        return f"{first}-{last[-2:] if shortened and first % 100 < 90 else last}" if more else str(first)

    expected = dict.fromkeys(str(n) for first, more in ranges for n in range(first, first + more + 1))
    assert expand("paras. " + ", ".join(written(*span) for span in ranges)) == tuple(expected)


PIECES = [
    *(written for written, _ in FORMS),
    RULE,
    *"( ) [ ] ; : . , ibid see Birch supra at para. 7 “ ” \n Cite\ue010".split(" "),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_no_reference_or_pinpoint_leaks_into_a_fragment(pieces):
    for use in uses_in(" ".join(pieces)):
        assert keys_of(use.fragment)[0] == "".join(keys_of(use.fragment)[0].upper().split())
        assert "para. 7" not in use.fragment
        assert "\ue010" not in use.fragment


def test_a_pinpoint_before_a_full_name_is_no_part_of_it():
    (use,) = uses_in(f"The tribunal said in paragraphs 23 and 24 of {BIRCH} that notice is always owed.")
    assert (use.name, use.pinpoint) == ("Birch v Canada (MCI)", ("23", "24"))
