"""Take out what typesetting and markup leave inside a citation."""

import re

_STRAY_LINE_BREAK = re.compile(r"\n(?=[,;)\]])")
# The full stops of an ellipsis keep their spaces.
_STRAY_SPACE = re.compile(r" (?:(?=[,;)\]])(?<! \. )|(?<=[(\[] )|(?<=[\d)\]] )(?=\.(?! ?\.|\d)))")
_SPACED = (" ,", " ;", " )", " ]", " .", "( ", "[ ")


def tidied(text: str) -> str:
    """Without spaces before a comma and inside brackets, as links in HTML leave them."""
    text = _STRAY_LINE_BREAK.sub("", text)
    return _STRAY_SPACE.sub("", text) if any(spaced in text for spaced in _SPACED) else text
