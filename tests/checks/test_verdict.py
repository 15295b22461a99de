import numpy as np
import pytest

from entail_core import make_case
from entail_core.checks.verdict import judge
from entail_core.methods.results import Scored
from entail_core.methods.selection import ranks


@pytest.mark.parametrize(
    ("scores", "pinpoint", "calibrated", "status"),
    [
        ([0.9, 0.01, 1e-5], ["1", "3"], True, "confirmed"),
        ([0.9, 0.01, 1e-5], [], True, "supported"),
        ([0.9, 0.01, 1e-5], ["2"], True, "supported"),
        ([0.9, 0.01, 1e-5], ["3"], True, "doubtful"),
        ([0.9, 0.01, 1e-5], ["3"], False, "supported"),
        ([0.9, 0.01, 1e-5], ["30"], False, "doubtful"),
        ([0.1, 0.09, 1e-5], ["3"], True, "no_support"),
    ],
)
def test_a_pinpoint_is_doubtful_only_on_strong_evidence(scores, pinpoint, calibrated, status):
    scores = np.array(scores)
    scored = Scored(make_case("1", "x", ["a", "b", "c"]), {}, scores, ranks(scores), ranks(scores) == 1)
    assert judge(scored, pinpoint, calibrated) == (status, () if status == "no_support" else ["1"], scores[0])
