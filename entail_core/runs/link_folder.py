"""The folder of `link`, which is changed in place night after night: the index, the links and the ledger."""

from functools import cache
from typing import Any

from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Ledger
from entail_core.errors import OutputError
from entail_core.llm.cache import ReplyCache
from entail_core.runs.links import Links
from entail_core.runs.output_folder import OutputFolder
from entail_core.runs.scratch import copy_tree
from entail_core.storage.location import Location
from entail_core.storage.output_names import INDEX, LEDGER, LINK, LINKS, LLM_CACHE, RECORD, REJECTED, WORK

_RESCORING = "afresh"
"""In run.json, while a night that scores every link anew is unfinished."""


class LinkFolder(OutputFolder):
    jobs = (LINK,)

    @property
    def links(self) -> Links:
        return Links(self.location)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.location / LEDGER)

    @property
    def was_interrupted(self) -> bool:
        return not self.is_complete or (self.location / WORK).exists()

    @property
    def was_rescoring(self) -> bool:
        return bool(self.record.get(_RESCORING))

    @property
    def has_lost_links(self) -> bool:
        listed = {name for name in self.record["files"] if name.startswith(f"{LINKS}/")}
        return not listed <= set(self.links.files())

    def open_index(self, night: str) -> Index:
        index = Index(self.location / INDEX, night)
        if self.is_complete and not (index.format_1 or index.state.nights):
            raise OutputError(f"{self.location} has lost its index: restore it from a backup, or link into a new --out")
        if night not in index.state.nights and self.ledger.file(night).exists():
            raise OutputError(f"{self.ledger.file(night)} is in the way, and entail did not write it: move it")
        if index.format_1 and (last_night := self.record.get("night")):
            # An upgrade may come between two runs of one night.
            date = last_night.partition("T")[0]
            index.state.nights[date] = last_night
        return index

    def mark_unfinished(self, night_time: str, rescoring: bool) -> None:
        """Call this before the index is committed, as the links lag behind it from then on."""
        self.mark(False, [*self.record["files"], REJECTED], night=night_time, **{_RESCORING: rescoring})

    def mark_finished(self, **summary: Any) -> None:
        present = [name for name in self._added_files() if (self.location / name).exists()]
        self.mark(True, [REJECTED, *present, *self.links.files()], **summary)
        self.discard_work()

    def forget_llm_replies(self, index: Index) -> None:
        """Delete the cached replies about decisions that the index no longer has."""

        @cache
        def is_gone(name: str) -> bool:
            listing = index.catalog.named(name)
            return listing is None or not listing.has_text

        ReplyCache(self.location / LLM_CACHE).forget(is_gone)

    def copy_to(self, target: Location) -> None:
        """Copy what a night builds on, for a dry run."""
        if not self.record:
            return
        with self._locked():
            for name in (INDEX, LINKS, LEDGER, REJECTED, RECORD):
                copy_tree(self.location / name, target / name)

    def delete_report(self) -> None:
        for name in self._added_files():
            (self.location / name).delete_file()

    def _added_files(self) -> list[str]:
        return [name for name in self.record["files"] if "/" not in name and name != REJECTED]

    def _has_something_to_lose(self) -> bool:
        """Links are kept from night to night, so even an interrupted night leaves some."""
        return bool(self.record)

    def _files_in_the_way(self) -> list[str]:
        return self._files_in(LINKS, INDEX, LEDGER)
