"""Puts into words where an undo or a redo ends otherwise than its summary suggests."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial

from django.db.models import Max

from library import sql, text
from library.journal.history import books_changed_by
from library.journal.replay.journal_range import Step
from library.journal.replay.state import slot
from library.journal.vocabulary import Kind
from library.models import Book, Entry
from library.models.readings import split_name
from library.operations.undo.reversal import Reversal
from library.text.tags import identity

MOST_NAMED = 8


def leftovers(done: Reversal) -> str:
    """Names in one sentence what other changes decided, or gives nothing if the change was simply taken back."""
    steps = list(done.stretch.steps(done.alive, change=done.change))
    if done.change in done.stretch.moves:
        found = [*_later_names(done, steps[0])]
    else:
        found = [*_books(done), *_tags(done, steps), *_fields(done, steps), *_links(done, steps)]
    found += [f"{pair.described} cannot be in place" for pair in done.refused_links]
    found = list(dict.fromkeys(found))
    if len(found) > MOST_NAMED:
        found[MOST_NAMED - 1 :] = [f"and {len(found) - MOST_NAMED + 1:,} more such differences"]
    return f"Owing to other changes: {'; '.join(found)}." if found else ""


def _books(done: Reversal) -> Iterator[str]:
    merged = done.absent & done.draft.vocabulary.merged_books.keys()
    for books, singular, plural in (
        (done.kept, "is kept", "are kept"),
        (done.absent - merged, "stays deleted", "stay deleted"),
        (merged, "stays merged into a book that keeps what it got", "stay merged into books that keep what they got"),
        (
            _changed_since_merging(done),
            "takes its later changes away with it",
            "take their later changes away with them",
        ),
        (done.going_too, "goes too, as its adding was undone", "go too, as their adding was undone"),
        (done.back_too, "is back too", "are back too"),
        (_newer_copies(done), "is there twice now", "are there twice now"),
    ):
        if books:
            yield f"{_named(done, books)} {singular if len(books) == 1 else plural}"


def _changed_since_merging(done: Reversal) -> set[int]:
    """Finds the books that a redone merge takes away with more than it carried over the first time."""
    books = done.stretch.book_merges.get(done.change, {}).keys() & done.to_delete
    later = (step for step in done.stretch.steps(books) if step.change > done.change) if books else ()
    return set().union(*(step.worked_on() for step in later if not step.is_undo and done.stretch.stood(step.change)))


def _newer_copies(done: Reversal) -> set[int]:
    """Finds copies of restored books that were added since. Both stay, as either may have what the other lacks."""
    if not done.to_restore:
        return set()
    highest = Entry.objects.filter(revision__lt=done.stretch.change_start).aggregate(book=Max("last_book"))["book"]
    names = Book.objects.filter(id__in=sql.any_of(done.to_restore)).values("name_key")
    copies = Book.objects.filter(id__gt=highest or 0, name_key__in=names).values_list("id", flat=True)
    return set(copies).difference(done.to_restore, books_changed_by(done.change).tolist())


def _tags(done: Reversal, steps: list[Step]) -> Iterator[str]:
    world = done.replay.world
    wanted: dict[str, dict[str, set[int]]] = {"on": defaultdict(set), "off": defaultdict(set)}
    for step in steps:
        # Books that were meant to go are spoken of as a whole.
        whole = set(step.tagging.get("deleted" if done.is_redo else "created", ()))
        for action in ("add", "remove"):
            side = wanted["on" if (action == "add") == done.is_redo else "off"]
            for spelling, books in step.tags(action):
                side[identity(done.replay.final_name(spelling, step))] |= books - whole
        deleted = step.records.get("deleted_tags", ()) if done.is_redo else ()
        names = [done.draft.vocabulary.resolve(done.replay.final_name(spelling, step)) for spelling in deleted]
        for book, held in done.draft.load_books_tagged(names).items():
            for tag in held:
                wanted["off"][tag].add(book)
    for tag, books in wanted["off"].items():
        if still_on := {book for book in books - wanted["on"][tag] if tag in done.draft.tags_of(book)}:
            yield f"{text.quoted(done.draft.spelling(world.spelling(tag)))} stays on {_named(done, still_on)}"
    for tag, books in wanted["on"].items():
        if still_off := books - world.holders[tag]:
            yield f"{text.quoted(world.spelling(tag))} stays off {_named(done, still_off)}"


def _fields(done: Reversal, steps: list[Step]) -> Iterator[str]:
    kept = defaultdict(set)
    for step in steps:
        for book, changes in step.records.get("edited", ()):
            for name, values in changes.items():
                if done.replay.world.fields.get((book, name), values[done.is_redo]) != values[done.is_redo]:
                    kept[name].add(book)
    for name, books in kept.items():
        if (name := split_name(name)[0]) != "last_imported":
            yield f"the field “{name}” of {_named(done, books)} keeps another value"


def _links(done: Reversal, steps: list[Step]) -> Iterator[str]:
    world = done.replay.world
    for step in steps:
        for spellings in step.records.get("respelled", ()):
            if (spelling := world.spelling(identity(spellings[0]))) != spellings[done.is_redo]:
                yield f"the tag is spelled {text.quoted(spelling)}"
        for action in () if "respelled" in step.records else ("linked", "unlinked"):
            for recorded in step.links(action):
                pair = recorded.renamed(partial(done.replay.final_name, step=step))
                is_there = slot(pair) in world.links and world.links[slot(pair)].key == pair.key
                if is_there != ((action == "linked") == done.is_redo):
                    yield f"{pair.described} {'stays' if is_there else 'stays away'}"


def _later_names(done: Reversal, step: Step) -> Iterator[str]:
    for _, old, new in done.stretch.moves[done.change]:
        expected = new if done.is_redo else old
        if identity(name := done.replay.final_name(old, step)) != identity(expected):
            yield f"{text.quoted(expected)} is called {text.quoted(name)}"
    for new in dict.fromkeys(pair.target for pair in done.stretch.moves[done.change]):
        target = done.draft.vocabulary.resolve(new)
        had_books = not done.is_redo and done.draft.snapshot.books_tagged_directly([target])
        if had_books and not done.draft.has_books(target) and target not in done.draft.vocabulary.children:
            for pair in done.draft.vocabulary.pairs.values():
                if pair.kind != Kind.DISTINCT and pair.depends_on(target):
                    yield f"{pair.described} stays with {text.quoted(done.draft.spelling(new))}, which has no books"


def _named(done: Reversal, books: Collection[int]) -> str:
    if len(books) > 3:
        return text.counted(len(books), "book")
    titles = {book: record["title"] for book, record in done.lives.last_records(books).items()}
    titles |= {book: done.draft.deleted[book].record["title"] for book in books if book in done.draft.deleted}
    titles |= dict(Book.objects.filter(id__in=books).values_list("id", "title"))
    return text.quoted_names([titles[book] for book in sorted(titles)], "book")
