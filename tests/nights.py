"""`entail link`, night after night, on a copy of a folder that has `new/` and `corpus/`."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq


class Nights:
    def __init__(self, entail, folder, inputs):
        shutil.copytree(inputs, folder, dirs_exist_ok=True)
        self.folder = folder
        self.entail, self.new, self.corpus, self.out = entail, folder / "new", folder / "corpus", folder / "out"

    def run(self, *flags, model="bm25", status=0):
        return self.entail(
            "link", self.new, "--corpus", self.corpus, "--out", self.out, "--model", model, *flags, status=status
        )

    @property
    def links(self):
        return pd.read_parquet(self.out / "links").sort_values(
            ["citing", "citing_paragraph"], kind="stable", ignore_index=True
        )

    @property
    def answers(self):
        return self.links.drop(columns="scored_at").map(str).values.tolist()

    @property
    def rejected(self):
        return read_jsonl(self.out / "rejected.jsonl")

    @property
    def ledger(self):
        events = [event for file in self.out.glob("ledger/*") for event in read_jsonl(file)]
        return sorted(events, key=lambda event: event["number"])

    def everything_stored(self):
        return everything_in(self.out)


def everything_in(folder):
    readers = {
        ".zst": lambda file: pa.input_stream(file).read().decode(),
        ".parquet": lambda file: str(pq.ParquetFile(file).read().to_pydict()),
    }
    return " ".join(readers.get(file.suffix, Path.read_text)(file) for file in folder.rglob("*") if file.is_file())


def read_jsonl(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
