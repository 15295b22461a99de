"""A support vector machine on both texts' vectors (Yamada and Tokunaga 2019, section 3.1)."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from entail_core.cases import Case
from entail_core.settings import Settings
from entail_core.signals.base import CaseSignal, Columns
from entail_core.signals.stored import StoredArray
from entail_core.signals.vectors import cosines
from entail_core.text.terms import Floats

_UNKNOWN_POSITION = 0.5
"""A fragment whose place in its decision is not known is taken to be in the middle."""


class Kernel(Settings):
    """libsvm's kernels, with its default offset of 0."""

    name: Literal["linear", "rbf", "poly", "sigmoid"]
    gamma: float = 1.0
    degree: PositiveInt = 1

    def between(self, left: Floats, right: Floats, products: Floats | None = None) -> Floats:
        """`products` is `left @ right.T`, for a caller that tries many kernels."""
        if products is None:
            products = left @ right.T
        if self.name == "rbf":
            squared_distances = (left**2).sum(1)[:, None] + (right**2).sum(1) - 2 * products
            return np.exp(-self.gamma * squared_distances)
        if self.name == "sigmoid":
            return np.tanh(self.gamma * products)
        # With the default gamma and degree, the polynomial kernel is the linear one.
        return (self.gamma * products) ** self.degree


class Svm(CaseSignal):
    """Gives the decision function, which is positive for entailment."""

    kind: Literal["svm"] = "svm"
    vectors: str
    """The name of the column that holds the texts' vectors."""
    kernel: Kernel
    c: float
    support_vectors: StoredArray
    coefficients: StoredArray
    intercept: float

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.vectors,)

    @property
    def gives(self) -> tuple[str, ...]:
        return ("svm",)

    def compute_case(self, case: Case, columns: Columns) -> Columns:
        similarities = self.kernel.between(svm_features(case, columns[self.vectors]), self.support_vectors)
        return {"svm": similarities @ self.coefficients + self.intercept}


def svm_features(case: Case, vectors: np.ndarray) -> Floats:
    """A row for each paragraph: both texts' vectors, their cosine, and each text's position in its decision."""
    count = len(case.paragraphs)
    fragment_position = _UNKNOWN_POSITION
    if case.citing_paragraph and case.citing_paragraphs:
        fragment_position = case.citing_paragraph / case.citing_paragraphs
    paragraph_positions = np.arange(1, count + 1) / count
    fragment = np.tile(vectors[0], (count, 1))
    paragraphs = vectors[1:]
    return np.column_stack(
        [fragment, paragraphs, cosines(vectors), np.full(count, fragment_position), paragraph_positions]
    )
