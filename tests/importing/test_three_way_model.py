"""Random edits at a source and here, beside a model of the rules for a newer file."""

import random
from copy import deepcopy

import pytest

from library.operations.books import delete_books, edit_book
from library.operations.undo import undo
from tests.support.catalogue import all_books, json_lines
from tests.support.importing import previewed_and_imported

VALUES = {
    "year": [None, 1965, 1984],
    "publisher": ["", "Ace", "Gollancz"],
    "description": ["", "Sand.", "Worms."],
    "rating": [None, 2.0, 4.0],
}
ITEMS = {"tags": ["a", "b", "c"], "read": ["2020-01-01", "2021-01-01"]}
BOOKS = 12


class Model:
    def __init__(self, chance, has_ids):
        self.chance, self.has_ids = chance, has_ids
        self.there = {number: self.blank() for number in range(1, BOOKS + 1)}
        self.said, self.here = deepcopy(self.there), deepcopy(self.there)
        self.given, self.untagged = set(), set()  # of (book, field, item)

    @staticmethod
    def blank():
        return {name: choices[0] for name, choices in VALUES.items()} | {name: set() for name in ITEMS}

    def change(self, book):
        """Changes one value or item of a book, and gives its name."""
        name = self.chance.choice([*VALUES, *ITEMS, *ITEMS])
        book[name] = (
            self.chance.choice(VALUES[name]) if name in VALUES else book[name] ^ {self.chance.choice(ITEMS[name])}
        )
        return name

    def edit_here(self):
        number = self.chance.choice(list(self.here))
        before = deepcopy(self.here[number])
        new = self.here[number][name := self.change(self.here[number])]
        if name == "tags":
            self.untagged |= {(number, name, tag) for tag in before[name] - new}
            edit_book(None, number, {}, add=list(new - before[name]), remove=list(before[name] - new))
        else:
            edit_book(None, number, {name: sorted(new) if name in ITEMS else new})

    def file(self, rows, names):
        def row(number):
            values = {
                name: sorted(v) if name in ITEMS else v for name, v in self.there[number].items() if name in names
            }
            return {"title": f"Book {number}", **values} | ({"source_id": f"app:{number}"} if self.has_ids else {})

        return json_lines(*map(row, rows))

    def merge(self, rows, names):
        for number in self.here.keys() & rows:
            here, said, there = self.here[number], self.said[number], self.there[number]
            for name in VALUES.keys() & names:
                if there[name] != said[name] and (there[name] or self.has_ids):
                    here[name] = there[name] if here[name] == said[name] else here[name]
                    said[name] = there[name]
            for name in ITEMS.keys() & names:
                for item in there[name] - said[name]:
                    self.given.discard(key := (number, name, item))
                    self.given |= {key} if item not in here[name] else set()
                    here[name] |= {item} if key not in self.untagged else set()
                for item in said[name] - there[name] if self.has_ids else ():
                    here[name] -= {item} if (number, name, item) in self.given - self.untagged else set()
                said[name] = set(there[name]) if self.has_ids else said[name] | there[name]


def held():
    return {
        book["id"]: {name: set(book[name]) if name in ITEMS else book[name] for name in (*VALUES, *ITEMS)}
        for book in all_books()
    }


@pytest.mark.parametrize("seed", range(8))
def test_a_newer_file_follows_the_rules(catalogue, tmp_path, monkeypatch, seed):
    chance, path = random.Random(seed), tmp_path / "books"
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", chance.choice([4, 1000]))
    model = Model(chance, has_ids=seed % 4 > 0)
    previewed_and_imported(path, model.file(model.there, [*VALUES, *ITEMS]))
    for _ in range(8):
        for _ in range(25):
            model.change(model.there[chance.randint(1, BOOKS)])
        for _ in range(8):
            model.edit_here()
        if chance.random() < 0.2:
            delete_books(None, [number := chance.choice(list(model.here))])
            del model.here[number]
        rows = chance.sample(list(model.there), BOOKS - chance.randint(0, 2))
        names = chance.sample([*VALUES, *ITEMS], 6 - chance.randint(0, 1))
        report = previewed_and_imported(path, model.file(rows, names))
        if report.change and chance.random() < 0.3:
            undo(None, report.change)
        else:
            model.merge(rows, names)
            assert report.events.get("missing", 0) == len(model.here.keys() - rows)
            assert previewed_and_imported(path, model.file(rows, names)).change is None
        assert held() == model.here
