"""Run benchmarks/peer.py at each of its settings, in the environments that `make peers` builds."""

import json
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.pinpoints import read_split
from benchmarks.timing import ROOT, timed
from entail_core import load_model
from entail_core.methods.cascade import Cascade

PEERS = ROOT / "runs/peers"
SETTINGS = ("torch-bf16", "onnx-int8", "openvino-bf16", "openvino-int8", "openvino-static")
MINILM = Cascade.default_encoder
_PEER_DEPTH = 20


@dataclass(frozen=True)
class Peer:
    setting: str
    source: str
    """The model's hub name or folder."""
    pairs_file: Path

    def run(self, command: str, *arguments: object) -> tuple[float, Any]:
        """The whole command's seconds, and its result. Exporting the model is not timed."""
        backend = self.setting.partition("-")[0]
        python = sys.executable if backend == "torch" else PEERS / backend / "bin/python"
        model = PEERS / f"{Path(self.source).name}-{self.setting}"
        if not (model / "exported").exists():
            timed("benchmarks.peer", "export", self.setting, self.source, model, self.pairs_file, python=python)
            (model / "exported").touch()
        seconds, printed = timed("benchmarks.peer", command, self.setting, model, *arguments, python=python)
        return seconds, json.loads(printed.splitlines()[-1])


def write_real_pairs(data: Path, count: int) -> Path:
    """A seeded sample of what the usual pipeline reads: a training fragment, and one of BM25's best 20."""
    generator = random.Random(0)
    cases = sorted(generator.sample(read_split(data, "scc", "train"), count), key=lambda case: case.cited or "")
    pairs = []
    for scored in load_model("bm25").pipe(cases):
        ranked = zip(scored.case.paragraphs, scored.ranks, strict=True)
        shortlist = [text for text, rank in ranked if rank <= _PEER_DEPTH]
        pairs.append((scored.case.fragment, generator.choice(shortlist)))
    generator.shuffle(pairs)
    PEERS.mkdir(parents=True, exist_ok=True)
    file = PEERS / f"pairs-{count}.json"
    file.write_text(json.dumps(pairs), encoding="ascii")
    return file
