import json
from functools import partial

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from entail_core import Tuning, load_model, train
from entail_core.evaluation.folds import k_folds
from entail_core.formats.inputs import open_source
from entail_core.methods.registry import make_campaign
from entail_core.pipelines.crossval import crossval
from tests.invented import case_rows, many_cases, write_jsonl
from tests.models import tiny_model

pytestmark = pytest.mark.usefixtures("local_ray")
CASES = many_cases(24)
METHODS = ["bm25", "ua", "ua:fitted", "ua-bert"]


@pytest.fixture(scope="module")
def cases_file(tmp_path_factory):
    return write_jsonl(case_rows(CASES), tmp_path_factory.mktemp("cases") / "cases.jsonl")


@pytest.fixture(scope="module")
def campaign(local_ray, entail, cases_file, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    (folder / "c.toml").write_text(f"methods = {METHODS}\nencoders = {tiny_encoder!r}\nfolds = 5\nmax-pairs = 64")
    entail(
        "crossval", cases_file, "--out", folder / "out", "--campaign", folder / "c.toml", "--folds", 2, "--epochs", 12
    )
    return folder / "out"


def test_two_folds_train_at_the_same_time_and_methods_share_the_encoder(campaign):
    trials = json.loads((campaign / "run.json").read_text())["trials"]
    (first,), (second,) = (trial["fine_tuning"] for trial in trials)
    assert max(first["started"], second["started"]) < min(first["ended"], second["ended"])
    pairs = pd.read_parquet(campaign / "pairs").set_index("method")
    assert pairs.loc["ua", "confidence"].tolist() == pairs.loc["ua-bert", "score"].tolist()


def test_every_case_is_scored_once_by_every_method(campaign, tiny_encoder):
    pairs = pd.read_parquet(campaign / "pairs")
    assert len(pairs) == len(pairs.drop_duplicates(["method", "case_id", "paragraph_id"])) == 4 * 24 * 8
    assert pairs.groupby("case_id")["fold"].nunique().max() == 1
    assert set(pairs["encoder"].dropna()) == {tiny_encoder}
    metrics = json.loads((campaign / "metrics.json").read_text())
    assert list(metrics) == METHODS
    for name, rows in pairs.groupby("method"):
        right = (rows["selected"] & rows["label"]).sum()
        assert metrics[name]["f1"] == pytest.approx(2 * right / (rows["selected"].sum() + 24))
    assert len(json.loads((campaign / "comparisons.json").read_text())) == 6
    assert not (campaign / ".entail-work").exists()


def test_evaluate_repeats_the_campaigns_figures(entail, campaign):
    evaluated = json.loads(entail("evaluate", campaign, "--json"))
    assert evaluated["metrics"] == json.loads((campaign / "metrics.json").read_text())


def test_a_rule_is_applied_to_every_system_of_a_campaign(entail, campaign, tmp_path):
    entail("select", campaign, "--out", tmp_path, "--top", 2)
    assert [system["given"] for system in json.loads((tmp_path / "metrics.json").read_text()).values()] == [48] * 4


def test_at_least_alone_keeps_each_folds_rule(entail, campaign, tmp_path):
    def selected(folder):
        return pd.read_parquet(folder / "pairs").set_index("method")["selected"]

    entail("select", campaign, "--out", tmp_path / "none", "--at-least", 0)
    before, after = selected(campaign), selected(tmp_path / "none")
    assert (after["bm25"].sum(), after["ua:fitted"].any()) == (24, True)
    assert after["ua-bert"].equals(before["ua-bert"])
    assert not (after & ~before).any()
    entail("select", tmp_path / "none", "--out", tmp_path / "one", "--at-least", 1)
    for method in ("bm25", "ua", "ua:fitted"):
        assert selected(tmp_path / "one")[method].equals(before[method])


def test_a_fold_is_scored_by_a_model_that_never_saw_it(entail, cases_file, tmp_path):
    entail("crossval", cases_file, "--out", tmp_path / "out", "--method", "default:frozen", "--test-from", 2004)
    expected = train(CASES[:16], tmp_path / "model", "default:frozen").score(CASES[16:]).to_pandas()
    pairs = pd.read_parquet(tmp_path / "out/pairs").sort_values(["case_id", "paragraph_id"])
    assert pairs["score"].tolist() == pytest.approx(expected["score"].tolist(), abs=0.01)


def test_an_interrupted_campaign_goes_on_and_a_changed_one_starts_afresh(cases_file, tmp_path):
    def run(spec, stop=False):
        def progress(doing, done, total):
            if stop and doing == "Comparing methods":
                raise KeyboardInterrupt

        methods = make_campaign([spec], [], [Tuning(seed=0), Tuning(seed=1)])
        return crossval(open_source([cases_file]), tmp_path, methods, partial(k_folds, count=2), progress=progress)

    with pytest.raises(KeyboardInterrupt):
        run("ua-mwt:threshold=0.9", stop=True)
    stale = set(tmp_path.glob(".entail-work/*/*/done.json"))
    with pytest.raises(KeyboardInterrupt):
        run("ua-mwt", stop=True)
    kept, lost, *_ = sorted(set(tmp_path.glob(".entail-work/*/*/done.json")) - stale)
    kept.write_text(json.dumps(json.loads(kept.read_text()) | {"kept": True}))
    lost.unlink()
    finished = run("ua-mwt")
    assert [trial.get("kept") for trial in finished.record["trials"]] == [True, None, None, None]
    assert {trial["rules"]["ua-mwt"]["threshold"] for trial in finished.record["trials"]} == {0.27}
    assert list(finished.read_json("metrics.json")) == ["ua-mwt seed 0", "ua-mwt seed 1"]
    assert len(pd.read_parquet(tmp_path / "pairs")) == 2 * 24 * 8


def test_two_workers_train_the_model_that_one_process_does(entail, cases_file, tmp_path):
    encoder = tiny_model(tmp_path / "base", hidden_dropout_prob=0.0)
    flags = ["--epochs", 2, "--max-pairs", 33, "--batch-size", 16, "--learning-rate", 1e-3, "--workers", 2]
    output = entail("train", cases_file, "--out", tmp_path / "two", "--method", "ua-bert", "--encoder", encoder, *flags)
    assert "33 paragraph pairs in 6 steps" in output
    tuning = Tuning(epochs=2, max_pairs=33, batch_size=16, learning_rate=1e-3)
    train(CASES, tmp_path / "one", "ua-bert", encoder=encoder, tuning=tuning)
    name = "bert.encoder.layer.0.output.dense.weight"
    base, one, two = (
        load_file(next((tmp_path / run).rglob("model.safetensors")))[name] for run in ("base", "one", "two")
    )
    assert torch.dist(one, two) < 0.1 * torch.dist(one, base)
    assert len(load_model((tmp_path / "two").rename(tmp_path / "moved")).predict(CASES)) == 24
    assert not (tmp_path / "moved/.entail-work").exists()


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (case_rows(CASES), ["--folds", 13], "13 folds need 13 groups"),
        (case_rows(CASES), ["--workers", 3], "3 workers cannot be placed on a cluster that has 2 CPUs"),
        ([row | {"entailing": []} for row in case_rows(CASES)], [], "no entailing paragraph"),
        ([row | {"entailing": None} for row in case_rows(CASES)], [], "no case has labels"),
        (case_rows(CASES[:4]), ["--folds", 2, "--method", "ua:fitted"], "needs development cases"),
    ],
)
def test_what_cannot_work_fails_before_any_training(entail, tiny_encoder, tmp_path, rows, flags, message):
    file = write_jsonl(rows, tmp_path / "cases.jsonl")
    arguments = [file, "--out", tmp_path / "out", "--method", "ua", "--encoder", tiny_encoder, *flags]
    assert message in entail("crossval", *arguments, status=1)
    assert not (tmp_path / "out/.entail-work").exists()
