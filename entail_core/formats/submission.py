"""COLIEE's submission file: one ASCII line an answer, `826 004 myrun1`."""

import re
from collections.abc import Mapping, Sequence

from entail_core.cases import bare_id, id_key
from entail_core.errors import InputError, OutputError, SettingError
from entail_core.formats.decoding import read_text
from entail_core.storage.location import Location

_NUMBER = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?")
_FOR_A_TABLE = "A table of scores needs a name that ends in .csv or .tsv, and the header case_id,paragraph_id,score."


def check_tag(tag: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{1,12}", tag):
        raise SettingError(f"a submission tag is 1 to 12 ASCII letters and digits, not {tag!r}")
    return tag


def format_submission(answers: Mapping[str, Sequence[str]], tag: str) -> bytes:
    check_tag(tag)
    lines = [(case_id, name, tag) for case_id in sorted(answers, key=id_key) for name in answers[case_id]]
    return format_fields(lines, "a submission file")


def read_submission(file: Location) -> dict[str, dict[str, list[str]]]:
    """For each tag in the file, each case's answers."""
    answers: dict[str, dict[str, list[str]]] = {}
    for number, line in enumerate(read_text(file).splitlines(), 1):
        fields = line.split()
        if not fields:
            continue
        if len(fields) != 3:
            raise InputError(
                f"{file}, line {number}: expected a submission's line, such as 826 004 run1, or a TREC run's, such as "
                f"826 Q0 004 1 0.93 run1. {_FOR_A_TABLE}"
            )
        case_id, paragraph_id, tag = fields
        answers.setdefault(tag, {}).setdefault(case_id, []).append(bare_id(paragraph_id))
    if not answers:
        raise InputError(f"{file} is empty")
    numbers = [tag for tag in answers if _NUMBER.fullmatch(tag)]
    if len(numbers) > 1:
        raise InputError(f"{file} has numbers such as {numbers[0]} where a submission has its tag. {_FOR_A_TABLE}")
    return answers


def format_fields(lines: Sequence[Sequence[str]], what: str) -> bytes:
    """Join each line's fields with spaces. So a field may hold only printable ASCII, and no space."""
    for line in lines:
        if unwritable := [field for field in line if not re.fullmatch(r"[!-~]+", field)]:
            raise OutputError(f"{what} cannot hold the id {unwritable[0]!r}: ids must be ASCII, without spaces")
    return "".join(" ".join(line) + "\n" for line in lines).encode("ascii")
