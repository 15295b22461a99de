"""The gate, the fusion and the fit, with the LLM's choices given by a function."""

from dataclasses import dataclass

import numpy as np
import pytest

import entail_core as entail
from entail_core.errors import SettingError
from entail_core.llm.choice import Choice
from entail_core.methods.llm_stage import asking, fusion_of, graded_paragraphs, with_fitted_fusion, with_llm_stage
from entail_core.signals.llm_choice import LlmChoice, reply_state
from entail_core.signals.llm_fusion import FUSED, LlmFusion
from tests.invented import many_cases
from tests.llm.servers import completion

CASES = many_cases(60, paragraphs=300)
BM25 = entail.load_model("bm25")


@dataclass
class Chooser:
    choose: object

    def ask_all(self, questions):
        return list(map(self.choose, questions))


def right_choice(question):
    case = next(case for case in CASES if case.fragment == question.statement)
    return Choice([index for index, shown in enumerate(question.paragraphs) if case.labels[shown.position]], [])


def last_label(question):
    return Choice([len(question.paragraphs) - 1], [])


def read_by(choose, model=BM25):
    return asking(model, "invented", Chooser(choose))


def asked(model):
    return [scored for scored in model.pipe(CASES) if reply_state(scored.signals)]


def test_only_a_case_in_doubt_is_asked_about_and_its_likely_candidates_are_shown_in_order():
    signal = LlmChoice(column="probability")
    probabilities = np.full(300, 1e-6)
    probabilities[[15, 2, 7, 9]] = 0.5, 0.3, 0.1, 0.02
    question = signal.question(CASES[0], probabilities)
    assert [paragraph.position for paragraph in question.paragraphs] == [2, 7, 9, 15]
    assert len(signal.question(CASES[0], 0.1 * 0.9 ** np.arange(300)).paragraphs) == 12
    probabilities[15] = 0.9
    assert signal.question(CASES[0], probabilities) is None


def test_a_choice_becomes_the_answer_and_scores_stay_probabilities():
    results = asked(read_by(last_label))
    assert results
    for scored in results:
        last_shown = np.flatnonzero(np.isfinite(scored.signals["llm_choice"]))[-1]
        assert scored.answers == [scored.case.paragraph_ids[last_shown]]
        assert ((scored.scores > 0) & (scored.scores < 1)).all()


def test_the_llm_may_choose_several_paragraphs_or_none():
    assert {len(scored.answers) for scored in asked(read_by(lambda _: Choice([0, 1], [])))} == {2}
    none_chosen = read_by(lambda _: Choice([], [])).with_rule(at_least=0)
    assert {len(scored.answers) for scored in asked(none_chosen)} == {0}


def test_if_the_llm_chooses_none_the_best_shown_paragraph_stays_the_best():
    columns = {"local": np.array([0.03, 0.3, 0.1]), "llm_choice": np.array([np.nan, 0, 0])}
    fusion = LlmFusion(column="local")
    assert fusion.compute_case(CASES[0], columns)[FUSED].argmax() == 1
    columns["llm_choice"][2] = 3
    assert fusion.compute_case(CASES[0], columns)[FUSED][0] == 0.03


def test_without_a_reply_a_case_keeps_its_local_answer_and_is_marked():
    model = read_by(lambda _: None)
    assert model.predict(CASES) == BM25.predict(CASES)
    assert {reply_state(scored.signals) for scored in asked(model)} == {"unanswered"}


def test_a_fit_trusts_a_good_llm_and_learns_to_ignore_a_bad_one():
    def f1(model):
        return entail.measure(CASES, model.predict(CASES)).f1

    def fitted(model):
        return with_fitted_fusion(model, graded_paragraphs(model, model.pipe(CASES)), "invented")

    assert f1(read_by(last_label)) < f1(BM25) - 0.1
    assert f1(fitted(read_by(last_label))) > f1(BM25) - 0.03
    assert f1(fitted(read_by(right_choice))) > f1(BM25)


def test_a_saved_model_keeps_its_weights_but_never_asks(stub, tmp_path):
    stub.replies(completion({"cited": ["A"], "possible": ["B"]}))
    fitted = entail.fit_llm(BM25, CASES[:20], entail.Llm(stub.url, "stub"))
    fitted.save(tmp_path)
    assert entail.llm_usage(fitted).requests == len(stub.headers) > 1
    assert stub.url not in (tmp_path / "model.json").read_text()

    stub.requests.clear()
    loaded = entail.load_model(tmp_path)
    assert fusion_of(loaded) == fusion_of(fitted) != fusion_of(with_llm_stage(BM25))
    assert loaded.predict(CASES) == BM25.predict(CASES)
    assert not stub.requests


def test_a_threshold_on_raw_scores_takes_no_llm():
    with pytest.raises(SettingError, match="not probabilities"):
        with_llm_stage(BM25.with_rule(threshold=3))
