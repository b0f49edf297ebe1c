"""The books that still need a genre or a topic, a series or an author at a time, the newest first.

The books of one series or author are a *stack*. A place in the inbox is a book's id: the next stack is that of the
highest id below it. A stack that also has a book at or above that id was shown already, so skipping stores nothing.
"""

from collections import Counter
from typing import NamedTuple

from library import text
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.origins import guesses_on
from library.journal.vocabulary import vocabulary_at
from library.models import Book
from library.models.books import get_book
from library.proposals import scope, store
from library.query.tree import EVERYTHING, Exactly, Query
from library.search.groups import every_group
from library.search.matching import matching
from library.text.matching import Person
from library.text.tags import identity

MOST_BOOKS = 40
MOST_RELATIVES = 40
CHOICES = 14


class Choice(NamedTuple):
    tag: str
    is_ticked: bool
    note: str


class Stack(NamedTuple):
    """Books that are likely to want the same tags."""

    name: str  # the series or the author, if there is one
    books: list[int]  # the newest first
    more: int  # the books beyond MOST_BOOKS, which are shown afterwards
    choices: list[Choice]


def waiting(snapshot: Snapshot, query: Query) -> BookSet:
    """The inbox's books. That of a search also has those whose only genres and topics are guesses."""
    return scope.without_genre(snapshot) if query == EVERYTHING else scope.without_confirmed_genre(snapshot, query)


def next_stack(snapshot: Snapshot, books: BookSet, before: int | None) -> Stack | None:
    before = before or snapshot.highest_book + 1
    to_come = books.ids[books.ids < before]
    while len(to_come):
        name, related = _related(snapshot, get_book(int(to_come[-1])))
        together = (related & books).ids[::-1]
        if together[0] < before:
            shown = together[:MOST_BOOKS].tolist()
            relatives = (related - books).first(MOST_RELATIVES).tolist()
            return Stack(name, shown, len(together) - len(shown), _choices(snapshot, shown, relatives))
        to_come = to_come[~related.contains(to_come)]
    return None


def offered_to(snapshot: Snapshot, books: list[int]) -> dict[int, list[str]]:
    """Each book's guesses and proposed tags."""
    guesses, proposed = guesses_on(snapshot, snapshot.tags_on(books)), store.proposed_for(snapshot, books)
    return {book: [*guesses.get(book, ()), *proposed.get(book, ())] for book in books}


def _related(snapshot: Snapshot, book: Book) -> tuple[str, BookSet]:
    """The book's series, or else its first author's books that are in none, with the name of either."""
    name, ids = "", [book.id]
    if book.series:
        name, ids = book.series, ids + matching(snapshot, Exactly("series", book.series)).ids.tolist()
    elif book.authors and Person.of(book.authors[0]):
        by_the_author = Book.objects.filter(author_key=book.author_key, series="")
        name, ids = book.authors[0], [*ids, *by_the_author.values_list("id", flat=True)]
    return name, BookSet.from_ids(ids, snapshot.highest_book)


def _choices(snapshot: Snapshot, books: list[int], relatives: list[int]) -> list[Choice]:
    """The stack's proposals, then the tags of its series or author, and then the library's commonest genres.

    A proposal is ticked if most of the books that have any share it, so two that contradict each other never both are.
    """
    offered = [tags for tags in offered_to(snapshot, books).values() if tags]
    choices = {
        tag: Choice(tag, 2 * count > len(offered), "proposed" + f" for {count}" * (count < len(books)))
        for tag, count in Counter(tag for tags in offered for tag in tags).most_common()
    }
    vocabulary = vocabulary_at(snapshot)
    groups = [each for each in every_group(snapshot) if each.group.is_proposed]
    describing = {identity(each.tag) for group in groups for each in group.tags}
    theirs = Counter(tag for tags in snapshot.tags_on(relatives).values() for tag in tags)
    others = [
        Choice(tag, False, f"on {text.counted(count, 'related book')}")
        for tag, count in theirs.most_common()
        if identity(tag) in describing
    ]
    common = sorted((each for group in groups for each in group.tags), key=lambda each: -each.books)
    on_all = set.intersection(*map(set, snapshot.tags_on(books).values()))
    for choice in [*others, *(Choice(each.tag, False, "") for each in common)]:
        if len(choices) < CHOICES and choice.tag not in on_all and not vocabulary.is_blocked(choice.tag):
            choices.setdefault(choice.tag, choice)
    return list(choices.values())
