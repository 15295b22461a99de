"""Workers, drivers, disks and stores that fail. Each run must end with an undisturbed run's rows."""

import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from entail_core import Tuning, load_model
from entail_core.checks.verdict import Standard
from entail_core.linking.models import LinkModels
from entail_core.methods.registry import make_method
from entail_core.storage.location import Location
from tests.faults.fragile import FragileMethod, fragile_model
from tests.faults.workloads import FEW_CASES, JOBS, Workload, record
from tests.invented import case_rows, write_folders, write_jsonl
from tests.services import kill_tree, wait_for

pytestmark = pytest.mark.usefixtures("local_ray")
every_job = pytest.mark.parametrize("workload", JOBS, indirect=True)
in_link_too = pytest.mark.parametrize(
    "workload", ["score", "link", pytest.param("crossval", marks=pytest.mark.long)], indirect=True
)


def make_fragile(monkeypatch, **settings):
    # In this order: a module that is first imported under the patch would keep the fragile model for good.
    for module in ("pipelines.link", "methods.ready"):
        monkeypatch.setattr(f"entail_core.{module}.load_model", lambda *_, **__: fragile_model(**settings))
    # It stands in for `bm25`, which gets no model of entailment.
    monkeypatch.setattr(LinkModels, "around", lambda ranking: LinkModels(ranking, Standard(is_calibrated=False)))
    methods = [
        FragileMethod(name="bm25", settings=tuple(settings.items())),
        make_method("ua-mwt:fitted", None, Tuning()),
    ]
    monkeypatch.setattr("entail_core.methods.registry.make_campaign", lambda *_: methods)


def test_an_actor_is_killed(workload, undisturbed, entail, tmp_path, monkeypatch):
    make_fragile(monkeypatch, trigger="the", once=str(tmp_path / "killed"))
    entail(*workload.arguments(tmp_path / "out"))
    assert (tmp_path / "killed").exists()
    assert workload.rows(tmp_path / "out").equals(undisturbed)


@in_link_too
def test_a_case_that_always_crashes_is_set_aside(workload, undisturbed, entail, tmp_path, monkeypatch):
    is_link = workload.job == "link"
    trigger = undisturbed["fragment"][9].as_py() if is_link else "In appeal 7 it"
    # Only `score` has its process killed, as each new one takes seconds.
    make_fragile(monkeypatch, trigger=trigger, raises=workload.job != "score")
    output = entail(*workload.arguments(tmp_path), status=3)
    assert f"crashed its worker every time ({'the process died' if workload.job == 'score' else 'ZeroDiv'}" in output
    rows, others = workload.rows(tmp_path), pc.field("fragment") != trigger if is_link else pc.field("case_id") != "008"
    assert rows.filter(others).equals(undisturbed.filter(others))
    assert rows.filter(~others).to_pydict().get("status", []) == ["unchecked_failed"] * is_link
    assert len(rows) == len(undisturbed if is_link else undisturbed.filter(others))
    assert len((tmp_path / "rejected.jsonl").read_text().splitlines()) == 1


def test_workers_that_crash_on_every_case_fail_the_job_and_blame_none(entail, tmp_path, monkeypatch):
    workload = Workload("score", write_jsonl(case_rows(FEW_CASES), tmp_path / "cases.jsonl"))
    make_fragile(monkeypatch, trigger="the", raises=True)
    monkeypatch.setattr("entail_core.pipelines.engine.executor._MOST_CRASHES_IN_A_SHARD", 2)
    assert "whatever the case (ZeroDivisionError" in entail(*workload.arguments(tmp_path / "out"), status=1)
    assert not list(tmp_path.glob("out/.entail-work/*/suspects/*/*"))


def start(arguments):
    command = [sys.executable, "-m", "entail_core", *arguments]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # A shell's background job ignores Ctrl-C, and its children would too.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return psutil.Popen(command, start_new_session=True, **output)
    finally:
        signal.signal(signal.SIGINT, before)


def _holds_no_work(process):
    """One of Ray's two agents, or a worker that has not yet connected."""
    with suppress(psutil.Error):
        return re.search("agent|default_worker|setup_worker", " ".join(process.cmdline()[:3]).lower())


def stop(driver, number):
    """Ctrl-C reaches the whole process group, and SIGKILL the driver alone. Nothing may outlive either."""
    family = driver.children(recursive=True)
    idle = list(filter(_holds_no_work, family))
    if number == signal.SIGINT:
        os.killpg(driver.pid, number)
        driver.resume()  # Only now, or a short job could end before the signal came.
    else:
        driver.kill()
    driver.wait(90)
    if number == signal.SIGKILL:  # These take a minute to notice.
        kill_tree(*idle)
    output = driver.communicate(timeout=90)[0].decode()

    def alive():
        return [each for each in psutil.wait_procs(family, timeout=0)[1] if each.status() != psutil.STATUS_ZOMBIE]

    with suppress(psutil.NoSuchProcess):
        wait_for(lambda: not alive(), 15, lambda: [each.cmdline() for each in alive()])
    return output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "sigkill"])
def test_the_driver_is_stopped(workload, finish, entail, tmp_path, number):
    driver = start(workload.arguments(tmp_path))
    try:
        wait_for(lambda: workload.finished_work(tmp_path) or driver.poll() is not None)
        driver.suspend()
        assert "another run is writing" in entail(*workload.arguments(tmp_path), status=1)
    finally:
        output = stop(driver, number)
    assert "Traceback" not in output
    assert not record(tmp_path)["complete"], output
    assert "unfinished" in entail("report", tmp_path, status=1)
    finish(tmp_path)


class Died(BaseException):
    pass


@every_job
def test_the_driver_dies_at_each_write(workload, undisturbed, entail, tmp_path, monkeypatch):
    """Each attempt gets further than the last, and dies between a draft and its rename."""
    move, left = Location.move_to, 0

    def dying(source, target):
        nonlocal left
        if threading.current_thread() is threading.main_thread() or ".entail-work" not in target.path:
            left -= 1
            if left < 0:
                raise Died
        move(source, target)

    monkeypatch.setattr(Location, "move_to", dying)
    deaths = 0
    while not record(tmp_path).get("complete"):
        left, before = deaths * (1 + deaths // 4), workload.finished_work(tmp_path)
        with suppress(Died):
            entail(*workload.arguments(tmp_path))
            break
        deaths += 1
        assert before.items() <= workload.finished_work(tmp_path).items()
        with suppress(FileNotFoundError, pa.ArrowInvalid):
            assert len(pd.read_parquet(tmp_path / "pairs")) == len(undisturbed), "a part was taken for the whole"
    assert deaths > 5
    assert workload.rows(tmp_path).equals(undisturbed)


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "none", tmp_path], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_the_disk_fills(workload, finish, entail, small_disk):
    out = small_disk / "out"

    def fill():
        wait_for(lambda: workload.finished_work(out))
        with suppress(OSError), open(small_disk / "filler", "wb", buffering=0) as file:
            os.posix_fallocate(file.fileno(), 0, psutil.disk_usage(str(small_disk)).free - (1 << 16))
            file.seek(0, os.SEEK_END)
            while True:
                file.write(b"x" * 4096)

    with ThreadPoolExecutor() as threads:
        threads.submit(fill)
        assert "the disk is full" in entail(*workload.arguments(out), status=1)
    assert not record(out)["complete"]
    (small_disk / "filler").unlink()
    finish(out)


class Relay:
    """Passes connections on to the store, and drops them all while it is away."""

    def __init__(self, store):
        self.server, self.away, self.dropped = socket.create_server(("127.0.0.1", 0)), threading.Event(), 0
        self.port, self.store = self.server.getsockname()[1], store
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, store = self.server.accept()[0], socket.create_connection(("127.0.0.1", self.store.port))
                for ends in ((client, store), (store, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, source, target):
        with suppress(OSError), source:
            while (block := source.recv(1 << 16)) and not self.away.is_set():
                target.sendall(block)
            self.dropped += bool(block)
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(store):
    relay = Relay(store)
    with relay.server:
        yield relay


def test_the_store_goes_away_for_a_while(workload, undisturbed, entail, store, relay, tmp_path):
    inputs = store.uri(f"{tmp_path.name}/inputs.jsonl", relay.port)
    Location.of(workload.inputs).copy_to(Location.of(inputs))
    out = store.uri(f"{tmp_path.name}/out", relay.port)

    def interrupt():
        wait_for((Location.of(store.uri(f"{tmp_path.name}/out")) / ".entail-work").exists)
        relay.away.set()
        time.sleep(5)
        relay.away.clear()

    with ThreadPoolExecutor() as threads:
        threads.submit(interrupt)
        entail(*Workload(workload.job, inputs).arguments(out))
    assert relay.dropped
    assert workload.rows(out).equals(undisturbed)
    assert "Report: s3://bucket/" in entail("report", out)


def test_a_store_that_stays_away_sets_no_case_aside(store, relay, tmp_path, monkeypatch):
    from entail_core.errors import StoreError
    from entail_core.formats.inputs import open_source, read_source

    folder = Location.of(store.uri(tmp_path.name, relay.port))
    for file in write_folders(FEW_CASES[:2], tmp_path).rglob("*.txt"):
        Location.of(file).copy_to(folder / str(file.relative_to(tmp_path)))
    source = open_source([store.uri(tmp_path.name, relay.port)])
    assert len(read_source(source)) == 2
    monkeypatch.setenv("ENTAIL_STORE_WAIT", "0")
    relay.away.set()
    with pytest.raises(StoreError, match="the store failed at s3://bucket/"):
        read_source(source)


def test_of_two_runs_on_one_store_one_goes_on(store, tmp_path):
    from entail_core.errors import OutputError
    from entail_core.storage.locking import leased

    def hold():
        with suppress(OutputError), leased(Location.of(store.uri(tmp_path.name)), seconds=10):
            time.sleep(5)
            return True

    with ThreadPoolExecutor() as threads:
        assert [future.result() for future in [threads.submit(hold) for _ in range(3)]].count(True) == 1


def test_a_model_is_trained_into_the_store_and_scores_from_it(entail, store, tiny_encoder, tmp_path):
    cases, model = write_jsonl(case_rows(FEW_CASES), tmp_path / "cases.jsonl"), store.uri(f"{tmp_path.name}/model")
    entail("train", cases, "--out", model, "--encoder", tiny_encoder)
    entail("score", cases, "--out", tmp_path / "out", "--model", model)
    scored = pd.read_parquet(tmp_path / "out/cases")
    assert dict(zip(scored["case_id"], map(list, scored["selected"]), strict=True)) == load_model(model).predict(
        FEW_CASES
    )
    assert json.loads((Location.of(model) / "training.json").read())["fine_tuning"][0]["steps"]


@pytest.mark.long
def test_twenty_kills_at_random_moments(workloads, entail, tmp_path):
    generator, kills, runs = random.Random(0), 0, 0
    expected, seconds = {}, {}
    for job, workload in workloads.items():
        began = time.monotonic()
        assert start(workload.arguments(tmp_path / job, "default")).wait() == 0
        expected[job], seconds[job] = workload.rows(tmp_path / job), time.monotonic() - began
    while kills < 20:
        workload, out = list(workloads.values())[runs % 3], tmp_path / str(runs)
        runs += 1
        for _ in range(2):
            before = workload.finished_work(out)
            driver = start(workload.arguments(out, "default"))
            with suppress(psutil.TimeoutExpired):
                driver.wait(generator.uniform(0.1, 1) * seconds[workload.job])
            if driver.poll() is None:
                stop(driver, generator.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
                kills += 1
            assert record(out).get("complete") or before.items() <= workload.finished_work(out).items()
        entail(*workload.arguments(out, "default"))
        assert workload.rows(out).equals(expected[workload.job])
    print(f"\n{kills} kills in {runs} runs, and each run ended with an undisturbed run's rows.")
