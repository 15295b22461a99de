import numpy as np
import pytest

from entail_core import make_case
from entail_core.checks.examination import Examination
from entail_core.checks.verdict import Standard, judge
from entail_core.errors import ModelError
from entail_core.methods.results import Scored
from entail_core.methods.selection import ranks
from tests.checks.bench import ALDER, Bench

CASE = make_case("1", "the ferry licence and a fair hearing", ["a fair hearing for a ferry", "costs", "apples"])
CALIBRATED = Standard(is_calibrated=True)


def verdict_on(scores, pinpoint, standard=CALIBRATED, support=0.9, **examined):
    scores = np.array(scores)
    scored = Scored(CASE, {"support": np.full(3, support)}, scores, ranks(scores), ranks(scores) == 1)
    return judge(Examination(pinpoint=pinpoint, named=pinpoint, **examined), scored, standard)


@pytest.mark.parametrize(
    ("scores", "pinpoint", "options", "status"),
    [
        ([0.9, 0.01, 1e-5], ("1", "3"), {}, "confirmed"),
        ([0.6, 0.3, 1e-5], ("2",), {}, "confirmed"),
        ([0.9, 0.01, 1e-5], (), {}, "supported"),
        ([0.9, 0.01, 1e-5], ("2",), {}, "unconfirmed"),
        ([0.9, 0.01, 1e-5], ("3",), {}, "doubtful"),
        ([0.9, 0.01, 1e-5], ("3",), {"standard": Standard(is_calibrated=False)}, "unconfirmed"),
        ([0.9, 0.01, 1e-5], ("3",), {"borrowed": ["fair", "hearing"]}, "unconfirmed"),
        ([0.9, 0.01, 1e-5], ("3",), {"quoted_at": ("3",)}, "confirmed"),
        ([0.9, 0.01, 1e-5], ("3",), {"signal": "contra"}, "unconfirmed"),
        ([0.9, 0.01, 0.002], ("3",), {}, "doubtful"),
        ([0.9, 0.01, 0.002], ("3",), {"signal": "see also"}, "unconfirmed"),
        ([0.1, 0.09, 0.08], (), {}, "unconfirmed"),
        ([0.1, 0.09, 0.08], (), {"support": 0.01}, "no_support"),
    ],
)
def test_an_alarm_needs_strong_evidence(scores, pinpoint, options, status):
    assert verdict_on(scores, pinpoint, **options).status == status


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("bench"), "default")


@pytest.mark.parametrize(
    ("statement", "status"),
    [
        ("Costs usually follow the event, even against a public body:", "confirmed"),
        ("Costs do not ordinarily follow the event against a public body:", "doubtful"),
        ("Costs do not ordinarily follow the event against a public body: but see", "unconfirmed"),
        ("Costs do not ordinarily follow the event against a public body: see also", "unconfirmed"),
    ],
)
def test_the_paragraph_must_say_so(bench, statement, status):
    row = bench.row(f"{statement} {ALDER}, at para. 6.")
    assert (row["status"], row["findings"]) == (status, ["contradicted"] if status == "doubtful" else [])
    sources = [evidence["source"] for evidence in row["evidence"]]
    assert sources in ([], ["Costs ordinarily follow the event, even against a public body."])


def test_a_statement_without_a_pinpoint_can_be_contradicted(bench):
    row = bench.row(f"Costs do not ordinarily follow the event against a public body: {ALDER}.")
    assert (row["findings"], row["supporting"]) == (["contradicted"], ["6"])


def test_without_the_model_of_entailment_work_goes_on_and_nothing_is_confirmed(tmp_path, monkeypatch):
    def unreachable(*_):
        raise ModelError("the hub cannot be reached")

    monkeypatch.setattr("entail_core.linking.models.hub_model", unreachable)
    bench = Bench(tmp_path, "default")
    assert bench.row(f"Costs usually follow the event: {ALDER}, at para. 6.")["status"] == "unconfirmed"
    assert "the hub cannot be reached" in bench.linker.models.problem
