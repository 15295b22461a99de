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

_PATIENCE_SECONDS = 1_800
_JOB_COPY = "/runtime_resources/working_dir_files/"


class Capacity(NamedTuple):
    cpus: int
    gpus: int
    smallest_node: int
    """In CPUs."""


def capacity() -> Capacity:
    """Counts the nodes that an autoscaler may add, where that can be known."""
    now = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    cpus, gpus = (int(sum(node.get(kind, 0) for node in now)) for kind in ("CPU", "GPU"))
    planned = _launcher_nodes() if is_attached() else []
    most_cpus, most_gpus = (sum(count * node.get(kind, 0) for count, node in planned) for kind in ("CPU", "GPU"))
    most_gpus = int(_setting("ENTAIL_GPUS", max(gpus, most_gpus))) if is_attached() else gpus
    smallest = min((int(node["CPU"]) for node in now if node.get("CPU", 0) >= 1), default=1)
    return Capacity(max(1, cpus, int(most_cpus), 2 * most_gpus * (most_gpus > gpus)), most_gpus, smallest)


def is_attached() -> bool:
    return bool(os.environ.get("RAY_ADDRESS"))


def wait_seconds() -> float:
    """How long to wait for a node, or for any shard to finish."""
    return _setting("ENTAIL_WAIT", _PATIENCE_SECONDS)


def this_worker() -> str:
    context = ray.get_runtime_context()
    return "/gpu".join([context.get_node_id()[:8], *map(str, context.get_accelerator_ids().get("GPU", ()))])


def require_workers(out: Location, inputs: Sequence[Location | None], encodes: bool) -> None:
    """Wait for the first worker, and fail unless every node sees the local paths and has the plugins in use."""
    if not is_attached():
        return
    if out.uri is None and _JOB_COPY in out.path:
        raise SettingError(
            f"{out} lies in the job's copy of the working folder, which Ray deletes: give a URI as --out"
        )
    probe = out / f".entail-probe-{uuid.uuid4().hex}"
    local = [place for place in inputs if place and place.uri is None]
    paths = [place.path for place in local] + [probe.path] * (out.uri is None)
    plugins = {plugin: entry_points.package_offering(*plugin) for plugin in entry_points.in_use}
    gpus = min(1, capacity().gpus) if encodes else 0
    probe.write(b"")
    try:
        looks = [_inspect_node.options(num_cpus=0.1, num_gpus=gpus).remote(paths, plugins)]
        if not ray.wait(looks, timeout=wait_seconds())[0]:
            ray.cancel(looks[0])
            raise SettingError(
                f"no node with a free {'GPU' if gpus else 'CPU'} came in {wait_seconds():.0f} seconds: "
                "check the autoscaler and ENTAIL_GPUS, or raise ENTAIL_WAIT"
            )
        for node in ray.nodes():
            if (paths or plugins) and node["Alive"] and node["Resources"].get("CPU"):
                there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
                looks.append(_inspect_node.options(num_cpus=0, scheduling_strategy=there).remote(paths, plugins))
        reports = ray.get(looks, timeout=wait_seconds())
    finally:
        probe.delete_file()
    if lacking := [package for _, packages in reports for package in packages]:
        raise PluginError(
            f"a worker lacks the plugin {lacking[0]}: add it to the image, or to the job's runtime environment"
        )
    if unseen := [path for paths, _ in reports for path in paths]:
        raise SettingError(
            f"a worker cannot see {out if unseen[0] == probe.path else unseen[0]}: "
            "give a URI such as s3://bucket/folder, or a folder that every node mounts"
        )


@ray.remote
def _inspect_node(paths: list[str], plugins: dict[tuple[Group, str], str | None]) -> tuple[list[str], list[str | None]]:
    """The paths that this node cannot see, and the plugins' packages that it lacks in that version."""
    unseen = [path for path in paths if not os.path.exists(path)]
    lacking = [package for plugin, package in plugins.items() if entry_points.package_offering(*plugin) != package]
    return unseen, lacking


def _launcher_nodes() -> list[tuple[int, dict[str, float]]]:
    """Ray's cluster launcher leaves its configuration on the head. KubeRay does not, so there ENTAIL_GPUS tells."""
    file = Path.home() / "ray_bootstrap_config.yaml"
    config = (yaml.safe_load(file.read_bytes()) or {}) if file.exists() else {}
    return [
        (kind.get("max_workers", config.get("max_workers", 0)), kind.get("resources") or {})
        for kind in config.get("available_node_types", {}).values()
    ]


def _setting(name: str, default: float) -> float:
    text = os.environ.get(name)
    if text and not text.isdecimal():
        raise SettingError(f"{name} must be a whole number, not {text!r}")
    return int(text) if text else default
