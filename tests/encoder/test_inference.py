import os
import subprocess
import sys
import weakref

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from entail_core import EntailError, load_model
from entail_core.encoder import inference
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.inference import PairClassifier
from entail_core.encoder.packed import PackedBert
from entail_core.encoder.tokens import PairTokenizer, Tokens
from tests.invented import example_cases
from tests.models import MINILM, edit_config, edit_weights, plain_logits, tiny_model

PAIRS = [(case.fragment, text) for case in example_cases()[:3] for text in case.paragraphs]


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.2), (None, 0.3)])
def test_the_tuned_path_equals_plain_transformers_in_fp32(dtype, tolerance):
    checkpoint = Checkpoint.find(MINILM)
    classifier = PairClassifier(checkpoint, dtype)
    assert isinstance(classifier.network, PackedBert)
    assert classifier.score(PAIRS) == pytest.approx(plain_logits(checkpoint.folder, PAIRS)[:, 0].numpy(), abs=tolerance)


@pytest.mark.parametrize("kind", ["bert", "distilbert", "electra"])
@pytest.mark.parametrize(
    ("labels", "positive", "premise_first"),
    [
        (["LABEL_0"], 0, False),
        (["LABEL_0", "LABEL_1"], 1, False),
        (["relevant", "irrelevant"], 0, False),
        (["entailment", "not_entailment"], 0, True),
        (["contradiction", "ENTAILMENT", "neutral"], 1, True),
        (["contradiction", "neutral", "entailment"], 2, True),
    ],
)
def test_any_head_gives_the_positive_classs_log_odds(tmp_path, kind, labels, positive, premise_first):
    tiny_model(tmp_path, kind, labels)
    logits = plain_logits(tmp_path, [pair[::-1] if premise_first else pair for pair in PAIRS])
    expected = logits[:, 0] if len(labels) == 1 else logits.double().softmax(1)[:, positive].logit()
    scores = PairClassifier(Checkpoint.find(tmp_path), torch.float32).score(PAIRS)
    assert scores == pytest.approx(expected.numpy(), abs=1e-3)


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_a_pair_scores_the_same_alone_and_in_a_batch(tmp_path, kind):
    classifier = PairClassifier(Checkpoint.find(tiny_model(tmp_path, kind)), torch.float32)
    assert classifier.score(PAIRS) == pytest.approx([classifier.score([pair])[0] for pair in PAIRS], abs=1e-4)


@pytest.mark.parametrize(("kind", "waste"), [("bert", 0), ("distilbert", 7)])
def test_batches_keep_to_the_budget_without_wasted_padding(tmp_path, kind, waste):
    network = PairClassifier(Checkpoint.find(tiny_model(tmp_path, kind))).network
    inputs = [Tokens([1] * length, [0] * length) for length in (5, 200, 17, 512, 23, 300, 18, 6) * 9]
    batches = list(network.batches(inputs, 600))
    assert sorted(index for batch in batches for index in batch) == list(range(len(inputs)))
    assert len(batches) < len(inputs) / 2
    for batch in batches:
        lengths = [len(inputs[index].ids) for index in batch]
        assert sum(lengths) <= 600
        if waste:
            assert max(lengths) - min(lengths) <= waste


@pytest.mark.parametrize("kind", ["roberta", "modernbert", "deberta-v2", "gpt2", "llama"])
def test_other_families_score_as_transformers_does(tmp_path, kind):
    ends = {"pad_token_id": None, "eos_token_id": 103} if kind in ("gpt2", "llama") else {}
    tiny_model(tmp_path, kind, ["LABEL_0"], **ends)
    scores = PairClassifier(Checkpoint.find(tmp_path), torch.float32).score(PAIRS)
    assert scores == pytest.approx(plain_logits(tmp_path, PAIRS)[:, 0].numpy(), abs=1e-3)


def test_a_true_false_reranker_gets_monot5s_prompt():
    checkpoint = Checkpoint.find("google/flan-t5-small")
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder)
    model = AutoModelForSeq2SeqLM.from_pretrained(checkpoint.folder, dtype=torch.float32)
    true, false = tokenizer.convert_tokens_to_ids(["▁true", "▁false"])
    expected = []
    for fragment, text in PAIRS[:6]:
        prompt = tokenizer(f"Query: {fragment} Document: {text} Relevant:", return_tensors="pt")
        logits = model(**prompt, decoder_input_ids=torch.tensor([[0]])).logits[0, 0].detach()
        expected.append(float(logits[true] - logits[false]))
    assert PairClassifier(checkpoint, torch.float32).score(PAIRS[:6]) == pytest.approx(expected, abs=1e-3)
    assert len(set(PairClassifier(checkpoint, torch.bfloat16).score(PAIRS[:6]))) == 6


def test_the_budget_shrinks_until_the_batches_fit_in_memory(tiny_encoder, monkeypatch):
    classifier = PairClassifier(Checkpoint.find(tiny_encoder), torch.float32)
    expected = classifier.score(PAIRS)
    forward = classifier.network.forward
    room = 300

    def within_memory(batch):
        if sum(len(tokens.ids) for tokens in batch) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(batch)

    monkeypatch.setattr(classifier.network, "forward", within_memory)
    monkeypatch.setattr("entail_core.encoder.inference._PAIRS_AT_A_TIME", 10)
    assert classifier.score(PAIRS) == pytest.approx(expected, abs=1e-4)
    assert classifier.budget.tokens == 256
    room = 10
    with pytest.raises(EntailError, match="too little memory"):
        classifier.score(PAIRS)


def test_a_large_model_has_the_memory_to_itself(tmp_path, monkeypatch):
    monkeypatch.setattr("entail_core.encoder.model_files._LARGE_MODEL_WEIGHTS", 1)
    first, second = (Checkpoint.find(tiny_model(tmp_path / name, "distilbert")) for name in ("first", "second"))
    network = weakref.ref(inference.classifier(first).network.model)
    assert network() is not None
    assert inference.classifier(second) is inference.classifier(second)
    assert network() is None


def test_attention_that_would_overflow_is_still_right(tmp_path):
    name = "bert.encoder.layer.0.attention.self.query.weight"
    edit_weights(tiny_model(tmp_path, labels=["LABEL_0"]), lambda weights: weights[name].mul_(200))
    scores = PairClassifier(Checkpoint.find(tmp_path), torch.float32).score(PAIRS)
    assert scores == pytest.approx(plain_logits(tmp_path, PAIRS)[:, 0].numpy(), abs=1e-2)


def test_int8_scores_do_not_depend_on_the_batch():
    classifier = PairClassifier(Checkpoint.find(MINILM))
    assert classifier.score(PAIRS) == pytest.approx([classifier.score([pair])[0] for pair in PAIRS], abs=1e-3)


def test_a_cpu_without_the_fast_instructions_gets_fp32(monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)
    checkpoint = Checkpoint.find(MINILM)
    assert PairClassifier(checkpoint).score(PAIRS) == pytest.approx(
        plain_logits(checkpoint.folder, PAIRS)[:, 0].numpy(), abs=1e-4
    )


def test_a_gpus_layout_without_gaps_gives_the_same_scores(monkeypatch):
    checkpoint = Checkpoint.find(MINILM)
    monkeypatch.setattr("entail_core.encoder.attention._CPU_SLOT_STEP", 1)
    scores = PairClassifier(checkpoint, torch.float32).score(PAIRS)
    assert scores == pytest.approx(plain_logits(checkpoint.folder, PAIRS)[:, 0].numpy(), abs=1e-4)


@pytest.mark.slow
def test_the_gpu_benchmark_needs_nothing_but_its_three_libraries():
    code = (
        "import runpy, sys; sys.modules.update(dict.fromkeys('ray spacy pyarrow pydantic Stemmer'.split()))\n"
        "sys.argv[1:] = '--pairs 8 --models MiniLM tiny-causal --batch-sizes 4'.split()\n"
        "runpy.run_module('benchmarks.gpu', run_name='__main__')"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code], text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    assert "| MiniLM | PackedBert |" in printed
    assert "| tiny-causal | SharedPrefixReranker |" in printed


@pytest.fixture(scope="module")
def tokenizer():
    return PairTokenizer(Checkpoint.find(MINILM))


@given(fragment_length=st.integers(1, 200), paragraph_length=st.integers(0, 400))
def test_windows_fit_and_lose_nothing(tokenizer, fragment_length, paragraph_length):
    fragment, paragraph = list(range(1000, 1000 + fragment_length)), list(range(2000, 2000 + paragraph_length))
    pieces = tokenizer.windowed(fragment, paragraph, 64)
    assert max(len(window.ids) for windows in pieces for window in windows) <= 64
    assert set(fragment) <= {token for windows in pieces for token in windows[0].ids}
    for windows in pieces:
        assert set(paragraph) <= {token for window in windows for token in window.ids}
    if fragment_length <= 54:
        assert {tuple(window.ids[1 : 1 + fragment_length]) for windows in pieces for window in windows} == {
            tuple(fragment)
        }
    assert len(tokenizer.truncated(fragment, paragraph, 64).ids) == min(64, fragment_length + paragraph_length + 3)


def test_training_sees_the_window_that_matches(tokenizer):
    assert 1001 in tokenizer.best_window([1001], [2000] * 300 + [1001], 64).ids[2:]


def test_special_tokens_in_a_text_are_text(tokenizer):
    assert 102 not in tokenizer.encode(["a [SEP] b"])["a [SEP] b"]


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit_weights(folder, lambda weights: weights["classifier.bias"].fill_(torch.nan)), "NaN"),
        (
            lambda folder: edit_weights(folder, lambda weights: weights.pop("classifier.weight")),
            "do not fit its config",
        ),
        (lambda folder: edit_config(folder, architectures=["BertForMaskedLM"]), "no classification head"),
        (lambda folder: edit_config(folder, id2label={0: "a", 1: "b", 2: "c"}), "cannot tell which output"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot load"),
        (lambda folder: (folder / "model.safetensors").unlink(), "lacks model.safetensors or pytorch_model.bin"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "no tokenizer"),
    ],
)
def test_a_model_that_cannot_be_trusted_fails_loudly(tmp_path, kind, damage, message):
    damage(tiny_model(tmp_path, kind))
    with pytest.raises(EntailError, match=message):
        load_model(tmp_path).predict(example_cases())
