"""What the pages of links and of scored cases have in common."""

from typing import NamedTuple
from urllib.parse import urlsplit

from entail_core.runs.output_folder import OutputFolder
from entail_core.text.plural import counted

MOST_STATEMENTS = 20_000
"""On one page, apart from the last night's flags, which are all there."""
MOST_IN_FULL = 5_000
"""The statements after these come with less text, to keep the page small."""


class Kind(NamedTuple):
    """A group of statuses, as the page shows it."""

    label: str
    tone: str
    """`alert`, `unknown`, `fair` or `good`."""
    meaning: str


def set_aside_notes(run: OutputFolder, when: str = "") -> list[str]:
    """The page's note on inputs that were set aside, if any were."""
    count = run.record["counts"]["rejected"]
    if not count:
        return []
    return [f"{counted(count, 'input')} set aside{when}: see rejected.jsonl."]


def web_address(url: str | None) -> str | None:
    """The URL if it is safe to link to. It comes from the input, so it could be a `javascript:` URL."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    return parts.geturl() if parts.scheme in ("http", "https") and parts.netloc else None
