"""An index and its input folders, run without Ray. All decisions are invented."""

import os
import random
from itertools import count

from entail_core.corpus.index import Index
from entail_core.corpus.ledger import Ledger
from entail_core.corpus.requests import Requests
from entail_core.corpus.update import Update
from entail_core.formats.decisions.files import list_files
from entail_core.law.decision import citation_keys
from entail_core.storage.location import Location

_WORDS = (
    "the of a to and that in is was for board holder licence notice appeal costs delay harm term clause "
    "ferry berth orchard elm deposit hearing reasons duty statute claimant loss burden evidence buyer town"
).split()


def paragraphs(seed, count=6):
    """Texts of different seeds share hardly any run of words."""
    generator = random.Random(str(seed))
    return "\n".join(f"[{n}] The {' '.join(generator.choices(_WORDS, k=30))}." for n in range(1, count + 1))


def decision(name, citation, revision=0, count=6):
    return f"{name} v. Board, {citation}\n{paragraphs(name, count)} {name} revision {revision} is final."


class Desk:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self._clock, self._nights = count(1), count(1)
        for name in ("corpus", "new"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        self.news, self.rejected, self.events, self.files_read = [], [], [], 0
        self.told = {}
        """The text of each decision, as the links would know it from the backlogs alone."""

    def write(self, path, text):
        """Each file is newer than the one before."""
        file = self.folder / path
        file.write_text(text)
        os.utime(file, (time := next(self._clock), time))
        return file

    def night(self, name=None, **requests):
        name = name or f"night-{next(self._nights)}"
        index, ledger = Index(Location.of(self.out / "index"), name), Ledger(Location.of(self.out / "ledger"))
        corpus, new = (list_files([self.folder / name]) for name in ("corpus", "new"))
        sweep, self.is_unfinished = getattr(self, "is_unfinished", False), True
        update = Update(index, corpus, new, Requests(**requests))
        update.apply([update.intake.parse(pending) for pending in update.unread])
        index.state.nights.setdefault(name, "")
        update.commit()
        backlog = index.state.backlog
        for stale in [*self.told, *(each.citation for each in index.catalog)] if backlog.everything else backlog.names:
            self.told[stale] = index.read(stale)
        self.rejected, self.files_read = list(update.rejected()), len(update.unread)
        self.news = update.finish(ledger, sweep=sweep)
        self.events, self.is_unfinished = ledger.read(name), False

    @property
    def index(self):
        return Index(Location.of(self.out / "index"))

    @property
    def names(self):
        return sorted(listing.citation for listing in self.index.catalog)

    def resolve(self, citation):
        listing = self.index.catalog.resolve(citation_keys(citation))
        return listing and listing.citation

    def text(self, name):
        found = self.index.read(name)
        return " ".join(text for _, text in found.paragraphs) or found.unnumbered
