"""Random samples of how decisions are read, for a reader to label, and the count of the labels.

`draw` writes three lists of items into a folder. The reader puts one line for each item into a file of the same name
that ends in `.tsv`, as the list's opening lines ask. `count` then compares those with `key.json`, which the reader
must not see.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.timing import header, row
from entail_core.formats.decisions.table_row import read_row
from entail_core.law.citations import Found, find_citations
from entail_core.law.decision import Decision
from entail_core.law.footnotes import notes_in_brackets
from entail_core.law.full_citations import Citation
from entail_core.law.references import same_decision
from entail_core.law.statements import statements

PINPOINTS, REFERENCES, PARAGRAPHS = 200, 200, 100
LOOSE_ITEMS = 400
"""A little over half of what the loose search finds are references to cases."""
NEAR, FAR, AFTER = 700, 2400, 150
LONGEST_BLOCK = 500

LOOSE = re.compile(r"(?i)\b(?:paras?\.?|paragraphs?) ?\[?\d+|§+ ?\d+|(?<=at )\[\d{1,3}\b")
MAY_OPEN_REASONS = re.compile(
    r"(?m)delivered (?:orally )?by|\((?i:dissenting|concurring)[a-z ]*\):? ?(?:[-–—―]|$)"
    r"|^(?:LORD|LADY|BARONESS|SIR) [A-Z]{3}|JUDGMENT OF THE|OPINION OF|ORDER OF THE"
)

ASK_OF_PINPOINTS = """\
Each item is a passage in which one citation is marked ⟦so⟧, and how a program read it. ¶¶ divides paragraphs.
Answer with four cells divided by tabs: the item's number, two answers (y or n), and a few words on any n.
1. Does the marked pinpoint refer to the decision named under DECISION, and to the paragraphs under PARAGRAPHS? A
   subparagraph counts as its paragraph.
2. Is STATEMENT clean: the words that this citation backs (its sentence or clause, or the quotation that it introduces
   or closes), whole, with balanced brackets, and without debris of citations? Citations are cut out on purpose, "that
   case" may stand in for one, and a long quotation may stop at the end of a sentence. An empty statement is clean only
   if the citation backs none.
"""
ASK_OF_REFERENCES = """\
Each item is a passage in which one paragraph reference is marked ⟦so⟧. ¶¶ divides paragraphs. What does it point into?
Answer with two cells divided by a tab: the item's number, and one of these words.
case: the reasons of a court in another case, whether or not the passage names it
below: a ruling of a lower court or tribunal in this same litigation
self: this decision, a colleague's reasons in it included
other: anything else, such as a statute, a book, a report, a pleading or a contract
"""
ASK_OF_PARAGRAPHS = """\
Each item shows, in order, the places in one decision where a judge's reasons may open, and one PARAGRAPH among them.
Answer with two cells divided by a tab: the item's number, and whose reasons the paragraph is in.
majority: the court's, the majority's or the leading reasons
concurrence: separate reasons that agree in the result
dissent: reasons that dissent, in whole or in part
unknown: the excerpts do not show it
"""


@dataclass(frozen=True)
class Read:
    text: str
    decision: Decision
    paragraphs: list[Found]


def read_corpus(table: Path) -> Iterator[Read]:
    for cells in pq.read_table(table).to_pylist():
        published = read_row(cells)
        decision = published.parse()
        bench = [opinion.author for opinion in decision.opinions if opinion.author]
        texts = [notes_in_brackets(text) for _, text in decision.paragraphs]
        yield Read(published.text, decision, find_citations(texts, bench=bench))


def passage(read: Read, place: int, start: int, end: int, reach: int) -> str:
    text = read.paragraphs[place].text
    earlier = [found.text for found in read.paragraphs[max(0, place - 3) : place]]
    before = " ¶¶ ".join([*earlier, text[:start]])
    return f"{read.decision.citations[0]}: …{before[-reach:]}⟦{text[start:end]}⟧{text[end : end + AFTER]}…"


def pinpoint_item(read: Read, place: int, citation: Citation) -> str:
    found = read.paragraphs[place]
    fragment = next(statement.fragment for cited, statement in statements(found) if cited is citation)
    in_full = (cited for other in read.paragraphs for cited in other.citations if cited.form == "full")
    name = next((cited.name for cited in in_full if cited.name and cited.is_of_the_same_case(citation)), "")
    reach = FAR if citation.form == "back" else NEAR
    rest = found.text[citation.end + AFTER : citation.end + LONGEST_BLOCK]
    return (
        f"{passage(read, place, citation.start, citation.end, reach).removesuffix('…')}{rest}…\n"
        f"DECISION: {name} {', '.join(reference.text for reference in citation.references)}\n"
        f"PARAGRAPHS: {', '.join(citation.pinpoint)}\nSTATEMENT: {fragment}"
    )


def paragraph_item(read: Read, number: str, paragraph: str) -> str:
    text = read.text
    opening = re.compile(r"\W+".join(re.findall(r"\w+", paragraph)[:10]))
    # The headnote may repeat the paragraph's words.
    position = max((found.start() for found in opening.finditer(text)), default=len(text))
    places = [
        (found.start(), text[max(0, found.start() - 130) : found.end() + 170])
        for found in MAY_OPEN_REASONS.finditer(text)
    ]
    places.append((position, f"PARAGRAPH {number}: {paragraph[:150]}"))
    return "\n".join([read.decision.citations[0], *(f"- {' '.join(words.split())}" for _, words in sorted(places))])


def is_read(found: Found, position: int) -> bool:
    return any(cited.start <= position < cited.end and cited.is_a_use and cited.pinpoint for cited in found.citations)


def draw(corpus: Path, folder: Path, seed: int) -> None:
    chance = random.Random(seed)
    reads = [read for table in sorted(corpus.glob("*.parquet")) for read in read_corpus(table)]
    places = [(read, place, found) for read in reads for place, found in enumerate(read.paragraphs)]
    pinned = [
        (read, place, cited)
        for read, place, found in places
        for cited in found.citations
        if cited.is_a_use and cited.pinpoint and not same_decision(cited.keys, read.decision.keys)
    ]
    pinpoints = chance.sample([use for use in pinned if use[2].form == "full"], PINPOINTS // 2)
    pinpoints += chance.sample([use for use in pinned if use[2].form != "full"], PINPOINTS // 2)
    chance.shuffle(pinpoints)
    loose = [(read, place, match) for read, place, found in places for match in LOOSE.finditer(found.text)]
    references = chance.sample(loose, LOOSE_ITEMS)
    numbered = [(read, number, text) for read in reads for number, text in read.decision.candidates]
    known = [entry for entry in numbered if entry[0].decision.opinion_of(entry[1]).kind != "unknown"]
    paragraphs = chance.sample(known, PARAGRAPHS)

    folder.mkdir(parents=True, exist_ok=True)
    write_items(folder / "pinpoints.txt", ASK_OF_PINPOINTS, [pinpoint_item(*use) for use in pinpoints])
    passages = [passage(read, place, *match.span(), NEAR) for read, place, match in references]
    write_items(folder / "references.txt", ASK_OF_REFERENCES, passages)
    write_items(folder / "paragraphs.txt", ASK_OF_PARAGRAPHS, [paragraph_item(*entry) for entry in paragraphs])
    key = {
        "pinpoints": [cited.form for _, _, cited in pinpoints],
        "references": [is_read(read.paragraphs[place], match.start()) for read, place, match in references],
        "paragraphs": [read.decision.opinion_of(number).kind for read, number, _ in paragraphs],
    }
    (folder / "key.json").write_text(json.dumps(key), "utf-8")


def write_items(file: Path, question: str, items: list[str]) -> None:
    file.write_text(question + "".join(f"\n### {number}\n{item}\n" for number, item in enumerate(items)), "utf-8")


def answers_in(file: Path) -> dict[int, list[str]]:
    lines = [line.split("\t") for line in file.read_text("utf-8").splitlines() if line.strip()]
    return {int(cells[0]): [cell.strip().lower() for cell in cells[1:]] for cells in lines}


def count(folder: Path) -> None:
    key = json.loads((folder / "key.json").read_text("utf-8"))
    pinpoints, references, paragraphs = (answers_in(folder / f"{name}.tsv") for name in key)
    bare = [number for number in pinpoints if key["pinpoints"][number] == "back"]
    to_cases = [number for number in sorted(references) if references[number][0] == "case"][:REFERENCES]
    results = {
        "Pinpoints with the right decision and paragraphs": [cells[0] == "y" for cells in pinpoints.values()],
        "The bare ones among them": [pinpoints[number][0] == "y" for number in bare],
        "Pinpoints with a clean statement": [cells[1] == "y" for cells in pinpoints.values()],
        "References to cases that are read": [key["references"][number] for number in to_cases],
        "Paragraphs with the right opinion": [key["paragraphs"][n] == cells[0] for n, cells in paragraphs.items()],
    }
    header("Sample", "Right", "Of")
    for name, outcomes in results.items():
        row(name, str(outcomes.count(True)), str(len(outcomes)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["draw", "count"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", type=Path, help="a folder of Parquet tables of decisions, to draw from")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.step == "count":
        count(arguments.folder)
    elif arguments.corpus:
        draw(arguments.corpus, arguments.folder, arguments.seed)
    else:
        parser.error("draw needs --corpus")
