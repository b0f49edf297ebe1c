"""Nests the tags that a file gives as paths, such as Calibre's Fiction.Fantasy."""

from itertools import pairwise

from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair
from library.operations.tags import nest_where_possible
from library.text import tags


def nest_new_tags(draft: Draft, adding: list[str], paths: dict[str, list[str]]) -> list[str]:
    """Nests the tags that a book is about to get by their paths, broadest first. Gives the identities to add.

    A tag that is here already stays where it is, since Spain.History does not make every History book one about Spain.
    The book then gets its parent too.
    """
    wanted = (path for tag, path in paths.items() if draft.vocabulary.resolve(tag) in adding)
    parents = [parent for path in wanted for parent in _nest_along(draft, path)]
    return list(dict.fromkeys([*adding, *draft.resolve_tags(parents)]))


def _nest_along(draft: Draft, path: list[str]) -> list[str]:
    """Nests each new tag under the one before it, and returns the parents of those that stay where they are."""
    vocabulary, needed = draft.vocabulary, []
    path = [tag for tag in path if not vocabulary.is_blocked(tag) and vocabulary.resolve(tag) not in tags.STATUSES]
    for parent, child in pairwise(path):
        above, below = draft.resolve_tags([parent, child])
        if above == below or above in draft.vocabulary.ancestors(below):
            continue
        if draft.is_a_tag(below) or nest_where_possible(draft, [Pair(Kind.PARENT, child, parent)]):
            needed.append(parent)
    return needed
