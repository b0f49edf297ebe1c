"""Tells the person what an undo or a redo did not do, or did besides, because of other changes.

For example: "Owing to other changes: “Dune” is kept; “sf” stays on 12 books."
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial

from django.db.models import Max

from library import sql, text
from library.journal.history import books_changed_by
from library.journal.replay.journal_range import Step
from library.journal.replay.state import link_key
from library.journal.vocabulary import Kind
from library.models import Book, Entry
from library.models.readings import is_private, split_name
from library.operations.undo.reversal import Reversal
from library.text.tags import identity

MOST_NAMED = 8


def explain(reversal: Reversal) -> str:
    """Gives that sentence, or nothing if the change was simply taken back."""
    steps = list(reversal.journal_range.steps(reversal.books_after, change=reversal.change))
    if reversal.change in reversal.journal_range.moves:
        found = [*_later_names(reversal, steps[0])]
    else:
        found = [*_books(reversal), *_tags(reversal, steps), *_fields(reversal, steps), *_links(reversal, steps)]
    found += [f"{pair.described} cannot be in place" for pair in reversal.refused_links]
    found = list(dict.fromkeys(found))
    if len(found) > MOST_NAMED:
        found[MOST_NAMED - 1 :] = [f"and {len(found) - MOST_NAMED + 1:,} more such differences"]
    return f"Owing to other changes: {'; '.join(found)}." if found else ""


def _books(reversal: Reversal) -> Iterator[str]:
    """Names the books that unexpectedly stay, go or return."""
    merged = reversal.absent & reversal.draft.vocabulary.merged_books.keys()
    for books, singular, plural in (
        (reversal.kept, "is kept", "are kept"),
        (reversal.absent - merged, "stays deleted", "stay deleted"),
        (merged, "stays merged into a book that keeps what it got", "stay merged into books that keep what they got"),
        (
            _changed_since_merging(reversal),
            "takes its later changes away with it",
            "take their later changes away with them",
        ),
        (reversal.also_deleted, "goes too, as its adding was undone", "go too, as their adding was undone"),
        (reversal.also_restored, "is back too", "are back too"),
        (_newer_copies(reversal), "is there twice now", "are there twice now"),
    ):
        if books:
            yield f"{_named(reversal, books)} {singular if len(books) == 1 else plural}"


def _changed_since_merging(reversal: Reversal) -> set[int]:
    """Finds the books that a redone merge takes away with more than it carried over the first time."""
    books = reversal.journal_range.book_merges.get(reversal.change, {}).keys() & reversal.to_delete
    later = (step for step in reversal.journal_range.steps(books) if step.change > reversal.change) if books else ()
    return set().union(
        *(step.worked_on() for step in later if not step.is_undo and reversal.journal_range.is_in_effect(step.change))
    )


def _newer_copies(reversal: Reversal) -> set[int]:
    """Finds copies of restored books that were added since. Both stay, as either may have what the other lacks."""
    if not reversal.to_restore:
        return set()
    earlier = Entry.objects.filter(revision__lt=reversal.journal_range.change_start)
    highest = earlier.aggregate(book=Max("last_book"))["book"]
    names = Book.objects.filter(id__in=sql.any_of(reversal.to_restore)).values("name_key")
    copies = Book.objects.filter(id__gt=highest or 0, name_key__in=names).values_list("id", flat=True)
    return set(copies).difference(reversal.to_restore, books_changed_by(reversal.change).tolist())


def _tags(reversal: Reversal, steps: list[Step]) -> Iterator[str]:
    """Names the tags that stay on or off books."""
    state = reversal.replay.state
    wanted: dict[str, dict[str, set[int]]] = {"on": defaultdict(set), "off": defaultdict(set)}
    for step in steps:
        # Books that were meant to go are spoken of as a whole.
        whole = set(step.tagging.get("deleted" if reversal.is_redo else "created", ()))
        for action in ("add", "remove"):
            side = wanted["on" if (action == "add") == reversal.is_redo else "off"]
            for spelling, books in step.tags(action):
                side[identity(reversal.replay.final_name(spelling, step))] |= books - whole
        deleted = step.records.get("deleted_tags", ()) if reversal.is_redo else ()
        names = [reversal.draft.vocabulary.resolve(reversal.replay.final_name(spelling, step)) for spelling in deleted]
        for book, held in reversal.draft.load_books_tagged(names).items():
            for tag in held:
                wanted["off"][tag].add(book)
    for tag, books in wanted["off"].items():
        if still_on := {book for book in books - wanted["on"][tag] if tag in reversal.draft.tags_of(book)}:
            yield f"{text.quoted(reversal.draft.spelling(state.spelling(tag)))} stays on {_named(reversal, still_on)}"
    for tag, books in wanted["on"].items():
        if still_off := books - state.books_by_tag[tag]:
            yield f"{text.quoted(state.spelling(tag))} stays off {_named(reversal, still_off)}"


def _fields(reversal: Reversal, steps: list[Step]) -> Iterator[str]:
    """Names the fields that keep another change's value."""
    kept = defaultdict(set)
    for step in steps:
        for book, changes in step.records.get("edited", ()):
            for name, values in changes.items():
                if reversal.replay.state.fields.get((book, name), values[reversal.is_redo]) != values[reversal.is_redo]:
                    kept[name].add(book)
    for name, books in kept.items():
        if not is_private(name := split_name(name)[0]):  # Everyone reads this note.
            yield f"the field “{name}” of {_named(reversal, books)} keeps another value"


def _links(reversal: Reversal, steps: list[Step]) -> Iterator[str]:
    """Names the links and spellings that are not as before."""
    state = reversal.replay.state
    for step in steps:
        for spellings in step.records.get("respelled", ()):
            if (spelling := state.spelling(identity(spellings[0]))) != spellings[reversal.is_redo]:
                yield f"the tag is spelled {text.quoted(spelling)}"
        for action in () if "respelled" in step.records else ("linked", "unlinked"):
            for recorded in step.links(action):
                pair = recorded.renamed(partial(reversal.replay.final_name, step=step))
                is_there = link_key(pair) in state.links and state.links[link_key(pair)].key == pair.key
                if is_there != ((action == "linked") == reversal.is_redo):
                    yield f"{pair.described} {'stays' if is_there else 'stays away'}"


def _later_names(reversal: Reversal, step: Step) -> Iterator[str]:
    """For a rename or merge: names the tags that were renamed again, and links left on a tag with no books."""
    for _, old, new in reversal.journal_range.moves[reversal.change]:
        expected = new if reversal.is_redo else old
        if identity(name := reversal.replay.final_name(old, step)) != identity(expected):
            yield f"{text.quoted(expected)} is called {text.quoted(name)}"
    for new in dict.fromkeys(pair.target for pair in reversal.journal_range.moves[reversal.change]):
        target = reversal.draft.vocabulary.resolve(new)
        had_books = not reversal.is_redo and reversal.draft.snapshot.books_tagged_directly([target])
        if had_books and not reversal.draft.has_books(target) and target not in reversal.draft.vocabulary.children:
            for pair in reversal.draft.vocabulary.pairs.values():
                if pair.kind not in (Kind.DIFFERENT_TAGS, Kind.GROUPED, Kind.MEANING) and pair.depends_on(target):
                    yield f"{pair.described} stays with {text.quoted(reversal.draft.spelling(new))}, which has no books"


def _named(reversal: Reversal, books: Collection[int]) -> str:
    """Gives a few books' titles, or else their number."""
    if len(books) > 3:
        return text.counted(len(books), "book")
    titles = {book: record["title"] for book, record in reversal.histories.last_records(books).items()}
    titles |= {book: reversal.draft.deleted[book].record["title"] for book in books if book in reversal.draft.deleted}
    titles |= dict(Book.objects.filter(id__in=books).values_list("id", "title"))
    return text.quoted_names([titles[book] for book in sorted(titles)], "book")
