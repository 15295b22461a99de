"""sentence-transformers' CrossEncoder on a causal language model, at its best batch size. It prints JSON.

It imports nothing of this project, as its OpenVINO back end needs an environment of its own.
"""

import json
import time
from pathlib import Path
from typing import Any

import click
import torch
from sentence_transformers import CrossEncoder

_BATCH_SIZES = (1, 2, 4, 8)
_OPTIONS: dict[str, dict[str, Any]] = {
    "torch-fp32": {"model_kwargs": {"dtype": torch.float32}},
    "torch-bf16": {"model_kwargs": {"dtype": torch.bfloat16}},
    "openvino": {"backend": "openvino"},
    "openvino-int8": {"backend": "openvino", "model_kwargs": {"load_in_8bit": True}},
}


@click.command(help=__doc__)
@click.argument("setting", type=click.Choice(list(_OPTIONS)))
@click.argument("task_file", type=Path)
def main(setting: str, task_file: Path) -> None:
    task = json.loads(task_file.read_bytes())
    model = CrossEncoder(task["model"], activation_fn=torch.nn.Identity(), **_OPTIONS[setting])
    if task["chat_template"]:
        model.tokenizer.chat_template = task["chat_template"]
    pairs = task["pairs"]

    def predicted(texts: list[Any], size: int) -> dict[str, Any]:
        start, cpu_start = time.perf_counter(), time.process_time()
        scores = model.predict(texts, batch_size=size).tolist()
        return {
            "seconds": time.perf_counter() - start,
            "cpu_seconds": time.process_time() - cpu_start,
            "scores": scores,
        }

    # `predict` sorts by length, so its batches hold neighbours like these.
    by_length = sorted(pairs, key=lambda pair: len(pair[0]) + len(pair[1]))
    trial = by_length[len(pairs) // 3 :][: max(_BATCH_SIZES)]
    predicted(trial[:1], 1)  # Warm up.
    size = min(_BATCH_SIZES, key=lambda tried: predicted(trial, tried)["cpu_seconds"])
    click.echo(json.dumps({"batch_size": size, **predicted(pairs, size)}))


if __name__ == "__main__":
    main()
