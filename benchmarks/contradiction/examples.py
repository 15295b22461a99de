"""The pairs on which the NLI model is tuned, in rounds that each have fresh rule-made edits."""

import random
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from benchmarks.contradiction.edits import KEEPING, REVERSING, mirrored, random_edit
from benchmarks.contradiction.statements import Statement, written_edits
from entail_core.signals.source_passage import Passage

_FIRST_ROUNDS = 2
_REAL_PER_ROUND = 800
_EDITED_PER_ROUND = 800
_LEAST_CLOSENESS = 0.3
"""A looser paraphrase is not edited, because its source may be silent on the edit."""
_MIRRORED_SHARE = 0.3
_FAITHFUL_SHARE = 0.25
_REWORDED_SHARE = 0.3


class Example(NamedTuple):
    statement: str
    source: str
    original: str | None = None
    """For a wrong statement, its text before it was made wrong. None for one that the source supports."""


def example_stream(statements: Sequence[Statement]) -> Iterator[Example]:
    generator = random.Random(0)
    spoiled = _labelled([statement for statement in statements if statement.version in ("wrong", "faithful")])
    written = _labelled(written_edits(statements))
    real = _passages(statements, "real")
    originals = _passages(statements, "original")
    editable = [
        passage for passage in _passages(statements, "real", "faithful") if passage.closeness >= _LEAST_CLOSENESS
    ]
    for number in count():
        # The model soon knows `spoiled/` by heart, so later rounds trade half of it for other edits.
        labelled = spoiled if number < _FIRST_ROUNDS else generator.sample(spoiled, len(spoiled) // 2) + written
        unedited = generator.sample(real, _REAL_PER_ROUND) + generator.sample(originals, len(originals) // 2)
        examples = [*labelled, *(Example(passage.statement, passage.text) for passage in unedited)]
        for passage in generator.sample(editable, _EDITED_PER_ROUND):
            examples += _edited(passage, generator)
        generator.shuffle(examples)
        yield from examples


def _labelled(statements: Sequence[Statement]) -> list[Example]:
    return [
        Example(passage.statement, passage.text, statement.original if statement.version == "wrong" else None)
        for statement in statements
        if (passage := statement.passage())
    ]


def _passages(statements: Sequence[Statement], *versions: str) -> list[Passage]:
    return [passage for statement in statements if statement.version in versions and (passage := statement.passage())]


def _edited(passage: Passage, generator: random.Random) -> Iterator[Example]:
    statement, source = passage.statement, passage.text
    if rewording := random_edit(statement, source, KEEPING, generator):
        if generator.random() < _FAITHFUL_SHARE:
            yield Example(rewording.applied_to(statement), source)
        # Wrong statements are reworded too, so that a changed word alone tells nothing.
        if generator.random() < _REWORDED_SHARE:
            statement = rewording.applied_to(statement)
    if reversal := random_edit(statement, source, REVERSING, generator):
        wrong = reversal.applied_to(statement)
        yield Example(wrong, source, statement)
        # The same wrong words beside a source that agrees with them: only the source can tell the two apart.
        agreeing_source = mirrored(reversal, statement, source)
        if agreeing_source and generator.random() < _MIRRORED_SHARE:
            yield Example(wrong, agreeing_source)
