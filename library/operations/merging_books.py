"""Merging duplicate books, and marking two as different."""

from collections.abc import Sequence
from typing import Any

from library import book_fields, sql, text
from library.analysis.duplicate_books.names import Person
from library.book_fields.field import Kind as FieldKind
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair
from library.journal.writing import Outcome, write
from library.models import Account, Book, Change, SourceId
from library.models.books import get_book
from library.models.readings import journal_name, memory_after_merge

MOST_MERGED = 20
# Of one reader's statuses, the first here wins.
FURTHEST_FIRST = ("read", "did-not-finish", "currently-reading", "paused", "to-read", "")

Values = dict[str, Any]


def merge_books(account: Account | None, keep: int, others: Sequence[int]) -> Outcome[Book]:
    """Gives one book all that the others have, with everyone's readings, and takes those out of the catalogue."""
    going = [book for book in dict.fromkeys(others) if book != keep]
    check_mergeable(len(going) + 1)

    def plan(draft: Draft) -> Book:
        kept, gone = get_book(keep), list(map(get_book, going))
        draft.load_tags([keep, *going])
        for other in gone:
            draft.edit(kept, _joined_fields(kept.as_json(), other.as_json()))
            _move_readings(draft, other.id, keep)
            draft.retag(keep, add=draft.tags_of(other.id))
        draft.delete(going)
        _move_source_ids(draft, gone, kept)
        draft.relink(add=[Pair(Kind.MERGED, str(book), str(keep)) for book in going])
        draft.summary = f"Merged {text.quoted_names([book.title for book in gone], 'book')} into "
        draft.summary += text.quoted(kept.title)
        return kept

    return write(account, plan)


def check_mergeable(books: int) -> None:
    if not 2 <= books <= MOST_MERGED:
        raise InvalidInput(f"Choose from 2 to {MOST_MERGED} books to merge.")


def keep_books_apart(account: Account | None, one: int, other: int) -> Outcome[None]:
    """Dismisses a pair from the list of duplicates."""

    def plan(draft: Draft) -> None:
        books = [get_book(book) for book in sorted([one, other])]
        draft.relink(add=[Pair(Kind.APART, *(str(book.id) for book in books))])
        draft.summary = f"Marked {' and '.join(text.quoted(book.title) for book in books)} as different books"

    return write(account, plan, kind=Change.Kind.ORGANISING)


def _joined_fields(kept: Values, other: Values) -> Values:
    other = other | {"authors": _further_authors(kept["authors"], other["authors"])}
    values = {name: _joined(name, kept[name], other[name]) for name in book_fields.SHARED}
    values["cover"] = kept["cover"] or other["cover"]
    values["added"] = min(filter(None, [kept["added"], other["added"]]), default=None)
    # A number means nothing in another series than its own.
    if other["series"] and other["series"].casefold() != values["series"].casefold():
        values["series_number"] = kept["series_number"]
    return values


def _further_authors(kept: list[str], other: list[str]) -> list[str]:
    """The co-authors that only the other book names. If it lacks one of ours, it may just spell them otherwise."""
    ours = list(filter(None, map(Person.of, kept)))
    theirs = {name: person for name in other if (person := Person.of(name))}
    if not all(any(map(person.may_be, theirs.values())) for person in ours):
        return []
    return [name for name, person in theirs.items() if not any(map(person.may_be, ours))] if kept else other


def _joined(name: str, kept: Any, other: Any) -> Any:
    """Both values where the field has room for both, and otherwise the first that is filled in."""
    field = book_fields.BY_NAME[name]
    if field.empty() in (kept, other):
        return other if kept == field.empty() else kept
    if field.kind is FieldKind.TEXT:
        return field.rule(_both(kept, other, "\n\n"))
    if field.kind is FieldKind.MAPPING:
        return field.rule(kept | {header: _both(kept.get(header, ""), cell, "; ") for header, cell in other.items()})
    return field.rule(dict.fromkeys([*kept, *other])) if field.kind is FieldKind.LIST else kept


def _both(kept: str, other: str, between: str) -> str:
    """Joins two texts, unless one is a whole part of the other."""
    shorter, longer = sorted([kept, other], key=len)
    is_a_part = not shorter or f"{between}{shorter}{between}" in f"{between}{longer}{between}"
    return longer if is_a_part else f"{kept}{between}{other}"


def _move_readings(draft: Draft, gone: int, keep: int) -> None:
    for reader in draft.readings.readers_of(gone):
        kept, other = draft.readings.of(keep, reader), draft.readings.of(gone, reader)
        values = {name: _joined(name, kept[name], other[name]) for name in book_fields.PERSONAL}
        values["status"] = min(kept["status"], other["status"], key=FURTHEST_FIRST.index)
        values["last_imported"] = memory_after_merge(kept["last_imported"], other["last_imported"], gone)
        draft.edit_reading(keep, {journal_name(name, reader): value for name, value in values.items()})


def _move_source_ids(draft: Draft, gone: list[Book], kept: Book) -> None:
    """Gives the book the others' ids and ISBNs. Once it holds a book of your own, it is no longer the demo's."""
    theirs = [draft.deleted[book.id]["source_ids"] for book in gone]
    gained = SourceId.lasting(name for names in theirs for name in names)
    isbns = {SourceId.of_isbn(book.isbn) for book in gone if book.isbn not in ("", kept.isbn)}
    taken = SourceId.objects.filter(name__in=sql.any_of(isbns)).values_list("name", flat=True)
    gained += sorted(isbns - {*taken, *gained})
    own = list(kept.source_ids.values_list("name", flat=True))
    are_all_demo = all(names != SourceId.lasting(names) for names in theirs)
    lost = [] if are_all_demo else sorted({*own} - {*SourceId.lasting(own)})
    draft.change_source_ids({kept.id: gained}, {kept.id: lost} if lost else None)
