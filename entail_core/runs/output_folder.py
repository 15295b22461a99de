"""What every job's output folder has: a record in run.json, and one writer at a time.

run.json lists the files that the product wrote, and only those are ever replaced or deleted.
"""

import json
import posixpath
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import pyarrow as pa

from entail_core import __version__
from entail_core.errors import InputError, OutputError
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike
from entail_core.storage.locking import Check, locked
from entail_core.storage.output_names import LOG, METRICS, PRODUCT, RECORD, REJECTED, WORK
from entail_core.storage.serialization import read_parquet, to_json

FORMAT_VERSION = 1


class OutputFolder:
    """Reads any job's result. A subclass says how a kind of result is written."""

    jobs: ClassVar[tuple[str, ...]] = ()
    """The jobs whose results this kind of folder may replace."""

    def __init__(self, folder: PathLike | Location) -> None:
        self.location = Location.of(folder)
        self.record = self._read_record()
        """The content of run.json; empty for a folder that holds no run."""
        self._identity: dict[str, Any] = {}
        self._check_lock: Check | None = None

    @property
    def is_complete(self) -> bool:
        return bool(self.record.get("complete"))

    def require_complete(self) -> Self:
        if not self.is_complete:
            problem = "an unfinished run: run its command again" if self.record else f"no run: it has no {RECORD}"
            raise OutputError(f"{self.location} holds {problem}")
        return self

    def require_scored_cases(self) -> Self:
        job = self.require_complete().record["job"]
        if job not in ("score", "crossval", "fuse"):
            raise InputError(f"{self.location} is from `entail {job}`, and holds no scored cases")
        return self

    def read_parts(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        names = [name for name in self.record["files"] if name.startswith(f"{table}/")]
        return (read_parquet(self.location / name, columns) for name in names)

    def read_json(self, name: str) -> Any:
        return json.loads((self.location / name).read()) if name in self.record["files"] else None

    @contextmanager
    def hold(self, key: str, identity: Mapping[str, Any], overwrite: bool) -> Iterator[None]:
        """Lock the folder for the run that `key` identifies. `identity` goes into run.json.

        Fails if the folder holds another run's result, or files that entail did not write and would replace.
        """
        # The first check keeps a lock file out of a folder that is refused. The second sees what happened meanwhile.
        self._check_claim(key, overwrite)
        with self._locked():
            self._check_claim(key, overwrite)
            self._identity = {"product": PRODUCT, "format_version": FORMAT_VERSION, "version": __version__, "key": key}
            self._identity.update(identity)
            yield

    @contextmanager
    def reopened(self) -> Iterator[None]:
        """Lock a finished result, to read it whole and `add` to it."""
        self.require_complete()
        with self._locked():
            self.require_complete()
            yield

    def require_lock(self) -> None:
        """Fail if the lock has been lost. On an object store it is a lease, which expires if the run stalls."""
        assert self._check_lock, "only the run that holds the folder writes to it"
        self._check_lock()

    @property
    def work(self) -> Location:
        """The folder for work in progress.

        Its name changes with the key, and with the `edition` that each finished run gets. So whatever it holds is from
        this run, or from an interrupted attempt at it.
        """
        return self.location / WORK / digest(self._identity["key"], self.record.get("edition"))

    def discard_work(self) -> None:
        (self.location / WORK).delete_folder()

    def mark(self, complete: bool, files: Iterable[str] | None = None, **summary: Any) -> None:
        """Write run.json for the run that holds the folder."""
        if files is None:
            files = self.record.get("files", ())
        listed = sorted(set(files))
        edition = uuid.uuid4().hex if complete else self.record.get("edition")
        self._write_record({**self._identity, "complete": complete, "edition": edition, **summary, "files": listed})

    def add(self, name: str, content: bytes) -> Location:
        """Add a file to a finished result."""
        self._refuse_foreign([name])
        self._write_record({**self.record, "files": sorted({*self.record["files"], name})})
        (self.location / name).write(content)
        return self.location / name

    def _has_something_to_lose(self) -> bool:
        return self.is_complete

    def _files_in_the_way(self) -> list[str]:
        """Existing files that a first run's output would be mixed up with."""
        return []

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with locked(self.location) as check_lock:
            self._check_lock = check_lock
            self.record = self._read_record()
            yield

    def _check_claim(self, key: str, overwrite: bool) -> None:
        if self.record and self.record["job"] not in self.jobs:
            raise OutputError(
                f"{self.location} holds the result of `entail {self.record['job']}`: choose another --out"
            )
        if self._has_something_to_lose() and self.record["key"] != key and not overwrite:
            raise OutputError(
                f"{self.location} holds a result from another input, model or setting: "
                "choose another --out, or pass --overwrite"
            )
        self._refuse_foreign([METRICS, REJECTED])
        if not self.record:
            self._refuse_foreign([LOG, *self._files_in_the_way()])

    def _files_in(self, *folders: str) -> list[str]:
        return [f"{folder}/{entry.name}" for folder in folders for entry in (self.location / folder).children()]

    def _refuse_foreign(self, names: list[str]) -> None:
        """Fail if a file of one of these names exists and entail did not write it."""
        written_by_entail = set(self.record.get("files", ()))
        present: set[str] = set()
        for folder in {posixpath.dirname(name) for name in names}:
            present.update(posixpath.join(folder, entry.name) for entry in (self.location / folder).children())
        for name in names:
            if name in present and name not in written_by_entail:
                raise OutputError(
                    f"{self.location / name} is in the way, and entail did not write it: move it, or change --out"
                )

    def _write_record(self, record: dict[str, Any]) -> None:
        self.require_lock()
        (self.location / RECORD).write(to_json(record))
        self.record = record

    def _read_record(self) -> dict[str, Any]:
        file = self.location / RECORD
        if self.location.exists() and not self.location.is_folder():
            raise OutputError(f"{self.location} is a file, not a folder")
        if not file.exists():
            return {}
        try:
            record = dict(json.loads(file.read()))
        except (TypeError, ValueError):
            record = {}
        if record.get("product") != PRODUCT:
            raise OutputError(f"{file} is damaged, or entail did not write it: move it or choose another folder")
        if record["format_version"] > FORMAT_VERSION:
            raise OutputError(
                f"{self.location} has format version {record['format_version']}: upgrade entail to read it"
            )
        self._require_inside(record["files"])
        return record

    def _require_inside(self, names: Iterable[str]) -> None:
        if any(name.startswith("/") or ".." in name.split("/") for name in names):
            raise OutputError(f"a record in {self.location} lists a file outside its folder")
