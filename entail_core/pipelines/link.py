"""The `link` job: bring an output folder up to date with a corpus and its new decisions.

A night writes decisions' files, then links, then the catalog. Until that last step the next night sees the same
changes again, so an interruption loses nothing.
"""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache, partial

import pyarrow.compute as pc

from entail_core.cases import Rejected
from entail_core.digest import digest
from entail_core.errors import InputError
from entail_core.formats.decisions.files import list_files
from entail_core.linking.index import Index
from entail_core.linking.links import Links, file_for
from entail_core.linking.update import Update
from entail_core.methods.ready import load_model, model_identity
from entail_core.model import Model
from entail_core.pipelines.cluster import require_workers
from entail_core.pipelines.indexing import in_tasks, read_files, share
from entail_core.pipelines.job import Effort, Progress
from entail_core.pipelines.link_decisions import LinkDecisions
from entail_core.pipelines.resources import Pool
from entail_core.pipelines.scoring import Pipeline
from entail_core.pipelines.session import ray_session
from entail_core.run_folder import INDEX, LINK, LOG, REJECTED, RunFolder, format_rejected, read_parquet, to_json
from entail_core.storage import Location, PathLike, without_secrets

_FEWEST_SHARDS, _MOST_DECISIONS_A_SHARD = 16, 8


def link(
    new: Sequence[PathLike],
    corpus: Sequence[PathLike],
    out: PathLike,
    model: PathLike = "default",
    *,
    depth: int | None = None,
    withdraw: Sequence[str] = (),
    reinstate: Sequence[str] = (),
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> RunFolder:
    """`overwrite` scores every link afresh, as a change of model needs. Ray and the model start only if needed."""
    started = time.perf_counter()
    run = RunFolder(out)
    progress("Listing decisions", 0, None)
    corpus_files, new_files = list_files(corpus, run.location), list_files(new, run.location)
    if not (run.is_complete or new_files or corpus_files):
        raise InputError(f"{Location.of(new[0])} and the corpus hold no files")
    get_model = cache(lambda: load_model(model, depth=depth))
    if overwrite or not run.record:
        get_model()  # A wrong name must fail before the folder is bound to it.
    settings = {"model": without_secrets(model), "depth": depth}
    identity = {"job": LINK, "settings": settings, "model_fingerprint": model_identity(model)}
    with run.hold(digest(identity["model_fingerprint"], depth), identity, overwrite), ExitStack() as stack:
        index, links = Index(run.location / INDEX), Links(run.location)
        update = Update(index, corpus_files, new_files, withdraw, reinstate)
        night = _Night(run, update, overwrite)

        @cache
        def start_ray() -> None:
            progress("Starting Ray", 0, None)
            stack.enter_context(ray_session(run.location / LOG, workers))

        if update.unread:
            start_ray()
            require_workers(run.location, list(map(Location.of, (*new, *corpus))), encodes=False)
            work = run.work / digest("index", index.state_file.info().mtime_ns)
            update.take(read_files(index, update.unread, update.known, work, progress))
        update.apply_withdrawals()
        if not len(update.catalog) and not update.catalog.withdrawn:
            raise InputError(f"no decision could be read; {update.rejected[0].path}: {update.rejected[0].reason}")
        night.plan()
        if night.citing:
            start_ray()
            require_workers(run.location, get_model().encoder_folders, get_model().uses_encoder)
            night.score(get_model(), workers, progress)
        night.commit(thorough=bool(withdraw))
        counts = {
            "decisions": len(update.catalog),
            "linked_tonight": len(night.citing),
            "rejected": len(update.rejected),
        }
        run.mark(
            True,
            [*night.others, *links.files()],
            inputs={"new": [str(Location.of(p)) for p in new], "corpus": [str(Location.of(p)) for p in corpus]},
            night=night.time.isoformat(),
            counts=counts | {"files_read": len(update.unread), "withdrawn": len(withdraw)},
            statuses=night.statuses,
            rejected_tonight=[each.as_json() for each in update.rejected],
            **night.effort.summary(started),
        )
        run.discard_work()
    return run


class _Night:
    def __init__(self, run: RunFolder, update: Update, overwrite: bool) -> None:
        self._run, self._update, self._links = run, update, Links(run.location)
        self._afresh = overwrite or bool(run.record.get("afresh"))
        self._lacks_a_file = not {name for name in run.record.get("files", ()) if "/" in name} <= {*self._links.files()}
        # After an interruption, or if a file has gone, any link may be out of step with the catalog.
        self._is_sound = run.is_complete and not self._lacks_a_file
        self.others = {REJECTED, *(name for name in run.record.get("files", ()) if "/" not in name)}
        """The result's files beside the links."""
        self.time = datetime.now(UTC)
        self.statuses: Counter[str] = Counter()
        self.effort = Effort()
        self._staged: dict[str, set[Location]] = defaultdict(set)
        self._rejected: list[Rejected] = []
        if not run.record:
            run.mark(False)

    def plan(self) -> None:
        """Decide whose citations to link. The same night, run again, keeps its plan and so its finished shards."""
        catalog = self._update.catalog
        everything = self._afresh or not self._is_sound
        changed, keys = self._update.changes()
        self._stale = changed | set(self._links.citers(None if everything else keys))
        self.citing = [each for each in catalog if each.is_linked and (everything or each.citation in self._stale)]
        if not self.citing:
            return
        nights = self._run.work / "nights"
        self._work = nights / digest(catalog.fingerprint, self._afresh, self._lacks_a_file)
        if (file := self._work / "plan.json").exists():
            began, citing = json.loads(file.read())
            self.time = datetime.fromisoformat(began)
            planned, linked = set(citing), {each.citation for each in catalog if each.is_linked}
            self.citing = [each for each in catalog if each.citation in planned]
            self._stale -= linked
        else:
            nights.delete_folder()
            file.write(to_json([self.time.isoformat(), [each.citation for each in self.citing]]))

    def score(self, model: Model, workers: int | None, progress: Progress) -> None:
        by_file = sorted(self.citing, key=lambda each: (file_for(each.citation), each.citation))
        size = min(max(len(by_file) // _FEWEST_SHARDS, 1), _MOST_DECISIONS_A_SHARD)
        shards = {f"{number}.parquet": own for number, own in enumerate(in_tasks(by_file, size))}
        index, earlier = Index(self._run.location / INDEX), None if self._afresh else self._links
        job = LinkDecisions(self._work, index, share(self._update.catalog, self._work), earlier, model, self.time)
        pipeline = Pipeline(job, shards.items(), partial(Pool.plan, workers=workers))
        for done, (name, linked) in enumerate(pipeline, 1):
            for each in shards[name]:
                self._staged[file_for(each.citation)].add(self._work / name)
            self.statuses.update(linked.statuses)
            self._rejected += linked.rejected
            progress("Linking", done, pipeline.size)
        self.effort = pipeline.effort

    def commit(self, thorough: bool) -> None:
        """`thorough` also looks for what earlier, interrupted nights left behind."""
        links, update = self._links, self._update
        if self.citing or self._stale:
            # A report would go on showing what is withdrawn or corrected tonight.
            for name in self.others - {REJECTED}:
                (self._run.location / name).delete_file()
            self.others = {REJECTED}
        self._run.mark(False, [*self.others, *links.files()], afresh=self._afresh)
        by_file = defaultdict(list)
        for citation in self._stale | {each.citation for each in self.citing}:
            by_file[file_for(citation)].append(citation)
        for name, citations in by_file.items():
            own = pc.field("citing").isin(citations)
            links.replace(name, citations, [read_parquet(file).filter(own) for file in self._staged[name]])
        if not links.files():
            links.replace(file_for(""), [], [])  # Readers need a file for the columns.
        self._rejected.sort(key=lambda each: (each.path, each.reason))
        (self._run.location / REJECTED).write(format_rejected(update.all_rejected() + self._rejected))
        update.rejected += self._rejected
        self._run.require_lock()
        update.save(thorough or not self._is_sound)
        links.remove_drafts()
