import pytest

from tests.faults.workloads import JOBS, Workload


@pytest.fixture(scope="session")
def workloads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workloads")
    return {job: Workload.write(job, folder) for job in JOBS}


@pytest.fixture(params=["score", *(pytest.param(job, marks=pytest.mark.long) for job in ("link", "crossval"))])
def workload(request, workloads):
    """`make test` tries each fault on `score`, and `make test-faults` on the other jobs, which share its engine."""
    return workloads[request.param]


@pytest.fixture(scope="session")
def _undisturbed_runs():
    return {}


@pytest.fixture
def undisturbed(workload, _undisturbed_runs, local_ray, entail, tmp_path_factory):
    """The rows that every other run of the workload must give."""
    if workload.job not in _undisturbed_runs:
        out = tmp_path_factory.mktemp("undisturbed")
        entail(*workload.arguments(out))
        _undisturbed_runs[workload.job] = workload.rows(out)
    return _undisturbed_runs[workload.job]


@pytest.fixture
def finish(workload, undisturbed, entail, monkeypatch):
    """Runs the job again, and checks that it ends as an undisturbed one does without redoing finished work."""

    def run(out):
        before = workload.finished_work(out)
        with monkeypatch.context() as patch:
            patch.setattr("entail_core.runs.output_folder.OutputFolder.discard_work", lambda _: None)
            entail(*workload.arguments(out))
        assert workload.rows(out).equals(undisturbed)
        assert before.items() <= workload.finished_work(out).items()

    return run
