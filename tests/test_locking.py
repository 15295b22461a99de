import os
import time

import pytest

from entail_core import EntailError
from entail_core.locking import leased
from entail_core.storage import Location


def test_a_lease_keeps_others_out_for_as_long_as_it_is_renewed(tmp_path):
    folder = Location.of(tmp_path)
    with leased(folder, seconds=2):
        time.sleep(2.5)
        with pytest.raises(EntailError, match="another run"), leased(folder, seconds=2):
            pass
    with leased(folder):
        assert len(list(tmp_path.glob("*/*"))) == 1


def test_a_dead_runs_lease_expires(tmp_path):
    (tmp_path / ".entail-locks").mkdir()
    (tmp_path / ".entail-locks/dead").touch()
    os.utime(tmp_path / ".entail-locks/dead", (0, 0))
    with leased(Location.of(tmp_path)):
        assert not (tmp_path / ".entail-locks/dead").exists()
