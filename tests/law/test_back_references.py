"""Which case a bare pinpoint or `ibid` belongs to. All cases named here are invented."""

import pytest

from entail_core.law.decision import Published
from entail_core.law.uses import find_uses

RULE = "A tribunal must hear the holder before it revokes a licence"
BIRCH, ELM = "2016 SCC 907", "2001 SCC 901"
ASIDE = f"{RULE}: Birch v. Alder, {BIRCH}, at para. 14."
TOPIC = f"In Birch v. Alder, {BIRCH}, Oak J. considered the duty to hear a holder."
PASSING = f"The test for revoking a licence is set out in Birch v. Alder, {BIRCH}."


def pinpoints_in(*paragraphs):
    text = "\n".join(f"[{number}] {text}" for number, text in enumerate(paragraphs, 1))
    uses = find_uses(Published(text, ("2030 SCC 1",)).parse())
    return {(use.cited, int(number)) for use in uses for number in use.pinpoint}


@pytest.mark.parametrize(
    "text",
    [
        f"{ASIDE} The hearing must come before the decision is made (para. 9).",
        f"{ASIDE} The hearing must come before the decision is made: at [9].",
        f"{ASIDE} The Court added, at para. 9, that the hearing may be in writing.",
        f"{ASIDE} “The trial judge found nothing” is no answer to a holder (para. 9).",
        f"{ASIDE} L’audience peut se tenir par écrit (au para. 9).",
        f"{TOPIC} He concluded, at para. 9, that the hearing may be in writing.",
        f"{TOPIC} At para. 9, Oak J. said that the hearing may be in writing.",
        f"{TOPIC} Larch J., who concurred, would have allowed a hearing in writing (para. 9).",
        f"{TOPIC} The holder argued that he had not been heard. The Court held that he had been (para. 9).",
        f"{TOPIC} In paragraph 9 of that judgment the hearing is said to be essential.",
        f"{TOPIC} He went on to explain in para 9 that the hearing may be in writing.",
        f"{TOPIC} He held (in para 9) that the hearing may be in writing.",
        f"{RULE}: Birch v. Alder, {BIRCH}, at paras 3 (Oak J.), 9 (Larch J.).",
        f"{RULE}: Birch v. Alder, {BIRCH}, Oak J. at para 3; Larch J. (para 9).",
        f"{RULE}: Birch v. Alder, {BIRCH}. For example, Birch held that a hearing may be in writing (para. 9).",
        f"Elm v. Ash, {ELM}, is old. In Birch v. Alder, {BIRCH}, the Court approved the Elm test for notice (para. 9).",
        f"{PASSING} It asks whether the holder had a fair chance to answer (para. 9).",
        f"{PASSING} In that case, the Court found that the holder had not been heard (para. 9).",
        f"In Birch v. Alder, {BIRCH}, the Court of Appeal found that the holder had not been heard (para. 9).",
        f"Oak J. granted the motion ({BIRCH}). He held that the holder had not been heard (para. 9).",
        f"{RULE}: Birch v. Alder, {BIRCH}, at para. 14, aff’g 2015 FCA 902. It must give reasons too (para. 9).",
        f"{RULE} (Birch v. Alder, {BIRCH}, at para. 14, citing Elm v. Ash, {ELM}). It must give reasons (para. 9).",
    ],
)
def test_a_bare_pinpoint_goes_to_the_case_that_the_text_is_about(text):
    assert {cited for cited, number in pinpoints_in(text) if number == 9} == {BIRCH}


@pytest.mark.parametrize("citation", [ASIDE, TOPIC, PASSING])
@pytest.mark.parametrize(
    "later",
    [
        "The trial judge held that the holder had been heard (para. 9).",
        "The motion judge was satisfied that the holder had been heard (at para. 9).",
        "The Board concluded that the holder had been heard: para. 9.",
        "The Court of Appeal saw no breach of that duty (para. 9).",
        "The officer, who had the whole file, wrote that the holder had been heard (para. 9).",
        "The arbitrator brushed the objection aside (para. 9).",
        "At para. 9, the judge found that the holder had been heard.",
        "Applying it, Ashgrove J. determined that the holder had been heard (para. 9).",
        "My colleague would require an oral hearing in every case (para. 9).",
        "Larch J. suggests that an oral hearing is always needed (para. 9).",
        "As Lord Larch has explained at para 9, an oral hearing is always needed.",
        "I cannot agree with Justice Larch that an oral hearing is always needed (para. 9).",
        "The Chief Justice would go further and require an oral hearing (para. 9).",
        "As I said at para. 9, no hearing was held.",
        "The appellant submits that no hearing was held (para. 9).",
        "Ms. Quenby never received the notice of hearing (para. 9).",
        "The licence before us is short. It deals with hearings (para. 9).",
        "The lease allows the landlord to enter on notice (para. 9).",
        "The easement provides for a hearing before any revocation (para. 9).",
        "No notice is said to have come: Amended Defence at para. 9.",
        "No notice is said to have come: Amended Defence at para. 3. Nor was there a hearing: ibid at para. 9.",
        "No notice is said to have come (Reply, para. 3). Nor was there a hearing (para. 9).",
        "The point is made in her affidavit (para. 9).",
        "The same view is taken in Tarn on Licences (3rd ed. 2010) (at para. 9).",
        "A hearing is also promised at paragraph 9 of the licence.",
        "Le juge de première instance a conclu que le titulaire avait été entendu (par. 9).",
    ],
)
def test_a_bare_pinpoint_into_another_source_gets_no_row(citation, later):
    assert (BIRCH, 9) not in pinpoints_in(f"{citation} {later}")


@pytest.mark.parametrize(
    "text",
    [
        f"The trial judge applied Birch v. Alder, {BIRCH}, and found that the holder had been heard (para. 9).",
        f"Relying on Birch v. Alder, {BIRCH}, Ashgrove J. held that the holder had been heard (para. 9).",
        f"The tribunal, citing Birch v. Alder, {BIRCH}, at para. 14, refused an oral hearing (para. 9).",
        f"Under Birch v. Alder, {BIRCH}, the trial judge found, the holder had been heard (para. 9).",
        f"As in Birch v. Alder, {BIRCH}, the Court of Appeal found that the holder had been heard (para. 9).",
        f"{TOPIC} The point arises from the facts which I have already stated in paragraph 9.",
        "In Birch v Alder (1774) 1 Cowp 943, Lord Oak said that a holder must be heard: see para 9.",
        f"{PASSING} Ashgrove J. held that the holder had been heard (para. 9).",
        f"{ASIDE} The majority says that an oral hearing is always needed (para. 9).",
        f"{ASIDE} The court found that the holder had been heard (para. 9).",
        f"{RULE}: Birch v. Alder, {BIRCH}. No notice ever reached the holder (para. 9).",
        f"{TOPIC} It is an old duty (see Elm v. Ash, {ELM}, at para. 2). It admits of no exception (para. 9).",
    ],
)
def test_a_case_that_another_voice_cites_takes_no_bare_pinpoint(text):
    assert [cited for cited, number in pinpoints_in(text) if number == 9] == []


def test_a_judge_of_the_case_in_hand_is_not_taken_for_one_of_the_cited_case():
    later = f"{TOPIC} Ashgrove J. held that the holder had been heard (para. 9)."
    assert pinpoints_in(later) == {(BIRCH, 9)}
    assert pinpoints_in("The trial judge, Ashgrove J., dismissed the claim.", later) == set()


@pytest.mark.parametrize("closing", ["[para. 9]", "[Emphasis added; para. 9.]", "(at para. 9)"])
def test_a_pinpoint_that_closes_a_quotation_goes_to_its_source(closing):
    block = f"The trial judge found no hearing. {RULE}: Elm v. Ash, {ELM}, at para. 3. It always must. {closing}"
    assert pinpoints_in(f"This Court said in Birch v. Alder, {BIRCH}:\n{block}") == {(BIRCH, 9), (ELM, 3)}
    assert pinpoints_in(f"The trial judge wrote:\n{block}") == {(ELM, 3)}


@pytest.mark.parametrize(
    "paragraphs",
    [
        [f"{TOPIC} The duty is old (see Elm v. Ash, {ELM}). Oak J. held that it admits of no exception (para. 9)."],
        [f"{TOPIC} He referred to Elm v. Ash, {ELM}. He added that notice is owed too (para. 9)."],
        [f"{TOPIC} He said:\n“{RULE}: Elm v. Ash, {ELM}.”\nAt para. 9 he added that notice is owed too."],
        [f"{TOPIC} The Court held that the applicant had waived nothing and the officer erred (para. 9)."],
        [TOPIC, "The licence had been revoked by post.", "Oak J. said, at p. 30, para. 9, that a letter is no notice."],
        [TOPIC, "The Court held that notice is owed (para. 8).", "It added that a letter is no notice (para. 9)."],
        [f"The Board relied on Birch v. Alder, {BIRCH}, where, at para. 9, Oak J. said that notice is owed."],
    ],
)
def test_a_discussion_outlasts_asides_quotations_and_paragraphs(paragraphs):
    assert {cited for cited, number in pinpoints_in(*paragraphs) if number == 9} == {BIRCH}


@pytest.mark.parametrize(
    "paragraphs",
    [
        [TOPIC, *["The licence had been revoked by post."] * 3, "Oak J. said that notice is owed (para. 9)."],
        [TOPIC, f"The next case is Elm v. Ash, {ELM}, on notice. The Court held that it is owed (para. 9)."],
        [TOPIC, "The Court of Appeal upheld the revocation.", "The court held that no notice is owed (para. 9)."],
        [f"{TOPIC} Larch J.A. held that no notice is owed (para. 9)."],
        [f"{TOPIC} The Grand Chamber held that no notice is owed (para. 9)."],
        [f"He based his ruling on Birch v. Alder, {BIRCH}, stating that no notice is owed (para. 9)."],
        [f"Larch J. considered the decision in Birch v. Alder, {BIRCH}. He held that no notice is owed (para. 9)."],
        [f"We should depart from the decision of the Court in Birch v. Alder, {BIRCH}, on notice (para. 9)."],
        [f"{ASIDE} Notice is owed too (Tarn, at p. 30). It must be in writing: ibid at para. 9."],
    ],
)
def test_a_discussion_ends_where_the_text_may_have_left_it(paragraphs):
    assert (BIRCH, 9) not in pinpoints_in(*paragraphs)


def test_only_the_cases_own_voice_carries_it_into_the_next_paragraph():
    assert pinpoints_in(TOPIC, "Oak J. added, at para. 9, that the hearing may be in writing.") == {(BIRCH, 9)}
    assert pinpoints_in(TOPIC, "No notice ever reached the holder (para. 9).") == set()
    assert pinpoints_in(ASIDE, "The hearing may be in writing: ibid at para. 9.") == {(BIRCH, 14), (BIRCH, 9)}
