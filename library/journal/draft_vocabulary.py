"""The links in a draft: aliases, nesting and the rest, as an operation changes them."""

from collections import Counter
from collections.abc import Iterable

from library.journal.vocabulary import Kind, Pair, Vocabulary
from library.text.tags import identity


class DraftVocabulary(Vocabulary):
    """A vocabulary that can be changed. Adding or removing a link costs the same however many there are."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        super().__init__(())
        self.aliases, self.parents, self.children, self.spellings = {}, {}, {}, {}
        self._uses: Counter[str] = Counter()  # how many links keep each tag in `spellings`
        # These are updated link by link. Any other cached property is dropped at each change.
        self._kept_current = {*vars(self), "_kept_current"}
        self.change(add=pairs)

    def change(self, add: Iterable[Pair] = (), remove: Iterable[Pair] = ()) -> None:
        for pair in remove:
            self._remove(pair)
        for pair in add:
            self._remove(pair)
            self._add(pair)
        for cached in vars(self).keys() - self._kept_current:
            delattr(self, cached)

    def _add(self, pair: Pair) -> None:
        kind, source, target = key = pair.key
        self.pairs[key] = pair
        if kind == Kind.ALIAS:
            self.aliases[source] = pair
        elif kind == Kind.PARENT:
            self.parents.setdefault(source, set()).add(target)
            self.children.setdefault(target, set()).add(source)
            self._ancestors.clear()
        for name in _spelled_by(pair):
            self.spellings[identity(name)] = name
            self._uses[identity(name)] += 1

    def _remove(self, pair: Pair) -> None:
        kind, source, target = key = pair.key
        if not self.pairs.pop(key, None):
            return
        if kind == Kind.ALIAS:
            self.aliases.pop(source, None)
        elif kind == Kind.PARENT:
            for edges, start, end in ((self.parents, source, target), (self.children, target, source)):
                edges[start].remove(end)
                if not edges[start]:
                    del edges[start]
            self._ancestors.clear()
        for tag in map(identity, _spelled_by(pair)):
            self._uses[tag] -= 1
            if not self._uses[tag]:
                del self.spellings[tag]


def _spelled_by(pair: Pair) -> tuple[str, ...]:
    """The names that a link makes tags of, even if they have no books."""
    return pair[1:] if pair.kind == Kind.PARENT else (pair.target,) if pair.kind == Kind.ALIAS else ()
