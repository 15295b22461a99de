"""How much `mine` finds in the raw decisions, and how well `link` judges the pinpoints of scc's test years."""

import random
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.pinpoints import TRACKS, data_argument, read_split
from benchmarks.timing import timed
from entail_core import Case, load_model
from entail_core.checks.verdict import Status, judge
from entail_core.corpus.index import Index
from entail_core.corpus.link_cases import UseInContext
from entail_core.law.uses import Use
from entail_core.storage.location import Location

FIRST_TEST_YEAR = 2020


def of_the_test_years(corpus: Path) -> pa.Table:
    table = pq.read_table(corpus)
    return table.filter([int(name.lstrip("[")[:4]) >= FIRST_TEST_YEAR for name in table["citation_en"].to_pylist()])


def mining(data: Path, scratch: Path) -> None:
    click.echo(
        "| Track | Benchmark's cases | Mined cases | Benchmark's triples found | Seconds |\n|---|---|---|---|---|"
    )
    for track in TRACKS:
        seconds, _ = timed("entail_core", "mine", data / f"corpus/{track}.parquet", "--out", scratch / track)
        mined = pq.read_table(scratch / track / "mined", columns=["citing", "cited", "entailing"]).to_pylist()
        found = {(case["citing"], case["cited"], int(n)) for case in mined for n in case["entailing"]}
        cases = read_split(data, track, "train") + read_split(data, track, "test")
        wanted = {(case.citing, case.cited, int(n)) for case in cases for n in case.entailing or ()}
        share = len(found & wanted) / len(wanted)
        click.echo(f"| `{track}` | {len(cases):,} | {len(mined):,} | {share:.1%} | {seconds:.0f} |")


def linking(data: Path, scratch: Path) -> None:
    corpus, out = data / "corpus/scc.parquet", scratch / "links"
    pq.write_table(of_the_test_years(corpus), scratch / "new.parquet")
    seconds, summary = timed("entail_core", "link", scratch / "new.parquet", "--corpus", corpus, "--out", out)
    rows = pq.read_table(out / "links").sort_by("cited").to_pylist()
    pinned = [row for row in rows if row["pinpoint"] and row["status"] != Status.NOT_IN_CORPUS]
    right = sum(bool(set(row["supporting"][:1]) & set(row["pinpoint"])) for row in pinned)
    checked = [row for row in pinned if not row["status"].startswith("unchecked")]
    doubted = sum(row["status"] == Status.DOUBTFUL for row in checked)
    click.echo(f"\n{summary}{seconds:.0f} seconds. {len(pinned):,} links into the corpus have a pinpoint.")
    click.echo(f"The best paragraph is one that the judge named in {right / len(pinned):.1%}.")
    click.echo(f"\n| Pinpoints | Links | Called doubtful |\n|---|---|---|\n{_row('True', len(checked), doubted)}")

    # Scoring never sees the pinpoint, so one scoring serves for every way of spoiling it.
    index, model = Index(Location.of(out / "index")), load_model()
    decisions = {listing.citation: listing for listing in index.catalog}

    def case_of(link: dict[str, Any]) -> Case:
        use = Use(link["citing_paragraph"], link["fragment"], link["cited"], (), ())
        citing, cited = decisions[link["citing"]], decisions[link["cited"]]
        decision, target = (index.texts.read(listing.standing.digest) for listing in (citing, cited))
        return UseInContext(use, citing, decision).as_case("", cited, target)

    generator = random.Random(0)
    tried, caught = Counter[str](), Counter[str]()
    for row, scored in zip(checked, model.pipe(map(case_of, checked)), strict=True):
        true, numbers = list(map(int, row["pinpoint"])), list(map(int, scored.case.paragraph_ids))
        for name, spoil in _SPOILERS.items():
            # The whole pinpoint moves with its first paragraph. It must stay in the decision, and leave the truth.
            moved = ([n + start - true[0] for n in true] for start in spoil(true[0], numbers))
            if options := [wrong for wrong in moved if set(wrong) <= set(numbers) and not set(wrong) & set(true)]:
                verdict = judge(scored, list(map(str, generator.choice(options))), model.is_calibrated)
                tried[name] += 1
                caught[name] += verdict.status == Status.DOUBTFUL
    for name in _SPOILERS:
        click.echo(_row(name, tried[name], caught[name]))


_SPOILERS: dict[str, Callable[[int, list[int]], list[int]]] = {
    "Moved at random": lambda first, numbers: numbers,
    "Last two digits transposed": lambda first, _: (
        [first // 100 * 100 + first % 10 * 10 + first // 10 % 10] * (first > 9)
    ),
    "Off by one": lambda first, _: [first - 1, first + 1],
}


def _row(name: str, links: int, doubted: int) -> str:
    return f"| {name} | {links:,} | {doubted / links:.1%} |"


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        mining(data, Path(scratch))
        linking(data, Path(scratch))


if __name__ == "__main__":
    main()
