"""Takes one change's effects back out of a draft, following tags that have been renamed or merged since."""

from collections import Counter

from library import sql
from library.journal.draft import Draft
from library.journal.effects import Effects
from library.models import Book
from library.operations.books import selected
from library.operations.link_reversal import LinkReversal, undone_renames
from library.tags import identity
from library.vocabulary import Kind


class Reversal:
    def __init__(self, draft: Draft, done: Effects, later_edits: Effects, later_merges: Effects) -> None:
        done.follow(undone_renames(draft, later_edits))
        self.draft, self.done, self.later, self.merges = draft, done, later_edits, later_merges
        self.now = draft.vocabulary_before
        # The change's own aliases may be gone by now, as when the new name has been deleted.
        self.new_names = {identity(pair.source): pair.target for pair in done.linked if pair.kind == Kind.ALIAS}
        self.left = Counter[str]()

    def run(self) -> Counter[str]:
        """Returns how many books, tags, fields and links had to be left as they are."""
        links = LinkReversal(self.draft, self.done, self.merges, self.left)
        links.take_out()
        self._respell()
        existing = self._restore_and_delete_books()
        self._revert_fields(existing)
        self.draft.load_tags(existing)
        for book in sorted(existing):
            self._revert_tags(book)
        links.put_back()
        return +self.left

    def _respell(self) -> None:
        for old, new in self.done.respelled:
            if self.draft.spelling(new) == new:
                self.draft.respell(new, old, with_links=False)
            else:
                self.left["tag"] += 1

    def _restore_and_delete_books(self) -> set[int]:
        """Returns the books whose fields and tags are still to be reverted."""
        done, touched = self.done, self.done.books()
        existing = set(selected(self.draft.snapshot, list(touched)).ids.tolist())
        kept = done.created & existing & self.later.books()
        self.left["book"] += len(kept) + len(touched - existing - done.created - done.deleted.keys())
        self.draft.delete(sorted(done.created & existing - kept))
        restored = {book: values for book, values in done.deleted.items() if book not in existing}
        self.draft.restore(restored)
        return existing - done.created | restored.keys()

    def _revert_fields(self, books: set[int]) -> None:
        for batch in sql.batches(books & self.done.edited.keys(), 1000):
            for book in Book.objects.filter(id__in=sql.listed(batch)):
                now, changes, since = book.values(), self.done.edited[book.id], self.later.edited.get(book.id, {})
                if "source_ids" in changes:
                    lost, gained = changes.pop("source_ids")
                    self.draft.identify({book.id: lost}, {book.id: gained})
                old = {name: was for name, (was, new) in changes.items() if now[name] == new and name not in since}
                self.left["field"] += sum(name not in old and now[name] != was for name, (was, _) in changes.items())
                self.draft.edit(book, old)

    def _revert_tags(self, book: int) -> None:
        resolve, held = self.now.resolve, self.draft.tags_of(book)
        added, removed = self.done.added.get(book, []), self.done.removed.get(book, [])
        since = set(map(resolve, [*self.later.added.get(book, ()), *self.later.removed.get(book, ())]))
        off = {tag for tag in map(resolve, added) if tag not in since and not self._has_other_origin(book, tag)}
        on = [old for old in removed if not since & {resolve(old), resolve(self.new_names.get(identity(old), old))}]
        still_on = set(map(resolve, added)).intersection(held) - off
        still_off = since.intersection(map(resolve, removed)).difference(held, map(resolve, added))
        self.left["tag"] += len(still_on) + len(still_off)
        self.draft.retag(book, self.draft.name(on), off)

    def _has_other_origin(self, book: int, tag: str) -> bool:
        """Whether a later merge made this tag out of one that the book has for another reason."""
        if book not in self.merges.removed:
            return False
        origins = Counter(map(identity, [tag, *self.merges.removed[book]]))
        origins -= Counter(map(identity, [*self.merges.added.get(book, ()), *self.done.added[book]]))
        return any(self.now.resolve(origin) == tag for origin in origins)
