"""Rules among random operations: against plain sets, and under undo in any order."""

import copy
import os

import pytest

from library.backups import backup
from library.journal import origins
from library.journal.history import Undos
from library.journal.reads import read
from library.journal.verifying import verify
from library.journal.vocabulary import Kind, vocabulary_at
from library.query import tree
from library.query.parser import parse
from library.query.tree import Tag
from library.tidying.rules.operations import make_rule, remove_rule
from tests.model.model import Model
from tests.model.test_undo_order import state, undo_all

SEEDS = range(int(os.environ.get("UNDO_SEEDS", 4)))


class ModelWithRules(Model):
    """Each book also has the tags that rules `gave` it and those that were `removed` by hand."""

    def __init__(self, seed):
        super().__init__(seed, tags=8)
        self.rules = set()  # (tag, query)
        self.undone_on = set()  # the books that an undo took a rule's tag from

    def remember(self, values, names):
        super().remember(values | {"gave": set(), "removed": set()}, names)

    def state(self):
        return (*super().state(), set(self.rules))

    def fits(self, book, query):
        return self.holds(book | {"tags": book["tags"] - book["gave"]}, query)

    def give(self, number, tags):
        book = self.books[number]
        new = tags - book["tags"] - book["removed"]
        book["tags"], book["gave"] = book["tags"] | new, book["gave"] | new

    def with_rules(self, operation):
        def changing_books():
            before = copy.deepcopy(self.books)
            operation()
            stored = read(lambda snapshot: snapshot.identities_on(self.books))
            for number, book in self.books.items():
                if book == (old := before.get(number)):
                    continue
                lost = old["tags"] - book["tags"] if old else set()
                book["removed"], book["gave"] = book["removed"] | lost, book["gave"] - lost
                for [tag], query in [(self.resolved([t]), query) for t, query in self.rules if self.fits(book, query)]:
                    # The model does not follow which tag an undo took, so there it takes the catalogue's word.
                    if number not in self.undone_on or not self.fits(old, query) or tag in stored[number]:
                        self.give(number, {tag})

        return changing_books

    def make_rule(self):
        query, [tag] = parse(str(self.some_query(1))), self.resolved([self.some_tag()])
        make_rule(None, query, [tag])
        self.rules.add((tag, self.renamed(query, self.aliases)))
        for number in [number for number, book in self.books.items() if self.fits(book, query)]:
            self.give(number, {tag})

    def remove_rule(self):
        if self.rules:
            _, tag, query = self.random.choice(sorted(read(vocabulary_at).of_kind(Kind.RULE)))
            meant = (self.resolved([tag]), self.renamed(parse(query), self.aliases))
            # The model takes "tag:a OR tag:A" for "tag:a", which are two rules.
            while same := [
                rule
                for rule in read(vocabulary_at).of_kind(Kind.RULE)
                if (self.resolved([rule.source]), self.renamed(parse(rule.target), self.aliases)) == meant
            ]:
                remove_rule(None, parse(same[0].target), [same[0].source])
            self.rules = {(t, q) for t, q in self.rules if (self.resolved([t]), self.renamed(q, self.aliases)) != meant}

    def renamed(self, query, names):
        def new(term):
            return Tag(names.get(term.name.lower(), term.name.lower())) if isinstance(term, Tag) else term

        return tree.rewritten(query, new)

    def merge(self, into=None):
        aliases, before = set(self.aliases), copy.deepcopy(self.books)
        super().merge(into)
        for old in self.aliases.keys() - aliases:
            new = self.aliases[old]
            self.rules = {(new if tag == old else tag, self.renamed(query, {old: new})) for tag, query in self.rules}
            for number, book in self.books.items():
                by_hand = {old, new} & (before[number]["tags"] - book["gave"])
                for what in ("gave", "removed"):
                    book[what] = {new if tag == old else tag for tag in book[what]}
                book["gave"] -= {new} if by_hand else set()

    def delete_tag(self):
        tags = {tag for tag in self.tags if self.is_a_tag(tag)}
        chance = self.random.getstate()
        doomed = {self.some_tag()} & tags
        self.random.setstate(chance)
        super().delete_tag()
        self.rules = {rule for rule in self.rules if rule[0] not in doomed}
        for book in self.books.values():
            book["gave"], book["removed"] = book["gave"] - doomed, book["removed"] - doomed

    def undo_latest(self):
        if self.undoable:
            change, (*rest, self.rules) = self.undoable[-1]
            self.undone_on |= {n for n, book in self.books.items() if book["gave"] != rest[0].get(n, book)["gave"]}
            self.undoable[-1] = change, rest
            super().undo_latest()

    def operations(self):
        books = map(self.with_rules, (self.add, self.import_some, self.edit, self.edit, self.retag, self.retag))
        tags = (self.merge, self.rename, self.delete_tag, self.nest, self.unnest)
        return [*books, *tags, self.delete, self.rate, self.make_rule, self.make_rule, self.make_rule, self.remove_rule]


def origins_of_living_books(found):
    living = set(read(lambda snapshot: snapshot.all_books()).ids.tolist())
    return [{(book, tag) for tag, books in sets.items() for book in books & living} for sets in found]


@pytest.mark.parametrize("seed", SEEDS)
def test_rules_behave_as_on_plain_sets(seed, catalogue):
    model = ModelWithRules(seed)
    operations = [*model.operations(), model.undo_latest, model.undo_latest, model.undo_any_and_redo]
    for _ in range(80):
        model.step(model.random.choice(operations))
        model.check_state()
        stored = read(vocabulary_at).of_kind(Kind.RULE)
        assert {(tag.lower(), model.renamed(parse(query), {})) for _, tag, query in stored} == model.rules
        found = read(origins.origins_at)
        assert origins_of_living_books([found.by_rules, found.removed]) == [
            {(number, tag) for number, book in model.books.items() for tag in book[what]}
            for what in ("gave", "removed")
        ]
    origins._copy.clear()
    assert read(origins.origins_at) == found
    assert verify() == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_undos_makes_no_difference_to_rules(seed, catalogue, tmp_path):
    model = ModelWithRules(seed)
    for operation in [model.import_some, *model.random.choices(model.operations(), k=30)]:
        model.step(operation)
    changes, whole = [change for change, _ in model.undoable], state()
    chosen = model.random.sample(changes[1:], len(changes) // 2)
    backup.back_up(tmp_path / "backup")
    ends = []
    for order in (sorted(chosen, reverse=True), chosen):
        backup.restore(tmp_path / "backup", overwrite=True)
        undo_all(order)
        books, links = state()
        ends.append((books, {link for link in links if link[0] == Kind.RULE}, read(origins.origins_at)))
    assert ends[0] == ends[1]

    undo_all(change for change in model.random.sample(changes, len(changes)) if change not in chosen)
    assert state() == ([], set())
    undos = Undos()
    undo_all(undos.undone_by(change) for change in model.random.sample(changes, len(changes)))
    assert state()[0] == whole[0]
    assert {link for link in state()[1] ^ whole[1] if link[0] == Kind.RULE} == set()
