"""Let a fit that holds no GPU have one for just as long as its encoders run."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field

import ray

from entail_core.errors import EntailError
from entail_core.methods.base import Training
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.engine.tasks import result_of
from entail_core.signals.base import CaseColumns, CaseFeatures, Columns, Signal, Step, chain, compute, in_batches


@dataclass(frozen=True)
class TrainingWithGpu(Training):
    """Computes the signals that use an encoder in a task of their own, and all others in this process."""

    pool: Pool = field(kw_only=True)

    def pairs(self, signals: Sequence[Signal]) -> list[CaseColumns]:
        self._encode(signals, [*self.core, *self.development])
        return super().pairs(signals)

    def core_pairs(self, signals: Sequence[Signal]) -> list[CaseColumns]:
        self._encode(signals, self.core)
        return super().core_pairs(signals)

    def development_pairs(self, signals: Sequence[Signal]) -> list[CaseColumns]:
        self._encode(signals, self.development)
        return super().development_pairs(signals)

    def _encode(self, signals: Sequence[Signal], cases: Sequence[CaseFeatures]) -> None:
        steps = chain(signals)
        positions = [
            position
            for position, step in enumerate(steps)
            if step.signal.uses_encoder and any(step.key not in features.results for features in cases)
        ]
        if not positions:
            return
        first, last = positions[0], positions[-1]
        Training(cases).pairs(signals[:first])
        task = _compute_on_gpu.options(num_cpus=self.pool.cpus_each)
        results = result_of(task.remote(steps[first : last + 1], pickle.dumps(cases)))
        for features, new_results in zip(cases, results, strict=True):
            features.results.update(new_results)


# With `max_calls`, the process ends after the task. That alone gives the GPU's memory back.
@ray.remote(num_gpus=1, max_calls=1)
def _compute_on_gpu(steps: Sequence[Step], pickled_cases: bytes) -> list[dict[str, Columns]] | EntailError:
    cases: list[CaseFeatures] = pickle.loads(pickled_cases)
    try:
        for batch in in_batches(cases):
            compute(steps, batch)
    except EntailError as error:
        return error
    return [{step.key: features.results[step.key] for step in steps} for features in cases]
