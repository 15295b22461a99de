import pytest
import torch

from entail_core.encoder.hardware import has_onednn
from entail_core.encoder.projections import Projection
from entail_core.encoder.token_int8 import TokenInt8Projection, lower_to_int8

pytestmark = pytest.mark.skipif(not has_onednn(), reason="needs oneDNN and AVX2")


@pytest.fixture
def network():
    torch.manual_seed(0)
    layers = torch.nn.Sequential(Projection(64, 128, gelu=True), Projection(128, 64)).to_empty(device="cpu")
    for weights in layers.requires_grad_(False).parameters():
        weights.normal_(std=0.1)
    return layers


def test_int8_stays_close_even_far_outside_the_calibrated_range(network):
    states = torch.randn(3, 64) * torch.tensor([[0.1], [1], [100]])
    expected = network(states)
    lower_to_int8(network, lambda: network(torch.randn(50, 64)))
    assert all(isinstance(layer, TokenInt8Projection) for layer in network)
    assert ((network(states) - expected).norm(dim=1) < 0.05 * expected.norm(dim=1)).all()


def test_a_kernel_that_gives_wrong_results_is_not_used(network, monkeypatch):
    monkeypatch.setattr(torch.ops.onednn, "qlinear_pointwise", lambda *_: torch.zeros(50, 128))
    lower_to_int8(network, lambda: network(torch.randn(50, 64)))
    assert all(isinstance(layer, Projection) for layer in network)
