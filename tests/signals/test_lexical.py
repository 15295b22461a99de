import bm25s
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entail_core import make_case
from entail_core.signals.bm25 import Bm25
from entail_core.signals.overlap import Overlap
from entail_core.signals.shortlist import Shortlist
from entail_core.text.terms import decision_terms, fragment_terms, split_words, word_spans
from tests.invented import example_cases, many_cases


def test_bm25_equals_bm25s_on_the_same_terms():
    def terms(text):
        return list(map(str, fragment_terms(text).content.term))

    for case in example_cases():
        peer = bm25s.BM25(method="lucene")
        peer.index([terms(text) for text in case.paragraphs], show_progress=False)
        assert Bm25().compute_case(case, {})["bm25"] == pytest.approx(peer.get_scores(terms(case.fragment)), abs=1e-5)


def test_a_term_that_half_the_paragraphs_hold_still_counts():
    scores = Bm25().compute_case(make_case("1", "leases", ["a lease", "the lease", "rent", "tax"]), {})["bm25"]
    assert (scores > 0).tolist() == [True, True, False, False]


def test_runs_of_words_need_the_order_and_one_paragraph():
    case = make_case("1", "red fox runs", ["red fox runs", "runs fox red", "big red", "fox runs"])
    columns = Overlap().compute_case(case, {})
    assert columns["word_runs_3"] == pytest.approx([1, 0, 0, 0])
    assert columns["terms_plain"] == pytest.approx([1, 1, 1 / 3, 2 / 3])


def test_citations_do_not_end_sentences():
    terms = fragment_terms("See R. v. Alder, [1999] 2 S.C.R. 1, at para. 7, per Birch J. there. It “applies.” Done")
    assert np.bincount(terms.sentence).tolist() == [15, 2, 1]
    assert np.flatnonzero(terms.quoted).tolist() == [16]


def test_a_decision_is_converted_once_for_all_its_fragments(default_model):
    decision_terms.cache_clear()
    default_model.predict(many_cases(9, seed=123))
    assert decision_terms.cache_info().misses == 3


@given(st.text("ab -/—–.\u00e9", max_size=30))
def test_word_spans_are_those_of_the_split(text):
    assert [text[start:end] for start, end in word_spans(text)] == split_words(text)


def test_the_passage_is_where_the_fragments_terms_are():
    text = "Nothing here matters. " * 50 + "The ferry licence was revoked. " + "Nor does this. " * 50
    case = make_case("1", "a revoked ferry licence", [text, "short"])
    spans = Shortlist(depth=1, words=5).compute_case(case, {"ranker": np.array([0.0, -1.0])})
    assert text[int(spans["passage_start"][0]) : int(spans["passage_end"][0])] == "The ferry licence was revoked."
    assert np.isnan(spans["passage_start"][1])
