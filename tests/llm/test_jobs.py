"""The commands with `--llm`, against llama.cpp with a real small model, and against the stub for faults."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from entail_core import Llm, llm_usage, load_model, read_cases, with_llm
from entail_core.llm.asker import Asker
from entail_core.llm.choice import WhichParagraph
from entail_core.llm.question import Paragraph
from entail_core.methods.llm_stage import fusion_of
from tests.invented import EXAMPLES, case_rows, many_cases, write_jsonl
from tests.llm.servers import KEY, NAME, completion, failure, first_label
from tests.nights import Nights, everything_in

pytestmark = pytest.mark.usefixtures("local_ray")


@pytest.fixture
def real(llama, monkeypatch):
    """The options for the real server."""
    monkeypatch.setenv("ENTAIL_LLM_KEY", KEY)
    return ("--llm", llama, "--llm-model", NAME)


def stubbed(stub):
    return ("--llm", stub.url, "--llm-model", "stub")


def llm_record(folder, file="run.json"):
    return json.loads((folder / file).read_bytes())["llm"]


def by_case(folder, column):
    return {row["case_id"]: row[column] for row in pq.read_table(folder / "cases").to_pylist()}


def test_score_pays_a_real_server_once(entail, real, llama, tmp_path):
    out = tmp_path / "out"
    output = entail("score", EXAMPLES, "--out", out, *real)
    record = llm_record(out)
    assert 0 < record["answered"] == record["requests"] - 1 < 6
    assert record["unanswered"] == 0
    assert record["prompt_tokens"] > 300 * record["answered"]
    assert f"{NAME} read {record['answered']} case" in output
    assert not any(KEY.encode() in file.read_bytes() for file in out.rglob("*") if file.is_file())

    in_process = with_llm(load_model(), Llm(llama, NAME, cache=out / "llm-cache"))
    assert in_process.predict(read_cases(EXAMPLES)) == by_case(out, "selected")
    assert llm_usage(in_process).requests == 0


def test_a_wrong_url_key_or_model_fails_before_any_work(entail, real, llama, tmp_path, monkeypatch):
    command = ("score", EXAMPLES, "--model", "bm25", "--out", tmp_path)
    assert f"it lists {NAME}" in entail(*command, "--llm", llama, "--llm-model", "another", status=1)
    assert "ends in /v1" in entail(*command, "--llm", f"{llama}/wrong", "--llm-model", NAME, status=1)
    monkeypatch.setenv("ENTAIL_LLM_KEY", "wrong")
    assert "refused the key" in entail(*command, *real, status=1)
    assert not (tmp_path / "ray.log").exists()


def test_a_prompt_too_long_for_a_real_server_is_shortened(llama):
    asker = Asker(Llm(llama, NAME), KEY)
    paragraphs = tuple(Paragraph("Notice 123456789. " * 40, position) for position in range(2))
    assert asker.ask(WhichParagraph("Notice may be oral.", paragraphs, words=80)) is not None
    assert asker.usage().requests == 2


def test_limits_hold_across_workers_and_the_rest_is_asked_next_time(entail, stub, tmp_path):
    cases = write_jsonl(case_rows(many_cases(30, paragraphs=200)), tmp_path / "cases.jsonl")
    out = tmp_path / "out"
    command = ("score", cases, "--model", "bm25", "--out", out, *stubbed(stub), "--llm-concurrency", 2)
    estimate = entail(*command, "--dry-run")
    assert not stub.headers
    assert not out.exists()

    stub.delay = 0.05
    assert "the limit on requests was reached" in entail(*command, "--llm-max-requests", 11, status=3)
    assert len(list((out / "pairs").iterdir())) > 1
    assert (len(stub.headers), stub.most_at_once) == (11, 2)
    local = load_model("bm25").predict(read_cases(cases))
    unanswered = [case_id for case_id, state in by_case(out, "llm").items() if state == "unanswered"]
    assert len(unanswered) == llm_record(out)["unanswered"] > 0
    assert all(by_case(out, "selected")[case_id] == local[case_id] for case_id in unanswered)

    entail(*command)
    assert (llm_record(out)["requests"], llm_record(out)["cached_replies"]) == (len(unanswered), 10)
    assert f"takes {len(stub.headers)} requests" in estimate
    entail(*command, "--overwrite")
    assert llm_record(out)["requests"] == 0


def test_a_job_that_stopped_keeps_its_replies_and_counts_their_tokens(entail, stub, tmp_path):
    cases = write_jsonl(case_rows(many_cases(9, paragraphs=200)), tmp_path / "cases.jsonl")
    command = ("score", cases, "--model", "bm25", "--out", tmp_path / "out", *stubbed(stub), "--llm-concurrency", 1)
    stub.replies(first_label(None), first_label(None), failure(401))
    entail(*command, status=1)
    stub.reply = first_label
    entail(*command)
    record = llm_record(tmp_path / "out")
    assert record["cached_replies"] == 2
    assert record["prompt_tokens"] == 100 * (record["answered"] + 1)


def test_crossval_compares_each_method_with_and_without_the_llm(entail, stub, tmp_path):
    cases = write_jsonl(case_rows(many_cases(12, paragraphs=60)), tmp_path / "cases.jsonl")
    out = tmp_path / "out"
    entail("crossval", cases, "--method", "bm25", "--folds", 2, "--out", out, *stubbed(stub))
    metrics = json.loads((out / "metrics.json").read_bytes())
    assert metrics["bm25+llm"]["f1"] < metrics["bm25"]["f1"]
    assert llm_record(out)["answered"] == len(stub.requests)


def test_train_fits_the_weight_of_the_users_llm(entail, stub, tmp_path):
    cases = write_jsonl(case_rows(many_cases(30, paragraphs=30)), tmp_path / "cases.jsonl")
    entail("train", cases, "--model", "bm25", "--out", tmp_path / "model", *stubbed(stub))
    fusion = fusion_of(load_model(tmp_path / "model"))
    assert fusion.fitted_to == "stub"
    assert fusion.shifts[-1] < 1  # The stub always chooses the first label, and is seldom right.
    assert llm_record(tmp_path / "model", "training.json")["answered"] == len(stub.requests)


@pytest.mark.parametrize("flag", [("--dry-run",), ("--llm-model", "x"), ("--llm", "http://localhost/v1")])
def test_half_of_the_options_is_a_usage_error(entail, tmp_path, flag):
    assert "need" in entail("score", EXAMPLES, "--out", tmp_path, *flag, status=2)


def contradicting(request):
    paragraph = request["messages"][-1]["content"].split('label="A">')[1]
    return completion({"paragraph": "A", "quote": " ".join(paragraph.split()[:6]), "verdict": "contradicts"})


def test_an_llm_joins_and_leaves_a_link_folder_without_stopping_a_night(entail, stub, tmp_path):
    nights = Nights(entail, tmp_path, EXAMPLES.parent / "decisions")
    shutil.copytree(Path(__file__).parents[1] / "stored/v1/links", nights.out)
    stored = everything_in(nights.out)
    assert "would read" in nights.run(*stubbed(stub), "--dry-run")
    assert (everything_in(nights.out).split(), stub.headers) == (stored.split(), [])

    nights.run("--overwrite")  # The stored rows have no findings, and are not read as they are.
    stub.reply = contradicting
    nights.run(*stubbed(stub), "--llm-all", "--llm-max-requests", 2, status=3)
    assert nights.links.llm_verdict.value_counts()["contradicts"] == 1
    nights.run(*stubbed(stub), "--llm-all")
    read = nights.links.dropna(subset="llm_verdict")
    assert set(read.status) == {"doubtful"}
    assert len(read) == len(stub.requests) > 1
    assert json.loads((nights.out / "run.json").read_bytes())["statuses"] == {"doubtful": len(read) - 1}

    nights.run(*stubbed(stub), "--llm-all", "--overwrite")
    assert len(stub.requests) == len(read)
    answers = nights.answers
    nights.run()
    assert nights.answers == answers

    withdrawn = read.cited.iloc[0]
    nights.run("--withdraw", withdrawn)
    others = read[read.cited != withdrawn]
    assert list(nights.links.llm_quote.dropna()) == list(others.llm_quote) != []
    assert withdrawn not in everything_in(nights.out / "llm-cache")
    assert others.cited.iloc[0] in everything_in(nights.out / "llm-cache")
