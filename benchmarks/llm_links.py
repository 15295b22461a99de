"""How `link --llm` flags a sample of real and spoiled citations. Without --llm, recorded verdicts are replayed.

OUT is the folder of `benchmarks.verdicts`, whose index is used.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from pathlib import Path
from typing import Any

import click
import pyarrow.parquet as pq

from benchmarks.pinpoints import SCC_TEST_YEARS, data_argument
from benchmarks.planted_faults import cite
from benchmarks.replay import read_recording, replaying
from benchmarks.timing import header, row
from benchmarks.verdicts import in_place_of, link_real_decisions
from entail_core import Llm, load_model
from entail_core.checks.verdict import FLAGS
from entail_core.cli import llm_options
from entail_core.corpus.index import Index
from entail_core.corpus.link_cases import UseInContext, uses_in
from entail_core.linking.linker import Linker
from entail_core.linking.llm_verdict import rests_on_a_model
from entail_core.linking.models import LinkModels
from entail_core.linking.review import Review, question_for
from entail_core.linking.rows import Row, verdict_of
from entail_core.llm.asker import Asker
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.digest import digest
from entail_core.storage.location import Location

RECORDING = "llm-links-test.jsonl"
"""For each citation, the verdict, the paragraph's number, and where in that paragraph the quoted words are."""


def real_uses(index: Index, linker: Linker, years: range) -> dict[str, UseInContext]:
    """The citations that the models can read, by an id that holds none of their words."""
    citing = [
        listing for listing in index.catalog if listing.has_text and int(listing.citation.lstrip("[")[:4]) in years
    ]
    uses: dict[str, UseInContext] = {}
    for found in uses_in(citing, index.texts, linker.authorities, CrashGuard(), []):
        use, cited = found.use, index.catalog.resolve(found.use.keys)
        if use.fragment and cited and cited.standing.is_numbered and cited.citation != found.citing:
            name = f"real/{found.citing}/{use.citing_paragraph}/{cited.citation}/{','.join(use.pinpoint)}"
            uses.setdefault(name, found)
    return uses


def spoiled_uses(data: Path, index: Index, split: str) -> dict[str, UseInContext]:
    """An edit inside a quotation is left out, as it would be found without any model."""
    queries = {query["id"]: query for query in pq.read_table(data / "pinpoints/scc/queries.parquet").to_pylist()}
    wanted = [("split", "=", split), ("track", "=", "scc"), ("in_quotation", "=", False)]
    uses = {}
    for spoiled in pq.read_table(data / "spoiled/statements.parquet", filters=wanted).to_pylist():
        query = queries[spoiled["id"]]
        for version in ("wrong", "faithful"):
            text = cite(spoiled[version], spoiled["cited"], [str(spoiled["paragraph"])])
            for found in in_place_of(index, query["citing"], str(query["citing_paragraph"]), text)[-1:]:
                uses[f"{version}/{spoiled['id']}"] = found
    return uses


def local_rows(linker: Linker, uses: Mapping[str, UseInContext]) -> dict[str, Row]:
    return {name: link.row for name, link in zip(uses, linker.link(uses.values()), strict=True)}


def recorded(rows: Mapping[str, Row], linker: Linker) -> AbstractContextManager[Llm]:
    replies: dict[Any, Any] = {}
    for reading in read_recording(RECORDING):
        link = rows.get(reading["id"])
        cited = link and linker.decision_named(link["cited"])
        if not (link and cited and reading["verdict"] and (asked := question_for(link, cited))):
            continue
        question, numbers = asked
        if digest(question.statement) != reading["statement"] or reading["paragraph"] not in (None, *numbers):
            continue  # The citation is no longer read as it was, so the reply is to another question.
        place = numbers.index(reading["paragraph"]) if reading["paragraph"] else 0
        quote = question.paragraphs[place].text[slice(*reading["quote"])]
        replies[question] = {"paragraph": question.labels[place], "quote": quote, "verdict": reading["verdict"]}
    return replaying(replies)


def show(label: str, rows: Mapping[str, Row]) -> None:
    def share(flags: Sequence[bool]) -> str:
        return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.1%})"

    def of_kind(kind: str) -> list[Row]:
        return [link for name, link in rows.items() if name.startswith(kind)]

    row(
        label,
        *(share([link["status"] in FLAGS for link in of_kind(kind)]) for kind in ("wrong", "faithful", "real")),
        share(list(map(_is_flagged_by_a_model, of_kind("real")))),
        share([link["llm_verdict"] is not None for link in of_kind("real")]),
    )


def _is_flagged_by_a_model(link: Row) -> bool:
    verdict = verdict_of(link)
    return verdict.status in FLAGS and (not verdict.findings or any(map(rests_on_a_model, verdict.evidence)))


@click.command(help=__doc__)
@data_argument
@click.argument("out", type=click.Path(path_type=Path))
@llm_options.llm
@llm_options.cache
def main(data: Path, out: Path, llm: Llm | None) -> None:
    if not (out / "linked/index").exists():
        link_real_decisions(data, out, "test")
    index = Index(Location.of(out / "linked/index"))
    linker = Linker(index.catalog, index.texts, index.taught_series, LinkModels.around(load_model()))
    uses = real_uses(index, linker, SCC_TEST_YEARS) | spoiled_uses(data, index, "test")
    sample = [reading["id"] for reading in read_recording(RECORDING)]
    rows = local_rows(linker, {name: uses[name] for name in sample if name in uses})

    header("Reader", "Wrong flagged", "Faithful flagged", "Real flagged", "Real flagged by a model", "Real read")
    show("The small models", rows)
    with nullcontext(llm) if llm else recorded(rows, linker) as server:
        asker = Asker(server, server.key_from_environment())
        for label, reads_all in {"`--llm`": False, "`--llm-all`": True}.items():
            reviewed = deepcopy(rows)
            replies = Review(asker, server.model, reads_all).read(list(reviewed.values()), linker.decision_named)
            show(label, reviewed)
    click.echo(f"\n{len(rows)} of the sample's {len(sample)} citations were found. With --llm-all: {dict(replies)}")


if __name__ == "__main__":
    main()
