"""The `link` job: bring an output folder up to date with a corpus and its new decisions.

A night writes decisions' files, then links, then the catalog. Until that last step the next night sees the same
changes again, so an interruption loses nothing.
"""

import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache

import pyarrow.compute as pc

from entail_core.digest import digest
from entail_core.errors import InputError
from entail_core.formats.decisions.files import list_files
from entail_core.linking.catalog import Listing
from entail_core.linking.index import Index
from entail_core.linking.links import Links, file_for
from entail_core.linking.update import Update
from entail_core.methods.ready import load_model, model_identity
from entail_core.model import Model
from entail_core.pipelines import scoring
from entail_core.pipelines.indexing import in_tasks, read_files, share
from entail_core.pipelines.link_decisions import LinkDecisions
from entail_core.pipelines.resources import Pool
from entail_core.pipelines.session import ray_session
from entail_core.run_folder import INDEX, LINK, LOG, REJECTED, WORK, RunFolder, format_rejected, read_parquet
from entail_core.storage import Location, PathLike, without_secrets

_DECISIONS_A_TASK = 4


def link(
    new: Sequence[PathLike],
    corpus: Sequence[PathLike],
    out: PathLike,
    model: PathLike = "default",
    *,
    withdraw: Sequence[str] = (),
    reinstate: Sequence[str] = (),
    overwrite: bool = False,
    workers: int | None = None,
    progress: scoring.Progress = lambda *_: None,
) -> RunFolder:
    """`overwrite` scores every link afresh, as a change of model needs. Ray and the model start only if needed."""
    started = time.perf_counter()
    run = RunFolder(out)
    progress("Listing decisions", 0, None)
    corpus_files, new_files = list_files(corpus, run.location), list_files(new, run.location)
    if not (run.is_complete or new_files or corpus_files):
        raise InputError(f"{Location.of(new[0])} and the corpus hold no files")
    get_model = cache(lambda: load_model(model))
    if overwrite or not run.record:
        get_model()  # A wrong name must fail before the folder is bound to it.
    identity = {"job": LINK, "settings": {"model": without_secrets(model)}, "model_fingerprint": model_identity(model)}
    with run.hold(digest(identity["model_fingerprint"]), identity, overwrite), ExitStack() as stack:
        start_ray = cache(lambda: stack.enter_context(ray_session(run.location / LOG, workers)))
        index, links = Index(run.location / INDEX), Links(run.location)
        update = Update(index, corpus_files, new_files, withdraw, reinstate)
        # After an interruption, or if a file has gone, any link may be out of step with the catalog.
        is_sound = run.is_complete and set(run.record["files"]) <= {REJECTED, *links.files()}
        afresh = overwrite or bool(run.record.get("afresh"))
        if not run.record:
            run.mark(False)
        if update.unread:
            start_ray()
            update.take(read_files(index, update.unread, update.known, progress))
        update.apply_withdrawals()
        if not len(update.catalog) and not update.catalog.withdrawn:
            raise InputError(f"no decision could be read; {update.rejected[0].path}: {update.rejected[0].reason}")
        changed, keys = update.changes()
        stale = changed | set(links.citers(keys if is_sound and not afresh else None))
        citing = [
            each for each in update.catalog if each.is_linked and (each.citation in stale or afresh or not is_sound)
        ]
        night = _Night(run, index, update, afresh)
        if citing:
            start_ray()
            night.score(citing, get_model(), workers, progress)
        run.mark(False, [REJECTED, *links.files()], afresh=afresh)
        night.commit(stale | {each.citation for each in citing}, thorough=not is_sound or bool(withdraw))
        counts = {"decisions": len(update.catalog), "linked_tonight": len(citing), "rejected": len(update.rejected)}
        run.mark(
            True,
            [REJECTED, *links.files()],
            inputs={"new": [str(Location.of(p)) for p in new], "corpus": [str(Location.of(p)) for p in corpus]},
            night=night.time.isoformat(),
            counts=counts | {"files_read": len(update.unread), "withdrawn": len(withdraw)},
            statuses=night.statuses,
            rejected_tonight=[each.as_json() for each in update.rejected],
            seconds={k: round(v, 2) for k, v in {**night.seconds, "wall": time.perf_counter() - started}.items()},
        )
    return run


class _Night:
    def __init__(self, run: RunFolder, index: Index, update: Update, afresh: bool) -> None:
        self.time = datetime.now(UTC)
        self.statuses: Counter[str] = Counter()
        self.seconds: Counter[str] = Counter()
        self._out, self._index, self._update, self._afresh = run.location, index, update, afresh
        self._staged: dict[str, set[Location]] = defaultdict(set)

    def score(self, citing: list[Listing], model: Model, workers: int | None, progress: scoring.Progress) -> None:
        work = self._out / WORK / uuid.uuid4().hex
        catalog = share(self._update.catalog, work)
        earlier = None if self._afresh else Links(self._out)
        by_file = sorted(citing, key=lambda each: file_for(each.citation))
        tasks = [
            LinkDecisions(own, self._index, catalog, earlier, model, self.time, work / f"{number}.parquet")
            for number, own in enumerate(in_tasks(by_file, _DECISIONS_A_TASK))
        ]
        pool = Pool.plan(min(workers or len(tasks), len(tasks))) if model.uses_encoder else None
        done = 0
        for linked in scoring.run([[task] for task in tasks], pool):
            for citation in linked.citing:
                self._staged[file_for(citation)].add(linked.file)
            self.statuses += linked.statuses
            self.seconds += linked.seconds
            done += len(linked.citing)
            progress("Linking", done, len(citing))

    def commit(self, replaced: set[str], thorough: bool) -> None:
        """`thorough` also looks for what earlier, interrupted nights left behind."""
        links = Links(self._out)
        by_file = defaultdict(list)
        for citation in replaced:
            by_file[file_for(citation)].append(citation)
        for name, citations in by_file.items():
            own = pc.field("citing").isin(citations)
            links.replace(name, citations, [read_parquet(file).filter(own) for file in self._staged[name]])
        if not links.files():
            links.replace(file_for(""), [], [])  # Readers need a file for the columns.
        (self._out / REJECTED).write(format_rejected(self._update.all_rejected()))
        self._update.save(thorough)
        links.remove_drafts()
        (self._out / WORK).delete_folder()
