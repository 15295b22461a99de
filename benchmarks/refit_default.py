"""Refit the shipped default model from the benchmark's three train splits."""

from pathlib import Path

import click

from benchmarks.pinpoints import TRACKS, data_argument, read_split
from entail_core.methods.base import Training
from entail_core.methods.catalog import make_method
from entail_core.methods.ready import SHIPPED
from entail_core.signals.base import Sheet


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    cases = [case for track in TRACKS for case in read_split(data, track, "train")]
    model = make_method("default").fit(Training([Sheet(case) for case in cases]))
    model.save(SHIPPED, overwrite=True, copy_hub_models=False)
    click.echo(f"Fitted {len(cases):,} cases into {SHIPPED}")


if __name__ == "__main__":
    main()
