"""Fine-tune one encoder on Ray Train."""

import json
import tempfile
import uuid
from pathlib import Path
from typing import Any

import ray
import ray.train
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.spec import HISTORY_FILE, FineTuneSpec
from entail_core.errors import ModelError, first_line
from entail_core.pipelines.engine.cluster import this_worker
from entail_core.pipelines.engine.resources import Pool
from entail_core.storage.digest import digest
from entail_core.storage.location import Location

_FAILURES_ALLOWED = 10
"""Preempted nodes count. A fault of the lesson itself ends the training at once."""


def fine_tune(lesson: FineTuneSpec, storage: Location, pool: Pool) -> tuple[Checkpoint, dict[str, Any]]:
    """The tuned encoder, which lies under `storage`, and its history. The same lesson resumes from its checkpoint."""
    name = digest(lesson.fingerprint, pool.size)
    marker = storage / f"{name}.done"
    if not marker.exists():
        marker.write(_train(lesson, storage, name, pool).encode())
    folder = storage / name / marker.read().decode()
    return Checkpoint.find(folder), json.loads((folder / HISTORY_FILE).read())


def _train(lesson: FineTuneSpec, storage: Location, name: str, pool: Pool) -> str:
    """Returns the last checkpoint's name."""
    one_machine = pool.size == 1 or len(ray.nodes()) == 1
    fault = storage / f"{name}.fault"
    fault.delete_file()
    trainer = TorchTrainer(
        _worker_loop,
        train_loop_config={
            "lesson": ray.put(lesson),
            "fault": fault,
            "threads": pool.threads_each,
            "meet_in_a_file": one_machine and pool.size > 1,
        },
        torch_config=_WithoutTcpStore() if one_machine else TorchConfig(),
        scaling_config=ray.train.ScalingConfig(
            num_workers=pool.size,
            use_gpu=bool(pool.gpus_each),
            resources_per_worker={"CPU": pool.cpus_each, **({"GPU": 1} if pool.gpus_each else {})},
        ),
        run_config=ray.train.RunConfig(
            name=name,
            storage_path=storage.path,
            storage_filesystem=storage.filesystem,
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            failure_config=ray.train.FailureConfig(max_failures=_FAILURES_ALLOWED),
        ),
    )
    try:
        result = trainer.fit()
    except ray.train.TrainingFailedError as error:
        failures = getattr(error, "worker_failures", {}).values()
        cause = next(iter(failures), error)
        raise ModelError(f"fine-tuning {lesson.checkpoint.name} failed: {first_line(cause)}") from error
    if fault.exists():
        raise ModelError(fault.read().decode())
    assert result.checkpoint
    return Path(result.checkpoint.path).name


class _WithoutTcpStore(TorchConfig):
    """torch's usual rendezvous listens on every network interface. Workers on one machine meet in a file instead."""

    @property
    def backend_cls(self) -> type[Backend]:
        return Backend


def _worker_loop(config: dict[str, Any]) -> None:
    try:
        _teach(config)
    except ModelError as error:
        config["fault"].write(str(error).encode(errors="replace"))


def _teach(config: dict[str, Any]) -> None:
    import torch
    from ray.train.torch import get_device

    from entail_core.encoder.finetune import Trainer

    torch.set_num_threads(config["threads"])
    context, device = ray.train.get_context(), get_device()
    device = device if torch.cuda.is_available() else torch.device("cpu")
    if config["meet_in_a_file"]:
        _meet_in_a_file("nccl" if device.type == "cuda" else "gloo")
    trainer = Trainer(ray.get(config["lesson"]), device)
    if latest := ray.train.get_checkpoint():
        with latest.as_directory() as folder:
            trainer.resume(Path(folder))
    trainer.history.workers.append(this_worker())

    def report() -> None:
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = None
            if context.get_world_rank() == 0:
                trainer.save(Path(folder))
                checkpoint = ray.train.Checkpoint.from_directory(folder)
            ray.train.report({"steps": trainer.history.steps}, checkpoint)

    trainer.run(report)


def _meet_in_a_file(backend: str) -> None:
    import torch.distributed
    from ray.train.collective import broadcast_from_rank_zero

    context = ray.train.get_context()
    path = broadcast_from_rank_zero(Path(tempfile.gettempdir(), f"entail-{uuid.uuid4().hex}").as_uri())
    torch.distributed.init_process_group(
        backend, path, rank=context.get_world_rank(), world_size=context.get_world_size()
    )
