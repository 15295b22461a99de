"""A 10-fold `ua` campaign beside the plain way: folds in turn, and each pair's features computed afresh."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import click
import spacy

from benchmarks.papers import BERT_TUNING, write_slice
from benchmarks.peers import MINILM
from benchmarks.pinpoints import data_argument
from benchmarks.plain_training import PlainTraining
from benchmarks.timing import clocked, header, row, timed
from entail_core import Tuning, read_cases
from entail_core.evaluation.folds import k_folds
from entail_core.methods.registry import make_method
from entail_core.methods.training import training_for
from entail_core.signals.base import CaseFeatures
from entail_core.signals.phrases import multi_word_tokens

FOLDS = 10
_TUNING = Tuning(epochs=1, max_pairs=1000, batch_size=16, learning_rate=5e-5)
"""The same settings as the flags in `BERT_TUNING`."""


def one_plain_fold(file: Path) -> float:
    """A fold's seconds. Only the held-out pairs get features, which is all that the paper's fixed thresholds need."""
    cases = read_cases(file)
    fold = k_folds(cases, FOLDS)[0]
    (recipe,) = make_method("ua", MINILM, _TUNING).recipes()
    spec = recipe.fine_tune_spec(training_for([CaseFeatures(case) for case in cases], fold, {}))
    training = PlainTraining(spec)
    pairs = [(cases[index].fragment, text) for index in fold.held_out for text in cases[index].paragraphs]
    parser = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])

    def features() -> list[tuple[Counter[str], Counter[str]]]:
        documents = (parser(text) for pair in pairs for text in pair)
        return [
            (Counter(multi_word_tokens(document.text)), Counter(map(str, document.noun_chunks)))
            for document in documents
        ]

    feature_seconds, _ = clocked(features)
    scoring_seconds, _ = clocked(lambda: training.score(pairs))
    training_seconds, _ = clocked(lambda: training.run(parts_per_step=4))
    seconds_per_pair = (feature_seconds + scoring_seconds) / len(pairs)
    pairs_per_fold = sum(len(case.paragraphs) for case in cases) / FOLDS
    return training_seconds + seconds_per_pair * pairs_per_fold


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = write_slice(data, "train", Path(scratch, "train.jsonl"))
        out = Path(scratch, "out")
        flags = ("--method", "ua", "--encoder", MINILM, "--folds", FOLDS, *BERT_TUNING)
        ours, _ = timed("entail_core", "crossval", file, "--out", out, *flags)
        trials = json.loads((out / "run.json").read_bytes())["trials"]
        plain = FOLDS * one_plain_fold(file)
    header("System", "Seconds", "Our lead")
    row("The plain way, from one fold", f"{plain:.0f}", "")
    row("`entail crossval`", f"{ours:.0f}", f"{plain / ours:.1f}")
    stages = {stage: sum(trial["seconds"][stage] for trial in trials) / FOLDS for stage in ("fit", "score")}
    click.echo(f"\nA fold took {stages['fit']:.0f} seconds to fit and {stages['score']:.0f} to score, on one core.")


if __name__ == "__main__":
    main()
