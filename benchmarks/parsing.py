"""How the time to parse a decision grows with its length, on hostile text."""

import time

from benchmarks.timing import header, row
from entail_core.law.decision import Published
from entail_core.law.footnotes import lift_notes
from entail_core.law.uses import find_uses

HOSTILE = {
    "brackets": "[([(",
    "digits": "1 22 333, 4444-",
    "capitals": "AB C. De ",
    "markers": "[1] A [2] B 3. C ",
    "citations": "A v. B, 2019 SCC 65, [2019] 4 S.C.R. 653, at paras. 1, 2; B at para 3 (ibid); ",
    "near misses": "(see, at para. [2019] A B (1999), 12 C‑1/ R. v. ",
    "bare pinpoints": "In A v. B, 2019 SCC 65, Lord Elm said (para. 1) and the judge found at [2]. He held: para 3. ",
    "one case, many pinpoints": "A v. B, 2019 SCC 65 " + "it is so (para. 1) " * 5_000,
    "judges": "Elm and Oak, Ash JJ. and Lord Birch of Cedar at para ",
    "quotations": '“a ‘b « c "d (2019 SCC 65) ',
    "open brackets": "It is (see 2019 SCC 65. It is [so. ",
    "block quotations": "As said in A v. B, 2019 SCC 65:\nIt is so. [para. 1]\n",
}


def seconds(unit: str, size: int) -> float:
    text = "[1] First.\n[2] " + unit * (size // len(unit))
    start = time.process_time()
    find_uses(Published(lift_notes(text), ("2030 SCC 1",)).parse())
    return time.process_time() - start


if __name__ == "__main__":
    header("Text", "100,000 characters", "1,000,000 characters")
    for name, unit in HOSTILE.items():
        row(name, *(f"{seconds(unit, size):.2f} s" for size in (100_000, 1_000_000)))
