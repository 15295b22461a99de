import json

import pytest

from entail_core import EntailError
from entail_core.runs.run_folder import RunFolder


def finish(folder, setting, files, overwrite=False):
    run = RunFolder(folder)
    with run.claim({"job": "score", "setting": setting}, overwrite) as work:
        if work:
            run.publish([], files, {})
        return work is not None


def test_a_finished_run_is_not_repeated_unless_a_file_has_gone(tmp_path):
    assert finish(tmp_path, 1, {"pairs/a": b"1"})
    assert not finish(tmp_path, 1, {"pairs/a": b"2"})
    (tmp_path / "pairs/a").unlink()
    assert finish(tmp_path, 1, {"pairs/a": b"3"})


def test_another_run_needs_overwrite_and_removes_only_the_old_result(tmp_path):
    finish(tmp_path, 1, {"pairs/a": b"1", "metrics.json": b"{}"})
    (tmp_path / "pairs/notes.txt").write_text("mine")
    with pytest.raises(EntailError, match="--overwrite"):
        finish(tmp_path, 2, {"pairs/b": b"2"})
    finish(tmp_path, 2, {"pairs/b": b"2"}, overwrite=True)
    assert sorted(file.name for file in (tmp_path / "pairs").iterdir()) == ["b", "notes.txt"]
    assert not (tmp_path / "metrics.json").exists()


def test_a_failed_overwrite_leaves_the_old_result(tmp_path):
    finish(tmp_path, 1, {"pairs/a": b"1"})
    with pytest.raises(KeyboardInterrupt), RunFolder(tmp_path).claim({"job": "score"}, True):
        raise KeyboardInterrupt
    assert RunFolder(tmp_path).is_complete
    assert (tmp_path / "pairs/a").read_bytes() == b"1"


@pytest.mark.parametrize("name", ["run.json", "metrics.json", "rejected.jsonl", "ray.log", "pairs/mine.parquet"])
def test_a_file_of_the_users_is_never_replaced(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    with pytest.raises(EntailError, match="did not write it"):
        finish(tmp_path, 1, {"metrics.json": b"ours"}, overwrite=True)
    assert (tmp_path / name).read_text() == "{}"


def test_a_second_run_at_once_is_refused(tmp_path):
    with RunFolder(tmp_path).claim({"job": "score"}, False), pytest.raises(EntailError, match="another run is writing"):
        finish(tmp_path, 1, {})


def test_an_unfinished_run_is_not_read(tmp_path):
    with RunFolder(tmp_path).claim({"job": "score"}, False), pytest.raises(EntailError, match="unfinished"):
        RunFolder(tmp_path).require_complete()


@pytest.mark.parametrize(("change", "message"), [({"format_version": 2}, "upgrade"), ({"files": ["../x"]}, "outside")])
def test_a_record_that_cannot_be_trusted_is_refused(tmp_path, change, message):
    finish(tmp_path, 1, {})
    (tmp_path / "run.json").write_text(json.dumps(json.loads((tmp_path / "run.json").read_text()) | change))
    with pytest.raises(EntailError, match=message):
        RunFolder(tmp_path)
