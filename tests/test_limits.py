"""An input past a limit gets a quick, clear refusal, under a cap on memory and time."""

import gzip
import json
import os
import subprocess
import sys
import zipfile

import pytest

from entail_core import EntailError, limits, load_model, make_case, read_cases
from entail_core.formats.decisions.files import list_files
from tests.invented import example_cases, write_folders
from tests.models import tiny_model

CAPPED = """
import resource, sys
from entail_core import EntailError, read_cases
from entail_core.formats.decisions.files import list_files
resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    if sys.argv[1] == "cases":
        print(read_cases(sys.argv[2]).rejected)
    for file in list_files(sys.argv[2:]) if sys.argv[1] == "decisions" else ():
        print([item[1].parse() if isinstance(item, tuple) else item for item in file.read()])
except EntailError as error:
    print(error)
"""


def sparse(file, size, head=b""):
    file.write_bytes(head)
    os.truncate(file, size)
    return file


def huge_paragraph_file(folder):
    sparse(write_folders(example_cases()[:1], folder) / "001/paragraphs/1.txt", 8 << 30)
    return folder


def bomb(folder):
    with (
        zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a.jsonl", "w") as member,
    ):
        for _ in range(150):
            member.write(b"\n" * (1 << 20))
    return folder / "a.zip"


def gzip_bomb(folder):
    (folder / "a.jsonl.gz").write_bytes(gzip.compress((b" " * 1023 + b"\n") * (150 << 10)))
    return folder / "a.jsonl.gz"


def written(name, text):
    def write(folder):
        (folder / name).write_text(text() if callable(text) else text)
        return folder / name

    return write


def case_line(**fields):
    return lambda: json.dumps({"case_id": "1", "fragment": "tax", "paragraphs": ["rent"]} | fields)


LAUGHS = "<!DOCTYPE a [<!ENTITY e0 'ha'>" + "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12)) + "]>"
HOSTILE = {
    "file": ("cases", huge_paragraph_file, "bytes, and the limit is 134,217,728"),
    "line": ("cases", lambda f: sparse(f / "a.jsonl", 8 << 30, b"x" * (5 << 20)), "has a line of over"),
    "archive": ("cases", bomb, "bytes unpacked, and the limit is"),
    "compressed table": ("cases", gzip_bomb, "unpacks to over 200 times its size"),
    "paragraph": (
        "cases",
        written("a.jsonl", case_line(paragraphs=["a " * 600_000])),
        "a paragraph of case 1 has 1,200,000",
    ),
    "paragraphs": ("cases", written("a.jsonl", case_line(paragraphs=["a"] * 20_001)), "has 20,001 paragraphs"),
    "fragment": ("cases", written("a.jsonl", case_line(fragment="a " * 30_000)), "the fragment of case 1 has 60,000"),
    "nested json": ("cases", written("a.jsonl", '{"a":' * 500_000), "not valid JSON"),
    "decision file": ("decisions", lambda f: sparse(f / "a.pdf", 8 << 30), "the file has 8,589,934,592 bytes"),
    "decision archive": ("decisions", bomb, "bytes unpacked, and the limit is"),
    "decision text": ("decisions", written("a.txt", lambda: "word " * 4_100_000), "20,500,000 characters"),
    "nested xml": ("decisions", written("a.xml", "<akomaNtoso>" + "<p>" * 200_000), "depth"),
    "nested html": ("decisions", written("a.html", "2031 FC 1" + "<div>" * 200_000 + "[1] Lost."), "nested"),
    "entities": ("decisions", written("a.xml", f"{LAUGHS}<akomaNtoso>&e12;</akomaNtoso>"), "Rejected"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("name", HOSTILE)
def test_past_a_limit(tmp_path, name):
    reader, write, message = HOSTILE[name]
    done = subprocess.run([sys.executable, "-c", CAPPED, reader, write(tmp_path)], capture_output=True, text=True)
    assert message in done.stdout, done.stderr[-500:] + done.stdout[:500]


def test_a_case_at_the_limits_is_scored():
    paragraphs = [
        "The rent is due. " * (limits.PARAGRAPH_CHARACTERS // 17),
        *["No."] * (limits.DECISION_PARAGRAPHS - 1),
    ]
    assert load_model().predict([make_case("1", "rent due " * 5_000, paragraphs)])["1"][0] == "1"


def test_no_path_or_entity_leads_outside(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("classified")
    folder = write_folders(example_cases()[:1], tmp_path / "set")
    index = '<COLIEE><instance id="001"><paragraph id="1">../../../secret.txt</paragraph></instance></COLIEE>'
    (folder / "task2.xml").write_text(index)
    with pytest.raises(EntailError, match="lacks paragraph"):
        read_cases(folder)
    with zipfile.ZipFile(tmp_path / "set/a.zip", "w") as archive:
        archive.writestr("../../escaped.txt", "2031 FC 1\n[1] Out.")
        entity = f'<!DOCTYPE a [<!ENTITY s SYSTEM "{secret.as_uri()}">]>'
        archive.writestr("a.xml", f"{entity}<akomaNtoso><judgment><p>2031 FC 1 &s;</p></judgment></akomaNtoso>")
    read = [item for file in list_files([tmp_path / "set/a.zip"]) for item in file.read()]
    assert read
    assert "classified" not in repr(read)
    assert not list(tmp_path.parent.rglob("escaped.txt"))


def test_a_model_folder_cannot_run_code(tmp_path):
    folder = tiny_model(tmp_path / "model")
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    custom = dict.fromkeys(["AutoConfig", "AutoModelForSequenceClassification"], "custom.Model")
    config = json.loads((folder / "config.json").read_text()) | {"model_type": "custom", "auto_map": custom}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(EntailError, match="cannot load"):
        load_model(folder).predict(example_cases())
    assert not (tmp_path / "ran").exists()
