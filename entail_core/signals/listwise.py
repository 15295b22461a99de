"""A softmax over each case's paragraphs, and fitting linear weights under it."""

from collections.abc import Sequence

import numpy as np

from entail_core.cases import Case
from entail_core.text.terms import Floats


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum())


def sigmoid(logits: Floats) -> Floats:
    result: Floats = np.exp(-np.logaddexp(0, -np.nan_to_num(logits)))
    return np.where(np.isnan(logits), np.nan, result)


def fit_weights(features: Sequence[Floats], cases: Sequence[Case], penalty: float) -> Floats:
    """The weights that make the answers likeliest, with an L2 `penalty` on the standardised features.

    The problem is convex, so the result needs no seed. Cases without an answer teach nothing and are skipped.
    """
    from scipy.optimize import minimize

    answered = [(matrix, np.array(case.labels)) for matrix, case in zip(features, cases, strict=True) if case.entailing]
    rows = np.concatenate([matrix - matrix.mean(0) for matrix, _ in answered], dtype=np.float32)
    scale = np.maximum(rows.std(0), 1e-3)
    rows /= scale
    targets = np.concatenate([labels / labels.sum() for _, labels in answered])
    sizes = np.array([len(labels) for _, labels in answered])
    starts = np.cumsum(sizes) - sizes

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        logits = (rows @ weights.astype(np.float32)).astype(float)
        logits -= np.repeat(np.maximum.reduceat(logits, starts), sizes)
        logits -= np.repeat(np.log(np.add.reduceat(np.exp(logits), starts)), sizes)
        loss = penalty * weights @ weights - targets @ logits
        errors = (np.exp(logits) - targets).astype(np.float32)
        return loss / len(sizes), (2 * penalty * weights + errors @ rows) / len(sizes)

    start = np.zeros(rows.shape[1])
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x / scale
