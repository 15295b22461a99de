"""The shipped detector, on invented sentences."""

import numpy as np
import pytest

from entail_core import Model, load_model
from entail_core.cases import make_case
from entail_core.errors import ModelError
from entail_core.signals.base import CaseColumns
from entail_core.signals.contradiction import CONTRADICTION, CONTRADICTION_PASSAGE, TO_VERIFY, shipped_contradiction
from entail_core.signals.source_passage import PASSAGE_WORDS, STATEMENT_WORDS, find_passage

NOTICE = "A landlord must give written notice before entering the rented premises."
PARAGRAPHS = {
    "1": "The appeal concerns a bakery on the ground floor.",
    "2": f"The lease was signed in spring. {NOTICE} Costs follow the event.",
    "3": "The seller bears the burden of proving that the goods were delivered on time.",
    "4": "No permit is needed for a fence that is lower than two metres. The test for a nuisance is an objective one.",
    "5": "",
}
WRONG_AND_FAITHFUL = [
    (
        "2",
        "A landlord need not give written notice before entering the premises.",
        "A landlord may not enter the premises without giving written notice.",
    ),
    (
        "3",
        "The buyer bears the burden of proving that the goods were delivered on time.",
        "It is the seller who must prove that the goods were delivered on time.",
    ),
    (
        "4",
        "A permit is needed for a fence that is lower than two metres.",
        "A fence that is lower than two metres does not need a permit.",
    ),
    ("4", "The test for a nuisance is subjective.", "The test for a nuisance is objective, not subjective."),
]


def masked(statement, *paragraph_ids):
    case = make_case("1", statement, PARAGRAPHS)
    return CaseColumns(case, {TO_VERIFY: np.isin(case.paragraph_ids, paragraph_ids)})


def judged(statement, *paragraph_ids):
    (columns,) = shipped_contradiction().compute([masked(statement, *paragraph_ids)])
    return columns


@pytest.mark.parametrize(("paragraph", "wrong", "faithful"), WRONG_AND_FAITHFUL)
def test_a_reversed_statement_is_contradicted_and_a_reworded_one_is_not(paragraph, wrong, faithful):
    signal = shipped_contradiction()
    assert np.nanmax(judged(wrong, paragraph)[CONTRADICTION]) >= signal.contradicts
    assert np.nanmax(judged(faithful, paragraph)[CONTRADICTION]) < signal.objects


def test_the_masked_paragraphs_share_one_verdict_that_names_its_sentence():
    columns = judged(WRONG_AND_FAITHFUL[0][1], "1", "2")
    first, second, *others = columns[CONTRADICTION]
    assert first == second
    assert np.isnan(others).all()
    index, start, end = columns[CONTRADICTION_PASSAGE]
    assert list(PARAGRAPHS.values())[index][start:end] == NOTICE


def test_a_verdict_does_not_depend_on_the_batch():
    batch = [masked(statement, paragraph) for paragraph, *statements in WRONG_AND_FAITHFUL for statement in statements]
    batch[1:1] = [masked(NOTICE), masked(NOTICE, "2")]
    signal = shipped_contradiction()
    for case, together in zip(batch, signal.compute(batch), strict=True):
        np.testing.assert_array_equal(together[CONTRADICTION], signal.compute([case])[0][CONTRADICTION])


def test_no_model_is_needed_without_a_source_or_for_the_sources_own_sentence():
    signal = shipped_contradiction().model_copy(update={"hub_name": "not a hub name"})
    unmasked, empty, verbatim = signal.compute([masked(NOTICE), masked(NOTICE, "5"), masked(NOTICE, "2")])
    for columns in (unmasked, empty):
        assert np.isnan(columns[CONTRADICTION]).all()
        assert len(columns[CONTRADICTION_PASSAGE]) == 0
    assert verbatim[CONTRADICTION][1] == 0
    with pytest.raises(ModelError, match="not a hub name"):
        signal.compute([masked("Permit is needed for a fence that is lower than two metres.", "4")])


def test_a_model_with_the_column_keeps_its_answers_and_can_be_saved(tmp_path):
    plain = load_model("bm25")
    plain.with_contradiction().with_contradiction().save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert loaded.fingerprint == plain.with_contradiction().fingerprint
    cases = [make_case("1", WRONG_AND_FAITHFUL[0][1], PARAGRAPHS)]
    assert loaded.predict(cases) == plain.predict(cases)
    (best,) = (pair for pair in loaded.score(cases).to_pylist() if pair[CONTRADICTION] is not None)
    assert best["paragraph_id"] == "2"
    assert best[CONTRADICTION] >= shipped_contradiction().contradicts


def test_the_passage_covers_the_statement_from_several_paragraphs_without_their_citations():
    paragraphs = {
        7: "Rent is due monthly (see Alder v. Birch, 2011 SCC 901, at para. 4). The weather was fine.",
        9: "A deposit earns interest: Cedar v. Dogwood, [2001] 9 S.C.R. 1.",
    }
    passage = find_passage("A deposit earns interest, and rent is due monthly.", paragraphs)
    assert passage.text == "Rent is due monthly. A deposit earns interest."


def test_long_texts_are_cut_to_the_part_that_they_share():
    statement = "lorem " * 500 + "the tenant may sublet the shop " + "ipsum " * 500
    passage = find_passage(statement, {0: "dolor " * 500 + "the tenant may not sublet the shop " + "amet " * 500})
    assert len(passage.statement.split()) == STATEMENT_WORDS
    assert len(passage.text.split()) == PASSAGE_WORDS
    assert "the tenant may sublet the shop" in passage.statement
    assert "the tenant may not sublet the shop" in passage.text
