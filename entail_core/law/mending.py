"""Mend a sentence from which citations have been cut."""

import re

_LONGEST_ENDING = 60

_EMPTY_BRACKETS = re.compile(r"(?!\[(?:and|at|also)\])[(\[](?:[ ,;.:]|see|also|at|and|e\.g|voir){0,12}[)\]]")
_EDITORS_NOTE = re.compile(
    r"(?i)[(\[](?:(?:my|our|original) emphasis|(?:emphasis|underlining|italics|(?:internal )?(?:citation|footnote"
    r"|reference)s?) (?:added|deleted|mine|supplied|omitted|removed|in (?:the )?original)|je souligne|nous soulignons)"
    r"[^()\[\]]{0,60}[)\]]"
)
# What is left of a reference that was not read, or whose citation is gone.
_LEFT_OF_A_REFERENCE = re.compile(
    r"\((?:[Ss]ee|[Cc]f|[Vv]oir)\b(?:[^()]|\([^()]{0,60}\)){0,300}\)|, supra\b|^ ?\([a-z]{4,} [^()]{0,100}\) ?,"
    r"|, (?:referred to|cited|quoted|set out) ?(?:,|(?=\.$))"
)
_PILED_PUNCTUATION = re.compile(r"(?:(?: ?[,;:]){1,4} ?| )([,;:]|\.(?! \.))(?= |[”\"]?$)")
_DOUBLE_STOP = re.compile(r"(?<![.][ .])(?<!\.)([.?!][”\"’']?) ?[.,;:]$")
_DANGLING_END = re.compile(r"(?:[ ,;:]+(?:and|but|see|also|or|in|at|per|citing|quoting)\b)+(?=[.,;:]?$)|[ ,;:–—-]+$")
_LEADING_CONJUNCTION = re.compile(r"^(?:and|but|or),? ")
_BRACKET = re.compile(r"[()\[\]]")
_LIST_LABEL = re.compile(r"(?:^|(?<= ))(?:[a-z]|[ivx]{1,4}|\d{1,2})$")
_QUOTATION_MARK = re.compile(r'(?P<opening>“|(?<![^ (\[—])"(?=[^ ,;)]| ?\.\.| …| \. ))|[”"]')
_PARTNER = {")": "(", "]": "["}


def mended(text: str) -> str:
    text = _LEFT_OF_A_REFERENCE.sub("", text)
    if "(" in text or "[" in text or ")" in text or "]" in text:
        text = balanced(_EMPTY_BRACKETS.sub("", without_editors_notes(text)))
    text = " ".join(text.split()).replace("( ", "(").replace(" )", ")").replace(",)", ")").replace(" ?", "?")
    text = _PILED_PUNCTUATION.sub(_last_mark, text)
    text = _LEADING_CONJUNCTION.sub("", text.lstrip(" ,;:."))
    start, end = text[:-_LONGEST_ENDING], text[-_LONGEST_ENDING:]
    return _with_paired_marks(start + _DOUBLE_STOP.sub(r"\1", _DANGLING_END.sub("", end)))


def without_editors_notes(text: str) -> str:
    """Such as "[Emphasis added.]"."""
    return _EDITORS_NOTE.sub("", text)


def _with_paired_marks(text: str) -> str:
    """A sentence may be cut from inside a quotation. One that opens inside it is closed, and other lone marks go."""
    opened: list[int] = []
    lone: list[int] = []
    for mark in _QUOTATION_MARK.finditer(text):
        if mark["opening"]:
            opened.append(mark.start())
        elif opened:
            opened.pop()
        else:
            lone.append(mark.start())
    if opened and 0 < opened[-1] < len(text.rstrip(" .")) - 1:
        text += "”" if text[opened.pop()] == "“" else '"'
    for position in sorted(opened + lone, reverse=True):
        text = text[:position] + text[position + 1 :]
    return text.lstrip(" .…").rstrip() if opened else text


def _last_mark(mark: re.Match[str]) -> str:
    """The last stop of an ellipsis keeps its space."""
    return mark[0] if mark[0] == " ." and mark.string.endswith(" .", 0, mark.start()) else mark[1]


def balanced(text: str) -> str:
    """Without the brackets that have no partner. A list's label, such as `a)`, gains one."""
    opened: list[re.Match[str]] = []
    edits: list[tuple[int, int, str]] = []
    for bracket in _BRACKET.finditer(text):
        if bracket[0] not in _PARTNER:
            opened.append(bracket)
        elif opened and opened[-1][0] == _PARTNER[bracket[0]]:
            opened.pop()
        elif bracket[0] == ")" and (label := _LIST_LABEL.search(text, max(0, bracket.start() - 5), bracket.start())):
            edits.append((label.start(), label.start(), "("))
        else:
            edits.append((*bracket.span(), ""))
    edits += [(*bracket.span(), "") for bracket in opened]
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text
