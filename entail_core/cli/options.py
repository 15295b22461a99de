"""Arguments and options that several commands share."""

import click

cases = click.argument("cases", nargs=-1, required=True)
labels = click.option("--labels", metavar="FILE", help="COLIEE label file, JSON or XML. Default: the one that fits.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace what a finished job left in --out.")
model = click.option(
    "--model",
    default="default",
    metavar="NAME|DIR",
    help="default, bm25 (needs no download), a model folder, or a Hugging Face cross-encoder.",
)
actors = click.option(
    "--workers", type=click.IntRange(min=1), help="Most encoder actors. Default: one a GPU, else one a core."
)
