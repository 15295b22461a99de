"""ray job submit --working-dir . -- python jobs/link.py NEW --corpus CORPUS --out DIR"""

import sys

from entail_core.cli import main

main(["link", *sys.argv[1:]], prog_name="entail")
