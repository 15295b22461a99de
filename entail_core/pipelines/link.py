"""The `link` job: bring an output folder up to date with a corpus and its new decisions."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache

from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Ledger
from entail_core.corpus.requests import Requests
from entail_core.corpus.update import Update
from entail_core.digest import digest
from entail_core.errors import InputError, OutputError, SettingError
from entail_core.formats.decisions.files import list_files
from entail_core.methods.ready import load_model, model_identity
from entail_core.pipelines.cluster import require_workers
from entail_core.pipelines.indexing import read_files
from entail_core.pipelines.job import Progress
from entail_core.pipelines.relinking import Relinking
from entail_core.pipelines.session import ray_session
from entail_core.run_folder import INDEX, LEDGER, LINK, LOG, REJECTED, WORK, RunFolder, format_rejected
from entail_core.storage import Location, PathLike, without_secrets


def link(
    new: Sequence[PathLike],
    corpus: Sequence[PathLike],
    out: PathLike,
    model: PathLike = "default",
    *,
    depth: int | None = None,
    night: str | None = None,
    requests: Requests | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> RunFolder:
    """`overwrite` scores every link afresh, as a change of model needs. Ray and the model start only if needed."""
    started, now = time.perf_counter(), datetime.now(UTC)
    night = _checked(night or now.date().isoformat())
    run = RunFolder(out)
    progress("Listing decisions", 0, None)
    corpus_files, new_files = list_files(corpus), list_files(new)
    if not (run.record or new_files or corpus_files):
        raise InputError(f"{Location.of(new[0])} and the corpus hold no files")
    get_model = cache(lambda: load_model(model, depth=depth))
    if overwrite or not run.record:
        get_model()  # A wrong name must fail before the folder is bound to it.
    settings = {"model": without_secrets(model), "depth": depth}
    identity = {"job": LINK, "settings": settings, "model_fingerprint": model_identity(model)}
    with run.hold(digest(identity["model_fingerprint"], depth), identity, overwrite), ExitStack() as stack:

        @cache
        def start_ray() -> None:
            progress("Starting Ray", 0, None)
            stack.enter_context(ray_session(run.location / LOG, workers))

        was_interrupted = not run.is_complete or (run.location / WORK).exists()
        index, ledger = _open_index(run, night)
        update = Update(index, corpus_files, new_files, requests, retry_all=overwrite)
        if not run.record:
            run.mark(False)
        if update.unread:
            start_ray()
            require_workers(run.location, list(map(Location.of, (*new, *corpus))), encodes=False)
        update.apply(read_files(update, run.work / "indexing", progress) if update.unread else [])
        update.require_decisions()

        relinking = Relinking(run, index, overwrite, index.state.nights.setdefault(night, now.isoformat()))
        relinking.mark_unfinished()
        update.commit()
        (run.work / "indexing").delete_folder()
        if relinking.plan():
            start_ray()
            require_workers(run.location, get_model().encoder_folders, get_model().uses_encoder)
            relinking.score(get_model(), workers, progress)
        relinking.commit()
        (run.location / REJECTED).write(format_rejected(list(update.rejected())))
        run.require_lock()
        news = update.finish(ledger, sweep=was_interrupted)
        counts = {
            "decisions": index.state.decisions,
            "linked_tonight": len(relinking.citing),
            "rejected": len(news),
            "files_read": len(update.unread),
            "withdrawn": len(requests.withdraw) if requests else 0,
        }
        run.mark(
            True,
            relinking.files(),
            inputs={"new": [str(Location.of(p)) for p in new], "corpus": [str(Location.of(p)) for p in corpus]},
            night=index.state.nights[night],
            night_name=night,
            counts=counts,
            ledger=Counter(event.action for event in ledger.read(night)),
            statuses=relinking.statuses,
            rejected_tonight=[each.as_json() for each in news],
            **relinking.effort.summary(started),
        )
        run.discard_work()
    return run


def _checked(night: str) -> str:
    """It names a file."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.+:-]{0,63}", night):
        raise SettingError(f"the night {night!r} must be up to 64 letters, digits, and the signs . : + - _")
    return night


def _open_index(run: RunFolder, night: str) -> tuple[Index, Ledger]:
    index, ledger = Index(run.location / INDEX, night), Ledger(run.location / LEDGER)
    if run.is_complete and not (index.format_1 or index.state.nights):
        raise OutputError(f"{run.location} has lost its index: restore it from a backup, or link into a new --out")
    if night not in index.state.nights and ledger.file(night).exists():
        raise OutputError(f"{ledger.file(night)} is in the way, and entail did not write it: move it")
    if index.format_1 and (last := run.record.get("night")):
        index.state.nights[last[:10]] = last  # An upgrade may come between two runs of one night.
    return index, ledger
