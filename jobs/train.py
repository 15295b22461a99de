"""ray job submit --working-dir . -- python jobs/train.py CASES --out MODEL"""

import sys

from entail_core.cli import main

main(["train", *sys.argv[1:]], prog_name="entail")
