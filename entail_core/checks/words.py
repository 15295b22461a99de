"""A text's words without their typography, so that two printings of them compare equal."""

import re
import unicodedata
from functools import lru_cache

WORD = re.compile(r"\d+(?:[.,]\d+)+|(?:[\[(][^\W\d_][\])])?[^\W_]+")
"""A number is one word. A first letter may stand in brackets, as in "[t]he"."""
_PLAIN_LETTERS = str.maketrans({"œ": "oe", "æ": "ae"} | dict.fromkeys("[](),"))


@lru_cache(maxsize=1 << 16)
def folded(word: str) -> str:
    """Without case and accents."""
    letters = unicodedata.normalize("NFKD", word.casefold().translate(_PLAIN_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words_of(text: str) -> list[str]:
    return list(map(folded, WORD.findall(text)))
