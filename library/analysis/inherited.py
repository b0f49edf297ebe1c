"""Why removing a tag from books may not take them out of its search."""

from collections.abc import Sequence
from typing import NamedTuple

from library import text
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at

MOST_NAMED = 3


class Inherited(NamedTuple):
    tag: str
    books: int
    through: str  # some of the nested tags, in words


def still_inherited(snapshot: Snapshot, books: BookSet, removed: Sequence[str]) -> list[Inherited]:
    """The removed tags that some of the books would keep, through nested tags that are not being removed."""
    vocabulary = vocabulary_at(snapshot)
    going = {vocabulary.resolve(name) for name in removed}
    found = []
    for tag in sorted(going & vocabulary.children.keys()):
        under = {each for each in vocabulary.parents if tag in vocabulary.ancestors(each)} - going
        if under and (keeping := books & snapshot.books_including_nested(under)):
            # A book can be under one of those only through a tag that is going, so its own tags decide.
            held = snapshot.identities_on(keeping.ids.tolist()).values()
            causes = [each for own in held if (each := under.intersection(own))]
            if names := [vocabulary.spellings[each] for each in sorted(set().union(*causes))]:
                through = text.quoted_names(names[:MOST_NAMED], "tag")
                if len(names) > MOST_NAMED:
                    through += f" and {text.counted(len(names) - MOST_NAMED, 'other tag')}"
                found.append(Inherited(vocabulary.spellings[tag], len(causes), through))
    return found
