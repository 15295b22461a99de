"""What a use keeps of its sentence. All cases named here are invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from entail_core.law.decision import Published
from entail_core.law.mending import balanced
from entail_core.law.uses import find_uses

RULE = "A tribunal must hear the holder before it revokes a licence"
BIRCH = "Birch v. Alder, 2016 SCC 907"
ELM = "Elm v. Ash, 2001 SCC 901"


def uses_in(text):
    return find_uses(Published(f"[1] {text}", ("2030 SCC 1",)).parse())


def test_a_use_keeps_its_sentence_and_its_name_as_written():
    first, second = f"{RULE} ({BIRCH}, at para. 3).", "It must also give its reasons in writing: Birch, at para. 9."
    uses = uses_in(f"That is old law. {first} {second} That governs here.")
    assert [(use.sentence, use.name) for use in uses] == [(first, "Birch v. Alder"), (second, "Birch")]


@pytest.mark.parametrize(
    "name", ["In re B (Children: Contact)", "R (Birch) v Alder Council", "Birch c. Québec (Procureur général)"]
)
def test_whole_names(name):
    assert [use.name for use in uses_in(f"{RULE}: see {name} [2019] UKSC 965.")] == [name]


@pytest.mark.parametrize(
    ("before", "name"),
    [
        ("Referring to ", "R. v. Birch"),
        ("See Elm and ", "R. v. Birch"),
        ("See Elm v Ash and ", "Birch v Alder"),
        ("See the ruling of 24 July 2001 and ", "Birch v Alder"),
        ("In ", "Birch, Elm and Oak v Alder"),
        ("In ", "Birch v Harbour Officer at Alder Quay"),
        ("In ", "Birch v Office des Ports et Chemins d’Alder"),
        ("La règle est ancienne : ", "Bouleau c. Office des permis"),
        ("La Cour a suivi ", "Société des vergers c. B. (K.G.)"),
        ("Voir le ", "Renvoi relatif à la taxe sur les vergers"),
    ],
)
def test_a_name_is_only_the_cases(before, name):
    assert [use.name for use in uses_in(f"{before}{name}, 2016 SCC 907.")] == [name]


def test_a_comma_joins_parallels_whose_years_differ():
    (use,) = uses_in(f"{RULE}: {BIRCH}, [2008] 2 S.C.R. 903, at para. 9.")
    assert (use.cited, use.pinpoint, len(use.keys)) == ("2016 SCC 907", ("9",), 2)


@pytest.mark.parametrize(
    ("written", "signal"),
    [
        ("", ""),
        ("see, e.g., ", "see"),
        ("see also ", "see also"),
        ("but see ", "but see"),
        ("contra ", "contra"),
        ("cf. ", "cf"),
        ("citing ", "citing"),
        ("see per Lord Oak in ", "see"),
        ("voir aussi ", "see also"),
        ("aff’d ", "affirmed"),
    ],
)
def test_signals(written, signal):
    uses = uses_in(f"{RULE}: {BIRCH}; {written}{ELM}.")
    assert [(use.signal, use.name, use.fragment.rstrip(".")) for use in uses] == [
        ("", "Birch v. Alder", RULE),
        (signal, "Elm v. Ash", RULE),
    ]


def test_a_list_shares_its_signal():
    uses = uses_in(f"{RULE} (see also {BIRCH}; {ELM}, citing 1999 SCC 903; 1998 SCC 904).")
    assert [use.signal for use in uses] == ["see also", "see also", "citing", ""]


@pytest.mark.parametrize(
    ("text", "birch", "elm"),
    [
        (f"A hearing must be “real” ({BIRCH}), and its reasons must be “plain” ({ELM}).", ["real"], ["plain"]),
        (f"A hearing must be “real and timely” ({BIRCH}; see also {ELM}).", ["real and timely"], []),
        (f"A hearing must be “real” ({BIRCH}, quoting {ELM}).", ["real"], ["real"]),
        (f"In {BIRCH}, a hearing was called for that is “real”, as is now settled law ({ELM}).", ["real"], []),
        (
            f"A hearing under the Harbour Act (the “Act”) must be ‘the holder’s own’: {BIRCH}; {ELM}.",
            ["the holder’s own"],
            [],
        ),
        (f"L’audience doit être « réelle et utile » : {BIRCH}; voir aussi {ELM}.", ["réelle et utile"], []),
        (f"{ELM} is old. This Court said in {BIRCH}:\n“{RULE}.”", [f"{RULE}."], []),
        (f"“Notice comes first. It must be plain”: {BIRCH}; {ELM}.", ["Notice comes first. It must be plain"], []),
        (f"It must be “a ‘real’ hearing” ({BIRCH}, quoting {ELM}).", ["a ‘real’ hearing"], ["real"]),
        (f"The judge found “no notice” (para. 3), yet it must be “real” ({BIRCH}; {ELM}).", ["real"], []),
        (f"This Court said in {BIRCH}:\nNotice is owed ({ELM}) to all.", ["Notice is owed … to all."], []),
        (f"{ELM} is old. As explained in {BIRCH}, section 3 provided:\n“{RULE}.”", [], []),
        (f"{ELM} is old. Section 3 of the Act provides that “notice is owed”, which codifies {BIRCH}.", [], []),
        (f"{ELM} is old. The applicant says that “notice is owed”, but the rule is narrower: {BIRCH}.", [], []),
        (f"{ELM} is old. The rule is settled:\n{RULE}.\n({BIRCH}, at para. 3)", [f"{RULE}."], []),
        (f"{ELM} is old. Section 3 provides:\n{RULE}.\n({BIRCH}, at para. 3)", [], []),
        (f"{ELM} is old. In {BIRCH}, we said:\n“{RULE}.\n“It must say why.”", [f"{RULE}. It must say why."], []),
        (f"{ELM} is old. We dealt with notice in {BIRCH}. It said that “notice is owed”.", ["notice is owed"], []),
    ],
)
def test_each_quotation_goes_to_its_source(text, birch, elm):
    assert {use.cited: list(use.quotations) for use in uses_in(text)} == {"2016 SCC 907": birch, "2001 SCC 901": elm}


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        (
            f"Notice is governed by s. 9 Cr. C. The holder must always be heard first: {BIRCH}.",
            "The holder must always be heard first.",
        ),
        (
            f"The holder must be heard first (as was held in {BIRCH}. It is old law) and told why.",
            "The holder must be heard first and told why.",
        ),
        (
            f"This Court accepted, in {BIRCH}, at para. 3, that notice is always owed.",
            "This Court accepted that notice is always owed.",
        ),
        (f"As Oak J. said in {BIRCH}, notice is always owed.", "As Oak J. said, notice is always owed."),
        (f"The test for notice is set out in {BIRCH}.", "The test for notice is set out in that case."),
        (f"Notice is always owed to holders (p. 634; see also {BIRCH}).", "Notice is always owed to holders."),
        (
            f"Notice is always owed to holders: {BIRCH}, per Oak J. It must be in writing.",
            "Notice is always owed to holders.",
        ),
        (
            f"A period of notice of three weeks for the holder of a licence ({BIRCH}) is always long enough.",
            "A period of notice of three weeks for the holder of a licence is always long enough.",
        ),
        (
            f"The notice described in paragraph 3 of this judgment came too late ({BIRCH}).",
            "The notice described in this judgment came too late.",
        ),
        (
            f"Under {BIRCH}, a licence lapses when:\n(a) its holder dies; or\n(b) its term ends.",
            "Under that case, a licence lapses when: (a) its holder dies; or (b) its term ends.",
        ),
        (
            f"It is said that {BIRCH}, at para. 7, supports a duty to give notice.",
            "It is said that that case supports a duty to give notice.",
        ),
        (f"{BIRCH} requires notice before every hearing.", "That case requires notice before every hearing."),
        (f"Notice is owed “before every hearing” (emphasis added): {BIRCH}.", "Notice is owed “before every hearing”."),
        (
            f"Un avis écrit doit précéder toute audience (voir {BIRCH}, au par. 3).",
            "Un avis écrit doit précéder toute audience.",
        ),
        (f"{RULE}: J. Oak, Licences (2nd ed. 1999), at p. 15; {BIRCH}, cited by Elm J.", f"{RULE}."),
        (f"The Court dealt with notice in {BIRCH}. It held that notice is owed.", "It held that notice is owed."),
        (f"{RULE}: {BIRCH}; see also J. Oak, Licences and their Holders.", f"{RULE}."),
        (f"{RULE} (trial reasons, at para. 82) (see Oak; Elm): {BIRCH}.", f"{RULE}."),
        (
            f"The Board ruled, in paragraph 4, that notice is always owed: {BIRCH}.",
            "The Board ruled that notice is always owed.",
        ),
        (
            f"The holder in {BIRCH}, at para. 3, failed to give notice.",
            "The holder in that case failed to give notice.",
        ),
        (
            f"The duty to give notice, described in {BIRCH}, is old law.",
            "The duty to give notice, described in that case, is old law.",
        ),
        (
            f"Paragraph 2 of that article requires written notice: {BIRCH}.",
            "Paragraph 2 of that article requires written notice.",
        ),
        (
            f"It was said that “notice is always owed to holders: {BIRCH}, at para. 3.”",
            "It was said that “notice is always owed to holders.”",
        ),
    ],
)
def test_statements_are_whole(text, fragment):
    (use,) = uses_in(text)
    assert use.fragment == fragment


@given(st.text("()[] a1"))
def test_balanced_brackets(text):
    closers = []
    for character in balanced(text):
        if character in "([":
            closers.append(")" if character == "(" else "]")
        elif character in ")]":
            assert closers.pop() == character
    assert not closers
