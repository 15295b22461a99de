"""Small jobs that show where their work ran. `python -m tests.faults.probes KIND FOLDER` runs one on a cluster."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import ray

from entail_core.encoder.spec import FineTuneSpec
from entail_core.errors import EntailError
from entail_core.evaluation.folds import Fold
from entail_core.methods.bm25 import Baseline
from entail_core.pipelines.engine.executor import ShardExecutor
from entail_core.pipelines.engine.job import Batch, Job
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.engine.session import ray_session
from entail_core.pipelines.steps.fitting import Fitter
from entail_core.signals.base import CaseFeatures, CaseSignal, chain
from entail_core.storage.location import Location
from tests.invented import many_cases
from tests.services import wait_for

SHARDS = 32
"""More than the two batches of eight that the first GPU actor takes at once."""


class CountsGpus(CaseSignal):
    """Gives the number of GPUs that its process holds."""

    kind: str = "counts_gpus"
    column: str

    @property
    def gives(self):
        return (self.column,)

    def compute_case(self, case, columns):
        return {self.column: np.full(len(case.paragraphs), len(ray.get_gpu_ids()))}


class EncoderCountsGpus(CountsGpus):
    kind: str = "encoder_counts_gpus"
    uses_encoder: ClassVar[bool] = True


class RecordsGpus(Baseline):
    """Its fit returns the number of GPUs that each part of it held."""

    def fit(self, training):
        signals = [CountsGpus(column="before"), EncoderCountsGpus(column="encoder"), CountsGpus(column="after")]
        _, columns = training.pairs(signals)[-1]
        return {"fit": len(ray.get_gpu_ids())} | {name: int(values[0]) for name, values in columns.items()}


class WaitsForASecondNode(CaseSignal):
    """Leaves a file for its node, with the GPUs that it can see."""

    kind: str = "waits"
    folder: Path

    @property
    def gives(self):
        return ()

    def compute_case(self, case, columns):
        self.folder.mkdir(exist_ok=True)
        node = ray.get_runtime_context().get_node_id()
        (self.folder / node).write_text(os.environ.get("CUDA_VISIBLE_DEVICES", "all"))
        try:
            wait_for(lambda: len(os.listdir(self.folder)) == 2, seconds=120)
        except AssertionError:
            # Any other error is retried, and the retry could reach the second node.
            raise EntailError("no work began on a second node") from None
        return {}


class EncoderWaitsForASecondNode(WaitsForASecondNode):
    uses_encoder: ClassVar[bool] = True


@dataclass(frozen=True)
class OneSignal(Job):
    signal: CaseSignal
    result_type: ClassVar = int

    @property
    def steps(self):
        return chain([self.signal])

    def read(self, shard, guard):
        return Batch(None, [CaseFeatures(shard)])

    def reduce(self, name, batch):
        return len(batch.features)


class TooLargeForTheSecondWorker(FineTuneSpec):
    def __getattribute__(self, name):
        if name == "truncates" and is_second_worker():
            import torch

            raise torch.OutOfMemoryError("an invented lack of memory")
        return super().__getattribute__(name)


def is_second_worker():
    from torch import distributed

    return distributed.is_initialized() and distributed.get_rank() == 1


def main(kind, folder):
    cases = many_cases(SHARDS)
    with ray_session():
        if kind == "fit":
            fitter = Fitter(list(map(CaseFeatures, cases)), Pool.plan_training(workers=1, jobs=1)[0])
            (gpus,), _ = fitter.fit([RecordsGpus(name="bm25")], Fold(0, [0], [1], []), Location.of(folder))
            Path(folder, "gpus.json").write_text(json.dumps(gpus))
        else:
            signal = WaitsForASecondNode if kind == "tasks" else EncoderWaitsForASecondNode
            job = OneSignal(Location.of(folder), signal(folder=Path(folder, "nodes")))
            assert len(list(ShardExecutor(job, ((case.case_id, case) for case in cases)))) == SHARDS


if __name__ == "__main__":
    # By this name, because workers cannot import classes from `__main__`.
    from tests.faults import probes

    probes.main(*sys.argv[1:])
