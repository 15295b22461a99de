"""Time whole commands."""

import subprocess
import sys
import time


def timed(*arguments: object) -> tuple[float, str]:
    """Run a Python module as its own process, start-up included. Returns the seconds and what it printed."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True)
    return time.perf_counter() - start, done.stdout
