"""Clean a text once, so that every signal sees the same spelling of it."""

import re
import unicodedata

_SUPPRESSED = r"(?:FRAGMENT|REFERENCE|CITATION|DATE)_SUPPRESSED"
_SUPPRESSION = re.compile(rf"[\[<(] ?{_SUPPRESSED} ?[\]>)]|{_SUPPRESSED}")
_EDITORIAL_TAG = re.compile(
    r"\[ ?(?:(?:translation|traduction|end of document|(?:my|our) emphasis"
    r"|(?:emphasis|underlining|italics) (?:added|deleted|mine|in (?:the )?original)"
    r"|(?:citations?|footnotes?|references?) omitted)[.;,]? ?)+\]",
    re.IGNORECASE,
)
# Controls, soft hyphens, zero-width characters, byte-order marks and lone surrogates.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u2060\ufeff\ud800-\udfff]")
_MARKER = re.compile(r"\[ ?(\d{1,6}) ?\] ?")
_YEAR_DIGITS = 4


def clean(text: str) -> str:
    """Normalise Unicode and white space, and drop COLIEE's placeholders and editorial tags."""
    text = unicodedata.normalize("NFKC", text).replace("\n", " ").strip()
    if not text.isprintable():
        text = without_invisibles(" ".join(text.split()))
    if "_SUPPRESSED" in text:
        text = _SUPPRESSION.sub(" ", " ".join(text.split()))
    if "[" in text:
        text = _EDITORIAL_TAG.sub(" ", _single_spaced(text))
    return _single_spaced(text)


def clean_paragraph(text: str, paragraph_id: str) -> str:
    """Clean a paragraph and drop its leading marker. `[1998]` is a year, unless it is the paragraph's id."""
    text = clean(text)
    marker = _MARKER.match(text)
    if marker is None:
        return text
    number = marker[1]
    is_paragraph_number = len(number) < _YEAR_DIGITS or number.lstrip("0") == paragraph_id.lstrip("0")
    return text[marker.end() :] if is_paragraph_number else text


def without_invisibles(text: str) -> str:
    return text if text.isprintable() else _INVISIBLE.sub("", text)


def _single_spaced(text: str) -> str:
    return " ".join(text.split()) if "  " in text else text.strip()
