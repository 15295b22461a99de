"""ray job submit --working-dir . -- python jobs/score.py CASES --out DIR"""

import sys

from entail_core.cli import main

main(["score", *sys.argv[1:]], prog_name="entail")
