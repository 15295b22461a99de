"""Take out what typesetting and markup leave inside a citation."""

import re

_PAGE_MARKER = re.compile(r" ?\[(?:[Pp]age ?\d{1,5}|\*\d{1,5})\](?=.)")
_STRAY_LINE_BREAK = re.compile(r"\n(?=[,;)\]])")
# The full stops of an ellipsis keep their spaces.
_STRAY_SPACE = re.compile(r" (?:(?=[,;)\]])(?<! \. )|(?<=[(\[] )|(?<=[\d)\]] )(?=\.(?! ?\.|\d)))")


def tidied(text: str) -> str:
    """Without a report's page markers, or spaces before a comma and inside brackets, as links in HTML leave them."""
    if "[" in text:
        text = _PAGE_MARKER.sub("", text)
    return _STRAY_SPACE.sub("", _STRAY_LINE_BREAK.sub("", text))
