import math

import pytest
import torch

from entail_core import EntailError, Tuning, load_model, make_case, measure
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.delta import add_delta, write_delta
from entail_core.encoder.finetune import Trainer
from entail_core.encoder.inference import PairClassifier
from entail_core.methods.base import Training
from entail_core.methods.cascade import HardNegatives
from entail_core.methods.sampled_pairs import SampledPairs
from entail_core.signals.base import CaseFeatures
from tests.invented import many_cases
from tests.models import MINILM, plain_logits, tiny_model

CPU = torch.device("cpu")
CASES = many_cases(12)


def training_of(core, development=()):
    return Training([*map(CaseFeatures, core)], [*map(CaseFeatures, development)])


@pytest.fixture
def one_thread():
    """Beside another test, two threads would wait for each other after every small product."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def spec_of(folder, **tuning):
    settings = Tuning(**{"epochs": 2, "batch_size": 16, "learning_rate": 1e-3, "max_pairs": 40} | tuning)
    return SampledPairs(Checkpoint.find(folder), settings, "paragraph").fine_tune_spec(training_of(CASES))


def weights_of(trainer):
    return torch.nn.utils.parameters_to_vector(trainer.network.parameters())


def trained(spec):
    trainer = Trainer(spec, CPU)
    trainer.run()
    return trainer


@pytest.mark.slow
@pytest.mark.usefixtures("one_thread")
def test_training_lowers_the_development_loss():
    cases = many_cases(60)
    tuning = Tuning(epochs=6, batch_size=8, learning_rate=1e-4, negatives=3)
    recipe = SampledPairs(Checkpoint.find("sentence-transformers/all-MiniLM-L6-v2"), tuning, "paragraph")
    before, *_, after = trained(recipe.fine_tune_spec(training_of(cases[:42], cases[42:]))).log.held_out_loss
    assert after < 0.6 * before


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
@pytest.mark.parametrize("head", [True, False])
def test_the_result_is_a_model_that_transformers_loads(tmp_path, kind, head):
    trained(spec_of(tiny_model(tmp_path / "base", kind, head=head))).save(tmp_path / "tuned")
    pairs = [(CASES[0].fragment, text) for text in CASES[0].paragraphs]
    logits = plain_logits(tmp_path / "tuned", pairs)
    scores = PairClassifier(Checkpoint.find(tmp_path / "tuned"), torch.float32).score(pairs)
    assert scores == pytest.approx((logits[:, 1] - logits[:, 0]).numpy(), abs=1e-3)


def test_packed_gradients_equal_those_of_transformers(tmp_path, monkeypatch):
    folder = tiny_model(tmp_path, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    monkeypatch.setattr("entail_core.encoder.finetune.best_dtype", lambda device: torch.float32)
    spec = spec_of(folder, epochs=1, batch_size=40)
    packed = trained(spec).network
    monkeypatch.setattr("entail_core.encoder.packed.PackedBert.supports", lambda checkpoint: False)
    plain = trained(spec).network.model.bert
    key_gradient = packed.layers[1].query_key_value.weight.grad.chunk(3)[1]
    assert torch.allclose(packed.words.weight.grad, plain.embeddings.word_embeddings.weight.grad, atol=1e-5)
    assert torch.allclose(key_gradient, plain.encoder.layer[1].attention.self.key.weight.grad, atol=1e-5)
    assert key_gradient.abs().max() > 1e-4


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_a_new_head_starts_at_the_share_of_positives(tmp_path, kind):
    base = tiny_model(tmp_path / "base", kind, head=False, initializer_range=0.02)
    trained(spec_of(base, learning_rate=1e-12)).save(tmp_path / "tuned")
    (log_odds,) = PairClassifier(Checkpoint.find(tmp_path / "tuned")).score([("a", "b")])
    assert log_odds == pytest.approx(math.log(1 / 7), abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("encoder", [MINILM, "google/flan-t5-small"])
@pytest.mark.usefixtures("one_thread")
def test_listwise_training_learns_what_the_labels_prefer(encoder, tmp_path):
    """The answer is whichever paragraph is the court's own, which no overlap shows."""

    def voiced(case, number):
        texts = [
            f"{'We hold' if place == number % 3 else 'Counsel says'} that {case.paragraphs[0][:40]}"
            for place in range(3)
        ]
        return make_case(case.case_id, case.fragment[:40], texts, [number % 3 + 1])

    cases = [voiced(case, number) for number, case in enumerate(many_cases(30))]
    recipe = HardNegatives(Checkpoint.find(encoder), Tuning(epochs=1, batch_size=6, learning_rate=2e-4), 8, 70)
    trainer = trained(recipe.fine_tune_spec(training_of(cases[:24], cases[24:])))
    before, after = trainer.log.held_out_loss
    assert after < 0.5 * before
    trainer.save(tmp_path)
    assert measure(cases[24:], load_model(tmp_path).predict(cases[24:])).f1 == 1


def test_a_delta_keeps_a_fine_tuning_in_a_seventh_of_the_bytes(tmp_path):
    torch.manual_seed(0)
    base = {"matrix": torch.randn(64, 384), "bias": torch.randn(64), "frozen": torch.randn(900, 64)}
    tuned = base | {name: base[name] + 0.01 * torch.randn_like(base[name]) for name in ("matrix", "bias")}
    write_delta(base, tuned, tmp_path / "delta")
    restored = {name: tensor.clone() for name, tensor in base.items()}
    add_delta(restored, tmp_path / "delta")
    assert all(torch.dist(restored[name], tuned[name]) <= 0.12 * torch.dist(base[name], tuned[name]) for name in base)
    assert (tmp_path / "delta").stat().st_size < 64 * 384 * 4 / 7


def test_the_seed_decides_the_result(tiny_encoder):
    first, again, other = (weights_of(trained(spec_of(tiny_encoder, seed=seed))) for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_a_resumed_run_ends_as_an_unbroken_one(tiny_encoder, tmp_path):
    broken = Trainer(spec_of(tiny_encoder), CPU)

    def save_and_stop():
        broken.save(tmp_path)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        broken.run(save_and_stop)
    resumed = Trainer(spec_of(tiny_encoder), CPU)
    resumed.resume(tmp_path)
    assert resumed.log.steps == 3
    resumed.run()
    assert torch.equal(weights_of(resumed), weights_of(trained(spec_of(tiny_encoder))))


def test_divergence_is_reported(tiny_encoder):
    with pytest.raises(EntailError, match="diverged"):
        trained(spec_of(tiny_encoder, learning_rate=1e30))


@pytest.mark.parametrize(("max_pairs", "positives", "negatives"), [(None, 30, 300), (200, 30, 170), (40, 10, 30)])
def test_sampling_keeps_the_rare_positives_and_says_what_it_did(max_pairs, positives, negatives):
    chosen, raised = Tuning(max_pairs=max_pairs).sample([True] * 30 + [False] * 970)
    assert (sum(index < 30 for index in chosen), len(set(chosen))) == (positives, positives + negatives)
    assert raised == pytest.approx(math.log(positives / negatives) - math.log(30 / 970))
