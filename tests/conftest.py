import os
import shutil
import subprocess
import sys
from pathlib import Path

os.environ.pop("RAY_ADDRESS", None)  # Tests never attach to a developer's cluster.
# Two test files share the cores. Ray's workers would starve at their low priority, and torch's idle threads would spin.
os.environ.update({"RAY_worker_niceness": "0", "OMP_WAIT_POLICY": "PASSIVE"})

import pytest
from click.testing import CliRunner
from hypothesis import settings

import entail_core.pipelines  # noqa: F401  Before anything can import Ray.
from entail_core import load_model
from entail_core.cli import main
from tests.models import tiny_model
from tests.services import STORE_SETTINGS, Store, kill_tree

os.environ.update(STORE_SETTINGS)  # No test reaches a developer's own store.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"local_ray", "cluster", "store", "browser"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def example_plugin(tmp_path_factory):
    """A folder that pip has installed examples/plugin into."""
    site = tmp_path_factory.mktemp("site")
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]
    source = Path(__file__).parents[1] / "examples/plugin"
    subprocess.check_call([sys.executable, "-m", "pip", "install", *offline, "--target", site, source])
    return site


@pytest.fixture(scope="session")
def default_model():
    return load_model()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return str(tiny_model(tmp_path_factory.mktemp("tiny")))


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    program = shutil.which("weed") or shutil.which("weed", path=Path(sys.prefix, "seaweedfs/bin"))
    if not program:
        pytest.skip("SeaweedFS is not installed: `make test` gets it where micromamba is at hand")
    server = Store(program, tmp_path_factory.mktemp("store"))
    server.start()
    try:
        server.wait_until_ready()
        yield server
    finally:
        kill_tree(server.process)


@pytest.fixture(scope="module")
def local_ray():
    """One embedded Ray for a module's jobs, with room for two of anything."""
    from entail_core.pipelines.engine.session import ray_session

    with ray_session(cpus=2):
        yield


@pytest.fixture(scope="session")
def entail():
    """Runs the command in this process. An exception that would be a traceback fails the test."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
