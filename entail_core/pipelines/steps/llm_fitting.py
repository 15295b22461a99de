"""Fit the weight of the user's LLM on Ray: the last step of `train --llm`."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from entail_core.cases import Case
from entail_core.methods.llm_stage import graded_paragraphs, with_fitted_fusion, with_llm_stage
from entail_core.methods.model import Model
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Batch, Job
from entail_core.pipelines.engine.llm_session import LlmSession, asking_through
from entail_core.pipelines.steps.fitting import in_shards
from entail_core.signals.base import CaseFeatures, Step
from entail_core.signals.llm_choice import count_replies
from entail_core.signals.llm_fusion import GradedParagraph
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.location import Location

_ShardResult = tuple[list[GradedParagraph], dict[str, int]]
"""With the counts of answered and unanswered cases."""


def fit_llm_fusion(
    model: Model, cases: Sequence[Case], session: LlmSession, work: Location
) -> tuple[Model, dict[str, Any]]:
    """The model with its fusion fitted, and the LLM's record. Without a single reply, the model stays as it is."""
    graded: list[GradedParagraph] = []
    replies = []
    with asking_through(session) as with_asker:
        # A new folder, so that an unanswered case is asked again. The replies themselves are in the cache.
        job = _Grading(work / uuid.uuid4().hex, with_asker(model))
        shards = in_shards([CaseFeatures(case) for case in cases])
        for _, (paragraphs, counts) in ShardExecutor(
            job, ((str(number), shard) for number, shard in enumerate(shards))
        ):
            graded += paragraphs
            replies.append(counts)
    if graded:
        model = with_fitted_fusion(with_llm_stage(model), sorted(graded), session.llm.model)
    return model, session.record(replies)


@dataclass(frozen=True)
class _Grading(Job[list[CaseFeatures], None, _ShardResult]):
    model: Model
    result_type: ClassVar[Any] = _ShardResult

    @property
    def steps(self) -> Sequence[Step]:
        return self.model.steps

    def read(self, shard: list[CaseFeatures], guard: CrashGuard) -> Batch[None]:
        return Batch(None, shard)

    def reduce(self, name: str, batch: Batch[None]) -> _ShardResult:
        scored = self.model.decide(batch.features)
        return graded_paragraphs(self.model, scored), count_replies(result.signals for result in scored)
