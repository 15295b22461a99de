import numpy as np
import torch

from entail_core.encoder.deberta import MAX_TOKENS
from entail_core.encoder.delta import DOWN, UP, add_low_rank_delta
from entail_core.encoder.nli import NliReader
from entail_core.signals.contradiction import hub_model, shipped_contradiction
from tests.models import plain_logits


def test_the_untuned_network_gives_the_logits_of_transformers():
    signal = shipped_contradiction()
    checkpoint = hub_model(signal.hub_name, signal.revision)
    reader = NliReader(checkpoint, {})
    statement = "The ferry does not run in winter."
    # The second source is long enough for distances that share a vector.
    sources = ["The ferry runs all year.", "The ferry runs all year, and the bridge is shut on Sundays. " * 14]
    with torch.no_grad():
        logits = reader.network([reader.marked(statement, source).tokens for source in sources])
    expected = plain_logits(checkpoint.folder, [(source, statement) for source in sources])
    torch.testing.assert_close(torch.stack([rows[0] for rows in logits]), expected, atol=1e-3, rtol=0)
    assert len(reader.marked("§1(a) " * 200, "§2(b) " * 200).tokens.ids) == MAX_TOKENS


def test_a_low_rank_change_is_the_product_of_its_factors():
    weights = {"matrix": torch.ones(2, 2), "vector": torch.ones(2)}
    factors = {f"matrix{UP}": np.array([[1], [2]]), f"matrix{DOWN}": np.array([[3, 4]])}
    add_low_rank_delta(weights, {**factors, "vector": np.array([1, -1])})
    assert weights["matrix"].tolist() == [[4, 5], [7, 9]]
    assert weights["vector"].tolist() == [2, 0]
