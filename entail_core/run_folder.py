"""The folder that a job writes to.

Work in progress stays in a hidden folder and is moved into place at the end. run.json lists every file that
the product wrote, and only those are ever replaced or deleted.
"""

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from entail_core import __version__
from entail_core.cases import Rejected
from entail_core.digest import digest
from entail_core.errors import OutputError, first_line
from entail_core.locking import locked
from entail_core.storage import Location, PathLike

FORMAT_VERSION = 1
RECORD, LOG, METRICS, REJECTED = "run.json", "ray.log", "metrics.json", "rejected.jsonl"
COMPARISONS, REPORT = "comparisons.json", "report.html"
TABLES = ("pairs", "cases")
MINED = "mined"
LINK, LINKS, INDEX, LEDGER = "link", "links", "index", "ledger"
_PRODUCT = "entail"
WORK = ".entail-work"
_JOURNAL = "publishing.json"
_UNFINISHED = "UNFINISHED.parquet"
"""No Parquet at all. While it lies in a table's folder, no reader can take a part of the table for the whole."""


class RunFolder:
    def __init__(self, folder: PathLike | Location) -> None:
        self.location = Location.of(folder)
        self.record = self._read_record()
        """The content of run.json; empty for a folder that holds no run."""

    @property
    def is_complete(self) -> bool:
        return bool(self.record.get("complete"))

    def require_complete(self) -> "RunFolder":
        if not self.is_complete:
            problem = "an unfinished run: run its command again" if self.record else f"no run: it has no {RECORD}"
            raise OutputError(f"{self.location} holds {problem}")
        return self

    def read_parts(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        names = [name for name in self.record["files"] if name.startswith(f"{table}/")]
        return (read_parquet(self.location / name, columns) for name in names)

    def read_json(self, name: str) -> Any:
        return json.loads((self.location / name).read()) if name in self.record["files"] else None

    @contextmanager
    def claim(self, identity: Mapping[str, Any], overwrite: bool) -> Iterator[Location | None]:
        """Hold the folder for the run that `identity` describes.

        Yields the work folder, with whatever an interrupted run of the same identity left there,
        or None where that run is already finished.
        """
        key = digest(__version__, json.dumps(identity, sort_keys=True))
        with self.hold(key, identity, overwrite):
            if self.record.get("key") == key and not overwrite and self._is_intact():
                yield None
                return
            # A finished result stands until its successor is ready.
            if not self.is_complete:
                self.mark(complete=False)
            if (self.work / _JOURNAL).exists():
                self._follow(json.loads((self.work / _JOURNAL).read()))
                yield None
            else:
                yield self.work

    @contextmanager
    def hold(self, key: str, identity: Mapping[str, Any], overwrite: bool) -> Iterator[None]:
        """Lock the folder, unless it holds a result that has another key or files that are not ours."""
        self._check_claim(key, identity["job"], overwrite)
        with locked(self.location) as self.require_lock:
            self.record = self._read_record()
            self._check_claim(key, identity["job"], overwrite)
            self._head = {"product": _PRODUCT, "format_version": FORMAT_VERSION, "version": __version__, "key": key}
            self._head.update(identity)
            yield

    @property
    def work(self) -> Location:
        """New for each key and after each finished run, so what it holds is always this run's."""
        return self.location / WORK / digest(self._head["key"], self.record.get("edition"))

    def discard_work(self) -> None:
        (self.location / WORK).delete_folder()

    def mark(self, complete: bool, files: Iterable[str] | None = None, **summary: Any) -> None:
        """Write run.json for the run that holds the folder."""
        listed = sorted(set(self.record.get("files", ()) if files is None else files))
        edition = uuid.uuid4().hex if complete else self.record.get("edition")
        self._write_record({**self._head, "complete": complete, "edition": edition, **summary, "files": listed})

    def publish(self, staged: Iterable[str], written: Mapping[str, bytes], summary: Mapping[str, Any]) -> None:
        """Replace the folder's result. `staged` names files in the work folder, which keep their names."""
        names = sorted([*staged, *written])
        self._refuse_foreign(names)
        for name, content in written.items():
            (self.work / name).write(content)
        journal = {"files": names, "summary": summary}
        (self.work / _JOURNAL).write(to_json(journal))
        self._follow(journal)

    def _follow(self, journal: Mapping[str, Any]) -> None:
        """Every step may be repeated, so the next run can finish this if it is cut off."""
        old, new = self.record["files"], journal["files"]
        signs = {f"{name.partition('/')[0]}/{_UNFINISHED}" for name in (*old, *new) if "/" in name}
        self._require_inside(new)
        self.mark(False, [*old, *new, *signs])
        for name in signs:
            (self.location / name).write(b"This result is unfinished. Run its command again.\n")
        for name in set(old) - set(new) - signs:
            (self.location / name).delete_file()
        # Metrics come last, and never stand beside another run's rows.
        for name in new:
            if "/" not in name and (self.work / name).exists():
                (self.location / name).delete_file()
        with ThreadPoolExecutor(1 if self.location.uri is None else 16) as threads:
            for own in ([name for name in new if "/" in name], [name for name in new if "/" not in name]):
                list(threads.map(lambda name: (self.work / name).move_to(self.location / name), own))
        for name in signs:
            (self.location / name).delete_file()
        self.mark(True, new, **journal["summary"])
        self.discard_work()

    @contextmanager
    def reopened(self) -> Iterator[None]:
        """Lock a finished result, to read it whole and `add` to it."""
        self.require_complete()
        with locked(self.location) as self.require_lock:
            self.record = self._read_record()
            self.require_complete()
            yield

    def add(self, name: str, content: bytes) -> Location:
        """Add a file to a finished result."""
        self._refuse_foreign([name])
        self._write_record({**self.record, "files": sorted({*self.record["files"], name})})
        (self.location / name).write(content)
        return self.location / name

    def _check_claim(self, key: str, job: str, overwrite: bool) -> None:
        held = self.record.get("job", job)
        if held != job and LINK in (held, job):
            raise OutputError(f"{self.location} holds the result of `entail {held}`: choose another --out")
        # Links are kept from night to night, so even an interrupted night leaves something to lose.
        if (self.is_complete or held == LINK) and self.record.get("key", key) != key and not overwrite:
            raise OutputError(
                f"{self.location} holds a result from another input, model or setting: "
                "choose another --out, or pass --overwrite"
            )
        self._refuse_foreign([METRICS, REJECTED])
        if not self.record:
            folders = (LINKS, INDEX, LEDGER) if job == LINK else (*TABLES, MINED)
            inside = [f"{name}/{entry.name}" for name in folders for entry in (self.location / name).children()]
            self._refuse_foreign([LOG, *(name for name in inside if name.endswith(".parquet") or job == LINK)])

    def _refuse_foreign(self, names: list[str]) -> None:
        own = set(self.record.get("files", ()))
        folders = {name[: name.rfind("/") + 1] for name in names}
        present = {
            folder + entry.name for folder in folders for entry in (self.location / folder.rstrip("/")).children()
        }
        for name in names:
            if name not in own and name in present:
                raise OutputError(
                    f"{self.location / name} is in the way, and entail did not write it: move it, or change --out"
                )

    def _is_intact(self) -> bool:
        return self.is_complete and all((self.location / name).exists() for name in self.record["files"])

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
        if record.get("product") != _PRODUCT:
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


def written_names(record: Mapping[str, Any]) -> set[str]:
    """What a run keeps in its folder for itself, by the content of run.json. Mined cases are not: they are input."""
    if record.get("product") != _PRODUCT:
        return set()
    names = {RECORD, *(name.partition("/")[0] for name in record["files"])}
    if record["job"] == LINK:
        names |= {LINKS, INDEX, LEDGER, REJECTED}
    return names - {MINED}


def format_rejected(rejected: Sequence[Rejected]) -> bytes:
    return "".join(json.dumps(each.as_json()) + "\n" for each in rejected).encode()


def to_json(content: Any) -> bytes:
    return json.dumps(content, indent=1).encode() + b"\n"


def write_parquet(table: pa.Table, file: Location) -> None:
    text_columns = [field.name for field in table.schema if pa.types.is_string(field.type)]
    stream = pa.BufferOutputStream()
    pq.write_table(table, stream, compression="zstd", use_dictionary=text_columns)
    file.write(stream.getvalue())


def read_parquet(file: Location, columns: Sequence[str] | None = None) -> pa.Table:
    """Those of `columns` that the file has."""
    try:
        with file.open() as stream:
            parquet = pq.ParquetFile(stream)
            return parquet.read(columns and [name for name in parquet.schema_arrow.names if name in columns])
    except pa.ArrowInvalid as error:
        raise OutputError(f"{file} is damaged: {first_line(error)}") from error
