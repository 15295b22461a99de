"""A small corpus and a linker over it, without Ray. All decisions are invented."""

from entail_core import load_model
from entail_core.corpus.link_cases import UseInContext
from entail_core.law.decision import Published
from entail_core.law.uses import find_uses
from entail_core.linking.linker import Linker
from entail_core.linking.models import LinkModels
from tests.corpus.desk import Desk
from tests.invented import write_jsonl

ALDER = "Alder v. Harbour Licensing Board, 2031 SCC 11"
CORPUS = [
    {
        "citation": "2031 SCC 11",
        "parallel_citations": ["[2031] 1 SCR 200"],
        "name": "Alder v. Harbour Licensing Board",
        "text": """The judgment of Elm, Fir and Hazel JJ. was delivered by
ELM J. —
[1] Ms. Alder ran a passenger ferry on Lake Verrin for eleven years, until the Board revoked her licence.
[2] The Board met in private, and heard only the harbour master. Mr. Quince, whose appeal was joined, fared no better.
[3] A licence may not be revoked until its holder has been told the allegations and given a fair chance to answer them.
[4] Reasons must show the person affected why she lost (Oak v. Town, 2020 SCC 4, at para. 9), however short they are.
[5] The Board's honest belief is no defence, and a well-founded complaint does not excuse its neighbourly haste.
[6] Costs ordinarily follow the event, even against a public body. Mr. Quince shall have his costs too.
No appeal lies to the Federal Court over a fine of $1.5 million if the holder has had 14 days to pay it.
The following are the reasons delivered by
ROWAN J. (dissenting) —
[7] In an emergency on the water, a harbour authority may suspend any permit at once without holding a hearing.
[8] I would have dismissed the appeal.""",
    },
    {
        "citation_en": "2032 SCC 22",
        "citation2_en": "[2032] 2 SCR 300",
        "name_en": "Canadian Orchard Corp. v. B. (K.G.)",
        "unofficial_text_en": """[1] The grower stored four hundred tonnes of apples in the warehouse.
[2] An onerous term in a standard form binds a customer only if reasonable steps were taken to point it out.
[3] It has been said that “a ticket is a contract that nobody has read and that everybody has signed”.""",
        "unofficial_text_fr": """Société des vergers c. B. (K.G.), 2032 CSC 22
[1] Le producteur a entreposé quatre cents tonnes de pommes.
[2] Une clause onéreuse ne lie le client que si des mesures raisonnables ont été prises pour la lui signaler.
[3] Le billet est un contrat que personne ne lit.""",
    },
]


class Bench:
    def __init__(self, folder, model="bm25"):
        desk = Desk(folder)
        for number, decision in enumerate(CORPUS):
            write_jsonl([decision], folder / f"corpus/{number}.jsonl")
        desk.night()
        index = desk.index
        self.linker = Linker(index.catalog, index.texts, index.taught_series, LinkModels.around(load_model(model)))

    def rows(self, paragraph, opening="This is an appeal from the order of the board, and it is on a point of law."):
        decision = Published(f"[1] {opening}\n[2] {paragraph}", ("2035 FC 1",)).parse()
        uses = [UseInContext(use, "2035 FC 1", decision) for use in find_uses(decision)]
        return [link.row for link in self.linker.link(uses)]

    def row(self, paragraph, **options):
        return self.rows(paragraph, **options)[-1]
