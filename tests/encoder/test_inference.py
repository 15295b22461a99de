import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from entail_core import EntailError, load_model
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.inference import PairClassifier
from entail_core.encoder.packed import PackedBert
from entail_core.encoder.tokens import PairTokenizer, Tokens
from tests.invented import example_cases
from tests.models import MINILM, edit_weights, plain_logits, tiny_model

PAIRS = [(case.fragment, text) for case in example_cases()[:3] for text in case.paragraphs]


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.2)])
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
        assert not waste or max(lengths) - min(lengths) <= waste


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


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: edit_weights(f, lambda w: w["classifier.bias"].fill_(torch.nan)), "NaN"),
        (lambda f: edit_weights(f, lambda w: w.pop("classifier.weight")), "do not fit its config"),
        (lambda f: edit_config(f, architectures=["BertForMaskedLM"]), "no classification head"),
        (lambda f: edit_config(f, id2label={0: "a", 1: "b", 2: "c"}), "cannot tell which output"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "cannot load"),
        (
            lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"),
            "needs config.json and model.safetensors",
        ),
        (lambda f: (f / "tokenizer.json").unlink(), "no tokenizer"),
    ],
)
def test_a_model_that_cannot_be_trusted_fails_loudly(tmp_path, kind, damage, message):
    damage(tiny_model(tmp_path, kind))
    with pytest.raises(EntailError, match=message):
        load_model(tmp_path).predict(example_cases())
