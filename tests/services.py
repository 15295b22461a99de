"""A real Ray cluster and a real object store, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from pyarrow import fs

from entail_core.pipelines.engine.session import PRIVATE_SETTINGS, private_home

ROOT = Path(__file__).parent.parent
RAY = Path(sys.executable).with_name("ray")
# Invented credentials and a region, so that no client goes looking for any.
STORE_SETTINGS = {
    "AWS_ACCESS_KEY_ID": "invented",
    "AWS_SECRET_ACCESS_KEY": "invented-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def free_ports(count):
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


def wait_for(condition, seconds=180, what=lambda: "it did not happen in time"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, what()
        time.sleep(0.02)
    return result


def kill_tree(*processes):
    family = set(processes)
    for process in processes:
        with suppress(psutil.Error):
            family.update(process.children(recursive=True))
    for each in family:
        with suppress(psutil.Error):
            each.kill()
    psutil.wait_procs(family, timeout=1)


class Store:
    """SeaweedFS, with one bucket."""

    def __init__(self, program, folder):
        names = ["master", "volume", "filer", "s3"]
        ports = free_ports(8)
        self.port, self.folder, self.process = ports[3], folder, None
        keys = {"accessKey": STORE_SETTINGS["AWS_ACCESS_KEY_ID"], "secretKey": STORE_SETTINGS["AWS_SECRET_ACCESS_KEY"]}
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self._command = [
            *(program, "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=512", "-volume.max=30", "-volume.minFreeSpace=1MiB"),
            *("-s3", "-s3.port.iceberg=0", f"-s3.config={folder / 's3.json'}"),
            *(f"-{name}.port={port}" for name, port in zip(names, ports, strict=False)),
            *(f"-{name}.port.grpc={port}" for name, port in zip(names, ports[4:], strict=True)),
        ]

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = psutil.Popen(self._command, cwd=self.folder, stdout=log, stderr=log)

    def wait_until_ready(self):
        def takes_a_file():
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                store, _ = fs.FileSystem.from_uri(self.uri("") + "&allow_bucket_creation=true")
                store.create_dir("bucket")
                with store.open_output_stream("bucket/ready") as stream:
                    return stream.write(b"yes")
            return False

        wait_for(takes_a_file, what=lambda: (self.folder / "log").read_text()[-2000:])

    def uri(self, path, port=None):
        return f"s3://bucket/{path}?endpoint_override=127.0.0.1:{port or self.port}&scheme=http&region=us-east-1"


class Cluster:
    """A head that runs no tasks, and worker nodes that have one logical GPU each."""

    def __init__(self, home):
        self.home, self.workers = Path(home), 0
        (self.dashboard,) = free_ports(1)
        self.environment = os.environ | PRIVATE_SETTINGS | {"HOME": home, "RAY_AUTH_TOKEN": os.urandom(32).hex()}
        self.environment["HF_HOME"] = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        # Or a job could attach to another Ray on this machine.
        self.environment |= {"RAY_TMPDIR": home, "RAY_AUTH_MODE": "token"}
        # A node that has been killed is given up in seconds.
        self.environment |= {"RAY_health_check_period_ms": "1000", "RAY_health_check_failure_threshold": "3"}

        command = [sys.executable, "-m", "tests.cluster_nodes", str(self.dashboard)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = psutil.Popen(command, cwd=ROOT, env=self.environment, **pipes)
        self.started = {self.process}

    def wait(self):
        assert "done\n" in iter(self.process.stdout.readline, ""), "the cluster's process has ended"
        self.started |= set(self.process.children(recursive=True))

    def scale_to(self, workers):
        """A node is removed as a preempted one is, without warning."""
        while self.workers != workers:
            self.started |= set(self.process.children(recursive=True))
            print("add" if self.workers < workers else "remove", file=self.process.stdin, flush=True)
            self.workers += 1 if self.workers < workers else -1
            self.wait()

    def submit(self, job, *arguments, **settings):
        return self.submit_python(f"jobs/{job}.py", *arguments, **settings)

    def submit_python(self, *arguments, **settings):
        """Starts the real `ray job submit`."""
        command = [RAY, "job", "submit", f"--address=http://127.0.0.1:{self.dashboard}", "--working-dir", "."]
        command += ["--runtime-env-json", json.dumps({"env_vars": settings})] if settings else []
        command += ["--", sys.executable, *map(str, arguments)]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=ROOT, env=self.environment, **output)


@contextmanager
def running_cluster():
    with private_home() as home:
        cluster = Cluster(home)
        try:
            cluster.wait()
            yield cluster
        finally:
            kill_tree(*cluster.started)


def finished(job, status=0):
    output = job.communicate(timeout=400)[0]
    assert job.returncode == status, output
    return output
