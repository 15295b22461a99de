"""After any sequence of nights, the index holds what a simple model says should stand."""

import errno
import os
import random
import re
from collections import defaultdict
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import pytest

from entail_core.storage.location import Location
from tests.corpus.desk import Desk, decision, paragraphs
from tests.nights import everything_in

NAMES = {"2031 FC 1": "Alder", "2031 FC 2": "Birch", "[2032] 1 SCR 5": "Cedar", "2033 ONCA 4": "Dogwood"}
SEQUENCES, NIGHTS = 300, 8


class Text(NamedTuple):
    citation: str
    revision: int | str
    """A number, or a kind of stray note."""

    @property
    def is_a_note(self):
        return isinstance(self.revision, str)

    def __str__(self):
        name = NAMES[self.citation]
        notes = {
            "memo": f"MEMO\nWe should say so in our reply (see {self.citation} at para 4).",
            "corrigendum": f"{name} v. Board, {self.citation}\nCORRIGENDUM\nThe name of counsel is corrected.",
            "summary": f"{name} v. Board, {self.citation}\n{paragraphs('summary', 2)}",
        }
        return notes.get(self.revision) or decision(name, self.citation, self.revision)


class Model:
    """Of the revisions that are at hand or kept, the one that was first seen last stands."""

    def __init__(self):
        self.order, self.kept = defaultdict(list), defaultdict(set)
        self.withdrawn, self.linked = set(), set()

    def night(self, files, withdraw=(), reinstate=()):
        """`files` are whether each readable file is new, and its text: the corpus first, then the oldest."""
        self.withdrawn -= set(reinstate)
        for is_new, text in files:
            if text.is_a_note:
                continue
            if text.revision not in self.order[text.citation]:
                self.order[text.citation].append(text.revision)
            if text.citation not in self.withdrawn:
                self.kept[text.citation].add(text.revision)
            if is_new:
                self.linked.add(text.citation)
        for citation in withdraw:
            self.withdrawn.add(citation)
            self.kept[citation].clear()

    @property
    def standing(self):
        return {citation: max(kept, key=self.order[citation].index) for citation, kept in self.kept.items() if kept}


class Office:
    """Does to the files what people do."""

    def __init__(self, folder, seed):
        self.desk, self.model, self.random = Desk(folder), Model(), random.Random(seed)
        self.files, self.unreadable, self.written = {}, set(), []
        self._numbers = count()

    def act(self):
        acts = [self.add, self.add, self.note]
        if self.files:
            acts += [self.correct, self.correct, self.move, self.duplicate, self.delete, self.restore, self.lock]
        self.random.choice(acts)()

    def add(self):
        self._write(self._free_path(), Text(self.random.choice(list(NAMES)), next(self._numbers)))

    def note(self):
        if known := [citation for citation, order in self.model.order.items() if order]:
            kind = self.random.choice(["memo", "corrigendum", "summary"])
            self._write(self._any_path(), Text(self.random.choice(known), kind))

    def correct(self):
        path = self._pick()
        self._write(self.random.choice([path, self._free_path()]), Text(self.files[path].citation, next(self._numbers)))

    def move(self):
        path, target = self._pick(), self._free_path()
        (self.desk.folder / path).rename(self.desk.folder / target)
        self.files[target] = self.files.pop(path)

    def duplicate(self):
        self._write(self._free_path(), self.files[self._pick()])

    def delete(self):
        path = self._pick()
        (self.desk.folder / path).unlink()
        del self.files[path]

    def restore(self):
        self._write(self._any_path(), self.random.choice(self.written))

    def lock(self):
        self.unreadable ^= {self._pick()}

    def requests(self):
        if self.model.withdrawn and self.random.random() < 0.5:
            return {"reinstate": [self.random.choice(sorted(self.model.withdrawn))]}
        if self.model.standing and self.random.random() < 0.25:
            return {"withdraw": [self.random.choice(sorted(self.model.standing))]}
        return {}

    def readable(self):
        paths = sorted(self.files.keys() - self.unreadable, key=lambda path: os.stat(self.desk.folder / path).st_mtime)
        return sorted(((path.startswith("new/"), self.files[path]) for path in paths), key=lambda file: file[0])

    def _write(self, path, text):
        self.desk.write(path, str(text))
        self.files[path] = text
        self.written.append(text)

    def _pick(self):
        return self.random.choice(sorted(self.files))

    def _free_path(self):
        return f"{self.random.choice(['new', 'corpus'])}/{self.random.randrange(1000)}-{next(self._numbers)}.txt"

    def _any_path(self):
        return self._pick() if self.files and self.random.random() < 0.3 else self._free_path()


class Interrupted(BaseException):
    pass


def run_night(office, monkeypatch):
    """Returns whether it ran to its end."""
    requests, is_committed = office.requests(), False
    writes_left = office.random.randrange(8) if office.random.random() < 0.25 else -1
    real_read, real_move = Location.read, Location.move_to

    def read(file):
        if file.path.removeprefix(f"{office.desk.folder}/") in office.unreadable:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_read(file)

    def move_to(file, target):
        nonlocal writes_left, is_committed
        if writes_left == 0:
            raise Interrupted
        writes_left -= 1
        real_move(file, target)
        is_committed |= target.name == "catalog.json.zst"

    with monkeypatch.context() as patch, suppress(Interrupted):
        patch.setattr(Location, "read", read)
        patch.setattr(Location, "move_to", move_to)
        office.desk.night(**requests)
    if is_committed:
        office.model.night(office.readable(), **requests)
    return not office.desk.is_unfinished


def check(office):
    desk, model = office.desk, office.model
    index = desk.index
    listings = {listing.citation: listing for listing in index.catalog}
    texts = {name: index.read(name) for name in listings}
    assert {name: int(re.search(r"revision (\d+)", str(text))[1]) for name, text in texts.items()} == model.standing
    assert {name for name, listing in listings.items() if listing.is_linked} == model.linked & listings.keys()
    assert {name: text for name, text in desk.told.items() if text} == texts
    assert index.state.decisions == len(listings)

    listed = {each.path.removeprefix(f"{desk.folder}/") for each in desk.rejected}
    for path, text in office.files.items():
        is_unseen = text.revision not in model.order[text.citation]
        if text.citation not in model.withdrawn and path not in office.unreadable:
            assert (path in listed) == text.is_a_note, path
        elif path in office.unreadable and is_unseen and not text.is_a_note:
            assert path in listed
    if model.withdrawn:
        stored = everything_in(desk.out)
        assert not [citation for citation in model.withdrawn if NAMES[citation] in stored]


@pytest.mark.parametrize("part", [0, *(pytest.param(part, marks=pytest.mark.slow) for part in (1, 2))])
def test_random_nights(tmp_path, monkeypatch, part):
    finished = 0
    for seed in range(part, SEQUENCES, 3):
        office = Office(tmp_path / str(seed), seed)
        for _ in range(NIGHTS):
            for _ in range(office.random.randint(0, 4)):
                office.act()
            if run_night(office, monkeypatch):
                check(office)
                finished += 1
    assert 0.7 < finished / (SEQUENCES / 3 * NIGHTS) < 0.95
