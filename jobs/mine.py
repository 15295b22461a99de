"""ray job submit --working-dir . -- python jobs/mine.py CORPUS --out DIR"""

import sys

from entail_core.cli import main

main(["mine", *sys.argv[1:]], prog_name="entail")
