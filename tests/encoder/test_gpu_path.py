"""The code that a GPU runs. Most tests give it a stand-in for the kernel, and the last ones need a real GPU."""

import io
import logging
from itertools import pairwise

import pytest
import torch
from torch.nn import functional

from entail_core import EntailError, Tuning
from entail_core.encoder import fused_attention, hardware, projections
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.finetune import Trainer
from entail_core.encoder.fused_attention import AttentionShape
from entail_core.encoder.inference import PairClassifier, log_odds
from entail_core.encoder.loading import load
from entail_core.encoder.packed import PackedBert
from entail_core.encoder.padded import PaddedTransformer
from entail_core.encoder.shared_prefix import SharedPrefixReranker, _cases
from entail_core.encoder.spec import Example, FineTuneSpec, Sample
from entail_core.encoder.tokens import Tokens
from tests.invented import example_cases
from tests.models import needs_gpu, tiny_causal_model, tiny_model

PAIRS = [(case.fragment, text) for case in example_cases()[:2] for text in case.paragraphs[:3]]
CPU = torch.device("cpu")
KERNEL = "torch.nn.attention.varlen.varlen_attn"


def stand_in(query, key, value, cu_seq_q, cu_seq_k, max_q, max_k, *, scale, window_size, enable_gqa):
    """The contract of `varlen_attn` and of flash attention behind it, which aligns a window to the last key."""
    if query.shape[-1] % 8:
        raise RuntimeError("head_size should be a multiple of 8")
    assert query.dtype == key.dtype == value.dtype
    assert query.stride(-1) == key.stride(-1) == value.stride(-1) == 1
    assert cu_seq_q.dtype == cu_seq_k.dtype == torch.int32
    assert (cu_seq_q[-1], cu_seq_k[-1]) == (len(query), len(key))
    assert (cu_seq_q.diff().max(), cu_seq_k.diff().max()) == (max_q, max_k)
    assert enable_gqa or query.shape[1] == key.shape[1]
    key, value = (tensor.repeat_interleave(query.shape[1] // tensor.shape[1], 1) for tensor in (key, value))
    left, right = (torch.inf if side < 0 else side for side in window_size)
    attended = []
    for queries, keys in zip(pairwise(cu_seq_q), pairwise(cu_seq_k), strict=True):
        scores = torch.einsum("qhd,khd->hqk", query[slice(*queries)].float(), key[slice(*keys)].float()) * scale
        behind = torch.arange(-scores.shape[1], 0)[:, None] - torch.arange(-scores.shape[2], 0)
        weights = scores.masked_fill((behind > left) | (behind < -right), -torch.inf).softmax(-1)
        attended.append(torch.einsum("hqk,khd->qhd", weights, value[slice(*keys)].float()))
    return torch.cat(attended).to(query.dtype)


def use_kernel(monkeypatch, kernel):
    calls = []

    def counted(*arguments, **options):
        calls.append(arguments)
        return kernel(*arguments, **options)

    monkeypatch.setattr(KERNEL, counted)
    monkeypatch.setattr(fused_attention, "applies", lambda device, dtype: True)
    monkeypatch.setattr("entail_core.encoder.attention._CPU_SLOT_STEP", 1)
    return calls


@pytest.fixture(autouse=True)
def _forget_warnings_and_trials():
    hardware.warn_once.cache_clear()
    projections._trial_fault.cache_clear()
    yield
    projections._trial_fault.cache_clear()


@pytest.fixture
def log():
    handler = logging.StreamHandler(io.StringIO())
    logging.getLogger("entail_core").addHandler(handler)
    yield handler.stream
    logging.getLogger("entail_core").removeHandler(handler)


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(scope="module", params=[PackedBert, SharedPrefixReranker])
def model(request, tmp_path_factory):
    """Its fast network, and a checkpoint whose heads have a size that the kernel does not take: 26 or 12."""
    folder = tmp_path_factory.mktemp("model")
    if request.param is PackedBert:
        tiny_model(folder, hidden_size=52)
    else:
        tiny_causal_model(folder, sliding_window=60, use_sliding_window=True, max_window_layers=1)
    return request.param, Checkpoint.find(folder)


def gradient_of(checkpoint, device):
    examples = [Example(*pair, index == 0) for index, pair in enumerate(PAIRS)]
    spec = FineTuneSpec(checkpoint, Tuning(epochs=1), Sample([examples]), Sample(), listwise=True)
    trainer = Trainer(spec, device)
    trainer.run()
    return trainer.gradient.cpu()


def test_the_fused_kernel_gets_what_it_needs_and_gives_the_same_scores(no_gpu, model, monkeypatch):
    fast_network, checkpoint = model
    expected = PairClassifier(checkpoint, torch.float32).score(PAIRS)
    calls = use_kernel(monkeypatch, stand_in)
    classifier = PairClassifier(checkpoint, torch.float32)
    calls.clear()
    assert type(classifier.network) is fast_network
    # With gradients on, a CPU reads a batch in one row, as a GPU does.
    logits = classifier.network.run([pieces[0][0] for pieces in classifier.tokenizer.inputs(PAIRS)], 10_000)
    assert log_odds(logits, 1).tolist() == pytest.approx(expected, abs=1e-4)
    assert calls


def test_on_a_gpu_a_case_is_split_to_fit_the_budget():
    inputs = [Tokens([case] * 10 + [7] * 20, [0] * 10 + [1] * 20) for case in (1, 2, 1, 1)]
    assert list(_cases(inputs, 50)) == [([0, 2], 50), ([3], 30), ([1], 30)]


def test_the_fused_kernel_trains_in_mixed_precision(model, monkeypatch, log):
    expected = gradient_of(model[1], CPU)
    use_kernel(monkeypatch, stand_in)
    monkeypatch.setattr("entail_core.encoder.finetune.best_dtype", lambda device: torch.bfloat16)
    assert functional.cosine_similarity(gradient_of(model[1], CPU), expected, dim=0) > 0.98
    assert not log.getvalue()


def missing(*arguments, **options):
    raise RuntimeError("no kernel image is available")


def wrongly_scaled(*arguments, **options):
    return stand_in(*arguments, **options | {"scale": arguments[0].shape[-1] ** -0.25})


def not_a_number(*arguments, **options):
    return stand_in(*arguments, **options) * torch.nan


@pytest.mark.parametrize(
    ("kernel", "reason"), [(missing, "no kernel image"), (wrongly_scaled, "differ"), (not_a_number, "differ")]
)
def test_a_faulty_kernel_gives_way_to_transformers_and_says_so(no_gpu, model, monkeypatch, log, kernel, reason):
    expected = PairClassifier(model[1], torch.float32).score(PAIRS)
    use_kernel(monkeypatch, kernel)
    classifier = PairClassifier(model[1], torch.float32)
    assert type(classifier.network) is PaddedTransformer
    assert classifier.score(PAIRS) == pytest.approx(expected, abs=1e-3)
    assert "failed its parity check" in log.getvalue()
    assert reason in log.getvalue()


def test_the_parity_check_of_training_covers_the_backward_pass(monkeypatch):
    use_kernel(monkeypatch, lambda query, *others, **options: stand_in(query.detach() + 0 * query, *others, **options))
    shape = AttentionShape(4, 2, 64, is_causal=True)
    assert fused_attention.parity_fault(shape, CPU, training=False) is None
    assert fused_attention.parity_fault(shape, CPU, training=True)


@pytest.mark.parametrize("kind", ["modernbert", "llama"])
def test_rotary_frequencies_stay_in_fp32(tmp_path, kind):
    checkpoint = Checkpoint.find(tiny_model(tmp_path, kind))
    exact, lowered = (load(checkpoint, "classifier", CPU, dtype)[1] for dtype in (None, torch.bfloat16))
    assert {parameter.dtype for parameter in lowered.parameters()} == {torch.bfloat16}
    frequencies = [name for name, _ in exact.named_buffers() if "inv_freq" in name]
    assert frequencies
    assert all(torch.equal(lowered.get_buffer(name), exact.get_buffer(name)) for name in frequencies)


def test_a_gradient_too_long_for_one_dot_product_is_clipped_alike(tiny_encoder, monkeypatch):
    expected = gradient_of(Checkpoint.find(tiny_encoder), CPU)
    limit = 10_000
    dot = torch.Tensor.dot
    monkeypatch.setattr("entail_core.encoder.finetune._LONGEST_DOT", limit)
    monkeypatch.setattr(torch.Tensor, "dot", lambda one, other: dot(one, other) if len(one) <= limit else missing())
    assert len(expected) > limit
    assert expected.norm() == pytest.approx(1, abs=1e-3)
    assert torch.allclose(gradient_of(Checkpoint.find(tiny_encoder), CPU), expected, atol=1e-5)


@pytest.mark.skipif(not hardware.has_onednn(), reason="this CPU has no oneDNN kernels")
@pytest.mark.parametrize("operator", [missing, lambda states, *others: states])
def test_a_torch_whose_private_operators_changed_gets_the_plain_ones(no_gpu, model, monkeypatch, log, operator):
    monkeypatch.setattr("entail_core.encoder.shared_prefix.has_avx512", lambda: True)
    expected = PairClassifier(model[1], torch.float32).score(PAIRS)
    assert not log.getvalue()
    projections._trial_fault.cache_clear()
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator)
    assert PairClassifier(model[1], torch.float32).score(PAIRS) == pytest.approx(expected, abs=1e-4)
    assert "oneDNN kernels" in log.getvalue()


@pytest.mark.skipif(not hardware.has_fast_int8(CPU), reason="this CPU has no VNNI")
def test_the_int8_kernels_pass_their_check():
    assert projections.can_use_onednn(CPU, hardware.best_dtype(CPU), int8=True)


@pytest.mark.parametrize(
    ("card", "environment", "device", "said"),
    [
        ("sound", {}, "cuda", ""),
        ("sound", {"CUDA_VISIBLE_DEVICES": "0"}, "cuda", ""),
        ("sound", {"CUDA_VISIBLE_DEVICES": ""}, "cpu", ""),
        ("sound", {"ENTAIL_GPUS": "0"}, "cpu", ""),
        ("old", {}, "cpu", "no kernel image"),
        ("old", {"CUDA_VISIBLE_DEVICES": "0", "ENTAIL_GPUS": "0"}, "cpu", ""),
        ("old", {"CUDA_VISIBLE_DEVICES": "0"}, None, "no kernel image.*ENTAIL_GPUS=0"),
        (None, {}, "cpu", ""),
        (None, {"CUDA_VISIBLE_DEVICES": "0"}, "cpu", "its machine has none"),
    ],
)
def test_the_device_follows_the_grant(tmp_path, monkeypatch, log, card, environment, device, said):
    for name in ("ENTAIL_GPUS", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    if card:
        (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(hardware, "_DEVICE_FILES", tmp_path)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.cuda.is_built", lambda: True)
    monkeypatch.setattr("torch.ones", (lambda size, device: torch.zeros(size)) if card == "sound" else missing)
    if device is None:
        with pytest.raises(EntailError, match=said):
            hardware.best_device()
    else:
        assert hardware.best_device().type == device
        assert said in log.getvalue()
        assert bool(said) == bool(log.getvalue())


@needs_gpu
@pytest.mark.parametrize("shape", [(12, 12, 26), (12, 12, 64), (16, 8, 128, True), (8, 1, 256, True, 32)])
def test_a_real_kernel_passes_the_parity_check(shape):
    device = torch.device("cuda")
    if not fused_attention.applies(device, hardware.best_dtype(device)):
        pytest.skip("this GPU has no bf16")
    assert fused_attention.parity_fault(AttentionShape(*shape), device, training=True) is None


@needs_gpu
def test_a_real_gpu_scores_and_trains_as_the_cpu_does(model, monkeypatch, log):
    on_gpu = PairClassifier(model[1])
    assert on_gpu.network.device.type == "cuda"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert on_gpu.score(PAIRS) == pytest.approx(PairClassifier(model[1], torch.float32).score(PAIRS), abs=0.2)
    gradients = [gradient_of(model[1], device) for device in (CPU, torch.device("cuda"))]
    assert functional.cosine_similarity(*gradients, dim=0) > 0.98
    assert not log.getvalue()
