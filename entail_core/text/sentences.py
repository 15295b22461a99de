"""Split legal text into sentences with the Punkt algorithm."""

from functools import cache
from typing import Any

# A full stop after one of these does not end a sentence.
ABBREVIATIONS = frozenset(
    """al app art arts aff ann cf ch cl co corp cr crim dr ed eds etc ex fed ibid inc jj ltd mr mrs ms no nos ont
    para paras pp prof que reg rev sch sec ss st subs supp uned vol vs""".split()
)
# Canadian reports and titles that the tokenizer's American training text lacks.
_DOTTED = "j.a jj.a c.j a.c.j s.c.r f.c f.c.r f.t.r c.c.c d.l.r o.r n.r r.s.c s.c c.a f.c.a t.d imm l.r".split()


def split_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _punkt().tokenize(text) if sentence.strip()]


@cache
def _punkt() -> Any:
    import nupunkt

    tokenizer = nupunkt.load("default")
    tokenizer.add_abbreviations([*sorted(ABBREVIATIONS), *_DOTTED])
    return tokenizer
