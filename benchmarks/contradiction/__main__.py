"""How many wrong statements the contradiction detector catches on the test years, and how many right ones."""

import time
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.contradiction.statements import Statement, read_statements
from benchmarks.pinpoints import TRACKS, data_argument
from benchmarks.timing import header, row
from entail_core.signals.contradiction import Contradiction, shipped_contradiction
from entail_core.text.terms import Floats

_RESAMPLES = 2_000
_FALSE_ALARMS = (0.01, 0.15)


def probabilities(signal: Contradiction, statements: Sequence[Statement]) -> Floats:
    """A statement that cannot be judged raises no alarm."""
    passages = [statement.passage() for statement in statements]
    result = np.zeros(len(statements))
    result[[passage is not None for passage in passages]] = signal.probabilities(list(filter(None, passages)))
    return result


def share(fires: np.ndarray, statements: Sequence[Statement]) -> str:
    """With a 95% interval, for which citing decisions are resampled."""
    _, decisions = np.unique([statement.citing for statement in statements], return_inverse=True)
    fired = np.bincount(decisions, fires)
    sizes = np.bincount(decisions)
    draws = np.random.default_rng(0).integers(len(sizes), size=(_RESAMPLES, len(sizes)))
    low, high = np.quantile(fired[draws].sum(1) / sizes[draws].sum(1), [0.025, 0.975])
    return f"{fires.mean():.1%} ({low:.1%} to {high:.1%})"


def outside_quotations(statements: Sequence[Statement], version: str) -> list[Statement]:
    return [statement for statement in statements if statement.version == version and not statement.in_quotation]


def show_statement_only(data: Path, real: Sequence[Statement], wrong: Sequence[Statement]) -> None:
    """Could the edits be told from their wording alone? This detector may set its thresholds on the test."""
    training = [statement for track in TRACKS for statement in read_statements(data, track, "train")]
    words = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(class_weight="balanced"))
    words.fit([statement.text for statement in training], [statement.version == "wrong" for statement in training])
    header("Detector", *(f"Caught at {rate:.0%} false alarms" for rate in _FALSE_ALARMS))
    real_scores, wrong_scores = (words.decision_function([item.text for item in group]) for group in (real, wrong))
    caught = [share(wrong_scores > np.quantile(real_scores, 1 - rate), wrong) for rate in _FALSE_ALARMS]
    row("The statement's words alone", *caught)


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    torch.set_num_threads(1)
    signal = shipped_contradiction()
    scc, uk, cjeu = (read_statements(data, track, "test") for track in TRACKS)
    real = outside_quotations(scc, "real")
    wrong = outside_quotations(scc, "wrong")
    groups = {
        "`scc`, real pinpoints": real,
        "`scc`, wrong edits": wrong,
        "`scc`, faithful edits": outside_quotations(scc, "faithful"),
        "`uk`, real pinpoints": outside_quotations(uk, "real"),
        "`uk`, wrong edits": outside_quotations(uk, "wrong"),
        "`cjeu`, real pinpoints": outside_quotations(cjeu, "real"),
    }
    for kind in sorted({statement.kind for statement in wrong}):
        groups[f"`scc`, wrong edits: {kind}"] = [statement for statement in wrong if statement.kind == kind]

    probabilities(signal, wrong[:1])  # This loads the model, which is not timed.
    header("Statements", "Count", "Contradicted", "Objected to", "CPU ms each")
    for name, statements in groups.items():
        start = time.process_time()
        scores = probabilities(signal, statements)
        milliseconds = round(1_000 * (time.process_time() - start) / len(statements))
        shares = [share(scores >= threshold, statements) for threshold in (signal.contradicts, signal.objects)]
        row(name, len(statements), *shares, milliseconds)
    show_statement_only(data, real, wrong)


if __name__ == "__main__":
    main()
