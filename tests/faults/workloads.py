"""The three jobs that must survive faults, on invented inputs."""

import json
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from entail_core.storage.location import Location
from tests.invented import case_rows, many_cases, many_decisions, write_jsonl

JOBS = ("score", "link", "crossval")
CASES = many_cases(120, paragraphs=250)
FEW_CASES = many_cases(24)
_KEYS = {
    "score": ["case_id", "paragraph_id"],
    "link": ["citing", "citing_paragraph"],
    "crossval": ["method", "case_id", "paragraph_id"],
}


@dataclass
class Workload:
    job: str
    inputs: object

    @classmethod
    def write(cls, job, folder):
        rows = many_decisions(20) if job == "link" else case_rows(CASES if job == "score" else FEW_CASES)
        return cls(job, write_jsonl(rows, folder / f"{job}.jsonl"))

    def arguments(self, out, model="bm25"):
        own = {
            "score": ["--model", model],
            "link": ["--model", model, "--corpus", self.inputs],
            "crossval": ["--method", "bm25", "--method", "ua-mwt:fitted", "--folds", 6],
        }
        return [self.job, *map(str, [self.inputs, "--out", out, *own[self.job]])]

    def rows(self, out):
        """As a reader of the folder finds them, not as run.json lists them."""
        folder = Location.of(out) / ("links" if self.job == "link" else "pairs")
        files = [folder / entry.name for entry in folder.children() if not entry.name.startswith(".")]
        table = pa.concat_tables(pq.read_table(pa.BufferReader(file.read())) for file in files)
        return table.drop_columns(["scored_at"] * (self.job == "link")).sort_by(
            [(k, "ascending") for k in _KEYS[self.job]]
        )

    def finished_work(self, out):
        """When each finished shard or fold was marked as done."""
        pattern = {"score": "*/receipts/p*", "link": "*/nights/*/receipts/*.parquet", "crossval": "*/*/done.json"}
        return {file: file.stat().st_mtime_ns for file in out.glob(f".entail-work/{pattern[self.job]}")}


def record(out):
    file = Location.of(out) / "run.json"
    return json.loads(file.read()) if file.exists() else {}
