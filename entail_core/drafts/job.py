"""The `check` job: from drafts to a folder with their links, the report, and the commented copies."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

from entail_core.cases import Rejected, format_rejected
from entail_core.drafts.checker import Checker, Result
from entail_core.drafts.comments import commented_copy
from entail_core.drafts.corpus import Progress, link_folder_among
from entail_core.drafts.files import DraftFile, list_drafts, read_drafts
from entail_core.errors import InputError, OutputError, first_line
from entail_core.formats.archive import READ_ERRORS
from entail_core.llm.settings import Llm
from entail_core.methods.ready import load_model
from entail_core.report.page import drafts_report
from entail_core.runs.check_folder import CheckFolder
from entail_core.storage.location import Location, PathLike, without_secrets
from entail_core.storage.output_names import REJECTED, REPORT
from entail_core.text.plural import counted


def check(
    drafts: Sequence[PathLike],
    corpus: Sequence[PathLike],
    out: PathLike | Location,
    model: PathLike = "default",
    *,
    depth: int | None = None,
    authorities_file: PathLike | None = None,
    llm: Llm | None = None,
    llm_reads_all: bool = False,
    progress: Progress = lambda *_: None,
) -> tuple[CheckFolder, Result]:
    started = time.perf_counter()
    run = CheckFolder(out)
    _require_outside(run.location, link_folder_among(corpus))
    run.require_free()
    listed = list_drafts(drafts)
    paths = [str(file.node) for file in listed]
    files, unread = read_drafts(listed)
    _require_some(files, unread)
    checker = Checker(
        corpus,
        load_model(model, depth=depth),
        authorities=authorities_file,
        llm=llm.caching_in(run.location) if llm else None,
        llm_reads_all=llm_reads_all,
        leave_out=paths,
        progress=progress,
    )
    with checker, run.replacing({"model": without_secrets(model), "depth": depth}):
        progress("Checking", 0, None)
        result = checker.check_files(files)
        _require_some(result.drafts, result.rejected)
        copies = dict(_commented_copies(files, result))
        result.rejected = [*unread, *result.rejected, *checker.rejected]
        notes = [*checker.notes, *_notes(result)]
        links = result.as_table()
        texts = result.cited | {draft.name: draft.decision for draft in result.drafts}
        written = {
            REPORT: drafts_report(links, texts.get, [*notes, *_set_aside(result.rejected)]),
            REJECTED: format_rejected(result.rejected),
        }
        summary = {
            "inputs": {"drafts": paths, "corpus": [str(Location.of(path)) for path in corpus]},
            "counts": {"drafts": len(result.drafts), "links": len(links), "rejected": len(result.rejected)},
            "statuses": Counter(links["status"].to_pylist()),
            "findings": Counter(finding for findings in links["findings"].to_pylist() for finding in findings),
            "notes": notes,
            "llm": checker.llm_record(result),
            "seconds": round(time.perf_counter() - started, 2),
        }
        run.publish_check(links, texts, written, copies, paths, summary)
    return run, result


def _require_outside(out: Location, link_folder: Location | None) -> None:
    if link_folder and f"{out}/".startswith(f"{link_folder}/"):
        raise OutputError(f"{link_folder} is the corpus, which is only read: choose an --out outside it")


def _require_some(drafts: Sequence[object], rejected: Sequence[Rejected]) -> None:
    if not drafts:
        raise InputError(f"no draft could be read; {rejected[0].path}: {rejected[0].reason}")


def _commented_copies(files: Sequence[DraftFile], result: Result) -> Iterator[tuple[str, bytes]]:
    """By the draft's name. A copy that cannot be made is added to what was set aside."""
    drafts = {draft.name: draft for draft in result.drafts}
    for file in files:
        if file.word_content is None or file.name not in drafts:
            continue
        citations = [citation for citation in result.citations if citation.found.citing == file.name]
        try:
            yield file.name, commented_copy(file.word_content, drafts[file.name], citations, result.authorities)
        except (InputError, *READ_ERRORS) as error:
            reason = f"it was checked, but no commented copy could be made: {first_line(error)}"
            result.rejected.append(Rejected(file.path, reason))


def _notes(result: Result) -> Iterator[str]:
    citing = {citation.found.citing for citation in result.citations}
    for draft in result.drafts:
        if draft.own_citations:
            yield (
                f"{draft.own_citations[0]} was taken for the citation of {draft.name} itself, and is not checked. "
                "If it is an authority, look it up."
            )
        if draft.name not in citing:
            yield f"No citation of a decision was found in {draft.name}."
        elif not draft.decision.is_english:
            yield f"{draft.name} is not in English, so its statements were not compared with the decisions."


def _set_aside(rejected: Sequence[Rejected]) -> list[str]:
    return [f"{counted(len(rejected), 'input')} set aside: see {REJECTED}."] if rejected else []
