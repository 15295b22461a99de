"""A softmax over each case's paragraphs, and fitting linear weights under it."""

from collections.abc import Sequence

import numpy as np

from entail_core.cases import Case
from entail_core.text.terms import Floats, Ints

_MIN_SCALE = 1e-3
"""Keeps a feature that hardly varies from being blown up when the features are standardised."""
_TOLERANCE = 1e-7


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum())


def sigmoid(logits: Floats) -> Floats:
    """NaN, which marks a skipped pair, stays NaN."""
    result: Floats = np.exp(-np.logaddexp(0, -np.nan_to_num(logits)))
    return np.where(np.isnan(logits), np.nan, result)


def fit_weights(features: Sequence[Floats], cases: Sequence[Case], penalty: float) -> Floats:
    """The weights that make the answers likeliest, with an L2 `penalty` on the standardised features.

    The problem is convex, so the result needs no seed. Cases without an answer are skipped.
    """
    from scipy.optimize import minimize

    answered = [(matrix, np.array(case.labels)) for matrix, case in zip(features, cases, strict=True) if case.entailing]
    rows = np.concatenate([matrix - matrix.mean(0) for matrix, _ in answered], dtype=np.float32)
    scale = np.maximum(rows.std(0), _MIN_SCALE)
    rows /= scale
    targets = np.concatenate([labels / labels.sum() for _, labels in answered])
    sizes = np.array([len(labels) for _, labels in answered])
    starts = np.cumsum(sizes) - sizes

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        logits = (rows @ weights.astype(np.float32)).astype(float)
        log_shares = _log_softmax_by_case(logits, starts, sizes)
        loss = penalty * weights @ weights - targets @ log_shares
        errors = (np.exp(log_shares) - targets).astype(np.float32)
        gradient = 2 * penalty * weights + errors @ rows
        return loss / len(sizes), gradient / len(sizes)

    initial = np.zeros(rows.shape[1])
    result = minimize(loss_and_gradient, initial, jac=True, method="L-BFGS-B", options={"ftol": _TOLERANCE})
    return result.x / scale


def _log_softmax_by_case(logits: Floats, starts: Ints, sizes: Ints) -> Floats:
    """`log_softmax` for many cases at once, whose logits lie end to end."""
    shifted = logits - np.repeat(np.maximum.reduceat(logits, starts), sizes)
    return shifted - np.repeat(np.log(np.add.reduceat(np.exp(shifted), starts)), sizes)
