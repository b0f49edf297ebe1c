"""Applies rules such as "books that match author:pratchett get the tag humour" to the books that a write changes.

The tags go into the same draft, so they are saved and undone with it. A tag that someone took off stays off.
"""

from collections.abc import Iterable

from library import sql
from library.journal.draft import Draft
from library.journal.matcher import Matcher
from library.journal.origins import Origins, origins_at
from library.journal.vocabulary import Pair
from library.models import Book
from library.models.readings import split_name
from library.query.tree import Query
from library.text import tags

BOOKS_AT_ONCE = 2000


def apply_rules(draft: Draft) -> None:
    """Gives each book that the draft changes the tags of the rules that it matches."""
    if not draft.vocabulary.rules or not (changed := _changed_books(draft)):
        return
    origins, vocabulary = origins_at(draft.snapshot), draft.vocabulary
    for batch in sql.batches(changed, BOOKS_AT_ONCE):
        draft.load_tags(batch)
        # It keeps the tags as they are now, so no rule sees what another is about to give.
        matcher = Matcher({book: draft.tags_of(book) for book in batch}, origins.by_rules, vocabulary)
        for query, rules in vocabulary.rules.items():
            for rule in rules if (books := matcher.books(query)) else ():
                tag = vocabulary.resolve(rule.source)
                # A book that had the tag keeps it, or is losing it in this very change.
                lacking = {book for book in books if tag not in draft.tags_before[book]}
                lacking = {book for book in lacking if book not in origins.removed.get(tag, ())}
                if undone := {book for book in lacking if book in origins.by_rules_then_undone.get(tag, ())}:
                    lacking -= _matched_before(draft, undone, query, origins)
                give(draft, rule, lacking)


def give(draft: Draft, rule: Pair, books: Iterable[int]) -> None:
    """Gives the rule's tag, unless that is blocked, to those of the books that lack it and have room."""
    if draft.vocabulary.is_blocked(rule.source):
        return
    tag = draft.vocabulary.resolve(rule.source)
    if gaining := [b for b in books if tag not in (held := draft.tags_of(b)) and len(held) < tags.MOST_TAGS_ON_A_BOOK]:
        draft.resolve_tags([rule.source])
        for book in gaining:
            draft.retag(book, [tag])
            draft.by_rules.setdefault(book, []).append((tag, rule.target))
            if book in draft.guessed:  # What follows from a guess is one too.
                draft.guessed[book].add(tag)


def _changed_books(draft: Draft) -> list[int]:
    """The books that are new, or whose tags or shared fields change. A reading is only its reader's business."""
    edited = (book for book, changes in draft.edited.items() if not all(split_name(name)[1] for name in changes))
    return sorted({*draft.created, *draft.tags_after, *edited} - draft.deleted.keys())


def _matched_before(draft: Draft, books: set[int], query: Query, origins: Origins) -> set[int]:
    """Finds those of the books that matched before the draft too. A rule's tag that was undone stays off them.

    An undo that also took away the reason for the tag says nothing against the rule: look a book up, undo that and
    look it up again, and it is tagged again.
    """
    rows = list(Book.objects.filter(id__in=sql.any_of(books)))
    for row in rows:
        shared = row.as_json()
        row.assign({name: old for name, (old, _) in draft.edited.get(row.id, {}).items() if name in shared})
        row.derive_keys()
    held = {book: draft.tags_before[book] for book in books}
    return Matcher(held, origins.by_rules, draft.vocabulary_before, rows).books(query)
