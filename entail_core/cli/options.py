"""Arguments and options that several commands share."""

import click

cases = click.argument("cases", nargs=-1, required=True)
labels = click.option("--labels", metavar="FILE", help="COLIEE label file, JSON or XML. Default: the one that fits.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace what a finished job left in --out.")
