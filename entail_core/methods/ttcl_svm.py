"""Yamada and Tokunaga's baseline: an SVM, chosen on the development cases from the grid of their Table 2."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from typing import ClassVar, Literal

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


class TtclSvm(PaperMethod):
    paper_threshold: ClassVar[float] = 0.0
    vectors: Literal["words", "sentences", "both"] = "both"
    """Which encoders the grid search tries."""
    sentence_model: str = SENTENCE_MODEL

    @property
    def needs_development(self) -> bool:
        return True

    def fixed_signals(self) -> Sequence[Signal]:
        signals: list[Signal] = [WordVectors()] if self.vectors != "sentences" else []
        if self.vectors != "words":
            signals.append(SentenceVectors(checkpoint=Checkpoint.find(self.sentence_model)))
        return signals

    def fit(self, training: Training) -> Model:
        tried = ((f1, (vectors, svm)) for vectors in self.fixed_signals() for f1, svm in self._grid(training, vectors))
        _, signals = max(tried, key=lambda result: result[0])
        return Model.of(self.name, signals, "svm", self.bare_threshold(training, signals, "svm"))

    def _grid(self, training: Training, vectors: Signal) -> Iterator[tuple[float, Svm]]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import SVC

        (column,) = vectors.gives
        core = training.core_pairs([vectors])
        labels = np.concatenate([pairs.case.labels for pairs in core])
        cap = min(self.tuning.max_pairs or _MAX_PAIRS, _MAX_PAIRS)
        chosen, _ = self.tuning.model_copy(update={"max_pairs": cap}).sample(labels.tolist())
        taught = _features(core, column, np.isin(np.arange(len(labels)), chosen))
        development = training.development_pairs([vectors])
        right = np.concatenate([pairs.case.labels for pairs in development])
        judged = _features(development, column, np.ones(len(right), dtype=bool))
        products, judged_products = taught @ taught.T, judged @ taught.T
        for kernel in KERNELS:
            matrix, judged_matrix = (
                kernel.between(taught, taught, products),
                kernel.between(judged, taught, judged_products),
            )
            for cost in COSTS:
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    svc = SVC(C=cost, kernel="precomputed", class_weight="balanced", max_iter=500_000)
                    svc.fit(matrix, labels[chosen])
                svm = Svm(
                    vectors=column,
                    kernel=kernel,
                    c=cost,
                    support_vectors=taught[svc.support_],
                    coefficients=svc.dual_coef_[0],
                    intercept=svc.intercept_[0],
                )
                yield Counts.of_flags(svc.decision_function(judged_matrix) >= 0, right).f1, svm


def _features(cases: Sequence[CaseColumns], column: str, wanted: np.ndarray) -> Floats:
    masks = np.split(wanted, np.cumsum([len(pairs.case.paragraphs) for pairs in cases])[:-1])
    return np.vstack(
        [svm_features(case, columns[column])[mask] for (case, columns), mask in zip(cases, masks, strict=True)]
    )
