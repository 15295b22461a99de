"""The usual pipeline: bm25s's top 20 into sentence-transformers' CrossEncoder. Each command prints JSON.

It imports nothing of this project, as its ONNX and OpenVINO back ends each need an environment of their own.
"""

import json
import time
from pathlib import Path
from typing import Any

import click
import sentence_transformers
import torch
from sentence_transformers import CrossEncoder

DEPTH = 20
BATCH_SIZES = (1, 2, 4, 8, 16, 32)
_TRIAL_PAIRS = 48
_OPENVINO_INT8 = {"backend": "openvino", "model_kwargs": {"file_name": "openvino/openvino_model_qint8_quantized.xml"}}
_OPTIONS: dict[str, dict[str, Any]] = {
    "torch-bf16": {"model_kwargs": {"dtype": torch.bfloat16}},
    "onnx-int8": {"backend": "onnx", "model_kwargs": {"file_name": "onnx/model_qint8_avx512_vnni.onnx"}},
    "openvino-bf16": {"backend": "openvino"},
    "openvino-int8": _OPENVINO_INT8,
    "openvino-static": _OPENVINO_INT8,
}
setting_argument = click.argument("setting", type=click.Choice(list(_OPTIONS)))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@setting_argument
@click.argument("source")
@click.argument("model")
@click.argument("pairs_file", type=Path)
def export(setting: str, source: str, model: str, pairs_file: Path) -> None:
    """Save the model at SOURCE into MODEL, in this setting's form. The pairs calibrate static int8."""
    loaded = CrossEncoder(source, backend=_OPTIONS[setting].get("backend", "torch"))
    loaded.save_pretrained(model)
    if setting == "onnx-int8":
        sentence_transformers.export_dynamic_quantized_onnx_model(loaded, "avx512_vnni", model)
    if setting in ("openvino-int8", "openvino-static"):
        from optimum.intel import OVQuantizationConfig, OVWeightQuantizationConfig

        # With int8 weights alone, OpenVINO scales the activations as it runs.
        config = OVQuantizationConfig if setting == "openvino-static" else OVWeightQuantizationConfig
        dataset = Path(model, "calibration")
        dataset.mkdir()
        texts = [" [SEP] ".join(pair) for pair in json.loads(pairs_file.read_bytes())[::10]]
        (dataset / "train.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        sentence_transformers.export_static_quantized_openvino_model(
            loaded, config(num_samples=len(texts)), model, str(dataset), "default", "train", "text"
        )


@main.command()
@setting_argument
@click.argument("model")
@click.argument("pairs_file", type=Path)
def encoder(setting: str, model: str, pairs_file: Path) -> None:
    """The better of two passes of `predict`, at the batch size that is fastest on pairs of near-equal length."""
    loaded = CrossEncoder(model, activation_fn=torch.nn.Identity(), **_OPTIONS[setting])
    pairs = json.loads(pairs_file.read_bytes())
    by_length = sorted(pairs, key=lambda pair: len(pair[0]) + len(pair[1]))
    trial = by_length[(len(pairs) - _TRIAL_PAIRS) // 2 :][:_TRIAL_PAIRS]

    def predicted(texts: list[Any], size: int) -> tuple[float, list[float]]:
        start = time.perf_counter()
        scores = loaded.predict(texts, batch_size=size).tolist()
        return time.perf_counter() - start, scores

    predicted(trial, 4)  # Warm up.
    size = min(BATCH_SIZES, key=lambda tried: predicted(trial, tried)[0])
    seconds, scores = min(predicted(pairs, size) for _ in range(2))
    click.echo(json.dumps({"batch_size": size, "seconds": seconds, "scores": scores}))


@main.command()
@setting_argument
@click.argument("model")
@click.argument("folder", type=Path)
@click.argument("batch_size", type=int)
def pipeline(setting: str, model: str, folder: Path, batch_size: int) -> None:
    """Answer the COLIEE cases in FOLDER. `seconds` leaves start-up out."""
    loaded = CrossEncoder(model, activation_fn=torch.nn.Identity(), **_OPTIONS[setting])
    start = time.perf_counter()
    rows = _shortlists(folder)
    scores = loaded.predict([(fragment, text) for _, _, fragment, text in rows], batch_size=batch_size).tolist()
    worst_first = sorted(zip(scores, rows, strict=True), key=lambda scored: scored[0])
    # A case's later entries replace its earlier ones, so its best paragraph is the one that remains.
    answers = {case: [paragraph] for _, (case, paragraph, _, _) in worst_first}
    click.echo(json.dumps({"seconds": time.perf_counter() - start, "answers": answers}))


def _shortlists(folder: Path) -> list[tuple[str, str, str, str]]:
    """(case, paragraph id, fragment, paragraph) for each case's best candidates."""
    import bm25s
    import Stemmer

    stemmer = Stemmer.Stemmer("english")
    rows = []
    for case in sorted(folder.iterdir()):
        fragment = (case / "entailed_fragment.txt").read_text(encoding="utf-8")
        files = sorted((case / "paragraphs").iterdir())
        texts = [file.read_text(encoding="utf-8").partition("\n")[2] for file in files]
        index = bm25s.BM25()
        index.index(bm25s.tokenize(texts, stemmer=stemmer, show_progress=False), show_progress=False)
        query = bm25s.tokenize(fragment, stemmer=stemmer, show_progress=False)
        best, _ = index.retrieve(query, k=min(DEPTH, len(texts)), show_progress=False)
        rows += [(case.name, files[place].stem, fragment, texts[place]) for place in best[0]]
    return rows


if __name__ == "__main__":
    main()
