import os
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


def test_a_dead_runs_lease_expires(tmp_path):
    (tmp_path / ".entail-locks").mkdir()
    (tmp_path / ".entail-locks/dead").touch()
    os.utime(tmp_path / ".entail-locks/dead", (0, 0))
    with leased(Location.of(tmp_path)):
        assert not (tmp_path / ".entail-locks/dead").exists()
