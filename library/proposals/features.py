"""A book's features (author, series, publisher, subjects and words), normalised so that equal ones compare equal."""

from functools import lru_cache

from library import text
from library.text import phrases
from library.text.matching import Person

# How much it says of two books that they share all their features of a kind.
STRENGTHS = {
    "author": 2.0,
    "series": 1.0,
    "publisher": 0.7,
    "subjects": 4.0,
    "words": 6.0,
    "tags": 4.0,
    "embedding": 5.0,
}
MOST_DESCRIPTION_WORDS = 200


@lru_cache(maxsize=65_536)
def phrase(heading: str) -> str:
    """Reduces a subject or a tag to its words: "Fiction / Science-Fiction" becomes "fiction science fiction"."""
    return " ".join(text.words(heading)) or heading


def author_features(authors: list[str]) -> list[str]:
    """The first author alone, since the others are often translators. Word order and middle initials do not count."""
    person = Person.of(authors[0]) if authors else None
    return [" ".join([*sorted(person.short_name), person.generation, person.born]).strip()] if person else []


def word_features(stored_words: str) -> list[str]:
    words = phrases.as_written(stored_words)
    return words.split(" ", MOST_DESCRIPTION_WORDS)[:MOST_DESCRIPTION_WORDS] if words else []
