"""ray job submit --working-dir . -- python jobs/fuse.py RUN... --out DIR"""

import sys

from entail_core.cli import main

main(["fuse", *sys.argv[1:]], prog_name="entail")
