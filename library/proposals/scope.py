"""Which books still need a genre or a topic, and which have been given or refused a tag.

Here the tags of Genre, Topic and the owner's proposed groups all count as a genre, and so does a form such as poetry.
An audience does not, and neither do fiction and non-fiction, which say too little.
"""

from functools import lru_cache

from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.origins import guessed, refused_books
from library.journal.vocabulary import Vocabulary, vocabulary_at
from library.query.tree import EVERYTHING, Query
from library.search.matching import matching
from library.text import starters


def without_confirmed_genre(snapshot: Snapshot, query: Query = EVERYTHING) -> BookSet:
    """The books of a search that have no genre or topic from a person or a file. They may have guesses."""
    return matching(snapshot, query) - _with_confirmed_genre(snapshot)


def without_genre(snapshot: Snapshot) -> BookSet:
    """The books that have no genre or topic at all, not even a guess."""
    return snapshot.all_books() - snapshot.books_including_nested(_genres_in_use(snapshot))


def tagged_without_guesses(snapshot: Snapshot, tags: set[str]) -> BookSet:
    """The books that have one of these identities other than as a guess. Include the tags nested under them."""
    guesses, highest = guessed(snapshot), snapshot.highest_book
    # A parent's books include those of a guess under it.
    in_doubt = tags & {*guesses, *vocabulary_at(snapshot).children} if tags & guesses.keys() else set()
    found = snapshot.books_including_nested(tags - in_doubt)
    for tag in in_doubt:
        found |= snapshot.books_tagged_directly([tag]) - BookSet.from_ids(list(guesses.get(tag, ())), highest)
    return found


def refused(snapshot: Snapshot, tag: str) -> BookSet:
    """The books that the tag of this identity was rejected for, or taken off by hand. Some may have been deleted."""
    return BookSet.from_ids(list(refused_books(snapshot, tag)), snapshot.highest_book)


def with_nested(vocabulary: Vocabulary, tags: set[str]) -> set[str]:
    """These identities, and those of all tags under them."""
    return tags | {tag for tag in vocabulary.parents if not tags.isdisjoint(vocabulary.ancestors(tag))}


@lru_cache(maxsize=4)
def _with_confirmed_genre(snapshot: Snapshot) -> BookSet:
    return tagged_without_guesses(snapshot, _genres_in_use(snapshot))


@lru_cache(maxsize=4)
def _genres_in_use(snapshot: Snapshot) -> set[str]:
    return set(snapshot.describe(_genres_and_topics(vocabulary_at(snapshot))))


@lru_cache(maxsize=1)
def _genres_and_topics(vocabulary: Vocabulary) -> set[str]:
    """Their identities, with those of the tags nested under them."""
    groups = {"genre", "topic", *(key for key, group in vocabulary.groups.items() if group.is_proposed)} - {"audience"}
    broad = (starters.by_identity()[name].spellings for name in ("fiction", "non-fiction"))
    too_broad = {vocabulary.resolve(spelling) for spellings in broad for spelling in spellings}
    tags = {tag for tag, group in vocabulary.group_of.items() if group in groups} - too_broad
    return with_nested(vocabulary, tags) - too_broad
