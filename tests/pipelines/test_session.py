"""The real command in a process of its own. No test here starts Ray without the private settings."""

import ipaddress
import os
import pty
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.spec import Example, Sample, Tuning
from entail_core.errors import ModelError
from entail_core.pipelines.engine.resources import Pool
from entail_core.pipelines.steps.finetuning import fine_tune
from entail_core.storage.location import Location
from tests.faults.probes import TooLargeForTheSecondWorker
from tests.invented import EXAMPLES, case_rows, many_cases, write_jsonl

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
ENTAIL = [sys.executable, "-m", "entail_core"]


class Watched:
    """Runs a command, and notes its processes' sockets and settings for as long as it lives."""

    def __init__(self, *arguments):
        self.processes, self.addresses, self.environments, self.has_config = set(), set(), {}, set()
        self.listeners = 0
        self.folder_modes = {}
        command = psutil.Popen([*ENTAIL, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        while command.poll() is None:
            with suppress(psutil.Error):
                for process in [command, *command.children(recursive=True)]:
                    self._look_at(process)
            time.sleep(0.5)
        self.output = command.stdout.read().decode()
        assert command.returncode == 0, self.output

    def _look_at(self, process):
        with suppress(psutil.Error, FileNotFoundError):
            self.processes.add(process)
            for connection in process.net_connections("inet"):
                self.listeners += connection.status == psutil.CONN_LISTEN
                self.addresses |= {end.ip for end in (connection.laddr, connection.raddr) if end}
            for name in ("gcs_server", "raylet", "dashboard.py"):
                if any(Path(part).name == name for part in process.cmdline()[:3]) and process.environ():
                    self.environments[name] = process.environ()
                    for session in re.findall(r"--session_dir=(\S+)", " ".join(process.cmdline())):
                        folder = Path(session).parents[1]
                        self.folder_modes.setdefault(folder, folder.stat().st_mode & 0o777)
                    self.has_config.add(Path(process.environ()["HOME"], "ray_bootstrap_config.yaml").exists())

    def assert_private(self):
        assert self.listeners
        for address in map(ipaddress.ip_address, self.addresses):
            assert (getattr(address, "ipv4_mapped", None) or address).is_loopback, address
        assert set(self.environments) == {"gcs_server", "raylet", "dashboard.py"}
        for environment in self.environments.values():
            assert environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == environment["RAY_USAGE_STATS_ENABLED"] == "0"
            assert environment["HOME"] != str(Path.home())
            assert environment["RAY_AUTH_TOKEN"]
        assert self.has_config == {True}
        _, alive = psutil.wait_procs(self.processes, timeout=20)
        assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
        ((folder, mode),) = self.folder_modes.items()
        assert mode == 0o700
        assert not folder.exists()
        assert not Path(self.environments["raylet"]["HOME"]).exists()


def test_scoring_stays_on_loopback_and_keeps_rays_chatter_in_the_log(tmp_path):
    watched = Watched("score", EXAMPLES, "--out", tmp_path)
    watched.assert_private()
    assert [line.split()[0] for line in watched.output.splitlines()] == ["Scored", "Selected", "Precision", "Result:"]
    assert "Started a local Ray instance" in (tmp_path / "ray.log").read_text()
    shown = subprocess.check_output([sys.executable, ROOT / "examples/show_answers.py", tmp_path], text=True)
    assert "Irreparable" in shown
    assert "(invented)" in shown


@pytest.mark.skipif(psutil.cpu_count() < 2, reason="two workers need two cores")
def test_data_parallel_training_stays_on_loopback(tmp_path, tiny_encoder):
    cases = write_jsonl(case_rows(many_cases(24)), tmp_path / "cases.jsonl")
    flags = ["--method", "ua-bert", "--encoder", tiny_encoder, "--workers", 2, "--epochs", 5]
    Watched("train", cases, "--out", tmp_path / "model", *flags).assert_private()


def test_a_terminal_gets_a_progress_bar_and_no_colour_if_asked(tmp_path):
    ours, theirs = pty.openpty()
    arguments = [*ENTAIL, "score", EXAMPLES, "--out", tmp_path, "--model", "bm25"]
    command = subprocess.Popen(
        arguments, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while block := os.read(ours, 4096):
            shown += block
    assert command.wait() == 0
    assert b"Scoring" in shown
    assert b"100%" in shown
    assert b"INFO" not in shown
    assert not re.search(rb"\x1b\[[\d;]*[1-9]\d+[\d;]*m", shown)


def test_a_ray_that_was_imported_too_early_is_not_started():
    code = (
        "import ray; ray.init = lambda **settings: exit('started')\n"
        "from entail_core.pipelines.engine.session import ray_session\n"
        "with ray_session(): pass"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert "would listen on the network" in done.stderr


def test_a_worker_that_runs_out_of_memory_ends_the_fine_tuning(local_ray, tmp_path, tiny_encoder):
    """The other worker is waiting for its gradient by then, and would go on waiting for half an hour."""
    sample = Sample([[Example("A fee was due.", "The fee was due in May.", entails)] for entails in (True, False)])
    spec = TooLargeForTheSecondWorker(Checkpoint.find(tiny_encoder), Tuning(), sample, Sample())
    with pytest.raises(ModelError, match="the GPU has too little memory"):
        fine_tune(spec, Location.of(tmp_path), Pool(size=2, gpus_each=0, threads_each=1, max_size=2))
