"""Both papers' systems on a slice of scc the size of COLIEE 2019. Run it again to go on after an interruption."""

import json
import random
import subprocess
import sys
from pathlib import Path

import click

from benchmarks.pinpoints import data_argument, read_split
from entail_core.formats.submission import format_fields
from entail_core.formats.table_case import as_row
from entail_core.runs.systems import load_systems

HERE = Path(__file__).parent
MAX_PARAGRAPHS = 60
SIZES = {"train": 181, "test": 44}
BERT_TUNING = ("--epochs", 1, "--max-pairs", 1000, "--batch-size", 16, "--learning-rate", 5e-5)


def write_slice(data: Path, split: str, file: Path) -> Path:
    short = [case for case in read_split(data, "scc", split) if len(case.paragraphs) <= MAX_PARAGRAPHS]
    short.sort(key=lambda case: int(case.case_id))
    chosen = [short[index] for index in sorted(random.Random(0).sample(range(len(short)), SIZES[split]))]
    if not file.exists():
        file.write_text("".join(json.dumps(as_row(case)) + "\n" for case in chosen), encoding="utf-8")
    return file


def keep_answers(runs: list[Path], file: Path) -> None:
    """In the submission format, with the system as the tag, so that `entail evaluate` reads it."""
    lines = []
    for system, outcomes in load_systems(runs, None).items():
        for outcome in outcomes:
            lines += [(outcome.case_id, paragraph_id, system) for paragraph_id in outcome.selected]
    lines.sort(key=lambda line: (line[2], int(line[0])))  # By system, and then by case.
    file.write_bytes(format_fields(lines, "the answers"))


def entail(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "entail_core", *map(str, arguments)], check=True)


@click.command(help=__doc__)
@data_argument
@click.argument("out", type=Path)
def main(data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    train, test = (write_slice(data, split, out / f"{split}.jsonl") for split in SIZES)
    entail("crossval", train, "--out", out / "folds", "--campaign", HERE / "papers.toml")
    entail("crossval", train, "--out", out / "default-folds", "--method", "default")
    entail("evaluate", out / "default-folds", out / "folds")
    keep_answers([out / "default-folds", out / "folds"], HERE / "answers" / "papers-10-fold.txt")
    if not (out / "model/model.json").exists():
        entail("train", train, "--out", out / "model", "--method", "ua", *BERT_TUNING)
    for name, model in {"ua": out / "model", "default": "default", "bm25": "bm25"}.items():
        entail("score", test, "--out", out / name, "--model", model)
    entail("evaluate", out / "ua", out / "default", out / "bm25")


if __name__ == "__main__":
    main()
