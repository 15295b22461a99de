import pytest

from entail_core import EntailError
from entail_core.formats.submission import format_submission, read_submission
from entail_core.storage.location import Location


def test_lines_are_in_numeric_order_and_read_back(tmp_path):
    content = format_submission({"1000": ["002"], "826": ["004", "001"]}, "myrun1")
    assert content == b"826 004 myrun1\n826 001 myrun1\n1000 002 myrun1\n"
    (tmp_path / "s.txt").write_text(content.decode().replace(" ", "\t") + "\n", "utf-16", newline="\r\n")
    assert read_submission(Location.of(tmp_path / "s.txt")) == {"myrun1": {"826": ["004", "001"], "1000": ["002"]}}


@pytest.mark.parametrize(("case_id", "tag"), [("1", "my-run"), ("1", "a" * 13), ("1", "é"), ("a b", "t"), ("é", "t")])
def test_what_the_format_cannot_hold_is_refused(case_id, tag):
    with pytest.raises(EntailError, match="ASCII"):
        format_submission({case_id: ["1"]}, tag)
