"""Invented pairs, on which a network's ranges are measured before it is lowered to int8."""

_DECISION = (
    "[14] The standard of review is reasonableness: Alder v. Harbour Board, 2031 FC 101, [2031] 2 F.C.R. 55, at paras. "
    "23-25. Section 12(1)(b) of the Act provides that “no licence shall be suspended unless the holder was heard”. "
    "The appellant, Ms. Birch, submits that the Board erred in law when it refused her request of March 3, 2029 for an "
    "adjournment; the respondent answers that she had 60 days' notice, and paid only $4,250 of what was owed. I do not "
    "agree. Although a tribunal is the master of its own procedure, it must consider (i) the nature of the decision, "
    "(ii) its importance to the person affected, and (iii) any legitimate expectation. Was the evidence, taken as a "
    "whole, capable of supporting the finding? In my view it was not — and the trial judge's reasons do not explain "
    "why the witness was disbelieved. Accordingly, the appeal should be allowed with costs, and a new hearing ordered."
)

CALIBRATION_PAIRS = (
    ("A licence may not be suspended before its holder has had a fair chance to answer the case.", _DECISION),
    ("Costs follow the event.", "It is late."),
    (
        "Article 7 must be interpreted as precluding national legislation which restricts the free movement of goods.",
        "The ferry left at dawn with forty passengers, two lorries and a cargo of timber. Nobody checked the pumps.",
    ),
)
