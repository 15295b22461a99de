import pytest
import torch

from entail_core.encoder.dropout import Dropout


def test_it_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    ones = torch.ones(1001, 301, requires_grad=True)
    dropped = Dropout(0.1)(ones)
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.003)
    assert dropped.mean().item() == pytest.approx(1, abs=0.003)
    dropped.sum().backward()
    assert torch.equal(ones.grad, dropped)


def test_the_seed_fixes_it_and_each_call_differs():
    dropout, ones = Dropout(0.5), torch.ones(100)
    torch.manual_seed(0)
    first, second = dropout(ones), dropout(ones)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones), first)
    assert not torch.equal(first, second)
    assert torch.equal(dropout.eval()(ones), ones)
