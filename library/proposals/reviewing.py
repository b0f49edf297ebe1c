"""What the pages that review one tag show."""

from collections.abc import Sequence
from typing import NamedTuple

from library import sql, text
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.history import Undos
from library.journal.vocabulary import vocabulary_at
from library.models import Book, LookUp
from library.proposals import store
from library.proposals.guesses import GuessTarget
from library.proposals.store import Candidate
from library.proposals.topics import topic_for, worth_offering
from library.text import tags

SCREEN_SIZE = 24
WORTH_LOOKING_UP = 0.2  # of the library
BOOKS_SAMPLED = 500


class Screen(NamedTuple):
    """One page of a tag's candidates, with the counts shown above them."""

    tag: str
    tagged: int
    rejected: int
    likely: BookSet  # without the books that were passed over
    candidates: list[Candidate]


def screen_for(
    snapshot: Snapshot, tag: str, passed: Sequence[int] = (), only: GuessTarget | None = None, offset: int = 0
) -> Screen:
    """The best candidates for a tag, less those passed over. With `only`, the books that would get it as a guess."""
    highest, skipped = snapshot.highest_book, set(passed)
    best = [each for each in store.candidates(snapshot, tag) or () if each.book not in skipped]
    likely = store.proposed(snapshot).get(tag, BookSet.from_ids([], highest)) - BookSet.from_ids(passed, highest)
    if only:
        likely &= only.covered(snapshot)
        reasons = {each.book: each.reason for each in best}
        books = likely.ids[offset : offset + SCREEN_SIZE].tolist()
        best = [Candidate(book, True, reasons.get(book, "")) for book in books]
    else:
        likely |= BookSet.from_ids([each.book for each in best if each.is_likely], highest)
    tagged = len(snapshot.books_including_nested([tags.identity(tag)]))
    return Screen(tag, tagged, len(rejected_for(snapshot, tag)), likely, best[:SCREEN_SIZE])


def tag_after(snapshot: Snapshot, tag: str) -> str | None:
    """The next other tag that is proposed for some book, by name and round again."""
    others = [each for each in store.proposed(snapshot) if tags.identity(each) != tags.identity(tag)]
    return min(others, key=lambda each: (text.plain(each) < text.plain(tag), text.plain(each)), default=None)


def own_name_for(snapshot: Snapshot, tag: str) -> str | None:
    """The catalogue's name for a starter that was typed otherwise, such as sf for science fiction."""
    typed = topic_for(snapshot, tag)
    if not typed.starter or snapshot.describe([typed.identity]):
        return None
    own = next((topic for topic in worth_offering(snapshot) if topic.starter == typed.starter), typed)
    return own.tag if own.identity != typed.identity and len(snapshot.books_including_nested([own.identity])) else None


def rejected_for(snapshot: Snapshot, tag: str) -> list[int]:
    """The books that the tag was rejected for and that still lack it, the latest first."""
    identity = topic_for(snapshot, tag).identity
    books = vocabulary_at(snapshot).rejected.get(identity, [])
    lacking = snapshot.all_books() - snapshot.books_including_nested([identity])
    in_effect = set((BookSet.from_ids(books, snapshot.highest_book) & lacking).ids.tolist())
    return [book for book in reversed(books) if book in in_effect]


def is_worth_looking_up(snapshot: Snapshot) -> bool:
    """Whether many of the library's books have no subjects, which are the best evidence, and were never looked up."""
    every = snapshot.all_books().ids
    sample = every[:: len(every) // BOOKS_SAMPLED + 1].tolist()
    asked = LookUp.objects.filter(book__in=sql.any_of(sample)).exclude(change__in=Undos().undone()).values("book")
    bare = Book.objects.filter(id__in=sql.any_of(sample), subjects=[]).exclude(id__in=asked)
    return bare.count() > len(sample) * WORTH_LOOKING_UP
