"""What a run has asked of its LLM."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from entail_core.llm.settings import Llm

ANSWERED = "answered"
UNANSWERED = "unanswered"
"""What became of a case or a link that the LLM was asked about."""


@dataclass
class Usage:
    """run.json records these fields. In a dry run, the requests and the prompt tokens are estimates."""

    requests: int = 0
    """Those that were sent. The client's own retries after a rate limit or a time-out are not counted."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_replies: int = 0
    problems: dict[str, int] = field(default_factory=dict)
    """How many questions stayed without a usable reply, for each cause."""

    def record(self, llm: Llm, replies: Iterable[Mapping[str, int]]) -> dict[str, Any]:
        """The entry `llm` of run.json. Each of `replies` counts a shard's answered and unanswered cases or links."""
        total = sum(map(Counter, replies), Counter[str]())
        counts = {state: total[state] for state in (ANSWERED, UNANSWERED)}
        return {"url": llm.url, "model": llm.model, **counts, **asdict(self)}
