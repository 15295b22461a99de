"""Large files and logs on an object store, and temporary folders."""

import io
import subprocess
import sys

import pytest
from pyarrow import fs

from entail_core.cli.progress_lines import ProgressLines
from entail_core.pipelines.engine.log_file import mirrored
from entail_core.storage.location import Location
from entail_core.storage.scratch import scratch_folder
from tests.services import wait_for

MOST_BYTES_COPIED = 100
LARGE = b"x" * (MOST_BYTES_COPIED + 1)


class SmallCopies(fs.LocalFileSystem):
    """Stands in for S3, with its limit on a copy scaled down."""

    def move(self, source, target):
        if (self.get_file_info(source).size or 0) > MOST_BYTES_COPIED:
            raise OSError("AWS Error during CopyObject operation: the copy source is too large")
        super().move(source, target)


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    monkeypatch.setattr(Location, "filesystem", SmallCopies())
    monkeypatch.setattr("entail_core.storage.location._MOST_BYTES_MOVED", MOST_BYTES_COPIED)
    return Location(str(tmp_path), "s3://bucket")


@pytest.mark.parametrize("content", [LARGE[1:], LARGE], ids=["at the limit", "past it"])
def test_a_file_of_any_size_is_written_and_moved(bucket, content):
    (bucket / "first").write(content)
    for _ in range(2):
        (bucket / "first").move_to(bucket / "second")
    assert [entry.name for entry in bucket.children()] == ["second"]
    assert (bucket / "second").read() == content


def test_a_large_upload_that_is_cut_short_leaves_no_file(bucket, monkeypatch):
    def interrupted(source, target, size):
        target.write(source.read(10))
        raise KeyboardInterrupt

    monkeypatch.setattr("shutil.copyfileobj", interrupted)
    with pytest.raises(KeyboardInterrupt):
        (bucket / "weights").write(LARGE)
    assert bucket.children() == []


def test_a_log_reaches_the_store_while_the_job_runs_and_keeps_the_last_attempts(bucket):
    log = bucket / "ray.log"
    log.write(b"first attempt\n")
    with mirrored(log, seconds=0.01) as path, path.open("ab", buffering=0) as file:
        file.write(b"running\n")
        wait_for(lambda: log.read() == b"first attempt\nrunning\n", seconds=30)
        file.write(b"ended\n")
    assert log.read() == b"first attempt\nrunning\nended\n"


def test_a_jobs_log_gets_each_steps_first_and_last_line_but_not_every_shards():
    stream = io.StringIO()
    progress = ProgressLines(stream)
    progress("Starting Ray", 0, None)
    for done in range(1, 2001):
        progress("Scoring", done, 2000)
    lines = [line.split(" ", 1)[1] for line in stream.getvalue().splitlines()]
    assert lines == ["Starting Ray", "Scoring: 1 of 2,000", "Scoring: 2,000 of 2,000"]


def test_only_the_temporary_folders_of_killed_runs_are_deleted(tmp_path):
    killed_run = (
        "import os, sys; from entail_core.storage.scratch import scratch_folder\n"
        "with scratch_folder(sys.argv[1]): os._exit(0)"
    )
    users_own = tmp_path / "entail-results"
    users_own.mkdir()
    with scratch_folder(str(tmp_path)) as in_use:
        subprocess.check_call([sys.executable, "-c", killed_run, tmp_path])
        assert len(list(tmp_path.iterdir())) == 3
        with scratch_folder(str(tmp_path)) as newest:
            assert set(tmp_path.iterdir()) == {users_own, in_use, newest}
    assert list(tmp_path.iterdir()) == [users_own]
