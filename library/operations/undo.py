"""Undo reverts just what one change did, keeps later edits, and is itself a change."""

from django.db.models import Max, Min, Q

from library import sql, text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.effects import Effects
from library.journal.writing import Outcome, write
from library.models import Account, Book, Change, Entry
from library.operations.reversal import Reversal
from library.search.history import get_change

LEFT_ALONE = {
    "book": ("book that changed since", "books that changed since"),
    "tag": ("tag that changed since", "tags that changed since"),
    "field": ("field edited since", "fields edited since"),
    "link": ("alias, nesting or shelf that cannot be put back", "aliases, nestings or shelves that cannot be put back"),
    "later link": ("alias, nesting or shelf of the new name", "aliases, nestings or shelves of the new name"),
}
ADDED_AGAIN = ("newer copy of a restored book", "newer copies of restored books")


def undo(account: Account | None, change_id: int) -> Outcome[str]:
    """The result says what had to be left as it is, and is empty if nothing."""

    def plan(draft: Draft) -> str:
        change = get_change(change_id)
        draft.undoes = _last_redo(change)
        done = Effects.of(change.entries.order_by("revision"))
        start = change.entries.aggregate(first=Min("revision"))["first"]
        left = Reversal(draft, done, *_later_edits_and_merges(change, start, done.books())).run()
        verb, _, rest = change.summary.partition(": ")
        draft.summary = f"{'Redid' if verb == 'Undid' else 'Undid'}: {rest if change.undoes_id else change.summary}"
        parts = [text.counted(count, *LEFT_ALONE[what]) for what, count in left.items()]
        if copies := _added_again(draft.created, start):
            parts.append(text.counted(copies, *ADDED_AGAIN))
        return f"Left alone: {', '.join(parts)}." if parts else ""

    return write(account, plan, kind=Change.Kind.UNDO)


def _last_redo(change: Change) -> Change:
    """The change itself, unless it has been undone and redone."""
    undos = 0
    while later := Change.objects.filter(undoes=change).first():
        change, undos = later, undos + 1
    if undos % 2:
        raise InvalidInput("That change has been undone already.")
    return change


def _added_again(restored: set[int], since: int) -> int:
    """Both copies stay, as either may have tags or notes that the other lacks."""
    if not restored:
        return 0
    highest_then = Entry.objects.filter(revision__lt=since).aggregate(book=Max("last_book"))["book"]
    names = Book.objects.filter(id__in=sql.listed(restored)).values("name_key")
    return Book.objects.filter(id__gt=highest_then, name_key__in=names).count()


def _later_edits_and_merges(change: Change, start: int, books: set[int]) -> tuple[Effects, Effects]:
    """Leaves out changes that have been undone, with their undos: together they did nothing."""
    later = Entry.objects.filter(revision__gt=start).exclude(change=change)
    first_of_chain: dict[int | None, int] = {}
    standing: set[int] = set()
    for number, undoes in (
        Change.objects.filter(pk__in=later.values("change")).order_by("pk").values_list("pk", "undoes")
    ):
        first_of_chain[number] = first_of_chain.get(undoes, number)
        standing ^= {first_of_chain[number]}
    near_the_books = Q(first_book__lte=max(books, default=0), last_book__gte=min(books, default=0))
    entries = later.filter(near_the_books | Q(first_book=None), change__in=sql.listed(standing))
    merges = {"change__kind": Change.Kind.ORGANISING}
    return Effects.of(entries.exclude(**merges), only=books), Effects.of(entries.filter(**merges), only=books)
