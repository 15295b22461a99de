"""Sentences that cite the invented decisions under examples/."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
CORPUS = [EXAMPLES / "decisions/corpus", EXAMPLES / "drafts/authorities"]
FACTUM = EXAMPLES / "drafts/factum.md"

ALDER = "Alder v. Harbour Licensing Board, 2031 FC 101"
BIRCH = "Birch Orchards Ltd. v. Coldstore Co., 2031 ONCA 202"
CEDAR = "Cedar Residents' Association v. Town of Marlow Bay, 2032 BCSC 303"
ELDER = "Elder v. Port Authority, 2030 FCA 55"
"""It is not in the corpus."""

HEARING = "A tribunal that proposes to take away a licence must first tell the holder what is alleged"
TERM = "An onerous term in a standard form binds a customer only if it was brought to the customer's attention"
HARM = "Harm is irreparable when money cannot make it good"
COSTS = "Costs ordinarily follow the event, even against a public body"
