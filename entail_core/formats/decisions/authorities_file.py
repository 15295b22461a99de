"""A user's file of courts and law reports."""

from entail_core.errors import InputError
from entail_core.formats.decoding import read_text
from entail_core.law.authorities import NO_ADDITIONS, Authorities, parse_authorities
from entail_core.storage.location import Location, PathLike


def read_authorities(path: PathLike | None) -> Authorities:
    if path is None:
        return NO_ADDITIONS
    file = Location.of(path)
    if not file.exists() or file.is_folder():
        raise InputError(f"there is no file of authorities at {file}")
    return parse_authorities(read_text(file), str(file))
