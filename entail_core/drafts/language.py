"""Whether a draft is in English. It may be one terse sentence, or little more than a list of authorities."""

import re

from entail_core.law.decision import Decision
from entail_core.text.vocabulary import STOP_WORDS

_LOWER_CASE_WORD = re.compile(r"\b[^\W\dA-ZÀ-Þ]{2,}\b")
"""A case's name says nothing of the language around it."""
_FOREIGN_WORDS = frozenset(
    """le la les un une des du de et est sont que qui ne pas au aux dans pour par sur ce cette doit être avant sans
    der die das und ist nicht ein eine den dem zu el los las del una es por con che di il het een niet""".split()
)
_FEWEST_WORDS_TO_JUDGE = 100
_LEAST_SHARE_OF_STOP_WORDS = 0.2


def is_english(text: str, as_a_decision: Decision) -> bool:
    """A short draft is English unless it has more of another language's small words."""
    words = _LOWER_CASE_WORD.findall(text)
    english = sum(word in STOP_WORDS for word in words)
    if sum(word in _FOREIGN_WORDS for word in words) > english:
        return False
    if len(words) < _FEWEST_WORDS_TO_JUDGE:
        return True
    return as_a_decision.is_english or english >= _LEAST_SHARE_OF_STOP_WORDS * len(words)
