"""How much `mine` finds in the raw decisions."""

import tempfile
from pathlib import Path

import click
import pyarrow.parquet as pq

from benchmarks.pinpoints import TRACKS, data_argument, read_split
from benchmarks.timing import timed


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


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        mining(data, Path(scratch))


if __name__ == "__main__":
    main()
