"""A campaign's curves of F1 against a threshold, on each system's score and on each similarity."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from entail_core.evaluation.outcomes import CAMPAIGN_COLUMNS, SystemKey, system_name
from entail_core.report import plots
from entail_core.report.exhibits import Plot, Section, Table
from entail_core.runs.output_folder import OutputFolder

_THRESHOLDS = np.arange(101) / 100
_SIMILARITIES = {
    "multi_word_tokens": "Multi-word tokens",
    "noun_phrases": "Noun phrases",
    "embedding_cosine": "Sentence embeddings",
    "similarity": "Combined similarity",
    "terms_idf": "Shared terms",
}
_HIGHEST_BOUNDED_SCORE = 1 + 1e-6
"""Scores between 0 and 1, allowing for rounding, get a curve against the thresholds."""


class _Source(NamedTuple):
    column: str
    system: str


def thresholds_section(run: OutputFolder, colours: Mapping[str, str]) -> Section:
    """`colours` has the systems best first. There are no exhibits if none has a similarity, or scores from 0 to 1."""
    f1 = _f1_by_threshold(run)
    scores = {
        system: plots.Curve(system, colour, f1[_Source("score", system)])
        for system, colour in colours.items()
        if _Source("score", system) in f1
    }
    return Section(
        "Thresholds",
        "Every paragraph at or over the threshold is selected, as in Figure 1 of Rabelo, Kim and Goebel. The curves "
        "are on the held-out cases, so a threshold that is read off them is no longer a held-out result.",
        [*_exhibits("similarity", _similarity_curves(f1, colours)), *_exhibits("score", scores)],
    )


def _similarity_curves(f1: Mapping[_Source, list[float]], colours: Mapping[str, str]) -> dict[str, plots.Curve]:
    """A similarity is the same in every system that has it. It is drawn as the system's that has fewest others."""
    similarity_counts = Counter(source.system for source in f1 if source.column in _SIMILARITIES)
    curves = {}
    for column, title in _SIMILARITIES.items():
        if systems := [system for system in colours if _Source(column, system) in f1]:
            system = min(systems, key=similarity_counts.__getitem__)
            curves[title] = plots.Curve(f"{title}, from {system}", colours[system], f1[_Source(column, system)])
    return curves


def _f1_by_threshold(run: OutputFolder) -> dict[_Source, list[float]]:
    """Counts are summed file by file, so that memory does not grow with the run."""
    counts: dict[tuple[str, SystemKey], np.ndarray] = defaultdict(lambda: np.zeros((3, len(_THRESHOLDS))))
    systems, unbounded = set(), set()
    for part in run.read_parts("pairs", [*CAMPAIGN_COLUMNS.names, "label", "score", *_SIMILARITIES]):
        for group in part.group_by(["method", "encoder", "seed"]).aggregate([]).to_pylist():
            system = (group["method"], group["encoder"], group["seed"])
            systems.add(system)
            pairs = part.filter(pc.field("method") == group["method"])
            labels = pairs["label"].to_numpy()
            for column in ("score", *_SIMILARITIES):
                if column not in pairs.column_names or pairs[column].null_count:
                    continue
                values = pairs[column].to_numpy()
                if column == "score" and not 0 <= values.min() <= values.max() <= _HIGHEST_BOUNDED_SCORE:
                    unbounded.add((column, system))
                counts[column, system] += _counts_by_threshold(values, labels)
    return {
        _Source(column, system_name(*system, systems)): (2 * right / np.maximum(given + wanted, 1)).tolist()
        for (column, system), (right, given, wanted) in counts.items()
        if (column, system) not in unbounded
    }


def _counts_by_threshold(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A row for each field of `Counts`, and a column for each threshold."""
    is_selected = values >= _THRESHOLDS[:, None]
    right = (is_selected & labels).sum(1)
    given = is_selected.sum(1)
    wanted = np.full(len(_THRESHOLDS), labels.sum())
    return np.array([right, given, wanted])


def _exhibits(subject: str, curves: Mapping[str, plots.Curve]) -> list[Table | Plot]:
    """`curves` are by their headings in the table."""
    if not curves:
        return []
    name = f"f1-by-threshold-{subject}"
    thresholds = _THRESHOLDS.tolist()
    rows = list(zip(thresholds, *(curve.f1 for curve in curves.values()), strict=True))
    draw = partial(plots.by_threshold, thresholds, list(curves.values()))
    return [
        Plot(name, f"F1 against a threshold on each {subject}", draw),
        Table(name, "Its values", ("Threshold", *curves), rows, rows_shown=0),
    ]
