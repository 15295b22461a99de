"""The per-case rules that turn scores into answers."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveInt

from entail_core.signals.base import Columns, Settings
from entail_core.signals.terms import Floats, Ints

Mask = NDArray[np.bool_]


def ranks(scores: Floats) -> Ints:
    """1 for the best. A tie goes to the earlier paragraph."""
    return np.argsort(np.argsort(-scores, kind="stable")) + 1


class Rule(Settings):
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
        score, right, rank = map(np.concatenate, (scores, labels, [ranks(case) for case in scores]))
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
