"""All decisions here are invented."""

import json
import textwrap

import pytest

from entail_core.law.decision import Decision, Published
from entail_core.law.opinions import Opinion


def parse(text):
    return Published(text, ("2030 SCC 1",)).parse()


def opinions(text):
    return [(opinion.first, opinion.author, opinion.kind) for opinion in parse(text).opinions]


CANADIAN = """The judgment of Alder C.J. and Birch and Cedar JJ. was delivered by
[1] Birch J. — The notice named no day on which the tenancy was to end, and so it was bad.
[2] I would dismiss the appeal, with costs to the tenant in this Court and in the courts below.
The following are the reasons delivered by
Elm J. —
I. Overview
[3] The notice was also late, and I would rest the result on that ground and on no other.
The reasons of Fir and Hazel JJ. were delivered by
[4] Fir J. (dissenting in part) — The tenant knew very well on which day she had to leave.
[5] I would allow the appeal as to costs, and would otherwise leave the order as it stands."""


@pytest.mark.parametrize("width", [None, 45, 70])
def test_canadas_formula(width):
    decision = parse(textwrap.fill(CANADIAN, width) if width else CANADIAN)
    assert [decision.opinion_of(number) for number in "235"] == [
        Opinion(1, "Birch J.", "majority"),
        Opinion(3, "Elm J.", "concurrence"),
        Opinion(4, "Fir J.", "dissent", in_part=True),
    ]
    assert dict(decision.candidates)["2"].endswith("courts below.")


def test_a_table_of_contents_under_the_byline():
    decision = parse(CANADIAN.replace("I. Overview", "TABLE OF CONTENTS" + "\nA. Was the Notice Late?" * 60))
    assert decision.opinion_of("3") == Opinion(3, "Elm J.", "concurrence")
    assert dict(decision.candidates)["2"].endswith("courts below.")


def test_the_formula_in_french():
    text = (
        "Version française du jugement des juges Alder et Birch rendu par\n[1] Le juge Birch — L’avis est nul.\n"
        "Version française des motifs rendus par\n[2] La juge Fir (dissidente) — L’avis est valide."
    )
    assert opinions(text) == [(1, "Le juge Birch", "majority"), (2, "La juge Fir", "dissent")]


@pytest.mark.parametrize(
    ("byline", "author", "kind"),
    [
        ("LORD FIR: (dissenting)", "LORD FIR", "dissent"),
        ("LADY FIR OF MARLOW (dissenting) (with whom Lord Elm agrees):\nIntroduction", "LADY FIR OF MARLOW", "dissent"),
        ("DISSENTING JUDGMENT\nLORD FIR", "LORD FIR", "dissent"),
        ("Fir J.A. (dissenting):", "Fir J.A.", "dissent"),
        ("FIR J.A. (Dissenting Reasons)", "FIR J.A.", "dissent"),
        ("FIR J.A. (Concurring Reasons)", "FIR J.A.", "concurrence"),
        (
            "Dissenting Reasons for Judgment of the Honourable Madam Justice Fir:",
            "the Honourable Madam Justice Fir",
            "dissent",
        ),
        ("DISSENTING OPINION OF JUDGE FIR", "JUDGE FIR", "dissent"),
        ("Lady Justice Fir:", "Lady Justice Fir", "unknown"),
        ("FIR AND ELM JJ:", "FIR AND ELM JJ", "unknown"),
    ],
)
def test_a_byline_on_its_own_line(byline, author, kind):
    text = f"Lord Justice Alder:\n1. The notice was bad.\n2. So it fails.\n{byline}\n3. The lease is a short one."
    assert opinions(text)[1:] == [(3, author, kind)]
    assert dict(parse(text).candidates)["2"] == "So it fails."


def test_a_byline_in_capitals_that_starts_its_paragraph():
    text = "1 ALDER CJ, BIRCH AND ELM JJ. The notice was bad.\n2 FIR J. It was good. I respectfully dissent."
    assert opinions(text) == [(1, "ALDER CJ, BIRCH AND ELM JJ.", "majority"), (2, "FIR J.", "dissent")]


def test_the_reasons_that_the_others_agree_with():
    text = (
        "Lord Justice Alder:\n1. I would dismiss it.\nLady Justice Birch:\n2. I agree.\nSir Elm Fir:\n3. I also agree."
    )
    assert [kind for *_, kind in opinions(text)] == ["majority", "concurrence", "concurrence"]


def test_a_split_without_labels_is_unknown():
    text = "LORD ALDER\n1. I would dismiss it.\nLORD ELM\n2. I would allow it.\nLORD FIR\n3. I agree with Lord Elm."
    assert [kind for *_, kind in opinions(text)] == ["unknown"] * 3


@pytest.mark.parametrize(
    "between",
    [
        "B. Fir J.A. (dissenting)\n[2] Fir J.A. would have upheld the notice.",
        "Fir J.A. (dissenting)\n[2] In dissent, Fir J.A. upheld the notice.",
        "[2] Fir J.A. (dissenting) upheld the notice.",
        "The judgment of the court was delivered by Fir J.A., who upheld it.\n[2] That was wrong.",
    ],
)
def test_an_account_of_the_court_below_opens_no_reasons(between):
    text = f"Alder J.A.:\n[1] The notice was bad.\n{between}\n[3] It fails."
    assert opinions(text) in ([(1, "Alder J.A.", "majority")], [(1, "Alder J.A.", "unknown")])


def test_the_list_on_the_cover():
    cover = "Reasons for Judgment:\n(paras. 1 to 2)\nDissenting Reasons:\n(para. 3)"
    assert opinions(f"{cover}\n[1] It is late.\n[2] It fails.\n[3] It is not.") == [
        (1, None, "majority"),
        (3, None, "dissent"),
    ]


def test_where_the_text_does_not_say():
    assert parse("[1] It is late.\n[2] It fails.").opinion_of("2").kind == "unknown"
    assert parse(CANADIAN).opinion_of("6") == Opinion()


def test_opinions_are_stored_and_an_older_record_has_none():
    decision = parse(CANADIAN)
    stored = json.loads(json.dumps(decision.as_json()))
    assert Decision.from_json(stored) == decision
    older = {
        name: value for name, value in stored.items() if name not in ("opinions", "numbering_restarts", "french_text")
    }
    assert Decision.from_json(older).opinion_of("4") == Opinion()


def test_a_byline_that_a_full_stop_closes_after_its_brackets():
    text = "1 ALDER CJ. The notice was bad.\n2 The appeal fails.\n3 ELM J (dissenting). The notice was good."
    assert opinions(text)[-1] == (3, "ELM J", "dissent")
