"""ray job submit --working-dir . -- python jobs/report.py RUN"""

import sys

from entail_core.cli import main

main(["report", *sys.argv[1:]], prog_name="entail")
