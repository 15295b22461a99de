"""Marks that other programs leave in a decision's text. They would hide a paragraph's number or break a citation."""

import re

_PAGE_MARKER = re.compile(r"\[(?:[Pp]age ?|\*)\d{1,5}\]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")
_BREAKING_TAG = re.compile(r"<(?:/?p|br ?/?)>")
_STYLE_TAG = re.compile(r"</?(?:[biu]|em|strong)>")
_BOLD = re.compile(r"\*\*(?<![\w*]..)(?=[^\s*])([^*]{1,2000})(?<=\S)\*\*(?![\w*])")


def without_stray_marks(text: str) -> str:
    text = _PAGE_MARKER.sub(" ", text).replace("&nbsp;", " ").replace("&amp;", "&")
    text = _BREAKING_TAG.sub("\n", text)
    text = _STYLE_TAG.sub("", _COLOUR_CODE.sub("", text))
    return _BOLD.sub(r"\1", text)
