"""Books that have two tags of a group that is one per book, as after an import, and keeping one of them."""

from typing import NamedTuple

from library import text
from library.errors import Stale
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome, write
from library.models import Account
from library.models.books import get_book
from library.operations.books import retag_summary
from library.search.groups import books_with_several
from library.search.results import book_rows
from library.text.tags import identity

BOOKS_SHOWN = 20


class Choice(NamedTuple):
    book: int
    title: str
    tags: list[str]


class Conflicts(NamedTuple):
    group: str
    books: int
    first: list[Choice]


def conflicts(snapshot: Snapshot) -> list[Conflicts]:
    vocabulary, found = vocabulary_at(snapshot), []
    for key, group in vocabulary.groups.items():
        if group.is_one_per_book and (books := books_with_several(snapshot, group.name)):
            held = snapshot.tags_on(books.first(BOOKS_SHOWN).tolist())
            first = [
                Choice(
                    row.id, row.title, [tag for tag in held[row.id] if vocabulary.group_of.get(identity(tag)) == key]
                )
                for row in book_rows(list(held))
            ]
            found.append(Conflicts(group.name, len(books), first))
    return found


def keep_only(account: Account | None, book_id: int, name: str) -> Outcome[None]:
    """Takes the other tags of this one's group off a book."""

    def plan(draft: Draft) -> None:
        title, groups = text.quoted(get_book(book_id).title), draft.vocabulary.one_per_book
        kept, held = draft.vocabulary.resolve(name), draft.tags_of(book_id)
        if kept not in held or kept not in groups:
            raise Stale(f"{title} no longer has {text.quoted(name)}, or its group is no longer one per book.")
        others = [tag for tag in held if tag != kept and groups.get(tag) == groups[kept]]
        draft.summary = retag_summary(draft, [], list(map(draft.spelling, others)), title)
        draft.retag(book_id, remove=others)

    return write(account, plan)
