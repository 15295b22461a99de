"""How large an input may be. Each bound is far above real use, and is checked before the work that it guards."""

from entail_core.errors import InputError

FILE_BYTES = 128 << 20
"""A file that is read whole, one line of a table, or all the files of a case."""
FRAGMENT_CHARACTERS = 50_000
PARAGRAPH_CHARACTERS = 1_000_000
DECISION_CHARACTERS = 20_000_000
DECISION_PARAGRAPHS = 20_000
ROW_GROUP_BYTES = 8 << 30
ARCHIVE_BYTES = 256 << 30
ARCHIVE_GROWTH = 200
"""How many times its own size a zip or a compressed table may unpack to, once that is over `FILE_BYTES`."""
JSON_DEPTH = 100


def require_within(limit: int, size: int, unit: str, what: object) -> None:
    if size > limit:
        raise InputError(f"{what} has {size:,} {unit}, and the limit is {limit:,}")
