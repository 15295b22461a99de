"""The files in cluster/ and jobs/."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import ray
import yaml
from packaging.requirements import Requirement
from ray.scripts.scripts import start as ray_start

from entail_core import __version__
from entail_core.cli.link import link
from entail_core.encoder import checkpoint
from entail_core.methods.ready import find_encoder
from entail_core.signals.contradiction import shipped_contradiction

ROOT = Path(__file__).parent.parent
KUBERNETES = "1.33"


def documents(name):
    return list(yaml.safe_load_all((ROOT / "cluster" / name).read_text()))


def test_the_runtime_environment_adds_all_that_an_image_with_ray_and_torch_lacks():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    wanted = {requirement.name: requirement for requirement in map(Requirement, dependencies)}
    (environment,) = documents("runtime-env.yaml")
    packages = ray.runtime_env.RuntimeEnv(**environment).pip_config()["packages"]
    listed = {requirement.name: requirement for requirement in map(Requirement, packages)}
    listed_ray = listed.pop("ray")
    assert listed_ray.extras == wanted.pop("ray").extras - {"default"}
    assert not listed_ray.specifier, "pip could replace the cluster's Ray"
    del wanted["torch"]
    assert listed == wanted


def test_the_launcher_file_fits_rays_schema_and_stays_private():
    (config,) = documents("launcher.yaml")
    jsonschema.validate(config, json.loads((Path(ray.__file__).parent / "autoscaler/ray-schema.json").read_text()))
    head, worker = (config[f"{kind}_start_ray_commands"][-1] for kind in ("head", "worker"))
    assert "--dashboard-host=127.0.0.1" in head
    assert all(command.startswith("RAY_AUTH_MODE=token") for command in (head, worker))
    kinds = config["available_node_types"]
    assert (kinds["head"]["resources"], kinds["gpu"]["min_workers"]) == ({"CPU": 0}, 0)


def test_the_launchers_nodes_do_not_rely_on_rays_defaults():
    """Ray's default AMI is too old for torch's CUDA, and it gives workers no role with which to reach the bucket."""
    (config,) = documents("launcher.yaml")
    manual = (ROOT / "docs/clusters.md").read_text()
    for node_type in config["available_node_types"].values():
        node = node_type["node_config"]
        assert f"`{node['ImageId']}`" in manual
        assert f"`{node['IamInstanceProfile']['Name']}`" in manual


def test_the_image_has_what_the_launcher_and_triton_look_for():
    dockerfile = (ROOT / "cluster/Dockerfile").read_text()
    (packages,) = re.findall(r"apt-get install (.*)", dockerfile)
    assert {"openssh-client", "rsync", "gcc", "libc6-dev"} <= set(packages.split())
    (user,) = re.findall(r"useradd .* (\w+)\n", dockerfile)
    assert f"ENV HOME=/home/{user}\n" in dockerfile


def test_the_image_fetches_both_of_the_default_models(monkeypatch):
    dockerfile = (ROOT / "cluster/Dockerfile").read_text().replace("\\\n", "")
    fetched = set()
    hub_folder = checkpoint._hub_folder
    monkeypatch.setattr(checkpoint, "_hub_folder", lambda name, *rest: fetched.add(name) or hub_folder(name, *rest))
    for program in re.findall(r'(?m)^RUN python -c "(.*)"$', dockerfile):
        exec(program, {})
    monkeypatch.undo()
    assert fetched == {find_encoder("default").name, shipped_contradiction().hub_name}


def test_the_ray_job_has_valid_pods_and_stays_private():
    """No Python package carries KubeRay's schema, so only the pods are checked against one."""
    (job,) = documents("rayjob.yaml")
    cluster = job["spec"]["rayClusterSpec"]
    head, (workers,) = cluster["headGroupSpec"], cluster["workerGroupSpecs"]
    for group in (head, workers):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ray"}, **group["template"]}
        kubernetes_validate.validate(pod, KUBERNETES, strict=True)
    assert cluster["authOptions"] == {"mode": "token"}
    assert (head["serviceType"], head["enableIngress"]) == ("ClusterIP", False)
    assert set(head["rayStartParams"]) <= {option.name.replace("_", "-") for option in ray_start.params}
    assert f"ray=={cluster['rayVersion']}" in (ROOT / "constraints.txt").read_text().split()
    assert head["template"]["spec"]["containers"][0]["env"] == [
        {"name": "ENTAIL_GPUS", "value": str(workers["maxReplicas"])}
    ]


def test_the_ray_jobs_entry_point_is_a_command_that_link_accepts():
    (job,) = documents("rayjob.yaml")
    _, script, *arguments = shlex.split(job["spec"]["entrypoint"])
    assert script == "/opt/entail/jobs/link.py"
    assert link.make_context("link", arguments).params["exit_zero"]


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


@pytest.mark.parametrize("job", ["score", "link", "mine", "train", "crossval", "evaluate", "fuse", "report"])
def test_each_job_has_an_entry_point(job):
    shown = subprocess.check_output([sys.executable, f"jobs/{job}.py", "--help"], cwd=ROOT, text=True)
    assert shown.startswith(f"Usage: entail {job} ")
