"""Undo reverts just what one change did, keeps later edits, and is itself a change."""

from collections import Counter, defaultdict

from django.db.models import Min

from library import sql, tags, text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.effects import Effects
from library.journal.writing import Outcome, write
from library.models import Account, Book, Change, Entry
from library.operations.links import add_link
from library.search.history import get_change
from library.vocabulary import Kind

REASONS = {
    "book": "{} that changed since",
    "tag": "{} that changed since",
    "field": "{} edited since",
    "link": "{} that cannot be put back",
}
NOUNS = {"link": ("alias, nesting or shelf", "aliases, nestings or shelves")}


def undo(account: Account | None, change_id: int) -> Outcome[str]:
    """The result says what had to be left as it is, and is empty if nothing."""

    def plan(draft: Draft) -> str:
        change = get_change(change_id)
        draft.undoes = _last_redo(change)
        done = Effects.of(change.entries.order_by("revision"))
        left = _Reversal(draft, done, _later_effects(change, done.books())).run()
        verb, _, rest = change.summary.partition(": ")
        draft.summary = f"{'Redid' if verb == 'Undid' else 'Undid'}: {rest if change.undoes_id else change.summary}"
        parts = [REASONS[what].format(text.counted(n, *NOUNS.get(what, [what]))) for what, n in left.items()]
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


def _later_effects(change: Change, books: set[int]) -> Effects:
    """Leaves out changes that have been undone, with their undos: together they did nothing."""
    start = change.entries.aggregate(first=Min("revision"))["first"]
    later = Entry.objects.filter(revision__gt=start).exclude(change=change)
    standing: set[int] = set()
    for number, undoes in (
        Change.objects.filter(pk__in=later.values("change")).order_by("pk").values_list("pk", "undoes")
    ):
        standing ^= {undoes if undoes in standing else number}
    overlapping = later.filter(first_book__lte=max(books, default=0), last_book__gte=min(books, default=0))
    return Effects.of(overlapping.filter(change__in=sql.listed(standing)), only=books)


class _Reversal:
    def __init__(self, draft: Draft, done: Effects, later: Effects) -> None:
        self.draft, self.done, self.later = draft, done, later
        self.left = Counter[str]()

    def run(self) -> Counter[str]:
        # Aliases go first and come back last, so that tags return under their own names.
        present = self.draft.vocabulary.pairs
        self.left["link"] += sum(pair.key not in present for pair in self.done.linked)
        self.draft.relink(remove=self.done.linked)
        self._respell()
        existing = self._restore_and_delete_books()
        self._revert_fields(existing)
        self._revert_tags(existing)
        for pair in sorted(self.done.unlinked, key=lambda pair: pair.kind == Kind.ALIAS):
            try:
                add_link(self.draft, pair)
            except InvalidInput:
                self.left["link"] += 1
        return +self.left

    def _respell(self) -> None:
        for old, new in self.done.respelled:
            if self.draft.spelling(new) == new:
                self.draft.respell(new, old, with_links=False)
            else:
                self.left["tag"] += 1

    def _restore_and_delete_books(self) -> set[int]:
        """Returns the books whose fields and tags are still to be reverted."""
        done = self.done
        existing = set(self.draft.snapshot.all_books().ids.tolist()) & done.books()
        kept = done.created & existing & self.later.books()
        self.left["book"] += len(kept) + len(done.books() - existing - done.created - done.deleted.keys())
        self.draft.delete(sorted(done.created & existing - kept))
        restored = {book: values for book, values in done.deleted.items() if book not in existing}
        self.draft.restore(restored)
        return existing - done.created | restored.keys()

    def _revert_fields(self, books: set[int]) -> None:
        for batch in sql.batches(books & self.done.edited.keys(), 1000):
            for book in Book.objects.filter(id__in=sql.listed(batch)):
                now, changes, since = book.values(), self.done.edited[book.id], self.later.edited.get(book.id, {})
                old = {name: was for name, (was, new) in changes.items() if now[name] == new and name not in since}
                self.left["field"] += sum(name not in old and now[name] != was for name, (was, _) in changes.items())
                self.draft.edit(book, old)

    def _revert_tags(self, books: set[int]) -> None:
        draft = self.draft
        draft.load_tags(books)
        for book in sorted(books):
            since = set(map(tags.identity, [*self.later.added.get(book, ()), *self.later.removed.get(book, ())]))
            wanted: dict[bool, list[str]] = defaultdict(list)
            for goes_back_on, spellings in ((False, self.done.added), (True, self.done.removed)):
                for spelling in spellings.get(book, ()):
                    if tags.identity(spelling) not in since:
                        wanted[goes_back_on].append(spelling)
                    elif (draft.vocabulary.resolve(spelling) in draft.tags_of(book)) != goes_back_on:
                        self.left["tag"] += 1
            draft.retag(book, draft.name(wanted[True]), map(tags.identity, wanted[False]))
