"""Find the drafts among the user's paths, and read them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from entail_core.cases import Rejected
from entail_core.drafts.draft import DraftText
from entail_core.drafts.respelling import respelled, respelled_throughout
from entail_core.drafts.stray_citations import TYPED, text_set_aside
from entail_core.errors import InputError
from entail_core.formats.archive import READ_ERRORS, as_input_error
from entail_core.formats.decisions.files import DecisionFile, list_files
from entail_core.formats.decisions.readers import reader_for, refusal_of
from entail_core.limits import FILE_BYTES, require_within
from entail_core.storage.location import PathLike

_WORD_FILES = ("docx", "docm")


@dataclass(frozen=True)
class DraftFile:
    name: str
    """In results: the file's name, with as much of its path as tells it from the other drafts."""
    path: str
    text: DraftText
    word_content: bytes | None
    """The bytes that were read, if it is a Word file."""


def list_drafts(paths: Sequence[PathLike]) -> list[DecisionFile]:
    """In the order of `paths`, and by name within a folder."""
    files = {str(file.node): file for path in paths for file in sorted(list_files([path]), key=_path_of)}
    if not files:
        raise InputError(f"{', '.join(map(str, paths))} holds no draft")
    return list(files.values())


def read_drafts(files: Sequence[DecisionFile]) -> tuple[list[DraftFile], list[Rejected]]:
    drafts, rejected = [], []
    for file, name in zip(files, _names(list(map(_path_of, files))), strict=True):
        try:
            drafts.append(_read(file, name))
        except (InputError, *READ_ERRORS) as error:
            rejected.append(Rejected(_path_of(file), str(as_input_error(error))))
    return drafts, rejected


def read_draft_text(content: bytes, file_name: str) -> DraftText:
    reader = reader_for(file_name)
    if reader is None:
        # The refusal has advice for other word processors' files and for scans.
        raise InputError(str(refusal_of(file_name)).replace("no decision", "no draft").replace(" or a table", ""))
    if not content:
        raise InputError("the file is empty")
    suffix, published = _suffix(file_name), reader(content)
    set_aside = respelled(text_set_aside(suffix, content, published))
    return DraftText(respelled_throughout(published), suffix in TYPED, set_aside)


def _read(file: DecisionFile, name: str) -> DraftFile:
    if file.fault:
        raise file.fault
    require_within(FILE_BYTES, file.entry.size, "bytes", "the file")
    content = file.node.read()
    text = read_draft_text(content, file.entry.name)
    return DraftFile(name, _path_of(file), text, content if _suffix(name) in _WORD_FILES else None)


def _names(paths: Sequence[str]) -> list[str]:
    """Each is the shortest end of its path that no other path has."""
    counts = Counter(ending for path in paths for ending in _endings(path))
    names = [next((ending for ending in _endings(path) if counts[ending] == 1), path) for path in paths]
    return [name.encode(errors="replace").decode() for name in names]  # Parquet refuses what a file's name may hold.


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]


def _path_of(file: DecisionFile) -> str:
    return str(file.node)


def _suffix(file_name: str) -> str:
    return file_name.rpartition(".")[2].lower()
