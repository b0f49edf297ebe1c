"""Works out the journal entries that merge renamed twins."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from library.migrations._version_1.links import ALIAS, PARENT, SHELF, Links, Pair
from library.migrations._version_1.tables import Json, batches
from library.migrations._version_1.tags import STATUSES, identity

BOOKS_PER_ENTRY = 100


class Merger:
    """Holds the links, and the books of each twin and each nested tag. Its methods give the fields of new entries."""

    def __init__(self, pairs: Iterable[Pair], tagged: dict[str, set[int]]) -> None:
        self.links = Links(pairs)
        self._tagged = defaultdict(set, tagged)

    def merge(self, sources: list[str], target: str) -> list[Json]:
        before, tag = self.links, identity(target)
        is_nested = any(identity(name) in before.nested for name in (*sources, target))
        had = self._inheriting() if is_nested else {}
        losing = {source: self._tagged.pop(identity(source), set()) for source in sources}
        # Whoever gave a book a status's twin gets that status, even if someone else has it too.
        gaining = set[int]().union(*losing.values()) - (set() if tag in STATUSES else self._tagged[tag])
        self._tagged[tag] |= gaining
        aliases = [Pair(ALIAS, source, target) for source in sources]
        self._move_links(aliases)
        has = self._inheriting() if is_nested else {}
        spellings = before.spellings | self.links.spellings
        pairs = {
            "add": {target: gaining},
            "remove": losing,
            "inherit": {spellings[tag]: books - had.get(tag, set()) for tag, books in has.items()},
            "disinherit": {spellings[tag]: books - has.get(tag, set()) for tag, books in had.items()},
        }
        # Undo knows a merge by the aliases that it makes, so those that were there already count as new.
        made = {pair.key for pair in aliases}
        old = {pair for key, pair in before.pairs.items() if key not in made}
        new = set(self.links.pairs.values())
        records = {"linked": sorted(new - old), "unlinked": sorted(old - new)}
        return [{"records": {action: each for action, each in records.items() if each}}, *_book_entries(pairs)]

    def unlink(self, pairs: list[Pair]) -> list[Json]:
        going = set(pairs)
        self.links = Links(pair for pair in self.links.pairs.values() if pair not in going)
        return [{"records": {"unlinked": pairs}}]

    def _move_links(self, aliases: list[Pair]) -> None:
        """Gives the twins' links to their tag, but for those that would tie it to itself."""
        new_name = Links(aliases).spelling
        kept, moved = [], []
        for pair in self.links.pairs.values():
            if pair.kind == SHELF:
                kept.append(pair.renamed(new_name))
            elif (new := pair.renamed(new_name)) == pair:
                kept.append(pair)
            else:
                moved.append(new)
        self.links = Links([*kept, *aliases])
        for pair in moved:
            kind, source, target = pair.key
            is_circular = source == target or (kind == PARENT and source in self.links.ancestors(target))
            if not is_circular and pair.key not in self.links.pairs:
                self.links = Links([*self.links.pairs.values(), pair])

    def _inheriting(self) -> dict[str, set[int]]:
        """The books that have each parent only through the tags nested under it."""
        inheriting = defaultdict[str, set[int]](set)
        for tag in self.links.parents:
            for ancestor in self.links.ancestors(tag):
                inheriting[ancestor] |= self._tagged[tag]
        return {tag: inheriting[tag] - self._tagged[tag] for tag in sorted(inheriting)}


def _book_entries(pairs: dict[str, dict[str, set[int]]]) -> Iterator[Json]:
    changed = {book for by_tag in pairs.values() for books in by_tag.values() for book in books}
    for batch in batches(sorted(changed), BOOKS_PER_ENTRY):
        tagging = defaultdict(list)
        for action, by_tag in pairs.items():
            for spelling, books in by_tag.items():
                if ids := sorted(books.intersection(batch)):
                    tagging[action].append([spelling, ids])
        books_between_spaces = f" {' '.join(map(str, batch))} "
        yield {"first_book": batch[0], "last_book": batch[-1], "books": books_between_spaces, "tagging": tagging}
