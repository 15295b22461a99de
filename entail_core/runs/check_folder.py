"""The folder of `check`. Each run replaces the last, but never a file that the user has made theirs."""

import json
import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from typing import Any

import pyarrow as pa

from entail_core.corpus.texts import read_compressed, write_compressed
from entail_core.law.decision import Decision
from entail_core.runs.run_folder import RunFolder
from entail_core.storage.output_names import CHECK, LINKS, REJECTED, REPORT
from entail_core.storage.serialization import write_parquet

_TABLE = f"{LINKS}/part-00.parquet"
_TEXTS = "texts.json.zst"
"""The drafts and the decisions that they cite, from which the report can be made again."""
_OWN_FILES = (_TABLE, _TEXTS, REJECTED, REPORT)


class CheckFolder(RunFolder):
    jobs = (CHECK,)

    def require_free(self) -> None:
        """Fail before any slow work if the folder cannot take the result. This writes nothing."""
        self._check_claim(CHECK, overwrite=True)
        self._refuse_foreign([_TEXTS, REPORT])

    @contextmanager
    def replacing(self, settings: Mapping[str, Any]) -> Iterator[None]:
        """The last result stands until `publish_check`."""
        with self.hold(CHECK, {"job": CHECK, "settings": settings}, overwrite=True):
            yield

    def publish_check(
        self,
        links: pa.Table,
        texts: Mapping[str, Decision],
        files: Mapping[str, bytes],
        copies: Mapping[str, bytes],
        draft_paths: Collection[str],
        summary: Mapping[str, Any],
    ) -> None:
        """`files` are the report and rejected.jsonl. `copies` are the commented copies, by their drafts' names."""
        self._give_up_users_files(draft_paths)
        names: dict[str, str] = {}
        for draft in copies:
            names[draft] = self._free_name(draft, names.values())
        write_parquet(links, self.work / _TABLE)
        write_compressed(self.work / _TEXTS, json.dumps({name: text.as_json() for name, text in texts.items()}))
        written = {**files, **{names[draft]: content for draft, content in copies.items()}}
        listed = {draft: {"file": names[draft], "sha256": sha256(copies[draft]).hexdigest()} for draft in copies}
        self.publish([_TABLE, _TEXTS], written, {**summary, "copies": listed})

    def read_links(self) -> pa.Table:
        return pa.concat_tables(self.read_parts(LINKS))

    def read_texts(self) -> dict[str, Decision]:
        return {name: Decision.from_json(text) for name, text in read_compressed(self.location / _TEXTS).items()}

    def _give_up_users_files(self, draft_paths: Collection[str]) -> None:
        """A copy is the user's if it was given as a draft, or cannot be shown to be unchanged."""
        digests = {copy["file"]: copy["sha256"] for copy in self.record.get("copies", {}).values()}

        def is_replaceable(name: str) -> bool:
            file = self.location / name
            if str(file) in draft_paths:
                return False
            if name in _OWN_FILES or "/" in name or not file.exists():
                return True
            return sha256(file.read()).hexdigest() == digests.get(name)

        self.record["files"] = list(filter(is_replaceable, self.record.get("files", ())))

    def _free_name(self, draft: str, taken: Collection[str]) -> str:
        stem, suffix = posixpath.splitext(posixpath.basename(draft))
        taken = {name.casefold() for name in taken}
        names = (f"{stem}.checked{'' if number == 1 else f'-{number}'}{suffix}" for number in count(1))
        return next(
            name
            for name in names
            if name.casefold() not in taken and (name in self.record["files"] or not (self.location / name).exists())
        )

    def _files_in_the_way(self) -> list[str]:
        return self._files_in(LINKS)
