import math

import pytest
import torch

from entail_core import EntailError, Tuning
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.finetune import Trainer
from entail_core.encoder.inference import PairClassifier
from entail_core.methods.recipe import Recipe
from tests.invented import many_cases
from tests.models import plain_logits, tiny_model

CPU = torch.device("cpu")
CASES = many_cases(12)


def lesson_of(folder, **tuning):
    settings = Tuning(**{"epochs": 2, "batch_size": 16, "learning_rate": 1e-3, "max_pairs": 40} | tuning)
    return Recipe(Checkpoint.find(folder), settings, "paragraph").lesson(CASES, [])


def weights_of(trainer):
    return torch.nn.utils.parameters_to_vector(trainer.network.parameters())


def trained(lesson):
    trainer = Trainer(lesson, CPU)
    trainer.run()
    return trainer


def test_training_lowers_held_out_loss():
    cases = many_cases(60)
    tuning = Tuning(epochs=6, batch_size=8, learning_rate=1e-4, negatives=3)
    recipe = Recipe(Checkpoint.find("sentence-transformers/all-MiniLM-L6-v2"), tuning, "paragraph")
    before, *_, after = trained(recipe.lesson(cases[:42], cases[42:])).history.held_out_loss
    assert after < 0.6 * before


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
@pytest.mark.parametrize("head", [True, False])
def test_the_result_is_a_model_that_transformers_loads(tmp_path, kind, head):
    trained(lesson_of(tiny_model(tmp_path / "base", kind, head=head))).save(tmp_path / "tuned")
    pairs = [(CASES[0].fragment, text) for text in CASES[0].paragraphs]
    logits = plain_logits(tmp_path / "tuned", pairs)
    scores = PairClassifier(Checkpoint.find(tmp_path / "tuned"), torch.float32).score(pairs)
    assert scores == pytest.approx((logits[:, 1] - logits[:, 0]).numpy(), abs=1e-3)


def test_packed_gradients_equal_those_of_transformers(tmp_path, monkeypatch):
    folder = tiny_model(tmp_path, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    monkeypatch.setattr("entail_core.encoder.finetune.best_dtype", lambda device: torch.float32)
    lesson = lesson_of(folder, epochs=1, batch_size=40)
    packed = trained(lesson).network
    monkeypatch.setattr("entail_core.encoder.packed.PackedBert.supports", lambda checkpoint: False)
    plain = trained(lesson).network.model.bert
    assert torch.allclose(packed.words.weight.grad, plain.embeddings.word_embeddings.weight.grad, atol=1e-5)
    assert torch.allclose(
        packed.layers[1].key.weight.grad, plain.encoder.layer[1].attention.self.key.weight.grad, atol=1e-5
    )
    assert packed.layers[1].key.weight.grad.abs().max() > 1e-4


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_a_new_head_starts_at_the_share_of_positives(tmp_path, kind):
    base = tiny_model(tmp_path / "base", kind, head=False, initializer_range=0.02)
    trained(lesson_of(base, learning_rate=1e-12)).save(tmp_path / "tuned")
    (log_odds,) = PairClassifier(Checkpoint.find(tmp_path / "tuned")).score([("a", "b")])
    assert log_odds == pytest.approx(math.log(1 / 7), abs=0.15)


def test_the_seed_decides_the_result(tiny_encoder):
    first, again, other = (weights_of(trained(lesson_of(tiny_encoder, seed=seed))) for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_a_resumed_run_ends_as_an_unbroken_one(tiny_encoder, tmp_path):
    broken = Trainer(lesson_of(tiny_encoder), CPU)

    def save_and_stop():
        broken.save(tmp_path)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        broken.run(save_and_stop)
    resumed = Trainer(lesson_of(tiny_encoder), CPU)
    resumed.resume(tmp_path)
    assert resumed.history.steps == 3
    resumed.run()
    assert torch.equal(weights_of(resumed), weights_of(trained(lesson_of(tiny_encoder))))


def test_divergence_is_reported(tiny_encoder):
    with pytest.raises(EntailError, match="diverged"):
        trained(lesson_of(tiny_encoder, learning_rate=1e30))


@pytest.mark.parametrize(("max_pairs", "positives", "negatives"), [(None, 30, 300), (200, 30, 170), (40, 10, 30)])
def test_sampling_keeps_the_rare_positives_and_says_what_it_did(max_pairs, positives, negatives):
    chosen, raised = Tuning(max_pairs=max_pairs).sample([True] * 30 + [False] * 970)
    assert (sum(index < 30 for index in chosen), len(set(chosen))) == (positives, positives + negatives)
    assert raised == pytest.approx(math.log(positives / negatives) - math.log(30 / 970))
