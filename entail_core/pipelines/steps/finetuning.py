"""Fine-tune one encoder on Ray Train."""

import json
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import ray.train
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.spec import TRAINING_LOG_FILE, FineTuneSpec
from entail_core.errors import ModelError, first_line
from entail_core.pipelines.engine.cluster import is_attached, this_worker
from entail_core.pipelines.engine.resources import Pool
from entail_core.storage.digest import digest
from entail_core.storage.location import Location

_FAILURES_ALLOWED = 10
"""Preempted nodes count as failures. A `ModelError` is not retried, as it would only happen again."""


@dataclass(frozen=True)
class _WorkerSettings:
    spec: "ray.ObjectRef[FineTuneSpec]"
    error_file: Location
    """Where a worker leaves the message of a `ModelError`. Workers that find it do not train again."""
    threads: int
    uses_file_rendezvous: bool


def fine_tune(spec: FineTuneSpec, storage: Location, pool: Pool) -> tuple[Checkpoint, dict[str, Any]]:
    """The fine-tuned encoder, which lies under `storage`, and its training log.

    A call with the same spec resumes from the last checkpoint.
    """
    name = digest(spec.fingerprint, pool.size)
    marker = storage / f"{name}.done"
    if not marker.exists():
        marker.write(_train(spec, storage, name, pool).encode())
    folder = storage / name / marker.read().decode()
    return Checkpoint.find(folder), json.loads((folder / TRAINING_LOG_FILE).read())


def _train(spec: FineTuneSpec, storage: Location, name: str, pool: Pool) -> str:
    """Run the fine-tuning, and return the name of its last checkpoint."""
    # A cluster that has one node now may have more by the time that the workers start.
    one_machine = pool.size == 1 or (not is_attached() and len(ray.nodes()) == 1)
    error_file = storage / f"{name}.fault"
    error_file.delete_file()
    settings = _WorkerSettings(
        ray.put(spec), error_file, pool.threads_each, uses_file_rendezvous=one_machine and pool.size > 1
    )
    resources = {"CPU": pool.cpus_each}
    if pool.gpus_each:
        resources["GPU"] = 1
    trainer = TorchTrainer(
        _worker_loop,
        train_loop_config={"settings": settings},
        torch_config=_WithoutTcpStore() if one_machine else TorchConfig(),
        scaling_config=ray.train.ScalingConfig(
            num_workers=pool.size,
            use_gpu=bool(pool.gpus_each),
            resources_per_worker=resources,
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
        raise ModelError(f"fine-tuning {spec.checkpoint.name} failed: {first_line(cause)}") from error
    if error_file.exists():
        raise ModelError(error_file.read().decode())
    assert result.checkpoint
    return Path(result.checkpoint.path).name


class _OneMachineBackend(Backend):
    share_cuda_visible_devices = True
    """As Ray's own torch backend has it. NCCL needs to see the other workers' GPUs to reach them directly."""


class _WithoutTcpStore(TorchConfig):
    """torch's usual rendezvous listens on every network interface. Workers on one machine meet in a file instead."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _OneMachineBackend


def _worker_loop(config: dict[str, Any]) -> None:
    import torch

    settings: _WorkerSettings = config["settings"]
    if settings.error_file.exists():
        return
    try:
        _train_on_worker(settings)
    except (ModelError, torch.OutOfMemoryError) as error:
        message = str(error)
        if isinstance(error, torch.OutOfMemoryError):
            message = f"the GPU has too little memory to fine-tune this model: {first_line(error)}"
        settings.error_file.write(message.encode(errors="replace"))
        # The others wait for this worker's gradient. Only an exception makes Ray Train stop them.
        if ray.train.get_context().get_world_size() > 1:
            raise


def _train_on_worker(settings: _WorkerSettings) -> None:
    import torch
    from ray.train.torch import get_device

    from entail_core.encoder.finetune import Trainer
    from entail_core.encoder.hardware import best_device

    torch.set_num_threads(settings.threads)
    context = ray.train.get_context()
    granted = get_device()
    if granted.type == "cuda" and torch.cuda.is_available():
        torch.cuda.set_device(granted)  # The workers of a node see each other's GPUs.
    device = granted if best_device().type == "cuda" else torch.device("cpu")
    if settings.uses_file_rendezvous:
        _rendezvous_in_a_file("nccl" if device.type == "cuda" else "gloo")
    trainer = Trainer(ray.get(settings.spec), device)
    if latest := ray.train.get_checkpoint():
        with latest.as_directory() as folder:
            trainer.resume(Path(folder))
    trainer.log.workers.append(this_worker())

    def report() -> None:
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = None
            if context.get_world_rank() == 0:
                trainer.save(Path(folder))
                checkpoint = ray.train.Checkpoint.from_directory(folder)
            ray.train.report({"steps": trainer.log.steps}, checkpoint)

    trainer.run(report)


def _rendezvous_in_a_file(backend: str) -> None:
    import torch.distributed
    from ray.train.collective import broadcast_from_rank_zero

    context = ray.train.get_context()
    path = broadcast_from_rank_zero(Path(tempfile.gettempdir(), f"entail-{uuid.uuid4().hex}").as_uri())
    torch.distributed.init_process_group(
        backend, path, rank=context.get_world_rank(), world_size=context.get_world_size()
    )
