from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from entail_core import EntailError, Tuning, load_model, train
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.finetune import Trainer
from entail_core.encoder.inference import PairClassifier, log_odds
from entail_core.encoder.spec import Example, FineTuneSpec, Sample
from tests.invented import example_cases, many_cases
from tests.models import tiny_causal_model, tiny_model, tiny_t5

CPU = torch.device("cpu")
CASES = example_cases()[:2]
SAMPLE = Sample(
    [
        [Example(case.fragment, text[:80], index == 1) for index, text in enumerate(case.paragraphs[:3])]
        for case in CASES
    ]
)
PAIRS = [(example.fragment, example.text) for example in SAMPLE.examples]
MODELS = {
    "qwen3": tiny_causal_model,
    "granite": lambda folder: tiny_causal_model(folder, "granite"),
    "monot5": tiny_t5,
    "bert without a head": lambda folder: tiny_model(folder, head=False),
}


@pytest.fixture(scope="module", params=MODELS)
def checkpoint(request, tmp_path_factory):
    return Checkpoint.find(MODELS[request.param](tmp_path_factory.mktemp("base")))


def spec_of(checkpoint, **settings):
    tuning = Tuning(**{"epochs": 2, "learning_rate": 1e-2, "lora_rank": 4} | settings)
    return FineTuneSpec(checkpoint, tuning, SAMPLE, SAMPLE, listwise=True)


def trained(spec):
    trainer = Trainer(spec, CPU)
    trainer.run()
    return trainer


def test_adapters_learn_and_are_merged_into_an_ordinary_model(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("entail_core.encoder.finetune.best_dtype", lambda device: torch.float32)
    trainer = trained(spec_of(checkpoint, epochs=6, gradient_checkpointing=True))
    before, *_, after = trainer.log.held_out_loss
    assert after < 0.8 * before
    assert len(trainer.gradient) < sum(parameter.numel() for parameter in trainer.network.parameters()) / 10
    inputs = [tokens for encoded in trainer._encode(SAMPLE) for tokens in encoded.inputs]
    expected = log_odds(trainer.network.infer(inputs, 1_000), 1)
    trainer.save(tmp_path)
    assert not any("lora" in name for name in load_file(tmp_path / "model.safetensors"))
    assert not list(tmp_path.glob("*.bin"))
    assert PairClassifier(Checkpoint.find(tmp_path), torch.float32).score(PAIRS) == pytest.approx(expected, abs=1e-3)


def test_with_bf16_the_frozen_weights_take_half_the_memory(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("entail_core.encoder.finetune.best_dtype", lambda device: torch.bfloat16)
    trainer = trained(spec_of(checkpoint, epochs=1, gradient_checkpointing=True))
    kinds = {(parameter.requires_grad, parameter.dtype) for parameter in trainer.network.parameters()}
    assert kinds == {(True, torch.float32), (False, torch.bfloat16)}
    trainer.save(tmp_path)
    assert len(set(PairClassifier(Checkpoint.find(tmp_path)).score(PAIRS))) == len(PAIRS)


@pytest.mark.parametrize(("rank", "listwise"), [(0, True), (4, False)])
def test_gradient_checkpointing_keeps_less_and_changes_nothing(checkpoint, rank, listwise):
    def gradient_and_kept(is_on):
        spec = spec_of(checkpoint, epochs=1, lora_rank=rank, gradient_checkpointing=is_on)
        kept = []
        with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor) or tensor, lambda same: same):
            gradient = trained(replace(spec, listwise=listwise)).gradient
        return gradient, len(kept)

    (gradient, kept), (expected, kept_without) = gradient_and_kept(True), gradient_and_kept(False)
    assert torch.allclose(gradient, expected, atol=1e-6)
    assert kept < kept_without / 2


def test_a_checkpoint_holds_only_the_adapters_and_resumes_exactly(tmp_path):
    spec = spec_of(Checkpoint.find(tiny_causal_model(tmp_path / "base")))
    broken = Trainer(spec, CPU)

    def save_and_stop():
        broken.save(tmp_path)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        broken.run(save_and_stop)
    assert len(load_file(tmp_path / "state.safetensors")["weights"]) == len(broken.gradient)
    resumed = Trainer(spec, CPU)
    resumed.resume(tmp_path)
    resumed.run()
    assert all(map(torch.equal, resumed.network.parameters(), trained(spec).network.parameters()))
    with pytest.raises(EntailError, match="trained other weights"):
        Trainer(spec_of(spec.checkpoint, lora_rank=0), CPU).resume(tmp_path)


def test_only_large_models_get_adapters_by_default(tmp_path):
    def choices(folder, **settings):
        spec = FineTuneSpec(Checkpoint.find(folder), Tuning(**settings), SAMPLE, SAMPLE)
        return spec.lora_rank, spec.checkpoints_gradients

    causal, t5 = tiny_causal_model(tmp_path / "causal"), tiny_t5(tmp_path / "t5")
    assert choices(causal) == (16, True)
    assert choices(causal, lora_rank=0, gradient_checkpointing=False) == (0, False)
    assert choices(t5) == (0, False)
    spec = FineTuneSpec(Checkpoint.find(t5), Tuning(), SAMPLE, SAMPLE)
    with (t5 / "pytorch_model.bin").open("r+b") as file:
        file.truncate(11_400_000_000)  # As large as monoT5-3B's. It is sparse, and takes no room.
    assert (spec.lora_rank, spec.checkpoints_gradients) == (16, True)
    (t5 / "pytorch_model.bin").unlink()


def test_the_new_settings_leave_stored_fingerprints_alone():
    stored = '{"epochs":3,"learning_rate":0.00002,"batch_size":32,"negatives":10,"max_pairs":null,"seed":0}'
    assert Tuning().model_dump_json() == stored
    spec = FineTuneSpec(Checkpoint("model", "digest"), Tuning(), Sample([[Example("a", "b", True)]]), Sample())
    assert spec.fingerprint == "8375180327a3ea33ac5b"
    assert replace(spec, tuning=Tuning(lora_rank=0)).fingerprint != spec.fingerprint


def test_train_gives_a_model_folder_that_keeps_its_rerankers_prompt(tmp_path):
    base = tiny_causal_model(tmp_path / "mxbai-rerank-base-v2", "qwen2")
    cases = many_cases(12)
    train(cases, tmp_path / "model", "default:depth=2", encoder=base, tuning=Tuning(max_pairs=10))
    (encoder,) = (tmp_path / "model").glob("encoder-*")
    tuned, untuned = (PairClassifier(Checkpoint.find(folder)) for folder in (encoder, base))
    assert tuned.tokenizer.prompt == untuned.tokenizer.prompt
    assert list(tuned.score(PAIRS)) != list(untuned.score(PAIRS))
    assert len(load_model(tmp_path / "model").predict(cases[:2])) == 2
