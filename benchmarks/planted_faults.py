"""Write a real statement out again with a full citation, and one fault that needs no model to find."""

import random
from collections.abc import Callable, Sequence

from entail_core.checks.findings import Finding
from entail_core.law.decision import Decision
from entail_core.law.uses import Use

Planter = Callable[[Use, Decision, Sequence[Decision], random.Random], str | None]
"""Takes the use, the cited decision and the whole corpus. It gives None where the fault cannot be planted."""

_FEWEST_QUOTED_WORDS = 6


def cite(statement: str, citation: str, pinpoint: Sequence[str]) -> str:
    return f"{statement.rstrip('.')} ({citation}, at paras. {', '.join(pinpoint)})."


def _in_full(decision: Decision) -> str:
    return ", ".join([decision.name or "", *decision.citations])


def _wrong_name(use: Use, cited: Decision, corpus: Sequence[Decision], generator: random.Random) -> str:
    other = generator.choice([decision for decision in corpus if decision.name != cited.name])
    return cite(use.fragment, ", ".join([other.name or "", *cited.citations]), use.pinpoint)


def _parallel_mismatch(use: Use, cited: Decision, corpus: Sequence[Decision], generator: random.Random) -> str | None:
    if len(cited.citations) < 2:
        return None
    other = generator.choice([decision for decision in corpus if decision.citations[1:] and decision != cited])
    return cite(use.fragment, f"{cited.name}, {cited.citations[0]}, {other.citations[1]}", use.pinpoint)


def _no_such_paragraph(use: Use, cited: Decision, corpus: Sequence[Decision], generator: random.Random) -> str:
    beyond = int(cited.paragraphs[-1][0]) + generator.randint(1, 400)
    return cite(use.fragment, _in_full(cited), [use.pinpoint[0], str(beyond)])


def _dissent(use: Use, cited: Decision, corpus: Sequence[Decision], generator: random.Random) -> str | None:
    dissenting = [number for number, _ in cited.paragraphs if cited.opinion_of(number).kind == "dissent"]
    return cite(use.fragment, _in_full(cited), [generator.choice(dissenting)]) if dissenting else None


def _misquoted(use: Use, cited: Decision, corpus: Sequence[Decision], generator: random.Random) -> str | None:
    """One word of a quotation is left out, replaced, or given a "not"."""
    quotation = max(use.quotations, key=len, default="")
    words = quotation.split()
    places = [place for place, word in enumerate(words[1:-1], 1) if word.isalpha()]
    if len(places) + 2 < _FEWEST_QUOTED_WORDS or "[" in quotation:
        return None
    place = generator.choice(places)
    stranger = generator.choice([word for word in ("never", "rarely", "unfair", "must", "may") if word != words[place]])
    words[place : place + 1] = generator.choice([[], [stranger], ["not", words[place]]])
    changed = " ".join(words)
    if f"“{quotation}”" in use.fragment:
        return cite(use.fragment.replace(quotation, changed), _in_full(cited), use.pinpoint)
    return cite(f"The Court wrote: “{changed}”", _in_full(cited), use.pinpoint)


PLANTERS: dict[Finding, Planter] = {
    Finding.WRONG_NAME: _wrong_name,
    Finding.PARALLEL_MISMATCH: _parallel_mismatch,
    Finding.NO_SUCH_PARAGRAPH: _no_such_paragraph,
    Finding.DISSENT: _dissent,
    Finding.MISQUOTED: _misquoted,
}
