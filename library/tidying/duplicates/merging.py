"""Merging duplicate books, and marking two as different."""

from collections.abc import Sequence

from library import fields, sql, text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair
from library.journal.writes import Outcome, write
from library.models import Account, Book, Change, SourceId
from library.models.books import get_book
from library.models.readings import journal_name
from library.tidying.duplicates.joining import WITH_ROOM_FOR_BOTH, Values, joined_fields, joined_reading

MOST_MERGED = 20


def merge_books(account: Account | None, keep: int, others: Sequence[int]) -> Outcome[Book]:
    """Gives one book all that the others have, with everyone's readings, and takes those out of the catalogue."""
    going = [book for book in dict.fromkeys(others) if book != keep]
    check_mergeable(len(going) + 1)

    def plan(draft: Draft) -> Book:
        kept, gone = get_book(keep), list(map(get_book, going))
        draft.load_tags([keep, *going])
        for other in gone:
            draft.edit(kept, _checked(joined_fields(kept.as_json(), other.as_json())))
            _move_readings(draft, other.id, keep)
            certain = [tag for tag in draft.tags_of(other.id) if not draft.is_a_guess(other.id, tag)]
            draft.confirm(keep, certain)
            draft.retag(keep, add=certain)
            draft.guess(keep, draft.tags_of(other.id))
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
        draft.relink(add=[Pair(Kind.DIFFERENT_BOOKS, *(str(book.id) for book in books))])
        draft.summary = f"Marked {' and '.join(text.quoted(book.title) for book in books)} as different books"

    return write(account, plan, kind=Change.Kind.ORGANISING)


def _checked(joined: Values) -> Values:
    """Refuses a text or a list that has grown too long."""
    grown = joined.keys() & WITH_ROOM_FOR_BOTH
    return joined | {name: fields.BY_NAME[name].rule(joined[name]) for name in grown}


def _move_readings(draft: Draft, gone: int, keep: int) -> None:
    for reader in draft.readings.readers_of(gone):
        kept, other = draft.readings.of(keep, reader), draft.readings.of(gone, reader)
        values = _checked(joined_reading(kept, other))
        draft.edit_reading(keep, {journal_name(name, reader): value for name, value in values.items()})


def _move_source_ids(draft: Draft, gone: list[Book], kept: Book) -> None:
    """Gives the book the others' ids and ISBNs. Once it holds a book of your own, it is no longer the demo's."""
    theirs = [draft.deleted[book.id].record["source_ids"] for book in gone]
    gained = SourceId.lasting(name for names in theirs for name in names)
    isbns = {SourceId.of_isbn(book.isbn) for book in gone if book.isbn not in ("", kept.isbn)}
    taken = SourceId.objects.filter(name__in=sql.any_of(isbns)).values_list("name", flat=True)
    gained += sorted(isbns - {*taken, *gained})
    own = list(kept.source_ids.values_list("name", flat=True))
    are_all_demo = all(names != SourceId.lasting(names) for names in theirs)
    lost = [] if are_all_demo else sorted({*own} - {*SourceId.lasting(own)})
    draft.change_source_ids({kept.id: gained}, {kept.id: lost} if lost else None)
