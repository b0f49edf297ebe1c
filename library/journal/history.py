"""Who changed what, and when."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from library import sql
from library.errors import NotFound
from library.fields import FIELDS
from library.index.bookset import Ids
from library.journal.readers import reader_names
from library.journal.vocabulary import Kind, Pair
from library.models import Book, Change, Entry
from library.models.readings import split_name

ENTRIES_DETAILED = 60
LINES_DETAILED = 50
# All else that the journal records of a book is bookkeeping.
_LABELS = {field.name: field.label for field in FIELDS} | {"status": "Status", "cover": "Cover"}
# These hold books' ids, which would tell a person nothing.
_OF_BOOKS = (Kind.REJECTED, Kind.MERGED, Kind.APART)


class Undos:
    """Every undo so far. An original change, its undo, the undo of that and so on form a chain."""

    def __init__(self) -> None:
        undos = Change.objects.exclude(undoes=None).order_by("id").values_list("id", "undoes")
        self.targets: dict[int, int] = {undo: target for undo, target in undos if target}  # oldest first
        self._undo_of = {target: undo for undo, target in self.targets.items()}

    def original(self, change: int) -> int:
        """The change at the start of this one's chain."""
        while change in self.targets:
            change = self.targets[change]
        return change

    def chain(self, change: int) -> list[int]:
        """The change and all that follow it in its chain."""
        chain = [change]
        while chain[-1] in self._undo_of:
            chain.append(self._undo_of[chain[-1]])
        return chain

    def undone_by(self, change: int) -> int | None:
        """The undo that keeps this change undone, or None while it stands."""
        chain = self.chain(change)
        return None if len(chain) % 2 else chain[-1]

    def undone(self) -> set[int]:
        return set(filter(self.undone_by, self._undo_of))


@dataclass
class Effects:
    """The tags, fields and links that some entries changed, without inherited tags, which follow from the rest."""

    added: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))  # spellings
    removed: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    created: set[int] = field(default_factory=set)
    edited: dict[int, dict[str, list[Any]]] = field(default_factory=lambda: defaultdict(dict))  # [old, new]
    deleted: dict[int, dict[str, Any]] = field(default_factory=dict)
    by_rules: dict[int, list[Pair]] = field(default_factory=lambda: defaultdict(list))  # each rule that gave a tag
    linked: list[Pair] = field(default_factory=list)
    unlinked: list[Pair] = field(default_factory=list)
    respelled: list[list[str]] = field(default_factory=list)

    @classmethod
    def of(cls, entries: QuerySet[Entry], only: set[int] | None = None) -> "Effects":
        effects = cls()

        def wanted(book: int) -> bool:
            return only is None or book in only

        for tagging, records in entries.values_list("tagging", "records").iterator(chunk_size=50):
            for action, by_book in (("add", effects.added), ("remove", effects.removed)):
                for spelling, books in tagging.get(action, ()):
                    for book in filter(wanted, books):
                        by_book[book].append(spelling)
            for spelling, query, books in records.get("by_rules", ()):
                for book in filter(wanted, books):
                    effects.by_rules[book].append(Pair(Kind.RULE, spelling, query))
            effects.created.update(filter(wanted, tagging.get("created", ())))
            effects.deleted.update(pair for pair in records.get("deleted", ()) if wanted(pair[0]))
            for book, changes in records.get("edited", ()):
                if wanted(book):
                    effects.edited[book] |= changes
            effects.linked += map(Pair._make, records.get("linked", ()))
            effects.unlinked += map(Pair._make, records.get("unlinked", ()))
            effects.respelled += records.get("respelled", ())
        return effects


class Difference(NamedTuple):
    """One value of a book or of a reading, before and after."""

    name: str
    label: str
    old: Any
    new: Any
    reader: str = ""
    whose: str = ""  # the reader's name


class Rejections(NamedTuple):
    """A tag's rejected proposals that a change made or removed."""

    tag: str
    is_removed: bool
    books: int
    titles: list[str]  # of the first few


@dataclass(frozen=True)
class Details:
    added: list[tuple[str, int]]  # spelling, books
    removed: list[tuple[str, int]]
    fields: Sequence[Difference] = ()
    linked: Sequence[Pair] = ()
    unlinked: Sequence[Pair] = ()
    rejections: Sequence[Rejections] = ()
    by_rules: Sequence[tuple[Pair, int]] = ()  # the rule that added a tag, books
    is_partial: bool = False
    is_counted: bool = True  # False when only the first entries were read


class ChangedBook(NamedTuple):
    id: int
    title: str
    authors: list[str]
    exists: bool
    fate: str
    details: Details


def changes(*, book: int | None = None, username: str | None = None, day: date | None = None) -> QuerySet[Change]:
    """Finds changes, newest first. The username is empty for the command line."""
    found = Change.objects.order_by("-id")
    if book is not None:
        found = found.filter(id__in=_entries_of_book(book).values("change"))
    if username is not None:
        found = found.filter(username=username)
    return found.filter(at__date=day) if day else found


def get_change(change_id: int) -> Change:
    if not (change := changes().filter(pk=change_id).first()):
        raise NotFound("There is no such change.")
    return change


def note_of(change: Change) -> str:
    """Gives an undo's note on where it ended otherwise than its summary suggests."""
    first = change.entries.order_by("revision").values_list("records", flat=True)
    return str(first[0].get("note", "")) if change.undoes_id else ""


def merged_books(change: Change) -> dict[int, int]:
    """The books that the change merged away, each with the one that it went into."""
    links = change.entries.filter(first_book=None).values_list("records__linked", flat=True)
    return {int(gone): int(kept) for linked in links for kind, gone, kept in linked or () if kind == Kind.MERGED}


def details(change: Change, book: int | None = None) -> Details:
    """What the change did to one book, or to tags and links in all."""
    entries = (_entries_of_book(book) if book else Entry.objects).filter(change=change).order_by("revision")
    effects = Effects.of(entries[:ENTRIES_DETAILED], {book} if book else None)
    if book:
        return _done_to(book, effects, reader_names())
    added, removed = (Counter(chain.from_iterable(tags.values())) for tags in (effects.added, effects.removed))
    is_counted = not entries[ENTRIES_DETAILED:].exists()
    linked, unlinked = ([p for p in pairs if p.kind not in _OF_BOOKS] for pairs in (effects.linked, effects.unlinked))
    return Details(
        added.most_common(LINES_DETAILED),
        removed.most_common(LINES_DETAILED),
        linked=linked[:LINES_DETAILED],
        unlinked=unlinked[:LINES_DETAILED],
        rejections=[*_rejections(effects.linked, is_removed=False), *_rejections(effects.unlinked, is_removed=True)],
        by_rules=Counter(chain.from_iterable(effects.by_rules.values())).most_common(LINES_DETAILED),
        is_partial=max(map(len, (added, removed, linked, unlinked))) > LINES_DETAILED or not is_counted,
        is_counted=is_counted,
    )


def books_changed_by(change: int) -> Ids:
    return books_in(sql.rows("SELECT books FROM library_entry WHERE change_id = %s", [change]))


def books_changed_since(revision: int) -> Ids:
    return books_in(sql.rows("SELECT books FROM library_entry WHERE revision > %s", [revision]))


def books_in(entries: Iterable[tuple[Any, ...]]) -> Ids:
    """The books that these entries list, each once and in order. A row is just the `books` column."""
    ids = np.sort(np.fromstring("".join(books for (books,) in entries), np.int64, sep=" "))
    return np.compress(np.diff(ids, prepend=0) != 0, ids)


def changed_books(change: Change, books: list[int]) -> list[ChangedBook]:
    """What the change did to each of these books, which may have been deleted by it or since."""
    entries = _entries_near(books).order_by("revision")
    effects = Effects.of(entries.filter(change=change), set(books))
    rows: dict[int, Any] = {
        row["id"]: row for row in Book.objects.filter(id__in=books).values("id", "title", "authors")
    }
    gone = set(books) - rows.keys()
    deletions = _entries_near(gone).filter(tagging__has_key="deleted").order_by("revision")
    records = rows | Effects.of(deletions, gone).deleted
    names, merged = reader_names(), merged_books(change)

    def fate(book: int) -> str:
        if book in merged:
            return "merged away"
        if book in effects.deleted:
            return "deleted"
        return "deleted since" if book in gone else "added" if book in effects.created else ""

    return [
        ChangedBook(
            book,
            records[book]["title"],
            records[book]["authors"],
            book in rows,
            fate(book),
            _done_to(book, effects, names),
        )
        for book in books
    ]


def _done_to(book: int, effects: Effects, names: dict[str, str]) -> Details:
    return Details(
        added=[(tag, 1) for tag in effects.added.get(book, ())],
        removed=[(tag, 1) for tag in effects.removed.get(book, ())],
        fields=list(_differences(effects.edited.get(book, {}), names)),
        by_rules=[(rule, 1) for rule in effects.by_rules.get(book, ())],
    )


def _rejections(pairs: Sequence[Pair], *, is_removed: bool) -> Iterator[Rejections]:
    books_by_tag = defaultdict(list)
    for pair in pairs:
        if pair.kind == Kind.REJECTED:
            books_by_tag[pair.source].append(int(pair.target))
    for tag, books in books_by_tag.items():
        titles = Book.objects.filter(id__in=books[:LINES_DETAILED]).order_by("id").values_list("title", flat=True)
        yield Rejections(tag, is_removed, len(books), list(titles))


def _differences(edits: dict[str, list[Any]], names: dict[str, str]) -> Iterator[Difference]:
    for given, (old, new) in edits.items():
        name, reader = split_name(given)
        if name == "extra":
            for header in sorted(old.keys() | new.keys()):
                if old.get(header) != new.get(header):
                    yield Difference(name, header, old.get(header), new.get(header))
        elif name in _LABELS and (not reader or reader in names):
            yield Difference(name, _LABELS[name], old, new, reader, names.get(reader, ""))


def _entries_near(books: Collection[int]) -> QuerySet[Entry]:
    return Entry.objects.filter(first_book__lte=max(books, default=0), last_book__gte=min(books, default=0))


def _entries_of_book(book: int) -> QuerySet[Entry]:
    return _entries_near([book]).filter(books__contains=f" {book} ")
