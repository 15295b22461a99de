import pytest

from tests.invented import EXAMPLES


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "{}/absent"], "absent does not exist"),
        (["score", "{}"], "holds no cases"),
        (["score", "nonsense://me:secret@bucket/cases?key=secret"], "cannot open nonsense://bucket/cases"),
        (["score", EXAMPLES, "--labels", "{}/absent.json"], "no label file"),
        (["score", EXAMPLES, "--model", "best"], "no model 'best'"),
        (["score", EXAMPLES, "--model", "{}/absent"], "no model at"),
        (["score", EXAMPLES, "--model", "{}"], "is no model"),
        (["score", EXAMPLES, "--model", "invented/absent"], "cannot get invented/absent"),
        (["train", EXAMPLES, "--encoder", "{}/absent"], "no model at"),
        (["crossval", EXAMPLES, "--splits", "{}/absent.csv"], "cannot read"),
    ],
)
def test_a_failure_is_one_line_and_leaves_no_output(entail, tmp_path, monkeypatch, arguments, message):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    output = entail(*(str(argument).format(tmp_path) for argument in arguments), "--out", tmp_path / "out", status=1)
    assert message in output
    assert output.count("\n") == 1
    assert "secret" not in output
    assert not (tmp_path / "out").exists()


def test_an_output_that_is_a_file_is_left_alone(entail, tmp_path):
    (tmp_path / "out").write_text("mine")
    for command in ("score", "train", "crossval"):
        assert "is a file, not a folder" in entail(command, EXAMPLES, "--out", tmp_path / "out", status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "--submission", "my-run"], "1 to 12 ASCII letters and digits"),
        (["train", "--method", "best"], "no method 'best'"),
        (["train", "--method", "bm25", "--encoder", "x"], "--encoder has no effect on bm25"),
        (["train", "--learning-rate", "nan"], "--learning-rate"),
        (["crossval", "--folds", "3", "--test-from", "2020"], "only one of"),
    ],
)
def test_wrong_usage_has_status_2(entail, tmp_path, arguments, message):
    assert message in entail(*arguments, EXAMPLES, "--out", tmp_path, status=2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fold = 3", "has the key 'fold'"),
        ("epochs = 1.5", "not a valid"),
        ("folds = [2, 3]", "one value"),
        ("=", "line 1"),
    ],
)
def test_a_bad_campaign_file_is_explained(entail, tmp_path, content, message):
    (tmp_path / "c.toml").write_text(content, "utf-16")
    assert message in entail("crossval", EXAMPLES, "--out", tmp_path, "--campaign", tmp_path / "c.toml", status=2)
