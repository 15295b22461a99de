"""What the cluster has or can grow to, and whether its workers can do this job."""

import os
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import ray
import yaml
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from entail_core import entry_points
from entail_core.entry_points import Group
from entail_core.errors import PluginError, SettingError
from entail_core.storage.location import Location

_DEFAULT_WAIT_SECONDS = 1_800
_JOB_WORKING_FOLDER = "/runtime_resources/working_dir_files/"
"""Part of the path of the temporary copy that Ray makes of a submitted job's working folder."""
_NODE_ID_CHARACTERS = 8


class Capacity(NamedTuple):
    cpus: int
    gpus: int
    smallest_node_cpus: int


class _NodeReport(NamedTuple):
    """What a node lacks for the job."""

    unseen_paths: list[str]
    missing_packages: list[str | None]
    """The plugins' packages that the node does not have in the driver's version."""


def capacity() -> Capacity:
    """The cluster's resources, including the nodes that an autoscaler may add, where those can be known."""
    live_nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    live_cpus = int(sum(node.get("CPU", 0) for node in live_nodes))
    live_gpus = int(sum(node.get("GPU", 0) for node in live_nodes))
    smallest_node_cpus = min((int(node["CPU"]) for node in live_nodes if node.get("CPU", 0) >= 1), default=1)

    if not is_attached():
        return Capacity(max(1, live_cpus), min(live_gpus, gpu_setting(live_gpus)), smallest_node_cpus)

    node_types = _launcher_node_types()
    planned_cpus = int(sum(count * resources.get("CPU", 0) for count, resources in node_types))
    planned_gpus = int(sum(count * resources.get("GPU", 0) for count, resources in node_types))
    gpus = gpu_setting(max(live_gpus, planned_gpus))
    # GPU nodes that are still to come are taken to be like those that are up.
    cpus_per_gpu = min((node.get("CPU", 0) / node["GPU"] for node in live_nodes if node.get("GPU")), default=1)
    cpus = max(1, live_cpus, planned_cpus, int(cpus_per_gpu * gpus))
    return Capacity(cpus, gpus, smallest_node_cpus)


def gpu_setting(default: int) -> int:
    """The most GPUs that the job may use."""
    return _whole_number_setting("ENTAIL_GPUS", default)


def is_attached() -> bool:
    """Whether this process uses an existing cluster, rather than a Ray of its own."""
    return bool(os.environ.get("RAY_ADDRESS"))


def wait_seconds() -> float:
    """How long to wait for a node, or for any shard to finish."""
    return _whole_number_setting("ENTAIL_WAIT", _DEFAULT_WAIT_SECONDS)


def this_worker() -> str:
    """A short name for this process's node and GPUs, such as `1a2b3c4d/gpu0`."""
    context = ray.get_runtime_context()
    node = context.get_node_id()[:_NODE_ID_CHARACTERS]
    gpu_ids = context.get_accelerator_ids().get("GPU", ())
    return node + "".join(f"/gpu{gpu_id}" for gpu_id in gpu_ids)


def require_workers(out: Location, inputs: Sequence[Location | None], encodes: bool) -> None:
    """Wait for the first worker, and fail unless every node sees the local paths and has the plugins in use."""
    if not is_attached():
        return
    if out.uri is None and _JOB_WORKING_FOLDER in out.path:
        raise SettingError(
            f"{out} lies in the job's copy of the working folder, which Ray deletes: give a URI as --out"
        )
    # A node may have a folder of the same name. Only a new file shows that it is the same folder.
    probe = out / f".entail-probe-{uuid.uuid4().hex}"
    local_paths = [location.path for location in (*inputs, probe) if location and location.uri is None]
    plugins = {plugin: entry_points.package_offering(*plugin) for plugin in entry_points.in_use}
    gpus = min(1, capacity().gpus) if encodes else 0
    probe.write(b"")
    try:
        reports = _inspect_nodes(local_paths, plugins, gpus)
    finally:
        probe.delete_file()

    if missing := [package for report in reports for package in report.missing_packages]:
        raise PluginError(
            f"a worker lacks the plugin {missing[0]}: add it to the image, or to the job's runtime environment"
        )
    if unseen := [path for report in reports for path in report.unseen_paths]:
        raise SettingError(
            f"a worker cannot see {out if unseen[0] == probe.path else unseen[0]}: "
            "give a URI such as s3://bucket/folder, or a folder that every node mounts"
        )


def _inspect_nodes(paths: list[str], plugins: dict[tuple[Group, str], str | None], gpus: int) -> list[_NodeReport]:
    """Wait until some node can run a task with this many GPUs. Then inspect every node that has CPUs."""
    first_inspection = _inspect_node.options(num_cpus=0.1, num_gpus=gpus).remote(paths, plugins)
    ready, _ = ray.wait([first_inspection], timeout=wait_seconds())
    if not ready:
        ray.cancel(first_inspection)
        raise SettingError(
            f"no node with a free {'GPU' if gpus else 'CPU'} came in {wait_seconds():.0f} seconds: "
            "check the autoscaler and ENTAIL_GPUS, or raise ENTAIL_WAIT"
        )
    inspections = [first_inspection]
    if paths or plugins:
        for node in ray.nodes():
            if node["Alive"] and node["Resources"].get("CPU"):
                on_node = NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
                task = _inspect_node.options(num_cpus=0, scheduling_strategy=on_node)
                inspections.append(task.remote(paths, plugins))
    return ray.get(inspections, timeout=wait_seconds())


@ray.remote
def _inspect_node(paths: list[str], plugins: dict[tuple[Group, str], str | None]) -> _NodeReport:
    unseen = [path for path in paths if not os.path.exists(path)]
    missing = [package for plugin, package in plugins.items() if entry_points.package_offering(*plugin) != package]
    return _NodeReport(unseen, missing)


def _launcher_node_types() -> list[tuple[int, dict[str, float]]]:
    """For each type of node that the autoscaler may start: how many at most, and the resources of one.

    Ray's cluster launcher leaves its configuration on the head node. KubeRay does not, so it needs ENTAIL_GPUS.
    """
    file = Path.home() / "ray_bootstrap_config.yaml"
    if not file.exists():
        return []
    config = yaml.safe_load(file.read_bytes()) or {}
    default_count = config.get("max_workers", 0)
    return [
        (node_type.get("max_workers", default_count), node_type.get("resources") or {})
        for node_type in config.get("available_node_types", {}).values()
    ]


def _whole_number_setting(name: str, default: int) -> int:
    text = os.environ.get(name)
    if text and not text.isdecimal():
        raise SettingError(f"{name} must be a whole number, not {text!r}")
    return int(text) if text else default
