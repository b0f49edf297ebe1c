"""Saves Open Library's answers into books' empty fields, and records which books were looked up."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from library import sql, text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.history import Effects, Undos, entries_near
from library.journal.writes import write
from library.lookup.open_library.matching import Answer, OtherBook, Question
from library.models import Account, Book, Change, Import, LookUp, Source
from library.operations.sources import Version, remember, said_of
from library.text.untitled import is_untitled

MISSES_LISTED = 50
Answers = dict[Question, Answer]  # for each book that Open Library knows


@dataclass
class Tally:
    """A look-up's counts so far, and the change that it adds to. It is stored as the job's report."""

    change: int | None = None
    filled: int = 0
    complete: int = 0  # found, with nothing to add
    missed: int = 0
    skipped: int = 0  # since asking about them made Open Library fail
    mismatched: int = 0  # since their ISBNs are other books'
    skipped_books: list[int] = field(default_factory=list)
    first_mismatched: list[tuple[int, str]] = field(default_factory=list)  # each with what its ISBN is
    first_missed: list[int] = field(default_factory=list)
    waiting: str = ""  # why, if it is

    def __str__(self) -> str:
        others = {
            "with nothing to add": self.complete,
            "not found": self.missed,
            "with another book's ISBN": self.mismatched,
            "skipped": self.skipped,
        }
        return ", ".join(
            [f"{self.filled:,} filled in", *(f"{count:,} {how}" for how, count in others.items() if count)]
        )


def was_ever_undone(tally: Tally) -> bool:
    """Whether the look-up's change can no longer be added to, even if it was redone."""
    return bool(tally.change) and Change.objects.filter(undoes=tally.change).exists()


def _described(other: OtherBook) -> str:
    return " by ".join(filter(None, (text.quoted(other.title), text.shortened(text.author_names(other.authors)))))


def questions_about(books: Iterable[int]) -> dict[int, Question]:
    """The ISBN, title and authors of each of these books that still exists."""
    rows = Book.objects.filter(id__in=sql.any_of(books)).order_by("id").values_list("id", *Question._fields)
    return {book: Question(isbn, title, tuple(authors)) for book, isbn, title, authors in rows}


def earlier_results(books: Iterable[int]) -> dict[int, bool]:
    """Whether Open Library found each of these books that was looked up before.

    It leaves out a book whose ISBN, title or authors have changed since, or whose look-up was undone.
    """
    undone = Undos().undone()
    rows = LookUp.objects.filter(book__in=sql.any_of(books)).values_list("book", "question", "is_found", "change")
    in_effect = {book: (asked, found) for book, asked, found, by in rows if by not in undone}
    return {
        book: in_effect[book][1] for book, now in questions_about(in_effect).items() if now.digest == in_effect[book][0]
    }


def fill(account: Account | None, asked: dict[int, Question], answers: Answers, tally: Tally) -> None:
    """Saves a batch's answers as part of the tally's change, and updates the tally. Call it under the write lock."""
    if was_ever_undone(tally):
        raise InvalidInput("The look-up was undone while it ran, so it stopped.")
    # A book that was deleted or renamed meanwhile is left out.
    asked = {book: question for book, question in questions_about(asked).items() if question == asked[book]}
    found = {book: values for book in asked if isinstance(values := answers.get(asked[book]), dict)}
    mismatched = [
        (book, _described(other)) for book in asked if isinstance(other := answers.get(asked[book]), OtherBook)
    ]

    def plan(draft: Draft) -> dict[int, dict[str, Any]]:
        emptied = _emptied_by_hand(found)
        books = {book.id: book for book in Book.objects.filter(id__in=sql.any_of(found))}
        for book in books.values():
            draft.edit(book, _additions(book, found[book.id], emptied.get(book.id, ())))
        count = tally.filled + len(draft.edited)
        is_first_and_only = count == 1 and draft.edited
        what = text.quoted(books[min(draft.edited)].title) if is_first_and_only else text.counted(count, "book")
        draft.summary = f"Filled in {what} from Open Library"
        return {book: {name: new for name, (_, new) in edits.items()} for book, edits in draft.edited.items()}

    outcome = write(
        account, plan, kind=Change.Kind.LOOK_UP, continuing=Change.objects.filter(pk=tally.change or 0).first()
    )
    filled, missed = outcome.result, [book for book in asked if asked[book] not in answers]
    tally.change = outcome.change.pk if outcome.change else None
    if filled:
        _remember(tally.change, filled)
    tally.filled += len(filled)
    tally.complete += len(found) - len(filled)
    tally.missed += len(missed)
    tally.first_missed = [*tally.first_missed, *missed][:MISSES_LISTED]
    tally.mismatched += len(mismatched)
    tally.first_mismatched = [*tally.first_mismatched, *mismatched][:MISSES_LISTED]
    record_results(list(asked), list(found), dict.fromkeys(filled, tally.change))


def _remember(change: int | None, filled: dict[int, dict[str, Any]]) -> None:
    """Notes which values are Open Library's, so that a file's can replace them."""
    source, _ = Source.objects.get_or_create(kind=Source.LOOK_UPS)
    imported, _ = Import.objects.get_or_create(source=source, change_id=change, name="Open Library")
    remember(imported, (Version(book, said_of(values)) for book, values in filled.items()))


def _emptied_by_hand(books: Collection[int]) -> Mapping[int, Container[str]]:
    """The fields that someone has edited on each book. If one of those is empty, it is meant to be."""
    edits = entries_near(books).filter(change__kind=Change.Kind.EDIT, records__has_key="edited")
    return Effects.of(edits.exclude(change__in=sql.any_of(Undos().undone())), set(books)).edited


def _additions(book: Book, values: dict[str, Any], edited_by_hand: Container[str]) -> dict[str, Any]:
    """The values whose fields are empty, and were not emptied on purpose."""
    new = {name: value for name, value in values.items() if getattr(book, name) in ("", None, [])}
    new = {name: value for name, value in new.items() if name not in edited_by_hand}
    if is_untitled(book.title) and "title" in values:
        new["title"] = values["title"]
    if text.words(new.get("series", book.series)) != text.words(values.get("series", "")):
        new.pop("series_number", None)  # It counts in another series.
    if not settings.COVERS_URL:
        new.pop("cover", None)
    return new


def record_results(books: list[int], found: list[int], changes: dict[int, int | None]) -> None:
    """Stores a `LookUp` row for each book as it is now, since the look-up may have given it a title and authors."""
    earlier = LookUp.objects.filter(book__in=sql.any_of(books))
    in_effect = earlier.exclude(change__in=sql.any_of(Undos().undone()))
    changes = dict(in_effect.values_list("book", "change")) | changes
    earlier.delete()
    LookUp.objects.bulk_create(
        LookUp(book, question.digest, book in found, changes.get(book))
        for book, question in questions_about(books).items()
    )
