"""Time whole commands, and print the results as Markdown."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

T = TypeVar("T")

ROOT = Path(__file__).parent.parent
_NO_TELEMETRY = {"CI": "true", "ORT_DISABLE_TELEMETRY": "1"}
"""OpenVINO reports its use unless it takes itself to be in CI."""


def timed(*arguments: object, python: Path | str = sys.executable) -> tuple[float, str]:
    """Run a Python module as its own process, start-up included. Returns the seconds and what it printed."""
    command = [str(python), "-m", *map(str, arguments)]
    return clocked(lambda: subprocess.check_output(command, text=True, env=os.environ | _NO_TELEMETRY))


def clocked(call: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def header(*names: str) -> None:
    click.echo()
    row(*names)
    click.echo("|---" * len(names) + "|")


def row(*cells: object) -> None:
    texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    click.echo("| " + " | ".join(texts) + " |")
