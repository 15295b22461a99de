"""The `link` job: bring an output folder up to date with a corpus and its new decisions."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache

from entail_core.cases import format_rejected
from entail_core.corpus.requests import Requests
from entail_core.corpus.update import Update
from entail_core.errors import InputError, SettingError
from entail_core.formats.decisions.authorities_file import read_authorities
from entail_core.formats.decisions.files import list_files
from entail_core.linking.models import LinkModels
from entail_core.linking.review import Review
from entail_core.llm.settings import Llm
from entail_core.methods.ready import load_model, model_identity
from entail_core.pipelines.engine.cluster import require_workers
from entail_core.pipelines.engine.job import Progress
from entail_core.pipelines.engine.llm_session import LlmSession
from entail_core.pipelines.engine.session import ray_session
from entail_core.pipelines.steps.indexing import index_files
from entail_core.pipelines.steps.relinking import StagedLinks, commit_links, commit_marks, plan_links, score_links
from entail_core.pipelines.steps.reviewing import review_links, waiting_citers
from entail_core.runs.link_folder import LinkFolder
from entail_core.runs.marks import read_marks
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike, without_secrets
from entail_core.storage.output_names import LINK, LOG, REJECTED


def link(
    new: Sequence[PathLike],
    corpus: Sequence[PathLike],
    out: PathLike | Location,
    model: PathLike = "default",
    *,
    depth: int | None = None,
    night: str | None = None,
    requests: Requests | None = None,
    authorities_file: PathLike | None = None,
    marks_files: Sequence[PathLike] = (),
    llm: Llm | None = None,
    llm_reads_all: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> LinkFolder:
    """`overwrite` scores every link afresh, as a change of model needs. Ray and the model start only if needed."""
    started, now = time.perf_counter(), datetime.now(UTC)
    night = _checked(night or now.date().isoformat())
    spellings = read_authorities(authorities_file)
    marks = read_marks(marks_files)
    run = LinkFolder(out)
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

        was_interrupted = run.was_interrupted
        session = LlmSession(llm, run.location, run.work) if llm else None
        rescoring = overwrite or run.was_rescoring
        index = run.open_index(night)
        night_time = index.state.nights.setdefault(night, now.isoformat())
        update = Update(index, corpus_files, new_files, requests, retry_all=overwrite)
        if not run.record:
            run.mark(False)

        parsed = []
        if update.unread:
            start_ray()
            require_workers(run.location, list(map(Location.of, (*new, *corpus))), encodes=False)
            parsed = index_files(update, run.work / "indexing", progress)
        update.apply(parsed)
        update.require_decisions()
        if rescoring or run.has_lost_links or run.links.lack_columns():
            index.state.backlog.everything = True
        run.mark_unfinished(night_time, rescoring)
        authorities = update.commit(spellings)
        (run.work / "indexing").delete_folder()
        if was_interrupted or (requests and requests.withdraw):
            run.forget_llm_replies(index)

        plan = plan_links(index, run.links, rescoring, authorities)
        if plan.stale:
            run.delete_report()  # It would go on showing what is withdrawn or corrected tonight.
        staged = StagedLinks()
        notes = []
        if plan.citing:
            models = LinkModels.around(get_model())
            notes = [models.problem] if models.problem else []
            start_ray()
            require_workers(run.location, get_model().encoder_folders, get_model().uses_encoder)
            staged = score_links(plan, run, index, models, workers, progress)
        run.require_lock()
        commit_links(plan, staged, run.links, index)

        replies: list[dict[str, int]] = []
        if session and (shards := waiting_citers(run, llm_reads_all)):
            start_ray()
            require_workers(run.location, [], encodes=False)
            with session.shared() as asker:
                review = Review(asker, session.llm.model, llm_reads_all)
                replies = review_links(shards, review, run, index, plan, staged, progress)
        mark_counts = commit_marks(marks, run)

        (run.location / REJECTED).write(format_rejected(update.rejected()))
        run.require_lock()
        set_aside = update.finish(run.ledger, sweep=was_interrupted)
        run.mark_finished(
            inputs={"new": _as_recorded(new), "corpus": _as_recorded(corpus)},
            night=night_time,
            night_name=night,
            counts={
                "decisions": index.state.decisions,
                "linked_tonight": len(plan.citing),
                "rejected": len(set_aside),
                "files_read": len(update.unread),
                "withdrawn": len(requests.withdraw) if requests else 0,
            },
            ledger=Counter(event.action for event in run.ledger.read(night)),
            statuses=staged.statuses,
            marks=mark_counts,
            findings=staged.findings,
            notes=notes,
            llm=session.record(replies) if session else None,
            rejected_tonight=[rejected.as_json() for rejected in set_aside],
            **staged.timings.summary(started),
        )
    return run


def _checked(night: str) -> str:
    """A night's name is also its ledger's."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.+:-]{0,63}", night):
        raise SettingError(f"the night {night!r} must be up to 64 letters, digits, and the signs . : + - _")
    return night


def _as_recorded(paths: Sequence[PathLike]) -> list[str]:
    return [str(Location.of(path)) for path in paths]
