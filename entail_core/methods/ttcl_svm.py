"""Yamada and Tokunaga's baseline: an SVM, chosen on the development cases from the grid of their Table 2."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.evaluation.metrics import Counts
from entail_core.methods.base import SENTENCE_MODEL, PaperMethod, Training
from entail_core.methods.model import Model
from entail_core.signals.base import CaseColumns, Signal
from entail_core.signals.svm import Kernel, Svm, svm_features
from entail_core.signals.vectors import SentenceVectors, WordVectors
from entail_core.text.terms import Floats

COSTS = (1, 10, 100, 1000)
_GAMMAS = (0.001, 0.0001)
KERNELS = (
    Kernel(name="linear"),
    *(Kernel(name="rbf", gamma=gamma) for gamma in _GAMMAS),
    *(Kernel(name="poly", gamma=gamma, degree=degree) for gamma, degree in product(_GAMMAS, (2, 3, 4))),
    *(Kernel(name="sigmoid", gamma=gamma) for gamma in _GAMMAS),
)
_MAX_PAIRS = 6_000
"""The kernel matrix grows as the square of this. The paper trained on about 4,000 pairs."""
_MAX_ITERATIONS = 500_000
"""Bounds the time for a point of the grid that does not converge."""


class _GridPoint(NamedTuple):
    development_f1: float
    vectors: Signal
    svm: Svm


class TtclSvm(PaperMethod):
    paper_threshold: ClassVar[float] = 0.0
    vectors: Literal["words", "sentences", "both"] = "both"
    """Which encoders the grid search tries."""
    sentence_model: str = SENTENCE_MODEL

    @property
    def needs_development(self) -> bool:
        return True

    def fixed_signals(self) -> Sequence[Signal]:
        signals: list[Signal] = []
        if self.vectors != "sentences":
            signals.append(WordVectors())
        if self.vectors != "words":
            signals.append(SentenceVectors(checkpoint=Checkpoint.find(self.sentence_model)))
        return signals

    def fit(self, training: Training) -> Model:
        grid = (point for vectors in self.fixed_signals() for point in self._grid(training, vectors))
        best = max(grid, key=lambda point: point.development_f1)
        signals = (best.vectors, best.svm)
        return Model.of(self.name, signals, "svm", self.bare_threshold(training, signals, "svm"))

    def _grid(self, training: Training, vectors: Signal) -> Iterator[_GridPoint]:
        """An SVM on these vectors for every kernel and cost."""
        (column,) = vectors.gives
        rows, labels = self._training_sample(training.core_pairs([vectors]), column)
        development = training.development_pairs([vectors])
        development_rows = np.vstack([svm_features(case, columns[column]) for case, columns in development])
        development_labels = np.concatenate([case.labels for case, _ in development])
        # Every kernel is a function of these dot products, so they are computed once.
        products = rows @ rows.T
        development_products = development_rows @ rows.T
        for kernel in KERNELS:
            matrix = kernel.between(rows, rows, products)
            development_matrix = kernel.between(development_rows, rows, development_products)
            for cost in COSTS:
                svc = _fit_svc(matrix, labels, cost)
                svm = Svm(
                    vectors=column,
                    kernel=kernel,
                    c=cost,
                    support_vectors=rows[svc.support_],
                    coefficients=svc.dual_coef_[0],
                    intercept=svc.intercept_[0],
                )
                selected = svc.decision_function(development_matrix) >= 0
                yield _GridPoint(Counts.of_flags(selected, development_labels).f1, vectors, svm)

    def _training_sample(self, cases: Sequence[CaseColumns], column: str) -> tuple[Floats, np.ndarray]:
        """The features and the labels of a sample of the pairs."""
        labels = np.concatenate([case.labels for case, _ in cases])
        max_pairs = min(self.tuning.max_pairs or _MAX_PAIRS, _MAX_PAIRS)
        chosen, _ = self.tuning.model_copy(update={"max_pairs": max_pairs}).sample(labels.tolist())
        is_chosen = np.isin(np.arange(len(labels)), chosen)
        # Each case's rows are filtered before they are joined, so that all the pairs are never in memory at once.
        case_ends = np.cumsum([len(case.paragraphs) for case, _ in cases])
        masks = np.split(is_chosen, case_ends[:-1])
        rows = [svm_features(case, columns[column])[mask] for (case, columns), mask in zip(cases, masks, strict=True)]
        return np.vstack(rows), labels[chosen]


def _fit_svc(kernel_matrix: Floats, labels: np.ndarray, cost: float) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    svc = SVC(C=cost, kernel="precomputed", class_weight="balanced", max_iter=_MAX_ITERATIONS)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return svc.fit(kernel_matrix, labels)
