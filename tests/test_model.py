"""Random operations and queries, against plain Python sets."""

import random
from collections import Counter

import pytest

from library import text
from library.importing.records import Raw
from library.index import facets, packed, writes
from library.journal import entries
from library.journal.reading import read
from library.journal.verifying import verify
from library.operations.books import delete_books, edit_book, retag_books
from library.query.tree import EVERYTHING, And, Not, Or, Range, Tag, Untagged, Words, joined
from library.search import columns, ordering
from library.search.results import search
from tests.support.catalogue import add, add_many

TAGS = [f"t{number}" for number in range(14)]
WORDS = ["red", "green", "blue", "t1"]


class Model:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.books = {}
        self.highest = 0

    def some_tags(self, most=4):
        weights = [1 / rank for rank in range(1, len(TAGS) + 1)]
        return sorted(set(self.random.choices(TAGS, weights, k=self.random.randint(0, most))))

    def some_values(self):
        return {"title": " ".join(self.random.sample(WORDS, 2)), "year": self.random.choice([None, 1, 2, 3])}

    def some_query(self, depth=2):
        kind = self.random.choice(["tag"] * 4 + ["word", "year", "untagged"] + [Not, And, Or] * 2 * depth)
        if kind in (And, Or):
            return joined(kind, [self.some_query(depth - 1) for _ in range(self.random.randint(2, 3))])
        if kind is Not:
            return Not(self.some_query(depth - 1))
        return {
            "tag": Tag(self.random.choice(TAGS).upper()),
            "word": Words(self.random.choice(WORDS)),
            "year": Range("year", 2, None),
            "untagged": Untagged(),
        }[kind]

    def holds(self, book, query):
        match query:
            case Tag():
                return query.name.lower() in book["tags"]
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

    def remember(self, values, tags):
        self.highest += 1
        self.books[self.highest] = {**values, "tags": set(tags)}

    def add(self):
        values, tags = self.some_values(), self.some_tags()
        add(values["title"], *tags, year=values["year"])
        self.remember(values, tags)

    def import_some(self):
        raws = []
        for _ in range(self.random.randint(1, 40)):
            values, tags = self.some_values(), self.some_tags()
            self.remember(values, tags)
            source_id = f"booktags:{self.random.random()}"
            raws.append(Raw(values["title"], year=str(values["year"]), tags=tags, source_id=source_id))
        add_many(raws)

    def edit(self):
        if self.books:
            number, values = self.random.choice(list(self.books)), self.some_values()
            added, removed = self.some_tags(2), self.some_tags(2)
            edit_book(None, number, values, added, removed)
            self.books[number] |= values | {"tags": self.books[number]["tags"] - set(removed) | set(added)}

    def retag(self):
        query, added, removed = self.some_query(), self.some_tags(1), self.some_tags(2)
        retag_books(None, query, added, removed)
        for number in self.matches(query):
            self.books[number]["tags"] = self.books[number]["tags"] - set(removed) | set(added)

    def delete(self):
        doomed = self.random.sample(list(self.books), len(self.books) // 5)
        delete_books(None, doomed)
        for number in doomed:
            del self.books[number]

    def in_order(self, numbers, sort):
        by_title = sorted(numbers, key=lambda number: (text.sort_key(self.books[number]["title"]), number))
        if sort.endswith("title"):
            return by_title[::-1] if sort == "-title" else by_title
        sign = -1 if sort == "-year" else 1
        return sorted(by_title, key=lambda n: 99 if self.books[n]["year"] is None else sign * self.books[n]["year"])

    def check(self, query):
        sort = self.random.choice(["title", "-title", "year", "-year"])
        expected = self.in_order(self.matches(query), sort)
        offset = self.random.choice([0, self.random.randint(0, len(expected))])
        results = read(lambda snapshot: search(snapshot, query, sort, offset, limit=4, facets=3))
        assert results.count == len(expected)
        assert [book.id for book in results.books] == expected[offset : offset + 4]
        counts = Counter(tag for number in expected for tag in self.books[number]["tags"])
        assert [count for _, count in results.facets] == [count for _, count in counts.most_common(3)]
        assert all(counts[tag] == count for tag, count in results.facets)


@pytest.fixture
def low_thresholds(monkeypatch):
    """Brings every switch between strategies within reach of a hundred books, and records the ways taken."""
    monkeypatch.setattr(writes, "BITMAP_FROM_BOOKS", 8)
    monkeypatch.setattr(writes, "BITMAP_FROM_SHARE", 0.05)
    monkeypatch.setattr(entries, "ENTRY_SIZE", 25)
    monkeypatch.setattr(facets, "COST_PER_PACKED_BOOK", 3)
    monkeypatch.setattr(packed, "BOOKS_PER_CALL", 9)
    taken = set()

    def watch(module, name):
        original = getattr(module, name)

        def watched(*arguments):
            result = original(*arguments)
            taken.add((name, result is not None))
            return result

        monkeypatch.setattr(module, name, watched)

    watch(facets, "_count_on_bitmaps")
    watch(columns, "_patched")
    watch(ordering, "_near_the_start")
    return taken


@pytest.mark.parametrize("seed", range(4))
def test_the_catalogue_behaves_like_sets(seed, redis, low_thresholds):
    model = Model(seed)
    steps = [model.add, model.import_some, model.edit, model.edit, model.retag, model.delete, redis.flushall]
    for step in range(90):
        model.random.choice(steps)()
        for query in (EVERYTHING, model.some_query(), model.some_query()):
            model.check(query)
        if step % 6 == 0:
            assert verify() == []
    stored = read(lambda snapshot: snapshot.tags_on(model.books))
    assert stored == {number: sorted(book["tags"]) for number, book in model.books.items()}
    assert len(low_thresholds) == 6, "Each of the three choices must have gone both ways"
    assert not redis.keys("*scratch*")
