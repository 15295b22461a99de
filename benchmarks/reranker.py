"""A causal reranker on the pairs that `--model` gives it, beside `CrossEncoder.predict` with the same prompt."""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from benchmarks.peers import PEERS
from benchmarks.pinpoints import data_argument, read_split
from benchmarks.timing import clocked, header, row, timed
from entail_core import load_model
from entail_core.encoder.checkpoint import Checkpoint
from entail_core.encoder.inference import PairClassifier
from entail_core.encoder.prompt_tokens import PromptTokenizer
from entail_core.encoder.prompts import DOCUMENT, QUERY, Prompt
from entail_core.methods.ready import RERANKER_DEPTH
from entail_core.signals.shortlist import passage

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def real_pairs(data: Path, case_count: int, words: int | None) -> list[tuple[str, str]]:
    """A seeded sample of training cases, each with BM25's best paragraphs, in full or cut to their best `words`."""
    cases = random.Random(0).sample(read_split(data, "scc", "train"), case_count)
    pairs = []
    for scored in load_model("bm25").pipe(cases):
        case = scored.case
        for index in np.flatnonzero(np.array(scored.ranks) <= RERANKER_DEPTH).tolist():
            start, end = passage(case, index, words) if words else (0, None)
            pairs.append((case.fragment, case.paragraphs[index][start:end]))
    return pairs


def as_chat_template(prompt: Prompt) -> str:
    text = "".join(prompt.template)
    text = text.replace(QUERY, "{{ messages[0].content }}").replace(DOCUMENT, "{{ messages[1].content }}")
    return text + "{{ '' }}"  # Jinja would drop a last line break.


@click.command(help=__doc__)
@data_argument
@click.option("--cases", "case_count", default=4)
@click.option("--words", type=int, help="Read passages, as a trained model does at 70. Default: whole paragraphs.")
@click.option("--setting", "settings", multiple=True, default=("torch-fp32",), help="See peer_reranker.py.")
@click.option("--peers-own-prompt", is_flag=True, help="The peer keeps its default, which is shorter and asks nothing.")
def main(data: Path, case_count: int, words: int | None, settings: tuple[str, ...], peers_own_prompt: bool) -> None:
    pairs = real_pairs(data, case_count, words)
    checkpoint = Checkpoint.find(SMOL)
    ours = PairClassifier(checkpoint)
    assert isinstance(ours.tokenizer, PromptTokenizer)
    ours.score(pairs[:1])  # Warm up, as the peer does.
    cpu_start = time.process_time()
    our_seconds, our_scores = clocked(lambda: ours.score(pairs))
    our_cpu_seconds = time.process_time() - cpu_start

    header("System", "Pairs a second", "Largest difference from our logits", "Our lead", "Our lead in CPU time")
    row("`entail`", f"{len(pairs) / our_seconds:.2f}", "", "", "")
    template = None if peers_own_prompt else as_chat_template(ours.tokenizer.prompt)
    with tempfile.TemporaryDirectory() as folder:
        task_file = Path(folder, "task.json")
        task_file.write_text(json.dumps({"model": str(checkpoint.folder), "chat_template": template, "pairs": pairs}))
        for setting in settings:
            backend = setting.partition("-")[0]
            python = sys.executable if backend == "torch" else PEERS / backend / "bin/python"
            _, printed = timed("benchmarks.peer_reranker", setting, task_file, python=python)
            peer = json.loads(printed.splitlines()[-1])
            row(
                f"{setting}, batches of {peer['batch_size']}",
                f"{len(pairs) / peer['seconds']:.2f}",
                "" if peers_own_prompt else f"{np.abs(our_scores - peer['scores']).max():.5f}",
                f"{peer['seconds'] / our_seconds:.2f}",
                f"{peer['cpu_seconds'] / our_cpu_seconds:.2f}",
            )


if __name__ == "__main__":
    main()
