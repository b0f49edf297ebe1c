"""Works out the entries that merge renamed twins. A draft would need Redis and today's tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from library import sql
from library.journal.vocabulary import Kind, Pair, Vocabulary
from library.tags import STATUSES, identity
from library.transfer.upgrading.entries import Json
from library.transfer.upgrading.twins.renaming import renamed_query

BOOKS_PER_ENTRY = 100


class Merger:
    """Holds the links, and the books of each twin and each nested tag. Its methods give the fields of new entries."""

    def __init__(self, pairs: Iterable[Pair], holders: dict[str, set[int]]) -> None:
        self.vocabulary = Vocabulary(pairs)
        self._holders = defaultdict(set, holders)

    def merge(self, sources: list[str], target: str) -> list[Json]:
        before, tag = self.vocabulary, identity(target)
        is_nested = any(identity(name) in (*before.parents, *before.children) for name in (*sources, target))
        had = self._heirs() if is_nested else {}
        losing = {source: self._holders.pop(identity(source), set()) for source in sources}
        # Whoever gave a book a status's twin gets that status, even if someone else has it too.
        gaining = set[int]().union(*losing.values()) - (set() if tag in STATUSES else self._holders[tag])
        self._holders[tag] |= gaining
        aliases = [Pair(Kind.ALIAS, source, target) for source in sources]
        self._move_links(aliases)
        has = self._heirs() if is_nested else {}
        spellings = before.spellings | self.vocabulary.spellings
        pairs = {
            "add": {target: gaining},
            "remove": losing,
            "inherit": {spellings[tag]: books - had.get(tag, set()) for tag, books in has.items()},
            "disinherit": {spellings[tag]: books - has.get(tag, set()) for tag, books in had.items()},
        }
        # Undo knows a merge by the aliases that it makes, so those that were there already count as new.
        made = {pair.key for pair in aliases}
        old = {pair for key, pair in before.pairs.items() if key not in made}
        new = set(self.vocabulary.pairs.values())
        links = {"linked": sorted(new - old), "unlinked": sorted(old - new)}
        return [{"records": {action: each for action, each in links.items() if each}}, *_book_entries(pairs)]

    def unlink(self, pairs: list[Pair]) -> list[Json]:
        going = set(pairs)
        self.vocabulary = Vocabulary(pair for pair in self.vocabulary.pairs.values() if pair not in going)
        return [{"records": {"unlinked": pairs}}]

    def _move_links(self, aliases: list[Pair]) -> None:
        """Gives the twins' links to their tag, but for those that would tie it to itself."""
        new_name = Vocabulary(aliases).spelling
        kept, moved = [], []
        for pair in self.vocabulary.pairs.values():
            if pair.kind == Kind.SHELF:
                kept.append(pair._replace(target=renamed_query(pair, new_name)))
            elif (new := pair.renamed(new_name)) == pair:
                kept.append(pair)
            else:
                moved.append(new)
        self.vocabulary = Vocabulary([*kept, *aliases])
        for pair in moved:
            kind, source, target = pair.key
            is_circular = source == target or (kind == Kind.PARENT and source in self.vocabulary.ancestors(target))
            if not is_circular and pair.key not in self.vocabulary.pairs:
                self.vocabulary = Vocabulary([*self.vocabulary.pairs.values(), pair])

    def _heirs(self) -> dict[str, set[int]]:
        """The books that have each parent only through the tags nested under it."""
        heirs = defaultdict[str, set[int]](set)
        for tag in self.vocabulary.parents:
            for ancestor in self.vocabulary.ancestors(tag):
                heirs[ancestor] |= self._holders[tag]
        return {tag: heirs[tag] - self._holders[tag] for tag in sorted(heirs)}


def _book_entries(pairs: dict[str, dict[str, set[int]]]) -> Iterator[Json]:
    changed = {book for by_tag in pairs.values() for books in by_tag.values() for book in books}
    for batch in sql.batches(sorted(changed), BOOKS_PER_ENTRY):
        tagging = defaultdict(list)
        for action, by_tag in pairs.items():
            for spelling, books in by_tag.items():
                if ids := sorted(books.intersection(batch)):
                    tagging[action].append([spelling, ids])
        books_between_spaces = f" {' '.join(map(str, batch))} "
        yield {"first_book": batch[0], "last_book": batch[-1], "books": books_between_spaces, "tagging": tagging}
