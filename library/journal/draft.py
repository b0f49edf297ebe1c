"""The object that an operation makes its changes on, and that `write` then saves.

Its larger parts are in `draft_readings`, `draft_vocabulary` (links) and `draft_deletions`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from typing import Any

from library import sql, text
from library.errors import InvalidInput
from library.fields import PERSONAL
from library.index.snapshot import Snapshot
from library.journal.draft_deletions import DraftDeletions, delete_rows
from library.journal.draft_readings import DraftReadings
from library.journal.draft_vocabulary import DraftVocabulary
from library.journal.origins import Origins, origins_of_guesses
from library.journal.vocabulary import Kind, Pair, Vocabulary, vocabulary_at
from library.models import Book, SourceId
from library.models.readings import VALUES, is_private, journal_name, split_name
from library.text import tags

BOOKS_PER_QUERY = 2000


class Draft:
    """Collects one change's edits, keeping the state before and after so that only real differences are recorded.

    Tags are given as identities: `draft.retag(7, add=draft.resolve_tags(["Science Fiction"]))`. Book rows are written
    at once, inside the write's transaction. Tags stay in memory until `entries.entries_of` reads them from here.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.summary = ""
        self.highest_book = snapshot.highest_book
        self.spellings: dict[str, str] = {}
        # Identities by book, for the books that were looked at and those that were changed but not deleted.
        self.tags_before: dict[int, list[str]] = {}
        self.tags_after: dict[int, list[str]] = {}
        self.created: set[int] = set()
        self.edited: dict[int, dict[str, list[Any]]] = {}  # field -> [old, new]
        self.deleted = DraftDeletions()
        self.readings = DraftReadings()
        self.vocabulary = self.vocabulary_before = vocabulary_at(snapshot)
        self._known: dict[str, tags.TagCount | None] = {}  # the tags that were looked up, as they were before
        self.gained: dict[str, int] = defaultdict(int)  # for each tag that was given or taken, how many more have it
        self._renested: set[int] = set()
        self._renested_tags: set[str] = set()  # tags whose books are not yet in `_renested`
        self.respelled: list[tuple[str, str]] = []
        # What the person meant, which undo needs and the differences do not show: a rename looks just like a merge.
        self.renamed: list[tuple[str, str]] = []
        self.deleted_tags: list[str] = []
        self.moved_up: list[tuple[str, str]] = []  # a deleted tag, and a parent that gets its books and children
        self.by_rules: dict[int, list[tuple[str, str]]] = {}  # book -> (identity, the query of the rule that gave it)
        # Identities by book: the tags that it gains as guesses, and the guesses that a person or a file gives it too.
        self.guessed: dict[int, set[str]] = {}
        self.confirmed: dict[int, set[str]] = {}
        self.is_status_press = False  # A day read that a button recorded may be taken back, unlike a typed one.
        self.removes_by_hand = False  # An import passes on what a person took off in its source.
        self.undoes: int | None = None
        self.note = ""

    def resolve_tags(self, typed: Iterable[str]) -> list[str]:
        """Notes how tags that are about to be added are spelled, and returns their identities, following aliases."""
        identities = []
        for spelling in map(self.vocabulary.spelling, map(tags.clean, typed)):
            identities.append(tags.identity(spelling))
            self.spellings.setdefault(identities[-1], spelling)
        return identities

    def spelling(self, typed: str) -> str:
        """Gives the spelling of the tag that a name leads to: "scifi" may give "Science Fiction"."""
        [tag] = self.resolve_tags([typed])
        known = self._before(tag)
        as_linked = self.vocabulary.spellings.get(tag, self.spellings[tag])
        return self.new_spellings().get(tag, known.tag if known else as_linked)

    def is_a_tag(self, tag: str) -> bool:
        """Whether the tag has books, is nested or has an alias, counting the draft's changes."""
        return tag in self.vocabulary.spellings or self.has_books(tag)

    def has_books(self, tag: str) -> bool:
        """Whether any book has this tag itself, counting the draft's changes."""
        if tag in self.vocabulary_before.children or tag in tags.STATUSES:
            return len(self.snapshot.books_tagged_directly([tag])) + self.gained.get(tag, 0) > 0
        known = self._before(tag)
        return (known.books if known else 0) + self.gained.get(tag, 0) > 0

    def prefetch_tags(self, names: Iterable[str]) -> None:
        """Reads these tags' spellings and counts together, so that `spelling` and `has_books` need not ask for each."""
        new = {tag for tag in map(tags.identity, names) if tag not in self._known}
        self._known |= dict.fromkeys(new) | self.snapshot.describe(new)

    def load_books_tagged(self, identities: Collection[str]) -> dict[int, list[str]]:
        """Gives the books that had any of these tags directly before the draft, each with those that it had."""
        wanted = set(identities)
        books = self._load_books_under(wanted)
        own = self.snapshot.own_tags_on(books) if any(map(_is_own, wanted)) else {}
        self.readings.load(own)
        every = ((book, (*self.tags_before[book], *own.get(book, ()))) for book in books)
        return {book: held for book, its in every if (held := [tag for tag in its if tag in wanted])}

    @property
    def renested(self) -> set[int]:
        """The books whose inherited tags may change with the nesting. Their tags are loaded."""
        self._renested.update(self._load_books_under(self._renested_tags))
        self._renested_tags.clear()
        return self._renested

    def load_tags(self, books: Iterable[int]) -> None:
        """Reads these books' tags in one call, so that `retag` need not ask for each."""
        self.tags_before |= self.snapshot.identities_on(b for b in books if b not in self.tags_before)

    def tags_of(self, book: int) -> list[str]:
        """The identities of the book's shared tags, without inherited ones, counting the draft's changes."""
        if book in self.tags_after:
            return self.tags_after[book]
        if book not in self.tags_before:
            self.load_tags([book])
        return [] if book in self.deleted else self.tags_before[book]

    def status_of(self, book: int) -> str:
        return str(self.readings.of(book, self.snapshot.reader)["status"])

    def edit_reading(self, book: int, values: dict[str, Any]) -> None:
        """Changes the acting reader's status, rating and so on. A name from `journal_name` changes another reader's."""
        for given, new in values.items():
            name, reader = split_name(given)
            reader = reader or self.snapshot.reader
            if (old := self.readings.of(book, reader).get(name, "")) != new:
                self.readings.set(book, reader, {name: new})
                self._note_edit(book, journal_name(name, reader), old, new)

    def retag(self, book: int, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        """Adds and removes a book's tags, given as identities. A tag that is in both lists ends up on the book."""
        dropped, added = set(remove), list(add)
        if any(map(_is_own, (*dropped, *added))):
            self._retag_own(book, added, dropped)
            added = list(filterfalse(_is_own, added))
        held = self.tags_of(book)
        wanted = dict.fromkeys(held)
        for tag in dropped.intersection(held) if dropped else ():
            del wanted[tag]
            self.gained[tag] -= 1
        for tag in added:
            if tag not in wanted:
                wanted[tag] = None
                self.gained[tag] += 1
        if len(wanted) > tags.MOST_TAGS_ON_A_BOOK:
            raise InvalidInput(f"A book can have at most {text.counted(tags.MOST_TAGS_ON_A_BOOK, 'tag')}.")
        before = self.tags_before[book]
        if len(wanted) == len(before) and wanted.keys() == set(before):
            self.tags_after.pop(book, None)
        else:
            self.tags_after[book] = list(wanted)

    def give(self, book: int, add: Sequence[str], remove: Iterable[str] = ()) -> list[str]:
        """Retags a book as a person does, and returns the tags that were replaced.

        Unlike `retag`, it confirms guesses, and a tag replaces the others of a group that is one per book.
        """
        groups, held = self.vocabulary.one_per_book, self.tags_of(book)
        if len(given := [tag for tag in add if tag in groups]) > 1:
            self.vocabulary.check_one_per_book(self.spellings[tag] for tag in given)
        replaced = [each for tag in given for each in held if each != tag and groups.get(each) == groups[tag]]
        self.confirm(book, add)
        self.retag(book, add, [*remove, *replaced])
        return replaced

    def guess(self, book: int, add: Iterable[str]) -> None:
        """Gives a book, as guesses, those of the tags that it lacks and has room for."""
        held = self.tags_of(book)
        if new := [tag for tag in add if tag not in held][: tags.MOST_TAGS_ON_A_BOOK - len(held)]:
            self.retag(book, new)
            self.guessed.setdefault(book, set()).update(new)

    def confirm(self, book: int, given: Iterable[str]) -> None:
        """Notes that a person or a file is about to give a book these tags, so that none of them stays a guess."""
        if book in self.created or not (self._origins.guessed or self._origins.former_guesses):
            return
        for tag in given:
            could_return = book in self._origins.former_guesses.get(tag, ()) and tag not in self.tags_of(book)
            if could_return or self.is_a_guess(book, tag):
                self.confirmed.setdefault(book, set()).add(tag)
                self.guessed.get(book, set()).discard(tag)

    def is_a_guess(self, book: int, tag: str) -> bool:
        """Whether the book has the tag only as a guess, counting the draft's changes."""
        is_guessed = book in self._origins.guessed.get(tag, ()) or tag in self.guessed.get(book, ())
        return is_guessed and tag not in self.confirmed.get(book, ())

    @cached_property
    def _origins(self) -> Origins:
        return origins_of_guesses(self.snapshot)

    @property
    def is_personal(self) -> bool:
        """Whether it changes nothing but readings."""
        books = self.tags_after or self.confirmed or self.created or self.deleted
        is_shared = books or self.respelled or any(self.link_differences())
        return not is_shared and all(split_name(name)[1] for changes in self.edited.values() for name in changes)

    @property
    def is_private(self) -> bool:
        """Whether it changes nothing but private tags and notes."""
        names = (split_name(name)[0] for changes in self.edited.values() for name in changes)
        return all(map(is_private, names)) and self.is_personal

    def next_book_id(self) -> int:
        """Reserves the id for a book that is about to be created."""
        self.highest_book += 1
        self.tags_before[self.highest_book] = []
        self.readings.start(self.highest_book)
        return self.highest_book

    def create(self, books: list[Book]) -> None:
        """Inserts new books, whose ids come from `next_book_id`."""
        for book in books:
            self._prepare(book)
            self.created.add(book.id)
            self.edit_reading(book.id, {name: value for name in PERSONAL if (value := getattr(book, name))})
        sql.insert(Book, books)

    def edit(self, book: Book, values: dict[str, Any]) -> None:
        """Changes a book's fields. Those of `values` that belong to a reading, such as the rating, change that."""
        before = book.as_json()
        self.edit_reading(book.id, {name: value for name, value in values.items() if name not in before})
        book.assign({name: value for name, value in values.items() if name in before})
        differences = {name: new for name, new in book.as_json().items() if new != before[name]}
        for name, new in differences.items():
            self._note_edit(book.id, name, before[name], new)
        if differences:
            self._prepare(book)
            book.save(force_update=True)

    def delete(self, ids: Iterable[int]) -> None:
        """Deletes books that the draft has not changed, with their tags, readings and source ids."""
        for batch in sql.batches(sorted(ids), BOOKS_PER_QUERY):
            self.readings.forget(batch)
            self.deleted.add(found := delete_rows(self.snapshot, batch))
            for tag, books in Counter(chain.from_iterable(deleted.tags for deleted in found.values())).items():
                self.gained[tag] -= books

    def restore(self, deleted: dict[int, dict[str, Any]]) -> None:
        """Brings books back under their ids and with their readings, without their tags."""
        self.create([self._restored(book, record) for book, record in deleted.items()])
        self.change_source_ids({book: record["source_ids"] for book, record in deleted.items()})

    def change_source_ids(self, gain: dict[int, list[str]], lose: dict[int, list[str]] | None = None) -> None:
        """Takes source ids away, and then gives books some, except those that another book has by now."""
        for book, names in (lose or {}).items():
            SourceId.objects.filter(book_id=book, name__in=names).delete()
            self._source_id_edit(book)[0].extend(names)
        owners = {name: book for book, names in gain.items() for name in names}
        taken = set(SourceId.objects.filter(name__in=sql.any_of(owners)).values_list("name", flat=True))
        sql.insert_rows(SourceId, ("name", "book_id"), (pair for pair in owners.items() if pair[0] not in taken))
        for book in set(owners.values()) - self.created:
            self._source_id_edit(book)[1].extend(gain[book])

    def relink(self, add: Collection[Pair] = (), remove: Collection[Pair] = ()) -> None:
        """Adds and removes links, unchecked: library.operations.links has the rules."""
        if not isinstance(self.vocabulary, DraftVocabulary):
            self.vocabulary = DraftVocabulary(self.vocabulary.pairs.values())
        self.vocabulary.change(add, remove)
        self._renested_tags.update(pair.key[1] for pair in (*add, *remove) if pair.kind == Kind.PARENT)

    def respell(self, old: str, new: str) -> None:
        """Changes only how a tag is shown."""
        if old == new:
            return
        self.respelled.append((old, new))
        tag = tags.identity(old)
        self.vocabulary = Vocabulary(
            pair.renamed(lambda name: new if tags.identity(name) == tag else name) if pair.mentions(tag) else pair
            for pair in self.vocabulary.pairs.values()
        )

    def new_spellings(self) -> dict[str, str]:
        return {tags.identity(new): new for _, new in self.respelled}

    def link_differences(self) -> tuple[list[Pair], list[Pair]]:
        """The links that the draft adds, and those that it removes."""
        if self.vocabulary is self.vocabulary_before:
            return [], []
        before, after = set(self.vocabulary_before.pairs.values()), set(self.vocabulary.pairs.values())
        return sorted(after - before), sorted(before - after)

    def _retag_own(self, book: int, added: list[str], dropped: set[str]) -> None:
        """Applies the statuses and private tags among these to the acting reader's reading."""
        values = {tag: "" for tag in dropped if tag.startswith(tags.PRIVATE)}
        if self.status_of(book) in dropped:
            values["status"] = ""
        held = self.readings.of(book, self.snapshot.reader)
        for tag in filter(_is_own, added):
            if tag in tags.STATUSES:
                values["status"] = tag
            else:
                values[tag] = held.get(tag) or (known.tag if (known := self._before(tag)) else self.spellings[tag])
        self.edit_reading(book, {journal_name(name, self.snapshot.reader): value for name, value in values.items()})
        if len(self.readings.of(book, self.snapshot.reader)) - len(VALUES) > tags.MOST_TAGS_ON_A_BOOK:
            raise InvalidInput(f"A book can have at most {text.counted(tags.MOST_TAGS_ON_A_BOOK, 'private tag')}.")

    def _restored(self, book: int, record: dict[str, Any]) -> Book:
        """Gives a book the readings in its record, and returns its unsaved row."""
        by_reader: dict[str, dict[str, Any]] = defaultdict(dict)
        for given, value in record.items():
            name, reader = split_name(given)
            by_reader[reader][name] = value
        fields = by_reader.pop("")
        del fields["source_ids"]
        self.tags_before[book] = []
        self.readings.start(book)
        for reader, values in by_reader.items():
            self.readings.set(book, reader, values)
        return Book.of(fields | {"id": book})

    def _before(self, tag: str) -> tags.TagCount | None:
        if tag not in self._known:
            self._known[tag] = self.snapshot.describe([tag]).get(tag)
        return self._known[tag]

    def _load_books_under(self, identities: Collection[str]) -> list[int]:
        books: list[int] = self.snapshot.books_including_nested(identities).ids.tolist() if identities else []
        self.load_tags(books)
        return books

    def _note_edit(self, book: int, name: str, old: object, new: object) -> None:
        changes = self.edited.setdefault(book, {})
        changes[name] = [changes.get(name, [old])[0], new]
        if changes[name][0] == new:
            del changes[name]
        if not changes:
            del self.edited[book]

    def _source_id_edit(self, book: int) -> list[Any]:
        return self.edited.setdefault(book, {}).setdefault("source_ids", [[], []])

    def _prepare(self, book: Book) -> None:
        book.derive_keys()
        book.revision = self.snapshot.revision + 1


def _is_own(tag: str) -> bool:
    """`tags.is_own` for an identity, which spares an import folding each of its tags again."""
    return tag in tags.STATUS_LABELS or tag.startswith(tags.PRIVATE)
