"""The folder of a job whose result is written once, as a whole.

Work in progress stays in a hidden folder. At the end a journal lists the moves that put it in place.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from entail_core import __version__
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.digest import digest
from entail_core.storage.location import Location
from entail_core.storage.output_names import MINED, TABLES
from entail_core.storage.serialization import to_json

_JOURNAL = "publishing.json"
_UNFINISHED = "UNFINISHED.parquet"
"""No Parquet at all. While it lies in a table's folder, no reader can take a part of the table for the whole."""


class RunFolder(OutputFolder):
    jobs = ("score", "crossval", "mine")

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

    def _is_intact(self) -> bool:
        return self.is_complete and all((self.location / name).exists() for name in self.record["files"])

    def _files_in_the_way(self) -> list[str]:
        return [name for name in self._files_in(*TABLES, MINED) if name.endswith(".parquet")]
