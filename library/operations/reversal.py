"""Takes one change's effects back out of a draft, following tags that have been renamed or merged since."""

from collections import Counter, defaultdict
from contextlib import suppress

from library import sql
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.effects import Effects
from library.models import Book
from library.operations.books import selected
from library.operations.links import add_link, move_links
from library.query import tree
from library.query.parser import parse
from library.tags import identity
from library.vocabulary import Kind, Pair


class Reversal:
    def __init__(self, draft: Draft, done: Effects, later_edits: Effects, later_merges: Effects) -> None:
        self.draft, self.done, self.later, self.merges = draft, done, later_edits, later_merges
        self.now = draft.vocabulary_before
        self.left = Counter[str]()

    def run(self) -> Counter[str]:
        """Returns how many books, tags, fields and links had to be left as they are."""
        # Aliases go first and come back last, so that tags return under their own names.
        linked = [self._as_it_is_now(pair) for pair in self.done.linked]
        removed_since = {pair.key for pair in linked} - self.now.pairs.keys()
        self.draft.relink(remove=linked)
        self._respell()
        existing = self._restore_and_delete_books()
        self._revert_fields(existing)
        self.draft.load_tags(existing)
        for book in sorted(existing):
            self._revert_tags(book)
        for pair in sorted(self.done.unlinked, key=lambda pair: pair.kind == Kind.ALIAS):
            try:
                # A merge moves links. One that was removed in its new place does not return to the old.
                if self._as_it_is_now(pair).key not in removed_since:
                    add_link(self.draft, pair)
            except InvalidInput:
                self.left["link"] += 1
        self._take_back_later_links([pair for pair in linked if pair.kind == Kind.ALIAS])
        return +self.left

    def _take_back_later_links(self, aliases: list[Pair]) -> None:
        """Links made since under a new name go back with its books, if the name then has nothing else."""
        merged = {identity(spelling) for spellings in self.done.removed.values() for spelling in spellings}
        old_names = defaultdict(list)
        for alias in aliases:
            if identity(alias.source) in merged:
                old_names[identity(alias.target)].append(alias.source)
        made_since = {self._as_it_is_now(pair).key for pair in self.merges.linked} if old_names else set()
        for tag, (old_name, *other_names) in old_names.items():
            before = self.draft.vocabulary
            links = {pair.key for pair in before.pairs.values() if pair.mentions(tag) or _searches_for(pair, tag)}
            if not links & made_since:
                continue
            with suppress(InvalidInput):
                if links <= made_since and not other_names and not self.draft.has_books(tag):
                    move_links(self.draft, {tag}, old_name)
                    continue
            self.draft.vocabulary = before
            self.left["later link"] += len(links & made_since)

    def _as_it_is_now(self, pair: Pair) -> Pair:
        if pair.kind == Kind.SHELF:
            shelf = self.now.shelves.get(identity(pair.source))
            wanted, found = (str(self.now.respelled(parse(each.target))) for each in (pair, shelf or pair))
            return shelf if shelf and identity(wanted) == identity(found) else pair._replace(target=wanted)
        source = pair.source if pair.kind == Kind.ALIAS else self.now.spelling(pair.source)
        return Pair(pair.kind, source, self.now.spelling(pair.target))

    def _respell(self) -> None:
        for old, new in self.done.respelled:
            if self.draft.spelling(new) == new:
                self.draft.respell(new, old, with_links=False)
            else:
                self.left["tag"] += 1

    def _restore_and_delete_books(self) -> set[int]:
        """Returns the books whose fields and tags are still to be reverted."""
        done = self.done
        existing = set(selected(self.draft.snapshot, list(done.books())).ids.tolist())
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
        on = [spelling for spelling in removed if resolve(spelling) not in since]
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


def _searches_for(pair: Pair, tag: str) -> bool:
    terms = tree.terms(parse(pair.target)) if pair.kind == Kind.SHELF else ()
    return any(isinstance(term, tree.Tag) and identity(term.name) == tag for term in terms)
