"""Courts and reports that nobody has listed. All cases named here are invented."""

import pickle

import pytest

from entail_core.errors import InputError
from entail_core.law.authorities import NO_ADDITIONS, parse_authorities
from entail_core.law.decision import Published
from entail_core.law.head import own_citations
from entail_core.law.references import keys_of, literal_key, same_decision, taught_by
from entail_core.law.uses import find_uses

RULE = "A tribunal must hear the holder before it revokes a licence"
SHAPES = [
    "2021 BCCRT 931",
    "2023 INSC 912",
    "2013 NLTD(G) 912",
    "[2022] FedCFamC1A 912",
    "[2019] SGCA 912",
    "[2021] SGHC(A) 912",
    "[2019] HKCFA 912",
    "[2020] IESC 912",
    "[2018] ZACC 912",
    "[2019] FWC 912",
    "[2007] 4 SLR(R) 912",
    "[2015] 2 MLJ 912",
    "(2009) 12 HKCFAR 912",
    "2004 (3) SA 912",
    "947 U.S. 912",
    "2019-Ohio-9123",
    "2023:DHC:9123",
    "ECLI:NL:HR:2019:9123",
]


def uses_in(text, authorities=NO_ADDITIONS):
    return find_uses(Published(f"[1] {text}", ("2030 SCC 1",)).parse(), authorities)


@pytest.mark.parametrize("citation", SHAPES)
def test_a_series_is_known_by_its_shape(citation):
    (use,) = uses_in(f"{RULE}: Birch v Alder {citation} at [12].")
    assert (use.cited, use.pinpoint, use.name, use.fragment) == (citation, ("12",), "Birch v Alder", f"{RULE}.")
    assert same_decision(use.keys, keys_of(citation))


@pytest.mark.parametrize("citation", SHAPES)
@pytest.mark.parametrize("caption", ["Birch v Alder {}", "Neutral citation: {}"])
def test_a_head_gives_its_own_citation_in_any_series(citation, caption):
    head = f"{caption.format(citation)}\nCases considered: Elm v. Ash, 2010 SCC 970\n"
    assert own_citations(head) == (citation,)


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("IN THE COURT OF APPEAL\n[2019] CCJ 912\nCivil Appeal No 12 of 2018\n", ("[2019] CCJ 912",)),
        (
            "Birch v. Alder, [2000] 1 S.C.R. 935\nNeutral citation: 2000 SCC 935.\n",
            ("2000 SCC 935", "[2000] 1 SCR 935"),
        ),
        ("(Appeal — Pleadings lodged in the case of Elm (C‑989/09) — Scope)\nIn Case C‑933/15 P,\n", ("C-933/15",)),
        ("Référence : Birch c. Alder, 2019 CSC 965\n", ("2019 SCC 965",)),
    ],
)
def test_which_citation_in_a_head_is_the_decisions(head, expected):
    assert own_citations(head) == expected


def test_a_cited_case_is_never_taken_for_the_decision():
    with pytest.raises(InputError, match="only mentions 2010 SCC 970"):
        own_citations("Birch v. Alder, file 12-345\nCases considered:\nElm v. Ash, 2010 SCC 970\n")


@pytest.mark.parametrize(
    "text",
    [
        "see A. Elm, “Hearing the Holder” [2005] IMAGLJ 345 at [3]",
        "see A. Elm, “Hearing the Holder” (2005) 12 SAcLJ 345 at para 3",
        "see Elm [2005] ImagULawRw 3",
        "see Elm (2005) 12 Imag. L. Rev. 345 at para 3",
        "see the Harbour Order 2019 SI 912, para 3",
        "see the Harbour Act 2019 NZPA 12, para 3",
        "see section 12 DPA 1998, para 3",
        "see [2019] OJ L 912, para 3",
        "see 42 U.S.C. 1983, para 3",
        "see Regulation (No 1912/94), para 3",
        "it cost in 2019 USD 500",
    ],
)
def test_journals_and_statutes_are_no_decisions(text):
    assert uses_in(f"{RULE}: {text}.") == []


@pytest.mark.parametrize(
    ("written", "held"),
    [
        ("[2020] EWHC (Ch) 912", "[2020] EWHC 912 (Ch)"),
        ("[2020] EWHC (Comm) 912", "[2020] EWHC 912 (Comm)"),
        ("[2020] EWCA (Civ) 912", "[2020] EWCA Civ 912"),
        ("(1996), 1996 CanLII 912", "1996 CanLII 912"),
        ("[2019] SCC 912", "2019 SCC 912"),
        ("(2009) 12 H.K.C.F.A.R. 912", "(2009) 12 HKCFAR 912"),
        ("[2007] 4 S.L.R.(R.) 912", "[2007] 4 SLR(R) 912"),
        ("[2007] 4 SLR (R) 912", "[2007] 4 SLR(R) 912"),
        ("947 F.3d 912 (9th Cir. 2020)", "947 F. (3d) 912"),
        ("(Application No 91234/04) (unreported) given 3 May 2007,", "91234/04"),
    ],
)
def test_a_variant_spelling_finds_the_decision(written, held):
    (use,) = uses_in(f"{RULE}: Birch v Alder {written} at [12].")
    assert same_decision(use.keys, keys_of(held))
    assert use.pinpoint == ("12",)


@pytest.mark.parametrize(
    ("citation", "key"),
    [
        ("[2019] SGCA 912", "2019 SGCA 912"),
        ("(2009) 12 H.K.C.F.A.R. 912", "12 H.K.C.F.A.R. 912"),
        ("[2020] EWHC (Comm) 912", "2020 EWHC (Comm) 912"),
        ("[2019] SCC 912", "2019 SCC 912"),
        ("IMM-9123-19", "IMM-9123-19"),
        ("2019 CV 912", "2019CV912"),
    ],
)
def test_the_keys_that_indexes_hold_stay_as_they_are(citation, key):
    assert keys_of(citation) == [key]


def test_the_key_of_a_citation_that_was_once_unread():
    assert (keys_of("2021 BCCRT 931"), literal_key("2021 BCCRT 931")) == (["!2021 BCCRT 931"], "2021BCCRT931")


def test_a_corpus_teaches_its_series():
    text = f"{RULE} ([2007] 4 SLR(R) 912; 2019 Qz 7)."
    taught = taught_by(["[2001] 1 SLR(R) 1", "2018 Qz 1", "2019 SCC 1", "IMM-1-19"])
    assert [series.name for series in taught.series] == ["Qz", "SLR(R)"]
    assert uses_in(text) == []
    assert [use.cited for use in uses_in(text, pickle.loads(pickle.dumps(taught)))] == [
        "[2007] 4 SLR(R) 912",
        "2019 Qz 7",
    ]


def test_a_users_spelling_stands_for_the_first_on_its_line():
    added = parse_authorities("# Ours\n[courts after a bare year]\nSCC, SupCt\n[reports]\nILRX, Imag Rep\n", "ours.txt")
    first, second = uses_in(f"{RULE} (2019 SupCt 912 at para 3; [2001] 2 Imag. Rep. 5).", added)
    assert (first.cited, second.cited) == ("2019 SCC 912", "[2001] 2 ILRX 5")
    assert same_decision(first.keys, keys_of("2019 SCC 912"))
    assert same_decision(second.keys, keys_of("[2001] 2 ILRX 5"))
    assert parse_authorities(str(added), "again") == added


def test_a_user_can_say_that_a_series_is_no_court():
    text = f"{RULE}: [2019] IMAGX 912."
    assert len(uses_in(text)) == 1
    assert uses_in(text, parse_authorities("[not decisions]\nIMAGX", "ours.txt") | taught_by([text])) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SGCA", "ours.txt, line 1: a heading must come"),
        ("\n[courts]\nSGCA", r"line 2: '\[courts\]' is no heading"),
        ("[reports]\n2019 SLR 1", "line 2: '2019 SLR 1' is no name"),
        ("[reports]\nSLR,", "line 2: '' is no name"),
    ],
)
def test_a_faulty_file_says_where(text, message):
    with pytest.raises(InputError, match=message):
        parse_authorities(text, "ours.txt")


def test_a_series_with_a_plain_word_for_a_name_is_taught_but_a_date_is_not():
    assert keys_of("14 Lomond 203") == ["14 Lomond 203"]
    assert not taught_by(["14 March 2019", "Order of 3 Judges 12 sitting"]).series
