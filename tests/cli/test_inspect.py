"""All decisions here are invented."""

import json
import subprocess
import sys

import pytest

from entail_core import inspect
from tests.invented import write_jsonl

STATEMENT = "A tribunal must hear the holder before it revokes a licence"
TEXT = (
    f"Alder v. Board, 2031 FCA 7\nElm J.A.:\n[1] It is late.\n[2] {STATEMENT}: Birch v. Cedar, 2030 SCC 12 at para. 4."
)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    return tmp_path / "a.txt"


def test_json_has_a_line_for_each_decision_and_each_file_set_aside(entail, file, tmp_path):
    (tmp_path / "b.txt").write_text("Buy milk.")
    read, set_aside = map(json.loads, entail("inspect", tmp_path, "--json", status=3).splitlines())
    assert (read["path"], read["citations"]) == (str(file), ["2031 FCA 7"])
    assert read["paragraphs"][0] == {"number": "1", "text": "It is late.", "opinion": "majority", "author": "Elm J.A."}
    (use,) = read["uses"]
    assert use.pop("fragment").rstrip(".") == STATEMENT
    as_written = {"sentence": TEXT.partition("[2] ")[2], "name": "Birch v. Cedar", "signal": "", "quotations": []}
    assert use == {"citing_paragraph": "2", "cited": "2030 SCC 12", "pinpoint": ["4"], **as_written}
    assert (list(set_aside), set_aside["path"]) == (["path", "rejected"], str(tmp_path / "b.txt"))
    assert read["paragraphs"] == inspect(file)[0].as_json()["paragraphs"]


def test_the_plain_view_warns_of_a_gap(entail, file):
    file.write_text(f"{TEXT}\n[5] It fails.\n[6] Costs follow.")
    shown = entail("inspect", file)
    assert "Check the numbering: paragraphs 3-4 were not found." in shown
    assert "cites 2030 SCC 12 at 4: A tribunal must hear" in shown


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_files_text_cannot_steer_the_terminal(entail, tmp_path, options):
    row = {"citation": "2031 FC 1\x1b[2J\x9b", "text": "[1] It is \u202elate.\n[2] It fails."}
    shown = entail("inspect", write_jsonl([row], tmp_path / "a.jsonl"), *options)
    assert shown.replace("\n", "").isprintable()


def test_a_missing_file_and_an_empty_folder_are_errors(entail, tmp_path):
    assert "does not exist" in entail("inspect", tmp_path / "a.txt", status=1)
    assert "no files" in entail("inspect", tmp_path, status=1)


@pytest.mark.parametrize(("name", "advice"), [("a.doc", "--convert-to docx"), ("a.RTF", "as .docx"), ("a.tif", "OCR")])
def test_a_format_that_is_not_read_says_how_to_convert(entail, tmp_path, name, advice):
    (tmp_path / name).write_bytes(b"")
    assert advice in entail("inspect", tmp_path / name, status=3)


@pytest.mark.parametrize("name", ["a.txt", "a.docx", "a.csv"])
def test_an_empty_file_is_called_so(entail, tmp_path, name):
    (tmp_path / name).touch()
    assert json.loads(entail("inspect", tmp_path, "--json", status=3))["rejected"] == "the file is empty"


def test_it_loads_neither_ray_nor_a_model(file):
    script = (
        "import sys, entail_core.cli; entail_core.inspect(sys.argv[1])[0].as_json();"
        "print({'ray', 'torch', 'spacy', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True).stdout == "set()\n"
