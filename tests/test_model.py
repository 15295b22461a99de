import json
import random
import subprocess
import sys

import numpy as np
import pytest

from entail_core import EntailError, Model, load_model, make_case, measure
from entail_core.encoder.checkpoint import SHIPPED
from entail_core.encoder.inference import PairClassifier
from entail_core.methods.ready import find_encoder
from tests.invented import EXAMPLES, example_cases, many_cases
from tests.models import MINILM, tiny_model


def test_the_default_model_finds_the_examples_answers(default_model):
    cases = example_cases()
    assert measure(cases, default_model.predict(cases)).recall == 1


def test_the_encoder_reads_only_candidates_in_doubt(default_model):
    read_counts = []
    for scored in default_model.pipe(many_cases(30, paragraphs=40)):
        ranker, read = scored.signals["ranker"], ~np.isnan(scored.signals["encoder_log_odds"])
        close = ranker >= ranker.max() - 2
        assert read.tolist() == (close & (close.sum() > 1)).tolist()
        read_counts.append(read.sum())
    assert min(read_counts) == 0 < max(read_counts)


def test_a_case_does_not_depend_on_its_companions_or_their_order(default_model):
    cases = many_cases(40, paragraphs=30)
    shuffled = random.Random(0).sample(cases, len(cases))
    together = {scored.case.case_id: scored for scored in default_model.pipe(shuffled)}
    for case in cases:
        (alone,) = default_model.pipe([case])
        assert alone.answers == together[case.case_id].answers
        assert alone.scores == pytest.approx(together[case.case_id].scores, abs=1e-3)


@pytest.mark.parametrize("name", ["default", MINILM])
def test_support_in_the_last_sentence_of_a_huge_paragraph_is_found(name):
    filler = " ".join(text for case in many_cases(3, paragraphs=240) for text in case.paragraphs[:80])
    assert len(filler.split()) > 2800
    case = example_cases()[4]
    paragraphs = [*case.paragraphs[:3], f"{filler} {case.paragraphs[3]}", *case.paragraphs[4:]]
    assert load_model(name).predict([make_case("1", case.fragment, paragraphs)])["1"][0] == "4"


@pytest.mark.parametrize("name", ["default", "bm25", MINILM])
@pytest.mark.parametrize(
    ("fragment", "paragraphs"),
    [("tax", ["rent"]), ("it is", ["the", "", "of it"]), ("合同", ["合同", "!!!"]), ("a b " * 900, ["a b c"] * 3)],
    ids=["one paragraph", "only stop words", "no latin letters", "long fragment"],
)
def test_odd_cases_get_one_finite_answer(name, fragment, paragraphs):
    (scored,) = load_model(name).pipe([make_case("1", fragment, paragraphs)])
    assert np.isfinite(scored.scores).all()
    assert scored.answers


def test_a_hub_model_reads_the_shortlist_and_the_rest_follow(tmp_path):
    (scored,) = load_model(tiny_model(tmp_path)).pipe(many_cases(1, paragraphs=30))
    read = ~np.isnan(scored.signals["encoder_log_odds"])
    assert sorted(scored.ranks[read]) == list(range(1, 21))
    assert scored.scores[read] == pytest.approx(1 / (1 + np.exp(-scored.signals["encoder_log_odds"][read])))


@pytest.mark.parametrize("name", ["default", MINILM])
def test_the_depth_is_a_setting(name):
    (scored,) = load_model(name, depth=11).pipe(many_cases(1, paragraphs=30))
    assert np.isfinite(scored.signals["encoder_log_odds"]).sum() == 11
    with pytest.raises(EntailError, match="no shortlist"):
        load_model("bm25", depth=11)


def test_a_wrong_decision_gets_low_confidence(default_model):
    right = example_cases()
    wrong = [
        make_case(case.case_id, case.fragment, other.paragraphs)
        for case in right
        for other in right
        if case.paragraphs != other.paragraphs
    ]
    lone = [make_case("1", case.fragment, case.paragraphs[:1]) for case in wrong]

    def median_confidence(cases):
        return np.median([scored.scores.max() for scored in default_model.pipe(cases)])

    assert median_confidence(right) > 0.75
    assert median_confidence(wrong) < 0.15
    assert median_confidence(lone) < 0.45


def test_the_shipped_encoder_is_the_base_with_its_delta():
    pairs = [(case.fragment, case.paragraphs[1]) for case in example_cases()]
    base, shipped = (PairClassifier(find_encoder(name)).score(pairs) for name in (MINILM, "default"))
    assert np.abs(base - shipped).mean() > 0.5


def test_the_shipped_weights_are_small_and_hold_no_text():
    files = [file for file in SHIPPED.rglob("*") if file.is_file()]
    strings = [string for file in files if file.suffix == ".json" for string in file.read_text().split('"')[1::2]]
    assert {file.suffix for file in files} == {".safetensors", ".json"}
    assert sum(file.stat().st_size for file in files) < 10_000_000
    assert not any(" " in string for string in strings)


def test_a_saved_model_holds_its_encoder(default_model, tmp_path):
    default_model.save(tmp_path / "a")
    moved = Model.load((tmp_path / "a").rename(tmp_path / "b"))
    assert "hub" not in (tmp_path / "b/model.json").read_text()
    assert moved.score(example_cases()).equals(default_model.score(example_cases()))


def test_a_model_is_replaced_only_when_asked_and_leaves_nothing_behind(default_model, tmp_path):
    default_model.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(EntailError, match="--overwrite"):
        load_model("bm25").save(tmp_path)
    load_model("bm25").save(tmp_path, overwrite=True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model.json", "notes.txt"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "format version 99: upgrade"),
        ({"signals": [{"kind": "os:system"}]}, "no installed package has a signal of the kind 'os:system'"),
        ({"signals": [{"kind": "bm25", "odd": 1}]}, "damaged"),
        ({"signals": ["bm25"]}, "damaged"),
        ({"score_column": "other"}, "no signal gives the column other"),
        ({"signals": [{"kind": "cross_encoder", "checkpoint": {"folder": "../x"}}]}, "not a name inside"),
    ],
)
def test_a_bad_model_file_is_refused(tmp_path, change, message):
    load_model("bm25").save(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps(json.loads((tmp_path / "model.json").read_text()) | change))
    with pytest.raises(EntailError, match=message):
        load_model(tmp_path)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (f"import entail_core as e; e.load_model().predict(e.read_cases({str(EXAMPLES)!r}))", "ray spacy"),
        (f"import entail_core as e; e.load_model('bm25').predict(e.read_cases({str(EXAMPLES)!r}))", "huggingface_hub"),
        ("import entail_core.encoder.finetune, entail_core.encoder.padded", "ray spacy"),
        ("from entail_core.cli import main; main(['--help'], standalone_mode=False)", "ray torch numpy pyarrow"),
    ],
    ids=["api", "bm25", "encoder", "help"],
)
def test_what_is_not_imported(code, absent):
    probe = f"{code}\nimport sys; print([name for name in {absent.split()} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).splitlines()[-1] == "[]"
