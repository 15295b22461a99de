"""The files in cluster/ and jobs/."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import ray
import yaml

from entail_core import __version__

ROOT = Path(__file__).parent.parent
KUBERNETES = "1.33"


def documents(name):
    return list(yaml.safe_load_all((ROOT / "cluster" / name).read_text()))


def test_the_runtime_environment_has_the_projects_dependencies():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (environment,) = documents("runtime-env.yaml")
    assert ray.runtime_env.RuntimeEnv(**environment).pip_config()["packages"] == [
        each for each in wanted if not each.startswith(("ray", "torch"))
    ]


def test_the_launcher_file_fits_rays_schema_and_stays_private():
    (config,) = documents("launcher.yaml")
    jsonschema.validate(config, json.loads((Path(ray.__file__).parent / "autoscaler/ray-schema.json").read_text()))
    head, worker = (config[f"{kind}_start_ray_commands"][-1] for kind in ("head", "worker"))
    assert "--dashboard-host=127.0.0.1" in head
    assert all(command.startswith("RAY_AUTH_MODE=token") for command in (head, worker))
    kinds = config["available_node_types"]
    assert (kinds["head"]["resources"], kinds["gpu"]["min_workers"]) == ({"CPU": 0}, 0)


def closed(required, **properties):
    return {"type": "object", "additionalProperties": False, "required": required.split(), "properties": properties}


def test_the_ray_job_fits_its_schemas_and_stays_private():
    """No package carries KubeRay's schema, so the part that we use is written out from its API reference."""
    text, number, flag = ({"type": kind} for kind in ("string", "integer", "boolean"))
    group = {"rayStartParams": {"additionalProperties": text}, "template": {"type": "object"}}
    worker = closed(
        "groupName template", groupName=text, replicas=number, minReplicas=number, maxReplicas=number, **group
    )
    spec = closed(
        "entrypoint rayClusterSpec",
        entrypoint=text,
        shutdownAfterJobFinishes=flag,
        **dict.fromkeys(["ttlSecondsAfterFinished", "backoffLimit", "activeDeadlineSeconds"], number),
        rayClusterSpec=closed(
            "headGroupSpec rayVersion authOptions",
            rayVersion=text,
            authOptions=closed("mode", mode={"const": "token"}),
            enableInTreeAutoscaling=flag,
            headGroupSpec=closed(
                "template", serviceType={"const": "ClusterIP"}, enableIngress={"const": False}, **group
            ),
            workerGroupSpecs={"type": "array", "items": worker},
        ),
    )
    (job,) = documents("rayjob.yaml")
    kind = {"apiVersion": {"const": "ray.io/v1"}, "kind": {"const": "RayJob"}}
    jsonschema.validate(job, closed("apiVersion kind metadata spec", **kind, metadata={"type": "object"}, spec=spec))
    cluster = job["spec"]["rayClusterSpec"]
    head, (workers,) = cluster["headGroupSpec"], cluster["workerGroupSpecs"]
    for each in (head, workers):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ray"}, **each["template"]}
        kubernetes_validate.validate(pod, KUBERNETES, strict=True)
    assert f"ray=={cluster['rayVersion']}" in (ROOT / "constraints.txt").read_text().split()
    assert head["template"]["spec"]["containers"][0]["env"] == [
        {"name": "ENTAIL_GPUS", "value": str(workers["maxReplicas"])}
    ]


def test_the_schedule_fits_kubernetes_schemas():
    checked = [kubernetes_validate.validate(each, KUBERNETES, strict=True) for each in documents("nightly.yaml")]
    assert checked == [KUBERNETES] * 4


def test_the_image_is_made_of_files_that_exist_and_has_one_name():
    copied = [
        name
        for line in re.findall(r"(?m)^COPY (.*) \S+$", (ROOT / "cluster/Dockerfile").read_text())
        for name in line.split()
    ]
    assert "jobs" in copied
    assert all((ROOT / name).exists() for name in copied)
    texts = "".join(file.read_text() for file in (ROOT / "cluster").iterdir())
    assert set(re.findall(r"REGISTRY/entail:(\S+)", texts)) == {__version__}


@pytest.mark.parametrize("job", ["score", "link", "mine", "train", "crossval", "evaluate", "report"])
def test_each_job_has_an_entry_point(job):
    shown = subprocess.check_output([sys.executable, f"jobs/{job}.py", "--help"], cwd=ROOT, text=True)
    assert shown.startswith(f"Usage: entail {job} ")
