"""The catalogue as plain Python sets, with each operation done both to it and to the real one."""

import copy
import random
from collections import Counter
from functools import partial

import pytest

from library import text
from library.browsing import shelves
from library.errors import InvalidInput
from library.importing.files.records import Raw
from library.journal.history import Undos
from library.journal.readers import acting_as
from library.journal.reads import read
from library.journal.vocabulary import Group, Kind, vocabulary_at
from library.models import Account, Change, Reading
from library.operations import groups, tags
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.undo import undo
from library.query import tree
from library.query.parser import parse
from library.query.tree import And, Not, Or, Range, Tag, Untagged, Words, joined
from library.search.groups import groups_among, private_tags_among
from library.search.matching import matching
from library.search.results import search
from library.search.shelves import shelves as counted_shelves
from library.text.tags import FURTHEST_FIRST, STATUSES
from library.tidying.duplicates.merging import merge_books
from tests.support.catalogue import add, add_many, all_books
from tests.support.tags import delete_tag

WORDS = ["red", "green", "blue", "t1"]
PRIVATE = ["my:a", "my:b", "my:c@d"]
GROUPS = ["Place", "Mood"]  # The first is one per book.
UNREAD = {"status": "", "rating": None, "tags": frozenset()}


def stored_readings():
    found = {}
    for book, reader, status, rating, own in Reading.objects.values_list("book", "reader", "status", "rating", "tags"):
        found.setdefault(book, {})[reader] = {"status": status, "rating": rating, "tags": set(own)}
    return found


def undo_as_its_maker(change):
    with acting_as(Change.objects.get(pk=change).private_to or None):
        return undo(None, change)


class Model:
    def __init__(self, seed, tags=16):
        self.tags = [f"t{number}" for number in range(tags)]
        self.random = random.Random(seed)
        self.books, self.aliases, self.nesting, self.shelves = {}, {}, set(), {}
        self.groups = {}  # by tag
        self.highest = 0
        self.accounts = [Account.objects.create_user(name) for name in ("ann", "bob")]
        self.undoable = []  # (change, the state before it), latest last

    # Choosing

    def some_tags(self, most=4, fewest=0):
        weights = [1 / rank for rank in range(1, len(self.tags) + 1)]
        return sorted(set(self.random.choices(self.tags, weights, k=self.random.randint(fewest, most))))

    def some_tag(self):
        return self.random.choice(self.tags)

    def some_values(self):
        return {"title": " ".join(self.random.sample(WORDS, 2)), "year": self.random.choice([None, 1, 2, 3])}

    def some_query(self, depth=2):
        kind = self.random.choice(["tag"] * 4 + ["word", "year", "untagged"] + [Not, And, Or] * 2 * depth)
        if kind in (And, Or):
            return joined(kind, [self.some_query(depth - 1) for _ in range(self.random.randint(2, 3))])
        if kind is Not:
            return Not(self.some_query(depth - 1))
        return {
            "tag": Tag(self.some_tag().upper()),
            "word": Words(self.random.choice(WORDS)),
            "year": Range("year", 2, None),
            "untagged": Untagged(),
        }[kind]

    # Meaning

    def resolved(self, names):
        return {self.aliases.get(name.lower(), name.lower()) for name in names}

    def with_ancestors(self, own, nesting=None):
        found = set(own)
        while more := {parent for child, parent in nesting or self.nesting if child in found} - found:
            found |= more
        return found

    def is_a_tag(self, name):
        linked = {*self.aliases.values(), *(tag for pair in self.nesting for tag in pair)}
        return name in linked or any(name in book["tags"] for book in self.books.values())

    def holds(self, book, query):
        match query:
            case Tag():
                return self.resolved([query.name]) <= self.with_ancestors(book["tags"])
            case Words():
                return query.text in book["title"].split() or self.holds(book, Tag(query.text))
            case Range():
                return book["year"] is not None and book["year"] >= query.low
            case Untagged():
                return not book["tags"]
            case Not():
                return not self.holds(book, query.part)
        return (all if isinstance(query, And) else any)(self.holds(book, part) for part in query.parts)

    def matches(self, query):
        return [number for number, book in self.books.items() if self.holds(book, query)]

    # Operations

    def step(self, operation):
        before, latest = self.state(), Change.objects.order_by("id").last()
        operation()
        if (change := Change.objects.order_by("id").last()) != latest and change.kind != Change.Kind.UNDO:
            self.undoable.append((change.pk, before))

    def state(self):
        return copy.deepcopy((self.books, self.aliases, self.nesting, self.shelves, self.groups))

    def undo_latest(self):
        if self.undoable:
            change, (self.books, self.aliases, self.nesting, self.shelves, self.groups) = self.undoable.pop()
            assert (note := undo_as_its_maker(change).result) == "", note

    def undo_any_and_redo(self):
        """Whatever an undo does in the middle of history, undoing it must put all back."""
        if self.undoable:
            undo_as_its_maker(undo_as_its_maker(self.random.choice(self.undoable)[0]).change.pk)

    def undo_or_redo_any(self):
        change = self.random.choice(self.undoable[1:] or self.undoable)[0]
        undos = Undos()
        try:
            undo_as_its_maker(undos.undone_by(change) or change)
        except InvalidInput as error:
            assert "merge cannot be redone" in str(error)
        self.follow_the_catalogue()

    def follow_the_catalogue(self):
        """Takes the catalogue's word for the result of an operation that has no simple model."""
        self.books = {book["id"]: book | {"tags": {tag.lower() for tag in book["tags"]}} for book in all_books()}
        for number, book in self.books.items():
            book["readings"] = stored_readings().get(number, {})
        vocabulary = read(vocabulary_at)
        self.aliases = {name: vocabulary.resolve(name) for name in vocabulary.aliases}
        self.nesting = {key[1:] for key in vocabulary.pairs if key[0] == Kind.PARENT}
        self.shelves = {name: parse(pair.target) for name, pair in vocabulary.shelves.items()}
        self.groups = {tag: pair.target for tag, pair in vocabulary.group_links.items()}

    def remember(self, values, names):
        self.highest += 1
        self.books[self.highest] = {**values, "tags": self.resolved(names), "readings": {}}

    def add(self):
        values, names = self.some_values(), self.givable(self.some_tags())
        add(values["title"], *names, year=values["year"])
        self.remember(values, names)

    def import_some(self):
        raws = []
        for _ in range(self.random.randint(1, 50)):
            values, names = self.some_values(), self.some_tags()
            self.remember(values, names)
            raws.append(
                Raw(values["title"], year=str(values["year"]), tags=names, source_id=f"booktags:{self.highest}")
            )
        add_many(raws)

    def change_tags(self, number, added, removed):
        self.books[number]["tags"] = self.books[number]["tags"] - self.resolved(removed) | self.resolved(added)

    def edit(self):
        if self.books:
            number, values = self.random.choice(list(self.books)), self.some_values()
            added, removed = self.givable(self.some_tags(2)), self.some_tags(2)
            edit_book(None, number, values, added, removed)
            self.books[number] |= values
            self.tag_by_hand(number, added, removed)

    def retag(self):
        query, added, removed = self.some_query(), self.some_tags(1), self.some_tags(2)
        retag_books(None, query, added, removed)
        for number in self.matches(query):
            self.tag_by_hand(number, added, removed)

    def places(self, names):
        is_on = read(vocabulary_at).groups.get("place", Group("")).is_one_per_book
        return {tag for tag in self.resolved(names) if is_on and self.groups.get(tag) == "Place"}

    def givable(self, names):
        return names if len(self.places(names)) < 2 else names[:1]

    def tag_by_hand(self, number, added, removed):
        held, given = self.places(self.books[number]["tags"]), self.places(added)
        self.change_tags(number, added, [*removed, *(held - given if given else ())])

    def sort(self):
        names, group = self.some_tags(3, fewest=1), self.random.choice([*GROUPS, ""])
        groups.sort_tags(None, names, group)
        self.groups = {
            tag: name for tag, name in (self.groups | dict.fromkeys(self.resolved(names), group)).items() if name
        }

    def make_places_exclusive(self):
        groups.save_group(None, "Place", is_one_per_book=self.random.random() < 0.8)

    def private_of(self, number, account):
        return self.books[number]["readings"].get(account.reader, UNREAD)["tags"]

    def tag_privately(self):
        query, account = self.some_query(), self.random.choice(self.accounts)
        added, removed = (set(self.random.sample(PRIVATE, self.random.randint(0, 2))) for _ in range(2))
        retag_books(account, query, sorted(added), sorted(removed))
        for number in self.matches(query):
            self.change_reading(number, account, tags=self.private_of(number, account) - removed | added)

    def merge_private(self):
        account, (old, new) = self.random.choice(self.accounts), self.random.sample(PRIVATE, 2)
        if having := [number for number in self.books if old in self.private_of(number, account)]:
            tags.merge_tags(account, [old], new)
            for number in having:
                self.change_reading(number, account, tags=self.private_of(number, account) - {old} | {new})

    def change_reading(self, number, account, **values):
        readings = self.books[number]["readings"]
        readings[account.reader] = readings.get(account.reader, UNREAD) | values
        if readings[account.reader] == UNREAD:
            del readings[account.reader]

    def status_of(self, number, account):
        return self.books[number]["readings"].get(account.reader, UNREAD)["status"]

    def rate(self):
        if self.books:
            number, account = self.random.choice(list(self.books)[:5]), self.random.choice(self.accounts)
            status, rating = self.random.choice(STATUSES), self.random.choice([None, 3, 5])
            edit_book(account, number, {"rating": rating}, add=[status])
            self.change_reading(number, account, status=status, rating=rating)

    def mark_many(self):
        query, account = self.some_query(), self.random.choice(self.accounts)
        added, removed = (self.random.sample(STATUSES[:3], self.random.randint(0, 1)) for _ in range(2))
        retag_books(account, query, added, removed)
        for number in self.matches(query):
            if added or self.status_of(number, account) in removed:
                self.change_reading(number, account, status="".join(added))

    def delete(self):
        doomed = self.random.sample(list(self.books), len(self.books) // 5)
        delete_books(None, doomed)
        for number in doomed:
            del self.books[number]

    def merge_books(self):
        """Mostly among the first few, so that one merge meets another."""
        if len(few := list(self.books)[:5]) > 2:
            keep, *others = self.random.sample(few, self.random.choice([2, 2, 3]))
            merge_books(None, keep, others)
            kept = self.books[keep]
            for other in map(self.books.pop, others):
                kept["tags"] |= other["tags"]
                kept["year"] = kept["year"] or other["year"]
                for reader, theirs in other["readings"].items():
                    own = kept["readings"].get(reader, UNREAD)
                    status = min(own["status"], theirs["status"], key=(*FURTHEST_FIRST, "").index)
                    kept["readings"][reader] = {
                        "status": status,
                        "rating": own["rating"] or theirs["rating"],
                        "tags": own["tags"] | theirs["tags"],
                    }

    def rename(self):
        self.tags.append(f"t{len(self.tags)}")
        self.merge(into=self.tags[-1])

    def merge(self, into=None):
        [old], [new] = self.resolved([self.some_tag()]), self.resolved([into or self.some_tag()])
        if old == new or not self.is_a_tag(old):
            return
        nesting = {tuple(new if tag == old else tag for tag in pair) for pair in self.nesting} - {(new, new)}
        if any(child in self.with_ancestors([parent], nesting) for child, parent in nesting):
            with pytest.raises(InvalidInput, match="under itself"):
                tags.merge_tags(None, [old], new)
            return
        if group := self.groups.pop(old, None):
            self.groups[new] = self.groups.get(new, group) if self.is_a_tag(new) else group
        tags.merge_tags(None, [old], new) if self.is_a_tag(new) else tags.rename_tag(None, old, new)
        for number, book in self.books.items():
            if old in book["tags"]:
                self.change_tags(number, [new], [old])
        self.aliases = {alias: new if tag == old else tag for alias, tag in self.aliases.items()} | {old: new}
        self.nesting = nesting
        for name, query in self.shelves.items():
            self.shelves[name] = tree.rewritten(query, lambda term: Tag(new) if term == Tag(old) else term)

    def respell(self):
        if self.is_a_tag(tag := self.some_tag()):
            tags.rename_tag(None, tag, self.random.choice([tag, tag.upper()]))

    def delete_tag(self):
        if self.is_a_tag(tag := self.some_tag()):
            delete_tag(None, tag)
            self.groups.pop(tag, None)
            parents = {parent for child, parent in self.nesting if child == tag}
            for book in self.books.values():
                if tag in book["tags"]:
                    book["tags"] = book["tags"] - {tag} | parents
            self.nesting |= {(child, parent) for child, above in self.nesting if above == tag for parent in parents}
            self.aliases = {alias: target for alias, target in self.aliases.items() if target != tag}
            self.nesting = {pair for pair in self.nesting if tag not in pair}

    def nest(self):
        [child], [parent] = self.resolved([self.some_tag()]), self.resolved([self.some_tag()])
        if child in self.with_ancestors([parent]):
            with pytest.raises(InvalidInput, match="under itself"):
                tags.nest_tag(None, child, parent)
        else:
            tags.nest_tag(None, child, parent)
            self.nesting.add((child, parent))

    def unnest(self):
        if self.nesting:
            pair = self.random.choice(sorted(self.nesting))
            tags.unnest_tag(None, *pair)
            self.nesting.remove(pair)

    def alias(self):
        name, [tag] = self.some_tag(), self.resolved([self.some_tag()])
        if name in self.aliases:
            tags.remove_alias(None, name, self.aliases.pop(name))
        elif name == tag or self.is_a_tag(name):
            with pytest.raises(InvalidInput, match="is a tag itself"):
                tags.add_alias(None, name, tag)
        else:
            tags.add_alias(None, name, tag)
            self.aliases[name] = tag

    def shelve(self):
        if (name := self.random.choice(WORDS)) in self.shelves:
            shelves.remove_shelf(None, name)
            del self.shelves[name]
        else:
            self.shelves[name] = joined(Or, map(Tag, self.some_tags(2, fewest=1)))
            shelves.save_shelf(None, name, self.shelves[name])

    # Checking

    def in_order(self, numbers, sort):
        by_title = sorted(numbers, key=lambda number: (text.sort_key(self.books[number]["title"]), number))
        if sort.endswith("title"):
            return by_title[::-1] if sort == "-title" else by_title
        sign = -1 if sort == "-year" else 1
        return sorted(by_title, key=lambda n: 99 if self.books[n]["year"] is None else sign * self.books[n]["year"])

    def check_query(self, query):
        sort = self.random.choice(["title", "title", "-title", "year", "-year"])
        expected = self.in_order(self.matches(query), sort)
        offset = self.random.choice([0, self.random.randint(0, len(expected))])
        results = read(lambda snapshot: search(snapshot, query, sort, offset, limit=4, facets=3))
        assert results.count == len(expected)
        assert [book.id for book in results.books] == expected[offset : offset + 4]
        counts = Counter(tag for number in expected for tag in self.with_ancestors(self.books[number]["tags"]))
        assert [count for _, count in results.facets] == [count for _, count in counts.most_common(3)]
        assert all(counts[tag.lower()] == count for tag, count in results.facets)

    def check_groups(self, query):
        held = {number: self.with_ancestors(book["tags"]) & self.groups.keys() for number, book in self.books.items()}
        found = read(lambda snapshot: groups_among(snapshot, matching(snapshot, query)))
        assert {(group.name, tag.lower()): count for group, each in found for tag, count in each} == Counter(
            (self.groups[tag], tag) for number in self.matches(query) for tag in held[number]
        )
        lacking = read(partial(matching, query=parse("-group:place"))).ids.tolist()
        assert lacking == sorted(n for n in held if "Place" not in map(self.groups.get, held[n]))

    def check_state(self):
        stored = read(lambda snapshot: snapshot.identities_on(self.books))
        assert {n: set(held) for n, held in stored.items()} == {n: book["tags"] for n, book in self.books.items()}
        assert stored_readings() == {n: book["readings"] for n, book in self.books.items() if book["readings"]}
        for account in self.accounts:
            status, tag = self.random.choice(STATUSES[:3]), Tag(self.some_tag())
            with acting_as(account.reader):
                found = read(partial(matching, query=And((Tag(status), tag)))).ids.tolist()
            assert found == sorted(n for n in self.matches(tag) if self.status_of(n, account) == status)
            books = read(partial(matching, query=tag))
            with acting_as(account.reader):
                counts = read(partial(private_tags_among, books=books))
                found = read(partial(matching, query=parse(PRIVATE[2]))).ids.tolist()
            assert dict(counts) == Counter(own for n in self.matches(tag) for own in self.private_of(n, account))
            assert found == sorted(n for n in self.books if PRIVATE[2] in self.private_of(n, account))
        self.check_groups(self.some_query())
        links = read(vocabulary_at).pairs
        assert {key[1]: key[2] for key in links if key[0] == Kind.ALIAS} == self.aliases
        assert {key[1:] for key in links if key[0] == Kind.PARENT} == self.nesting
        counts = {shelf.name: shelf.books for shelf in read(counted_shelves)}
        assert counts == {name: len(self.matches(query)) for name, query in self.shelves.items()}
