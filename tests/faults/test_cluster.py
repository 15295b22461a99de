"""The real `ray job submit`, on a head and two worker nodes that have one logical GPU each."""

import json
import os

import pytest

from entail_core import Tuning, load_model, train
from entail_core.pipelines.engine.session import ray_session
from entail_core.storage.location import Location
from tests.faults.workloads import FEW_CASES, Workload, record
from tests.invented import EXAMPLES, example_cases, write_folders
from tests.services import finished, running_cluster, wait_for


@pytest.fixture(scope="module")
def jobs(workloads, tiny_encoder, tmp_path_factory):
    """For each job, the arguments that make it use an encoder."""
    model = tmp_path_factory.mktemp("model")
    train(FEW_CASES, model, "default:depth=2", encoder=tiny_encoder, tuning=Tuning(max_pairs=20))
    campaign = ["--method", "ua-bert", "--encoder", tiny_encoder, "--folds", 2, "--max-pairs", 64, "--epochs", 4]

    def arguments(job, out):
        if job == "crossval":
            return [job, workloads[job].inputs, "--out", out, *campaign]
        return workloads[job].arguments(out, model)

    return arguments


@pytest.fixture(scope="module")
def embedded(jobs, workloads, entail, tmp_path_factory, request):
    ours = [item for item in request.session.items if item.module is request.module and "workload" in item.fixturenames]
    selected = {item.callspec.params["workload"] for item in ours}
    workloads = {job: workload for job, workload in workloads.items() if job in selected}
    folder = tmp_path_factory.mktemp("embedded")
    # As many CPUs as the two nodes have: fine-tuning rounds differently with another number of threads.
    with ray_session(cpus=4):
        for job in workloads:
            entail(*jobs(job, folder / job))
    return {job: workload.rows(folder / job) for job, workload in workloads.items()}


@pytest.fixture(scope="module")
def cluster(embedded):
    with running_cluster() as started:
        yield started


def assert_same_answers(rows, expected):
    answers = [name for name in rows.column_names if rows[name].type != "double"]
    assert rows.select(answers).equals(expected.select(answers))


def test_a_gpu_that_never_comes_fails_the_job(cluster, tmp_path):
    cluster.scale_to(0)
    job = cluster.submit("score", EXAMPLES, "--out", tmp_path, ENTAIL_GPUS="1", ENTAIL_WAIT="2")
    assert "no node with a free GPU came in 2 seconds" in finished(job, status=1)


def test_a_job_waits_for_the_first_gpu_of_a_cluster_that_can_grow(cluster, tmp_path):
    growth = "available_node_types: {gpu: {max_workers: 2, resources: {CPU: 2, GPU: 1}}}"
    config = cluster.home / "ray_bootstrap_config.yaml"
    cluster.scale_to(0)
    config.write_text(growth)
    try:
        job = cluster.submit("score", EXAMPLES, "--out", tmp_path)
        wait_for(lambda: list(tmp_path.glob(".entail-probe-*")) or job.poll() is not None)
        cluster.scale_to(1)
        job_log = finished(job)
    finally:
        config.write_text("{}")
    assert record(tmp_path)["pool"]["gpus_each"] == 1
    assert "Scoring: 1 of 1" in job_log
    assert "Connected to Ray cluster" in (tmp_path / "ray.log").read_text()
    rows = Workload("score", None).rows(tmp_path)
    assert rows["selected"].equals(load_model().score(example_cases())["selected"])


@pytest.mark.parametrize("place", ["input", "working folder"])
def test_a_path_that_workers_lack_is_refused(cluster, tmp_path, place):
    """/proc/self is another folder in every process, as a local disk is on every node."""
    cluster.scale_to(1)
    if place == "working folder":
        assert "which Ray deletes" in finished(cluster.submit("score", EXAMPLES, "--out", "run"), status=1)
        return
    if not os.path.exists("/proc/self/fd"):
        pytest.skip("it needs /proc")
    cases = str(write_folders(FEW_CASES[:2], tmp_path / "cases"))
    script = (
        f"import os; os.dup2(os.open({cases!r}, os.O_RDONLY), 777, False)\n"
        "from entail_core.cli import main\n"
        f"main(['score', '/proc/self/fd/777', '--out', {str(tmp_path / 'out')!r}, '--model', 'bm25'])"
    )
    output = finished(cluster.submit_python("-c", script), status=1)
    assert "a worker cannot see /proc/self/fd/777: give a URI" in output


@pytest.mark.long
def test_a_plugin_runs_where_the_workers_have_it(cluster, example_plugin, workloads, tmp_path):
    cluster.scale_to(1)
    arguments = ["crossval", str(workloads["crossval"].inputs), "--out", str(tmp_path), "--method", "letter-runs"]
    arguments += ["--folds", "2"]
    only_on_the_driver = (
        f"import sys; sys.path.append({str(example_plugin)!r})\nfrom entail_core.cli import main\nmain({arguments!r})"
    )
    assert "a worker lacks the plugin entail-example 1.0" in finished(
        cluster.submit_python("-c", only_on_the_driver), status=1
    )
    finished(cluster.submit(*arguments, PYTHONPATH=str(example_plugin)))
    assert record(tmp_path)["counts"]["cases"] == len(FEW_CASES)


@pytest.mark.parametrize("workers", [pytest.param("tasks", marks=pytest.mark.long), "gpu-actors"])
def test_a_job_uses_a_node_that_joins_while_it_runs(cluster, tmp_path, workers):
    """No shard finishes until one has begun on a second node, which joins only when the first node is at work."""
    cluster.scale_to(1)
    job = cluster.submit_python("-m", "tests.faults.probes", workers, tmp_path)
    wait_for(lambda: list(tmp_path.glob("nodes/*")) or job.poll() is not None)
    cluster.scale_to(2)
    finished(job)
    visible_gpus = [file.read_text() for file in tmp_path.glob("nodes/*")]
    assert visible_gpus == (["0", "0"] if workers == "gpu-actors" else ["", ""])


@pytest.mark.long
def test_a_fit_holds_a_gpu_only_while_its_encoder_runs(cluster, tmp_path):
    cluster.scale_to(2)
    finished(cluster.submit_python("-m", "tests.faults.probes", "fit", tmp_path))
    assert json.loads((tmp_path / "gpus.json").read_text()) == {"fit": 0, "before": 0, "encoder": 1, "after": 0}


def test_a_job_gives_the_embedded_answers_one_gpu_at_a_time(cluster, store, workload, jobs, embedded, tmp_path):
    cluster.scale_to(2)
    out = store.uri(tmp_path.name)
    finished(cluster.submit(*jobs(workload.job, out)))
    assert_same_answers(workload.rows(out), embedded[workload.job])
    if workload.job == "crossval":
        workers = [place for trial in record(out)["trials"] for place in trial["fine_tuning"][0]["workers"]]
    else:
        workers = record(out)["workers"]
    nodes, _, gpus = zip(*(place.partition("/") for place in workers), strict=True)
    assert len(set(nodes)) == 2
    assert set(filter(None, gpus)) == {"gpu0"}


def test_a_worker_node_is_removed(cluster, workload, jobs, embedded, tmp_path):
    cluster.scale_to(2)
    job = cluster.submit(*jobs(workload.job, tmp_path))
    started = "*/*/encoders/*/checkpoint_*" if workload.job == "crossval" else "*/**/receipts/*.parquet"
    wait_for(lambda: list(tmp_path.glob(f".entail-work/{started}")) or job.poll() is not None)
    assert not record(tmp_path)["complete"]
    cluster.scale_to(1)
    finished(job)
    assert_same_answers(workload.rows(tmp_path), embedded[workload.job])
    assert not (Location.of(tmp_path) / "rejected.jsonl").read()
