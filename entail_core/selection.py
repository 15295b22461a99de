"""The per-case rules that turn scores into answers."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveInt

from entail_core.settings import Settings
from entail_core.signals.base import Columns
from entail_core.signals.terms import Floats, Ints

Mask = NDArray[np.bool_]


def ranks(scores: Floats) -> Ints:
    """1 for the best. A tie goes to the earlier paragraph."""
    return np.argsort(np.argsort(-scores, kind="stable")) + 1


class Rule(Settings):
    needs: ClassVar[tuple[str, ...]] = ()
    """The columns that it reads beside the score."""

    @abstractmethod
    def select(self, scores: Floats, columns: Columns) -> Mask: ...


class Threshold(Rule):
    """The candidates at or over the threshold, within bounds on their number."""

    kind: Literal["threshold"] = "threshold"
    threshold: float | None = None
    """None lets no candidate in beyond `at_least`."""
    at_least: NonNegativeInt = 0
    at_most: PositiveInt | None = None

    def select(self, scores: Floats, columns: Columns) -> Mask:
        rank = ranks(scores)
        passing = scores >= (np.inf if self.threshold is None else self.threshold)
        return (rank <= self.at_least) | (passing & (rank <= (self.at_most or len(scores))))

    def fitted(self, scores: Sequence[Floats], labels: Sequence[Sequence[bool]]) -> "Threshold":
        """This rule with the threshold that gives the best micro F1 on these cases."""
        score, right = np.concatenate(scores), np.concatenate(labels)
        rank = np.concatenate([ranks(case) for case in scores])
        forced = rank <= self.at_least
        free = np.flatnonzero(~forced & (rank <= (self.at_most or len(score))))
        free = free[np.argsort(-score[free], kind="stable")]
        # Entry k is for admitting the best k free candidates. No threshold can part equal scores.
        hits = right[forced].sum() + np.append(0, np.cumsum(right[free]))
        f1 = 2 * hits / np.maximum(forced.sum() + np.arange(len(free) + 1) + right.sum(), 1)
        f1[1:-1][score[free][:-1] == score[free][1:]] = -1
        count = int(np.argmax(f1))
        threshold = float(score[free][count - 1 : count + 1].mean()) if count else None
        return self.model_copy(update={"threshold": threshold})


class SimilarityAndBert(Rule):
    """Algorithm 1 of Rabelo, Kim and Goebel (2019)."""

    kind: Literal["similarity_and_bert"] = "similarity_and_bert"
    needs: ClassVar[tuple[str, ...]] = ("confidence",)
    threshold: float
    min_bert: float
    at_most: PositiveInt = 2

    def select(self, scores: Floats, columns: Columns) -> Mask:
        best_first = np.argsort(-scores, kind="stable")
        chosen = [index for index in best_first[: self.at_most] if scores[index] >= self.threshold]
        favourite = np.argmax(columns["confidence"])
        if columns["confidence"][favourite] >= self.min_bert and favourite not in chosen:
            chosen = [*chosen[: self.at_most - 1], favourite]
        selected = np.zeros(len(scores), dtype=bool)
        selected[chosen or best_first[0]] = True
        return selected
