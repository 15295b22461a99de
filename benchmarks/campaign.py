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


def one_plain_fold(file: Path) -> float:
    """Only the held-out pairs get features, which is all that the paper's fixed thresholds need."""
    cases = read_cases(file)
    fold = k_folds(cases, FOLDS)[0]
    (recipe,) = make_method("ua", MINILM, Tuning(epochs=1, max_pairs=1000, batch_size=16, learning_rate=5e-5)).recipes()
    training = PlainTraining(recipe.lesson(training_for(list(map(CaseFeatures, cases)), fold, {})))
    pairs = [(cases[index].fragment, text) for index in fold.held_out for text in cases[index].paragraphs]
    parser = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])

    def features() -> list[tuple[Counter[str], Counter[str]]]:
        parsed = (parser(text) for pair in pairs for text in pair)
        return [(Counter(multi_word_tokens(each.text)), Counter(map(str, each.noun_chunks))) for each in parsed]

    seconds_a_pair = (clocked(features)[0] + clocked(lambda: training.score(pairs))[0]) / len(pairs)
    return clocked(lambda: training.run(4))[0] + seconds_a_pair * sum(len(case.paragraphs) for case in cases) / FOLDS


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file, out = write_slice(data, "train", Path(scratch, "train.jsonl")), Path(scratch, "out")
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
