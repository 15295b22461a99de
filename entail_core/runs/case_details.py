"""What the runs know about each case beside its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from entail_core.evaluation.breakdown import Traits, answer_band, length_band, wording
from entail_core.law.courts import court_of

DETAILS = ("fragment", "citing", "cited", "year")
_cached_court_of = lru_cache(maxsize=1 << 16)(court_of)


@dataclass(slots=True)
class CaseDetails:
    """None where no run says."""

    fragment: str | None = None
    citing: str | None = None
    cited: str | None = None
    year: int | None = None
    texts: dict[str, str] = field(default_factory=dict)
    """By paragraph id. A run keeps the text of only a few paragraphs."""
    is_contested: bool = False
    """Whether two inputs differ in both the fragment and a paragraph, and so must mean different cases by its id."""

    def fill(self, values: Mapping[str, Any], texts: Mapping[str, str]) -> None:
        """Take whichever of `DETAILS` and `texts` are still unknown."""
        # The fragment alone may differ, where a system was given a rewritten one.
        if self.fragment and values.get("fragment") != self.fragment:
            self.is_contested |= any(self.texts.get(name, text) != text for name, text in texts.items())
        self.texts = {**texts, **self.texts}
        for name in DETAILS:
            if not getattr(self, name):
                setattr(self, name, values.get(name))

    def traits(self, entailing: Sequence[str]) -> Traits:
        return {
            "year": str(self.year) if self.year else None,
            "court": _cached_court_of(self.citing) if self.citing else None,
            "fragment_words": length_band(self.fragment),
            "answers": answer_band(len(entailing)),
            "wording": wording(self.fragment, [self.texts.get(name) for name in entailing]),
        }
