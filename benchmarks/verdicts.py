"""How often `link` flags real citations, and how often it catches spoiled ones. OUT keeps the link folder."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import pyarrow.parquet as pq

from benchmarks.pinpoints import SCC_TEST_YEARS, data_argument, scc_decisions
from benchmarks.planted_faults import PLANTERS, cite
from benchmarks.timing import header, row, timed
from entail_core import load_model
from entail_core.checks.findings import Finding
from entail_core.checks.verdict import FLAGS, Status
from entail_core.corpus.index import Index
from entail_core.corpus.link_cases import UseInContext, uses_in
from entail_core.law.uses import find_uses
from entail_core.linking.linker import Link, Linker, Row
from entail_core.linking.models import LinkModels
from entail_core.signals.base import CaseFeatures
from entail_core.storage.crash_guard import CrashGuard
from entail_core.storage.location import Location

YEARS = {"train": range(2017, 2020), "test": SCC_TEST_YEARS}
"""Of the citing decisions. Thresholds are set on the first."""


def share(label: str, outcomes: Iterable[bool]) -> None:
    counted = list(outcomes)
    row(label, f"{sum(counted):,} of {len(counted):,}", f"{sum(counted) / len(counted):.1%}")


def link_real_decisions(data: Path, out: Path, split: str) -> list[Row]:
    corpus = data / "corpus/scc.parquet"
    out.mkdir(parents=True, exist_ok=True)
    pq.write_table(scc_decisions(corpus, YEARS[split]), out / "new.parquet")
    arguments = (out / "new.parquet", "--corpus", corpus, "--out", out / "linked")
    seconds, summary = timed("entail_core", "link", *arguments)
    click.echo(f"{summary}{seconds:.0f} seconds.")
    return pq.read_table(out / "linked/links").to_pylist()


def show_real(rows: Sequence[Row]) -> None:
    checked = [link for link in rows if not link["status"].startswith("unchecked")]
    pinned = [link for link in checked if link["pinpoint"]]
    share("Real links flagged", (link["status"] in FLAGS for link in checked))
    for finding in Finding:
        share(f"  `{finding}`", (finding in link["findings"] for link in checked))
    share("  `no_support`", (link["status"] == Status.NO_SUPPORT for link in checked))
    share("Real pinpoints `confirmed`", (link["status"] == Status.CONFIRMED for link in pinned))
    share("Best paragraph is the judge's", (bool({*link["supporting"][:1]} & {*link["pinpoint"]}) for link in pinned))


def show_spoiled(data: Path, index: Index, linker: Linker, split: str) -> None:
    """Each statement takes the place of its citing paragraph, with its citation, and is read from there."""
    queries = {query["id"]: query for query in pq.read_table(data / "pinpoints/scc/queries.parquet").to_pylist()}
    wanted = [("split", "=", split), ("track", "=", "scc"), ("in_quotation", "=", False)]
    statements = pq.read_table(data / "spoiled/statements.parquet", filters=wanted).to_pylist()
    statements = [spoiled for spoiled in statements if queries[spoiled["id"]]["year"] in YEARS[split]]
    for version in ("wrong", "faithful"):
        uses = []
        for spoiled in statements:
            query = queries[spoiled["id"]]
            text = cite(spoiled[version], spoiled["cited"], [str(spoiled["paragraph"])])
            uses += in_place_of(index, query["citing"], str(query["citing_paragraph"]), text)[-1:]
        rows = [link.row for link in linker.link(uses)]
        share(f"{version.capitalize()} statements flagged", (link["status"] in FLAGS for link in rows))
        share(f"{version.capitalize()} statements `confirmed`", (link["status"] == Status.CONFIRMED for link in rows))


def in_place_of(index: Index, citing: str, number: str | None, text: str) -> list[UseInContext]:
    decision = index.read(citing)
    assert decision
    alone = replace(decision, paragraphs=((number or "1", text), (decision.paragraphs[-1][0], "")))
    return [UseInContext(use, citing, alone) for use in find_uses(alone)]


def show_planted(index: Index, linker: Linker, real: Sequence[tuple[UseInContext, Link]]) -> None:
    """These findings need no model, so the links are only examined."""
    generator = random.Random(0)
    decisions = [linker.decision_of(listing) for listing in index.catalog]
    for finding, plant in PLANTERS.items():
        outcomes = []
        for found, link in real:
            assert link.cited
            if text := plant(found.use, linker.decision_of(link.cited), decisions, generator):
                planted = map(linker.examine, in_place_of(index, found.citing, found.use.citing_paragraph, text))
                evidence = [evidence for other in planted if other for evidence in other.examined.evidence]
                outcomes.append(any(found.finding == finding for found in evidence))
        share(f"Planted `{finding}` found", outcomes)


def show_moved(linker: Linker, real: Sequence[tuple[UseInContext, Link]]) -> None:
    generator = random.Random(0)
    flagged: dict[str, list[bool]] = {}
    ranking = linker.models.ranking
    for found, link in real:
        for features in linker.prepare(link, found, 0):
            # Ranking never sees the pinpoint, so one scoring serves for every way of moving it.
            ranking.decide([features])
            for name, pinpoint in _moved(found.use.pinpoint, features, generator):
                moved = replace(found, use=replace(found.use, pinpoint=pinpoint))
                wrong = linker.examine(moved)
                assert wrong
                [reused] = linker.prepare(wrong, moved, 0)
                reused.results |= {step.key: features.results[step.key] for step in ranking.steps}
                linker.judge([wrong], [reused])
                flagged.setdefault(name, []).append(wrong.row["status"] in FLAGS)
    for name, outcomes in flagged.items():
        share(f"Pinpoints {name}, flagged", outcomes)


def _moved(
    pinpoint: Sequence[str], features: CaseFeatures, generator: random.Random
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The whole pinpoint moves with its first paragraph. It must stay in the decision, and leave the truth."""
    true, numbers = list(map(int, pinpoint)), list(map(int, features.case.paragraph_ids))
    first = true[0]
    hundreds, tens, units = first // 100, first // 10 % 10, first % 10
    starts = {
        "moved at random": numbers,
        "with two digits transposed": [100 * hundreds + 10 * units + tens] if first > 9 else [],
        "off by one": [first - 1, first + 1],
    }
    for name, places in starts.items():
        moved = ([number + start - first for number in true] for start in places)
        if options := [wrong for wrong in moved if set(wrong) <= set(numbers) and set(wrong).isdisjoint(true)]:
            yield name, tuple(map(str, generator.choice(options)))


@click.command(help=__doc__)
@data_argument
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--split", type=click.Choice(list(YEARS)), default="test")
def main(data: Path, out: Path, split: str) -> None:
    rows = link_real_decisions(data, out, split)
    header("Measure", "Links", "Share")
    show_real(rows)

    index = Index(Location.of(out / "linked/index"))
    linker = Linker(index.catalog, index.texts, index.taught_series, LinkModels.around(load_model()))
    show_spoiled(data, index, linker, split)
    citing = [listing for listing in index.catalog if listing.is_linked]
    uses = [found for found in uses_in(citing, index.texts, linker.authorities, CrashGuard(), []) if found.use.fragment]
    real = [(found, link) for found in uses if (link := linker.examine(found)) and link.examined.named]
    real.sort(key=lambda pair: pair[1].row["cited"])
    show_planted(index, linker, real)
    show_moved(linker, real)


if __name__ == "__main__":
    main()
