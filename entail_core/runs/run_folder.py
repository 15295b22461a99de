"""The folder of a job whose result is written once, as a whole.

Work in progress stays in a hidden folder. At the end it is moved into place. A journal of the files to move is written
first, so that a later run can finish the moves if this one is interrupted.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ClassVar

from entail_core import __version__
from entail_core.llm.usage import UNANSWERED
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.digest import digest
from entail_core.storage.location import OBJECT_STORE_THREADS, Location
from entail_core.storage.output_names import MINED, TABLES
from entail_core.storage.serialization import to_json

_JOURNAL = "publishing.json"
_UNFINISHED = "UNFINISHED.parquet"
"""A marker that is not valid Parquet, so that reading a table's folder fails while only part of the table is there."""


class RunFolder(OutputFolder):
    jobs: ClassVar[tuple[str, ...]] = ("score", "crossval", "fuse", "mine")

    @contextmanager
    def claim(self, identity: Mapping[str, Any], overwrite: bool) -> Iterator[Location | None]:
        """Hold the folder for the run that `identity` describes.

        Yields the work folder, with whatever an interrupted run of the same identity left there,
        or None where that run is already finished. A run in which an LLM left cases unanswered is done again.
        """
        key = digest(__version__, json.dumps(identity, sort_keys=True))
        with self.hold(key, identity, overwrite):
            if self.record.get("key") == key and not overwrite and self._is_intact() and not self._lacks_replies():
                yield None
                return
            # A finished result stands until its successor is ready.
            if not self.is_complete:
                self.mark(complete=False)
            if (self.work / _JOURNAL).exists():
                self._apply_journal(json.loads((self.work / _JOURNAL).read()))
                yield None
            else:
                yield self.work

    def publish(self, staged: Iterable[str], written: Mapping[str, bytes], summary: Mapping[str, Any]) -> None:
        """Replace the folder's result. `staged` names files in the work folder, which keep their names."""
        names = sorted([*staged, *written])
        self._refuse_foreign(names)
        for name, content in written.items():
            (self.work / name).write(content)
        journal = {"files": names, "summary": summary}
        (self.work / _JOURNAL).write(to_json(journal))
        self._apply_journal(journal)

    def _apply_journal(self, journal: Mapping[str, Any]) -> None:
        """Replace the old files with the new. Every step may be repeated, so the next run can finish the work."""
        old_files, new_files = self.record["files"], journal["files"]
        tables = {name.partition("/")[0] for name in (*old_files, *new_files) if "/" in name}
        markers = {f"{table}/{_UNFINISHED}" for table in tables}
        table_files = [name for name in new_files if "/" in name]
        top_level_files = [name for name in new_files if "/" not in name]

        self._require_inside(new_files)
        self.mark(complete=False, files=[*old_files, *new_files, *markers])
        for name in markers:
            (self.location / name).write(b"This result is unfinished. Run its command again.\n")
        for name in set(old_files) - set(new_files) - markers:
            (self.location / name).delete_file()
        # The old metrics go first and the new ones come last, so that they never stand beside another run's rows.
        for name in top_level_files:
            if (self.work / name).exists():
                (self.location / name).delete_file()
        self._move_into_place(table_files)
        self._move_into_place(top_level_files)
        for name in markers:
            (self.location / name).delete_file()
        self.mark(complete=True, files=new_files, **journal["summary"])
        self.discard_work()

    def _move_into_place(self, names: Iterable[str]) -> None:
        thread_count = 1 if self.location.uri is None else OBJECT_STORE_THREADS
        with ThreadPoolExecutor(thread_count) as threads:
            list(threads.map(lambda name: (self.work / name).move_to(self.location / name), names))

    def _is_intact(self) -> bool:
        return self.is_complete and all((self.location / name).exists() for name in self.record["files"])

    def _lacks_replies(self) -> bool:
        return bool(self.record.get("llm", {}).get(UNANSWERED))

    def _files_in_the_way(self) -> list[str]:
        return [name for name in self._files_in(*TABLES, MINED) if name.endswith(".parquet")]
