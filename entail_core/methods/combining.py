"""Ways to combine several systems' rankings that need no labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entail_core.cases import Case
from entail_core.methods.selection import Mask, Threshold, ranks
from entail_core.text.terms import Floats

_RANK_OFFSET = 60
_TIE_BREAK_WEIGHT = 1e-3
MAJORITY = Threshold(threshold=0.501, at_least=1)
"""Half of the votes and the tie-break together stay under this threshold."""


@dataclass(frozen=True, slots=True)
class Pooled:
    """A case whose candidates are the paragraphs that any system ranks.

    Each array has a row for each candidate and a column for each system, with NaN where the system does not rank it.
    """

    case: Case
    scores: Floats
    ranks: Floats
    selected: Mask

    @property
    def has_case(self) -> Mask:
        """Whether each system ranks any of the candidates."""
        return np.asarray(np.isfinite(self.ranks).any(axis=0))

    def filled_scores(self) -> Floats:
        """A paragraph that a system leaves out gets the lowest score that it gave in this case."""
        return np.where(np.isnan(self.scores), np.fmin.reduce(self.scores, axis=0), self.scores)


def reciprocal_rank(pooled: Pooled) -> Floats:
    """Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009)."""
    fused: Floats = np.nansum(1 / (_RANK_OFFSET + pooled.ranks), axis=1)
    return fused


def vote(pooled: Pooled) -> Floats:
    """The share of the systems that selected each paragraph, with ties broken by reciprocal rank."""
    votes = pooled.selected.sum(axis=1) + _TIE_BREAK_WEIGHT * reciprocal_rank(pooled)
    shares: Floats = votes / pooled.has_case.sum()
    return shares


def mean_score(pooled: Pooled) -> Floats:
    means: Floats = pooled.filled_scores()[:, pooled.has_case].mean(axis=1)
    return means


def rule_for_as_many(pool: Sequence[Pooled], scores: Sequence[Floats]) -> Threshold:
    """Selects each case's best, and so many others that the total is that of the average system."""
    wanted = sum(pooled.selected.sum() / pooled.has_case.sum() for pooled in pool)
    others = np.concatenate([case_scores[ranks(case_scores) > 1] for case_scores in scores])
    extra = min(round(wanted) - len(pool), len(others))
    if extra <= 0:
        return Threshold(at_least=1)
    return Threshold(threshold=float(np.sort(others)[-extra]), at_least=1)
