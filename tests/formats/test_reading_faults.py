"""Invented files that were once misread in silence, each against its right result."""

import json
from pathlib import Path

import pytest

from entail_core import inspect
from entail_core.law.decision import citation_keys

INPUTS = Path(__file__).parent.parent / "inputs/reading"
EXPECTED = {entry["file"]: entry["expected"] for entry in json.loads((INPUTS / "expected.json").read_text("utf-8"))}


def test_every_input_has_its_result():
    assert {file.name for file in INPUTS.iterdir()} == {*EXPECTED, "expected.json"}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_file_is_read_rightly(name):
    expected = EXPECTED[name]
    (inspection,) = inspect(INPUTS / name)
    assert inspection.rejected is None
    read = inspection.as_json()
    texts = {paragraph["number"]: paragraph["text"] for paragraph in read["paragraphs"]}
    assert citation_keys(read["citations"][0]) == citation_keys(expected["own_citation"]) != []
    assert list(texts) == expected["paragraphs"]
    for number, words in expected.get("paragraph_contains", {}).items():
        assert words in texts[number]
    if "no_paragraph_contains" in expected:
        assert expected["no_paragraph_contains"] not in " ".join(texts.values())
    if "uses" in expected:
        found = [(citation_keys(use["cited"]), use["pinpoint"]) for use in read["uses"]]
        assert sorted(found) == sorted((citation_keys(cited), pinpoint) for cited, pinpoint in expected["uses"])
    if "citing_paragraphs" in expected:
        assert [use["citing_paragraph"] for use in read["uses"]] == expected["citing_paragraphs"]
