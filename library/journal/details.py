"""What a change did, in the form that the history pages show: tags added, fields before and after, and so on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from library.fields import FIELDS
from library.journal.history import Effects, entries_near, entries_of_book, merged_books
from library.journal.readers import reader_names
from library.journal.reads import acting_now
from library.journal.vocabulary import Kind, Pair
from library.models import Book, Change, Entry
from library.models.readings import is_private, split_name
from library.text.tags import PRIVATE

ENTRIES_DETAILED = 60
LINES_DETAILED = 50
# All else that the journal records of a book is bookkeeping.
_LABELS = {field.name: field.label for field in FIELDS} | {"status": "Status", "cover": "Cover"}
# These hold books' ids, which would tell a person nothing.
_OF_BOOKS = (Kind.REJECTED, Kind.MERGED, Kind.DIFFERENT_BOOKS)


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
    confirmed: Sequence[str] = ()  # guesses
    is_partial: bool = False
    is_counted: bool = True  # False when only the first entries were read


class ChangedBook(NamedTuple):
    id: int
    title: str
    authors: list[str]
    exists: bool
    fate: str
    details: Details


def details(change: Change, book: int | None = None) -> Details:
    """What the change did to one book, or to tags and links in all."""
    entries = (entries_of_book(book) if book else Entry.objects).filter(change=change).order_by("revision")
    effects = Effects.of(entries[:ENTRIES_DETAILED], {book} if book else None)
    viewer = acting_now()
    if book:
        return _done_to(book, effects, reader_names(), viewer)
    by_book = [
        _tags_changed(each, effects, viewer) for each in sorted({*effects.added, *effects.removed, *effects.edited})
    ]
    added, removed = (Counter(chain.from_iterable(each[side] for each in by_book)) for side in (0, 1))
    is_counted = not entries[ENTRIES_DETAILED:].exists()
    linked, unlinked = ([p for p in pairs if p.kind not in _OF_BOOKS] for pairs in (effects.linked, effects.unlinked))
    return Details(
        added.most_common(LINES_DETAILED),
        removed.most_common(LINES_DETAILED),
        linked=linked[:LINES_DETAILED],
        unlinked=unlinked[:LINES_DETAILED],
        rejections=[*_rejections(effects.linked, is_removed=False), *_rejections(effects.unlinked, is_removed=True)],
        by_rules=Counter(chain.from_iterable(effects.by_rules.values())).most_common(LINES_DETAILED),
        confirmed=sorted(set(chain.from_iterable(effects.confirmed.values())))[:LINES_DETAILED],
        is_partial=max(map(len, (added, removed, linked, unlinked))) > LINES_DETAILED or not is_counted,
        is_counted=is_counted,
    )


def changed_books(change: Change, books: list[int]) -> list[ChangedBook]:
    """What the change did to each of these books, which may have been deleted by it or since."""
    entries = entries_near(books).order_by("revision")
    effects = Effects.of(entries.filter(change=change), set(books))
    rows: dict[int, Any] = {
        row["id"]: row for row in Book.objects.filter(id__in=books).values("id", "title", "authors")
    }
    gone = set(books) - rows.keys()
    deletions = entries_near(gone).filter(tagging__has_key="deleted").order_by("revision")
    records = rows | Effects.of(deletions, gone).deleted
    names, merged, viewer = reader_names(), merged_books(change), acting_now()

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
            _done_to(book, effects, names, viewer),
        )
        for book in books
    ]


def _tags_changed(book: int, effects: Effects, viewer: str) -> tuple[list[str], list[str]]:
    """The tags that a book gained and lost, with the viewer's private ones."""
    edits = effects.edited.get(book, {})
    private = [edits[name] for name in edits if name.startswith(PRIVATE) and split_name(name)[1] == viewer]
    return (
        [*effects.added.get(book, ()), *(new for _, new in private if new)],
        [*effects.removed.get(book, ()), *(old for old, _ in private if old)],
    )


def _done_to(book: int, effects: Effects, names: dict[str, str], viewer: str) -> Details:
    added, removed = _tags_changed(book, effects, viewer)
    differences = _differences(effects.edited.get(book, {}), names)
    return Details(
        added=[(tag, 1) for tag in added],
        removed=[(tag, 1) for tag in removed],
        fields=[each for each in differences if each.reader == viewer or not is_private(each.name)],
        by_rules=[(rule, 1) for rule in effects.by_rules.get(book, ())],
        confirmed=effects.confirmed.get(book, ()),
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
