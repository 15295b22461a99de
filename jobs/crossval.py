"""ray job submit --working-dir . -- python jobs/crossval.py CASES --out DIR"""

import sys

from entail_core.cli import main

main(["crossval", *sys.argv[1:]], prog_name="entail")
