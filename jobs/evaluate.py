"""ray job submit --working-dir . -- python jobs/evaluate.py RUN"""

import sys

from entail_core.cli import main

main(["evaluate", *sys.argv[1:]], prog_name="entail")
