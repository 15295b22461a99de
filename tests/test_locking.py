import os
import threading
import time

import pytest

from entail_core import EntailError
from entail_core.storage.location import Location
from entail_core.storage.locking import leased


def test_a_lease_keeps_others_out_for_as_long_as_it_is_renewed(tmp_path):
    folder = Location.of(tmp_path)
    with leased(folder, seconds=2):
        time.sleep(2.5)
        with pytest.raises(EntailError, match="another run"), leased(folder, seconds=2):
            pass
    with leased(folder):
        assert len(list(tmp_path.glob("*/*"))) == 1


def test_a_run_that_was_just_killed_is_waited_out(tmp_path):
    (tmp_path / ".entail-locks").mkdir()
    (tmp_path / ".entail-locks/dead").touch()
    with leased(Location.of(tmp_path), seconds=1) as check:
        check()
        (lease,) = (tmp_path / ".entail-locks").glob("[!.]*")
        assert lease.name != "dead"


def test_a_run_that_has_lost_its_lease_may_not_write(tmp_path):
    with leased(Location.of(tmp_path)) as check:
        next(tmp_path.glob("*/*")).unlink()
        with pytest.raises(EntailError, match=r"took .* over"):
            check()


def test_a_renewal_that_stalls_does_not_bring_back_a_lease_that_was_taken_over(tmp_path, monkeypatch):
    stalled, released, landed = threading.Event(), threading.Event(), threading.Event()
    write = Location.write

    def stall_the_first_renewal(file, content):
        if threading.current_thread() is threading.main_thread() or stalled.is_set():
            return write(file, content)
        stalled.set()
        released.wait(60)
        write(file, content)
        return landed.set()

    monkeypatch.setattr(Location, "write", stall_the_first_renewal)
    folder = Location.of(tmp_path)
    with leased(folder, seconds=0.5) as check_first:
        assert stalled.wait(60)
        with leased(folder, seconds=0.5) as check_second:
            released.set()
            assert landed.wait(60)
            check_second()
            with pytest.raises(EntailError, match=r"took .* over"):
                check_first()
    with leased(folder):
        assert len(list(tmp_path.glob("*/*"))) == 1, "the late renewal neither holds the folder nor stays"


def test_a_dead_runs_lease_expires(tmp_path):
    (tmp_path / ".entail-locks").mkdir()
    (tmp_path / ".entail-locks/dead").touch()
    os.utime(tmp_path / ".entail-locks/dead", (0, 0))
    with leased(Location.of(tmp_path)):
        assert not (tmp_path / ".entail-locks/dead").exists()
