"""A table that gives each case its fold."""

from entail_core.errors import InputError
from entail_core.evaluation.folds import DEVELOPMENT, TRAIN
from entail_core.formats.labels import as_id, is_whole_number
from entail_core.formats.rows import is_table, read_rows
from entail_core.storage.location import Location, PathLike


def read_splits(path: PathLike) -> dict[str, str | int]:
    """Each case's role: the number of the fold that holds it out, or `train` or `development`."""
    file = Location.of(path)
    if not is_table(file.name):
        raise InputError(f"{file} must be a CSV, JSON Lines or Parquet table with case_id and fold")
    roles: dict[str, str | int] = {}
    for row in read_rows(file, ["case_id"]):
        if row.fault or any(row.values.get(name) in (None, "") for name in ("case_id", "fold")):
            raise InputError(f"{row.place}: {row.fault or 'a row needs a case_id and a fold'}")
        case_id = as_id(row.values["case_id"])
        fold = as_id(row.values["fold"]).lower().removesuffix(".0")
        if not is_whole_number(fold) and fold not in (TRAIN, DEVELOPMENT):
            raise InputError(f"{row.place}: a fold is a number, {TRAIN} or {DEVELOPMENT}, not {fold!r}")
        role = int(fold) if fold.isdecimal() else fold
        if roles.setdefault(case_id, role) != role:
            raise InputError(f"{row.place}: case {case_id} is in two folds")
    return roles
