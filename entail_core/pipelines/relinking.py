"""Bring `links/` up to date with the index's backlog."""

from collections import Counter, defaultdict
from datetime import datetime
from functools import partial

import pyarrow.compute as pc

from entail_core.cases import Rejected
from entail_core.corpus.index import Index
from entail_core.corpus.records import Listing, Problems
from entail_core.digest import digest
from entail_core.linking.links import Links, dated, file_for
from entail_core.model import Model
from entail_core.pipelines.indexing import in_tasks
from entail_core.pipelines.job import Effort, Progress
from entail_core.pipelines.link_decisions import LinkDecisions, Linked
from entail_core.pipelines.resources import Pool
from entail_core.pipelines.scoring import Pipeline
from entail_core.run_folder import LINKS, REJECTED, RunFolder, read_parquet
from entail_core.storage import Location

_FEWEST_SHARDS, _MOST_DECISIONS_A_SHARD = 16, 8


class Relinking:
    def __init__(self, run: RunFolder, index: Index, overwrite: bool, night_time: str) -> None:
        self._run, self._index, self._links = run, index, Links(run.location)
        self._afresh = overwrite or bool(run.record.get("afresh"))
        self._night_time = night_time
        listed = set(run.record.get("files", ()))
        self._others = {REJECTED, *(name for name in listed if "/" not in name)}
        """The result's files beside the links."""
        lacks_a_file = not listed <= {*self._others, *self._links.files()}
        index.state.backlog.everything |= self._afresh or lacks_a_file
        self.citing: list[Listing] = []
        self.statuses: Counter[str] = Counter()
        self.effort = Effort()
        self._stale: set[str] = set()
        self._staged: dict[str, set[Location]] = defaultdict(set)
        self._results: list[Linked] = []

    def files(self) -> list[str]:
        return [*self._others, *self._links.files()]

    def mark_unfinished(self) -> None:
        """Call this before the catalog is committed, as the links lag behind it from then on."""
        listed = [*self._run.record["files"], *self.files()]
        self._run.mark(False, listed, afresh=self._afresh, night=self._night_time)

    def plan(self) -> bool:
        """Decide whose citations to link. False if nobody's."""
        state, catalog = self._index.state, self._index.catalog
        backlog = state.backlog
        to_retry = {name for name, problems in state.unlinked.items() if problems.is_failure}
        self._stale = {*backlog.names, *to_retry}
        if backlog.everything:
            self._stale.update(self._links.all_citers())
            listings = list(catalog)
        else:
            self._stale.update(self._links.citers(backlog.names, backlog.keys))
            listings = list(filter(None, map(catalog.named, self._stale)))
        self.citing = [each for each in listings if each.is_linked and each.has_text]
        self.citing.sort(key=lambda each: (file_for(each.citation), each.citation))
        self._stale.update(each.citation for each in self.citing)
        if self._stale:
            # A report would go on showing what is withdrawn or corrected tonight.
            for name in self._others - {REJECTED}:
                (self._run.location / name).delete_file()
            self._others = {REJECTED}
        return bool(self.citing)

    def score(self, model: Model, workers: int | None, progress: Progress) -> None:
        """A retry that has the same work to do goes on from the finished shards."""
        state, names = self._index.state, [each.citation for each in self.citing]
        work = self._run.work / "nights" / digest(state.edition, state.reader, self._afresh, *names)
        size = min(max(len(names) // _FEWEST_SHARDS, 1), _MOST_DECISIONS_A_SHARD)
        shards = {f"{number}.parquet": own for number, own in enumerate(in_tasks(self.citing, size))}
        earlier = None if self._afresh else self._links
        job = LinkDecisions(work, self._index.catalog.committed(), self._index.texts, earlier, state.outdated, model)
        pipeline = Pipeline(job, shards.items(), partial(Pool.plan, workers=workers))
        for done, (name, linked) in enumerate(pipeline, 1):
            for each in shards[name]:
                self._staged[file_for(each.citation)].add(work / name)
            self.statuses.update(linked.statuses)
            self._results.append(linked)
            progress("Linking", done, pipeline.size)
        self.effort = pipeline.effort

    def commit(self) -> None:
        """A decision that crashed its worker keeps the rows that it had."""
        crashed = {name for linked in self._results for name in linked.crashed}
        by_file = defaultdict(list)
        for citation in self._stale - crashed:
            by_file[file_for(citation)].append(citation)
        self._run.require_lock()
        tonight = datetime.fromisoformat(self._night_time)
        for name, citations in by_file.items():
            own = pc.field("citing").isin(citations)
            new = [dated(read_parquet(file).filter(own), tonight) for file in self._staged[name]]
            self._links.replace(name, citations, new)
        if not self._links.files():
            self._links.replace(file_for(""), [], [])  # Readers need a file for the columns.
        (self._run.location / LINKS).delete_drafts()
        state = self._index.state
        state.outdated = sorted(crashed if self._afresh else crashed.intersection(state.outdated))
        self._record_problems()

    def _record_problems(self) -> None:
        found: dict[str, list[Rejected]] = defaultdict(list)
        for each in (each for linked in self._results for each in linked.rejected):
            found[each.path].append(each)
        failed = {name for linked in self._results for name in linked.to_retry}
        state, ids = self._index.state, {each.citation: each.id for each in self.citing}
        before, state.unlinked = state.unlinked, {k: own for k, own in state.unlinked.items() if k not in self._stale}
        for name, rejected in sorted(found.items()):
            state.unlinked[name] = Problems(rejected, name in failed)
            for each in rejected:
                if name in failed or name not in before or each not in before[name].rejected:
                    self._index.set_aside(each, ids[name])
