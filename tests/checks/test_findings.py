"""The findings that need no model, from a citing sentence to its row."""

import random

import pytest

from entail_core.checks.quotations import locate
from tests.checks.bench import ALDER, Bench

HEARING = "A licence may not be revoked until its holder has been told the allegations"
EMERGENCY = "A harbour authority may suspend a permit at once in an emergency"
FRENCH = {"opening": "Le tribunal rejette cette demande."}


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("bench"))


def messages(row):
    return [evidence["message"] for evidence in row["evidence"]]


@pytest.mark.parametrize(
    ("quoted", "paragraph"),
    [
        ("may not be revoked until its holder has been told the allegations", 3),
        ("[a] licence may not be revoked until . . . given a fair chance to answer", 3),
        ("licence may not be revoked until [Ms. Alder] has been told the allegations … and given a fair chance", 3),
        ("A licence may not be revok[able] until its holder has been told", 3),
        ("A LICENCE MAY NOT BE REVOKED, until its holder has been told", 3),
        ("a license may not be revoked until its holder has been told", 3),
        ("the licence may not be revoked until its holder has been told the allegation", 3),
        ("Reasons must show the person affected why she lost, however short they are", 4),
        ("Reasons must show the person affected why she lost [citation omitted], however short", 4),
        ("Reasons must show (emphasis added) the person affected why she lost", 4),
        (
            "The Board’s honest belief is no defense, and a wellfounded complaint does not excuse its neighborly haste",
            5,
        ),
    ],
)
def test_a_quoters_liberties_are_no_fault(bench, quoted, paragraph):
    row = bench.row(f"The Court said that “{quoted}”: {ALDER}, at para. {paragraph}.")
    assert (row["status"], row["findings"]) == ("confirmed", [])


@pytest.mark.parametrize(
    ("quoted", "told"),
    [
        ("may be revoked until its holder has been told", "leaves out “not”"),
        ("may not be revoked until its holder has not been told", "adds “not”"),
        ("should not be revoked until its holder has been told", "has “should” for “may”"),
        ("may not be revoked until its holder has been told the outcome", "has “outcome” for “allegations”"),
        ("[a] licence may not be . . . given a brief chance to answer", "has “brief” for “fair”"),
        ("revoked until its holder has been given a fair chance", "leaves out “told the allegations and”"),
        ("a chance to answer them", "leaves out “fair”"),
        ("a full chance to answer", "has “full” for “fair”"),
    ],
)
def test_a_misquotation_shows_its_difference(bench, quoted, told):
    row = bench.row(f"The Court said of the licence that “{quoted}”: {ALDER}, at para. 3.")
    assert (row["status"], row["findings"]) == ("doubtful", ["misquoted"])
    assert messages(row) == [f"The quotation differs from paragraph 3: it {told}."]
    assert (row["evidence"][0]["written"], row["evidence"][0]["paragraph"]) == (quoted, "3")


@pytest.mark.parametrize(
    "quoted",
    [
        "An appeal lies to the Federal Court over a fine",
        "No appeal lies to the Court over a fine",
        "to the Federal Court over a fine of $15 million if the holder",
        "over a fine of $1.5 million if the holder has had days to pay it",
        "to the Federal Court over a fine of $1.5 million to pay it",
    ],
)
def test_numbers_names_and_a_first_no_are_no_liberties(bench, quoted):
    assert bench.row(f"It said: “{quoted}”: {ALDER}, at para. 6.")["findings"] == ["misquoted"]


def test_any_word_that_is_changed_is_found(bench):
    generator = random.Random(0)
    words = "licence may not be revoked until its holder has been told the allegations and given a fair chance".split()
    for place in range(len(words)):
        changed = [*words[:place], generator.choice(["never", "always", "seldom"]), *words[place + 1 :]]
        assert bench.row(f"A “{' '.join(changed)}”: {ALDER}, at para. 3.")["findings"] == ["misquoted"]


def test_a_phrase_that_is_repeated_without_end_is_not_aligned():
    assert locate("the oar " * 290, [("1", "the oar the " * 4000)], ["1"]).paragraphs == ()


def test_another_authoritys_words_are_not_held_against_this_one(bench):
    sentence = (
        "A “licence may not be revoked until its holder has been told the allegations” "
        f"({ALDER}, at para. 3), and a grower’s onerous term needs pointing out (2032 SCC 22, at para. 2)."
    )
    assert [(row["status"], row["findings"]) for row in bench.rows(sentence)] == [("confirmed", [])] * 2


def test_words_that_the_decision_lacks_leave_it_unconfirmed(bench):
    row = bench.row(f"{HEARING}, as “justice must be seen by all who come to watch”: {ALDER}, at para. 3.")
    assert (row["status"], row["findings"]) == ("unconfirmed", [])


def test_a_quotation_shows_a_wrong_pinpoint(bench):
    row = bench.row(f"It held: “{HEARING}”: {ALDER}, at para. 5.")
    assert (row["findings"], row["supporting"]) == (["wrong_pinpoint"], ["3"])
    assert messages(row) == ["The quoted words are in paragraph 3, and not in paragraph 5."]


@pytest.mark.parametrize(
    ("citation", "is_wrong"),
    [
        ("Alder, 2031 SCC 11", False),
        ("Alder v. HLB, 2031 SCC 11", False),
        ("Alder c. Harbour Licensing Board, 2031 CSC 11", False),
        ("Harbour Licensing Board v. Alder, 2031 SCC 11", False),
        ("A. v. Harbour Licensing Board, 2031 SCC 11", False),
        ("Quince v. Harbour Licensing Board, 2031 SCC 11", False),
        ("Pine v. Port Authority, 2030 FCA 5, aff'd sub nom. Pine v. Board, 2031 SCC 11", False),
        ("ferries.example v. Greece, 2031 SCC 11", False),
        ("COC v. K.G.B., 2032 SCC 22", False),
        ("Société des vergers c. B. (K.G.), 2032 CSC 22", False),
        ("Birch v. Harbour Licensing Board, 2031 SCC 11", True),
        ("Harbour Licensing Board v. Birch, 2031 SCC 11", True),
        ("Oak v. Town, 2031 SCC 11", True),
        ("R. v. Rowan, 2031 SCC 11", True),
        ("R. v. W. (D.), 2032 SCC 22", True),
        ("Canadian Pacific Railway v. B. (K.G.), 2032 SCC 22", True),
        ("Birch, [2031] 1 SCR 200", True),
    ],
)
def test_the_name_must_be_the_decisions(bench, citation, is_wrong):
    assert ("wrong_name" in bench.row(f"{HEARING}: {citation}.")["findings"]) == is_wrong


def test_a_wrong_name_is_reported_where_it_is_written_in_full(bench):
    rows = bench.rows(f"{HEARING}: Birch v. Coldstore, 2031 SCC 11. Costs follow the event: Birch, at para. 6.")
    assert list(map(messages, rows)) == [
        ["2031 SCC 11 is Alder v. Harbour Licensing Board, and not Birch v. Coldstore."],
        [],
    ]


@pytest.mark.parametrize(
    ("references", "message"),
    [
        ("2031 SCC 11, [2031] 1 S.C.R. 200, 500 D.L.R. (4th) 1", None),
        ("2031 SCC 11, [2031] S.C.R. 200", None),
        ("2031 SCC 11, [2031] 1 S.C.R. 000", None),
        ("2031 SCC 11, [2032] 2 S.C.R. 300", "2031 SCC 11 and [2032] 2 SCR 300 are two different decisions."),
        ("2031 SCC 11, [2031] 1 S.C.R. 220", "2031 SCC 11 is also cited as [2031] 1 SCR 200, and not as"),
        ("[2031] 1 S.C.R. 200, 2031 SCC 19", "[2031] 1 SCR 200 is also cited as 2031 SCC 11, and not as"),
    ],
)
def test_parallel_citations_must_agree(bench, references, message):
    row = bench.row(f"{HEARING}: Alder v. Harbour Licensing Board, {references}, at para. 3.")
    assert row["findings"] == (["parallel_mismatch"] if message else [])
    assert all(found.startswith(message) for found in messages(row))


def test_each_paragraph_that_is_named_must_exist(bench):
    row = bench.row(f"{HEARING}: {ALDER}, at paras. 3 and 33.")
    assert (row["status"], row["findings"], row["supporting"]) == ("doubtful", ["no_such_paragraph"], ["3"])
    assert messages(row) == ["2031 SCC 11 ends at paragraph 8, so it has no paragraph 33."]


@pytest.mark.parametrize(
    ("text", "is_flagged"),
    [
        (f"{EMERGENCY}: {ALDER}, at para. 7.", True),
        (f"{EMERGENCY}: {ALDER}, at para. 7, per Rowan J.", True),
        (f"{EMERGENCY}: Oak v. Town, 2020 SCC 4, at para. 2 (Ash J., dissenting); {ALDER}, at para. 7.", True),
        (f"{EMERGENCY}: {ALDER}, at para. 7, per Rowan J. (dissenting).", False),
        (f"{EMERGENCY}: {ALDER}, at para. 7 (Rowan J., dissenting, but not on this point).", False),
        (f"{EMERGENCY}: {ALDER}, at paras. 3 and 7.", False),
        (f"Rowan J. dissented in {ALDER}. {EMERGENCY} (Alder, at para. 7).", False),
        (f"As Rowan J. explained in {ALDER}, at para. 7, a permit may be suspended at once.", False),
        (f"Rowan J. wrote for the Court that a permit may be suspended: {ALDER}, at para. 7.", True),
        (f"Notice is owed: {ALDER}, at para. 8, per Rowan J. {EMERGENCY} (Alder, at para. 7).", False),
        (f"Notice is owed: {ALDER}, at para. 3, per Elm J. {EMERGENCY} (Alder, at para. 7).", True),
        (f"The dissent saw it otherwise. {EMERGENCY}: {ALDER}, at para. 7.", False),
        (f"{EMERGENCY}: {ALDER}, at para. 7. Rowan J. was there writing in dissent.", False),
        (f"The majority held that a permit may be suspended: {ALDER}, at para. 7 (Fir J. dissenting).", True),
        (f"As I explained above, the Court has held that a permit may be suspended: {ALDER}, at para. 7.", True),
        (f"{EMERGENCY}, even for a visible minority: {ALDER}, at para. 7.", True),
        (f"It held that “a harbour authority may suspend any permit at once”: {ALDER}, at paras. 6-7.", True),
        (f"The Court held that “a harbour authority may suspend any permit at once”: {ALDER}.", True),
    ],
)
def test_a_dissent_must_be_cited_as_one(bench, text, is_flagged):
    assert bench.row(text)["findings"] == (["dissent"] if is_flagged else [])


def test_a_dissent_is_offered_only_when_it_is_marked(bench):
    unnamed, elsewhere = bench.row(f"{EMERGENCY}: {ALDER}."), bench.row(f"{EMERGENCY}: {ALDER}, at para. 2.")
    assert (unnamed["status"], unnamed["supporting"], unnamed["opinion"]) == ("unconfirmed", ["7"], "dissent")
    assert (elsewhere["status"], elsewhere["supporting"], elsewhere["opinion"]) == ("unconfirmed", [], "majority")
    assert bench.row(f"{EMERGENCY}, as Rowan J. said in dissent: {ALDER}.")["status"] == "supported"


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("Une clause « ne lie le client que si des mesures raisonnables » : 2032 CSC 22, au par. 2.", []),
        ("Une clause « ne lie le client que si des mesures minimales ont été prises » : 2032 CSC 22.", ["misquoted"]),
        ("Une clause « binds a customer even if reasonable steps were taken » : 2032 CSC 22.", ["misquoted"]),
        ("Le titulaire doit être entendu : Alder c. Office des Permis, 2031 CSC 11, par. 3.", []),
        ("Le titulaire doit être entendu : Bouleau c. Office des Permis, 2031 CSC 11, par. 3.", ["wrong_name"]),
        ("Le titulaire doit être entendu : 2031 CSC 11, [2032] 2 R.C.S. 300.", ["parallel_mismatch"]),
        ("Le titulaire doit être entendu : 2031 CSC 11, aux par. 3 et 33.", ["no_such_paragraph"]),
        ("Le titulaire doit être entendu : Jean Bouleau c. Pierre Érable inc., 2031 CSC 11.", ["wrong_name"]),
        ("Un permis peut être suspendu : 2031 CSC 11, par. 7.", ["dissent"]),
        ("Un permis peut être suspendu : 2031 CSC 11, par. 7, le juge Rowan (dissident).", []),
    ],
)
def test_the_checks_run_in_french(bench, text, findings):
    row = bench.row(text, **FRENCH)
    assert (row["status"], row["findings"]) == ("doubtful" if findings else "unchecked_language", findings)


def test_a_better_paragraph_in_a_dissent_is_marked(bench):
    row = bench.row(f"It held that “a harbour authority may suspend any permit at once”: {ALDER}, at para. 3.")
    assert messages(row) == [
        "The quoted words are in paragraph 7, and not in paragraph 3. Paragraph 7 is in a dissent."
    ]


def test_a_citation_without_a_statement_is_still_checked(bench):
    assert bench.row(f"See {ALDER}, at para. 30.", opening="")["findings"] == ["no_such_paragraph"]


@pytest.mark.parametrize(
    ("signal", "status"),
    [(":", "no_support"), (": see also", "unconfirmed"), (": Oak v. Town, 2020 SCC 4;", "unconfirmed")],
)
def test_a_see_also_or_one_of_a_list_promises_less(bench, signal, status):
    assert bench.row(f"Volcanoes erupt molten basalt beside sleepy villages{signal} {ALDER}.")["status"] == status
