"""The example plugin, installed as a user would install theirs."""

import json
import shutil
from typing import Literal

import numpy as np
import pandas as pd
import pytest

from entail_core import EntailError, entry_points, load_model, train
from entail_core.pipelines.engine.session import ray_session
from entail_core.plugin import Bm25, Model, Threshold
from entail_core.plugin.contract import check_method
from tests.invented import EXAMPLES, case_rows, many_cases, write_jsonl
from tests.nights import Nights

WITH_THE_SIGNAL = "default:frozen,signals=letter_runs"


def forget_plugins():
    entry_points._declared.cache_clear()
    entry_points._load.cache_clear()
    entry_points.in_use.clear()


@pytest.fixture
def installed(example_plugin, monkeypatch):
    monkeypatch.syspath_prepend(example_plugin)
    monkeypatch.setenv("PYTHONPATH", str(example_plugin))
    forget_plugins()
    yield
    forget_plugins()


@pytest.mark.usefixtures("installed")
@pytest.mark.parametrize("spec", ["letter-runs", "letter-runs:length=3", WITH_THE_SIGNAL])
def test_it_keeps_the_contract(spec, tiny_encoder):
    encoder = tiny_encoder if spec == WITH_THE_SIGNAL else None
    check_method(spec, many_cases(24), many_cases(4, seed=1), encoder=encoder)


@pytest.mark.slow
@pytest.mark.usefixtures("installed")
def test_it_works_in_every_job(entail, tiny_encoder, tmp_path):
    cases = write_jsonl(case_rows(many_cases(24)), tmp_path / "cases.jsonl")
    nights = Nights(entail, tmp_path / "nights", EXAMPLES.parent / "decisions")
    subject, _, body = (nights.new / "dogwood.txt").read_text().partition("\n")
    (nights.new / "dogwood.txt").unlink()
    (nights.new / "dogwood.eml").write_text(f"Subject: {subject}\n\n{body}")
    (nights.new / "blank.eml").write_text("\nNo subject.")
    with ray_session(cpus=2):
        entail("train", cases, "--out", tmp_path / "model", "--method", WITH_THE_SIGNAL, "--encoder", tiny_encoder)
        entail("score", cases, "--out", tmp_path / "run", "--model", tmp_path / "model")
        entail("crossval", cases, "--out", tmp_path / "folds", "--method", "letter-runs:length=4", "--folds", 2)
        assert "needs a subject" in nights.run(status=3)
    ranker = next(signal for signal in load_model(tmp_path / "model").signals if signal.kind == "ranker")
    assert ranker.weights["letter_runs"] > 0
    by_label = pd.read_parquet(tmp_path / "run/pairs").groupby("label")["letter_runs"].mean()
    assert by_label[True] > by_label[False]
    assert json.loads((tmp_path / "folds/metrics.json").read_text())["letter-runs:length=4"]["f1"] > 0.5
    assert nights.links["citing"].tolist() == ["2033 FC 404"] * 5


def test_a_model_names_the_plugin_that_is_missing(example_plugin, entail, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.syspath_prepend(example_plugin)
        forget_plugins()
        train(many_cases(8), tmp_path / "model", "letter-runs")
    forget_plugins()
    printed = entail("score", EXAMPLES, "--out", tmp_path / "run", "--model", tmp_path / "model", status=1)
    assert "no installed package has a signal of the kind 'letter_runs': install the plugin" in printed
    assert "install the plugin" in entail("train", EXAMPLES, "--out", tmp_path, "--method", "letter-runs", status=2)


@pytest.mark.parametrize(
    ("declared", "spec", "message"),
    [
        ("bm25 = entail_example:LetterRunsAlone", "bm25", "entail-example 1.0 and entail both have 'bm25'"),
        ("odd = entail_example:Missing", "odd", "cannot load 'odd' from entail-example 1.0"),
        ("odd = entail_example:read_email", "odd", "must name a subclass of Method"),
    ],
)
def test_a_broken_plugin_is_named(example_plugin, tmp_path, monkeypatch, declared, spec, message):
    site = shutil.copytree(example_plugin, tmp_path / "site")
    next(site.glob("*.dist-info/entry_points.txt")).write_text(f"[entail.methods]\n{declared}\n")
    monkeypatch.syspath_prepend(site)
    forget_plugins()
    try:
        with pytest.raises(EntailError, match=message):
            train(many_cases(8), tmp_path / "model", spec)
    finally:
        forget_plugins()


def test_a_signal_that_could_not_be_loaded_again_is_refused():
    class Undeclared(Bm25):
        kind: Literal["undeclared"] = "undeclared"

    class InDisguise(Bm25):
        pass

    for signal, message in ((Undeclared(), "no installed package"), (InDisguise(), "a kind of its own")):
        with pytest.raises(EntailError, match=message):
            Model.of("mine", [signal], "bm25", Threshold())


@pytest.mark.parametrize(
    ("column", "error", "message"),
    [
        (lambda case: np.array(case.labels, float), AssertionError, "neither on its labels"),
        (lambda case: np.random.default_rng().random(len(case.paragraphs)), AssertionError, "repeat its scores"),
        (lambda case: np.zeros(1), EntailError, "one number a paragraph"),
    ],
)
def test_the_contract_catches_a_faulty_signal(monkeypatch, column, error, message):
    monkeypatch.setattr(Bm25, "compute_case", lambda self, case, columns: {"bm25": column(case)})
    with pytest.raises(error, match=message):
        check_method("bm25", many_cases(8), many_cases(4, seed=1))
