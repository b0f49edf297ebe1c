"""Autocomplete for the search box: tags, groups, authors, series and books. The view is `complete`."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse, JsonResponse

from library import sql, text
from library.fields import SORTED_BY_WORDS
from library.fields.filing import without_article
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import Role
from library.query.tree import Exactly, InGroup, Tag, Words
from library.search.groups import books_in_group
from library.search.tag_lists import complete_tag, place_in
from library.search.words import MOST_REPEATS, as_prefix, sample_books
from library.text import phrases
from library.text.tags import PRIVATE, STATUS_LABELS, TagCount, unaccented
from library.web import addresses
from library.web.access import requires

FIELDS = ("author", "series", "title")
BOOKS_PER_LOOKUP = 60
LONGEST_TEXT = 200
Forms = tuple[phrases.Phrase, ...]
Completion = dict[str, str | int]
BOOKS, AUTHORS, SERIES, TAGS = 5, 3, 2, 4


class Candidate(NamedTuple):
    """A book that may match, with the columns that rank it."""

    id: int
    title: str
    authors: list[str]
    series: str
    title_key: bytes
    title_words: str
    author_words: str


class Matches(NamedTuple):
    """The books, authors and series that match the typed text, each with the best first."""

    books: list[Candidate]
    authors: list[str]
    series: list[str]


def find_matches(snapshot: Snapshot, typed: str, field: str = "") -> Matches:
    """Finds the names and titles in which each typed word starts a word. A book's authors count beside its title."""
    typed = text.one_line(typed[:LONGEST_TEXT].replace("*", " "))
    wanted = phrases.query_forms(typed)
    is_worth_asking = 0 < max(Counter(text.words(typed)).values(), default=0) <= MOST_REPEATS
    fields = [each for each in FIELDS if field in ("", each)] if is_worth_asking else []
    sample = _candidates({book for each in fields for book in _sample(snapshot, typed, each)})
    authors = (name for book in sample if _fits(wanted, book.author_words) for name in book.authors)
    return Matches(
        _best_books(wanted, sample) if "title" in fields else [],
        _best_names(typed, authors) if "author" in fields else [],
        _best_names(typed, (book.series for book in sample)) if "series" in fields else [],
    )


def _sample(snapshot: Snapshot, typed: str, field: str) -> set[int]:
    """Gives some books whose field has the text, has words that start with it, or starts with it."""
    books = set(sample_books(Words(typed, field), BOOKS_PER_LOOKUP))
    if len(books) < BOOKS_PER_LOOKUP and (prefix := as_prefix(snapshot, Words(typed, field))):
        books.update(sample_books(prefix, BOOKS_PER_LOOKUP))
    if not books and len(words := typed.split()) > 1:
        # The words may be apart, or one an author's and another a title's. Long words are rare.
        books.update(sample_books(Words(max(words[:-1], key=len), field), 3 * BOOKS_PER_LOOKUP))
        if prefix := as_prefix(snapshot, Words(words[-1], field)):
            books.update(sample_books(prefix, BOOKS_PER_LOOKUP))
    if sorted_by := SORTED_BY_WORDS.get(field):
        column, start = sorted_by.key_column, text.sort_key(without_article(typed))
        statement = f"SELECT id FROM library_book WHERE {column} >= %s AND {column} < %s ORDER BY {column} LIMIT %s"
        books.update(book for (book,) in sql.rows(statement, [start, start + b"\xff", BOOKS_PER_LOOKUP]))
    return books


def _candidates(ids: Iterable[int]) -> list[Candidate]:
    subquery, parameters = sql.subquery(ids)
    columns = "id, title, CAST(authors AS TEXT), series, title_key, title_words, author_words"
    rows = sql.rows(f"SELECT {columns} FROM library_book WHERE id IN ({subquery}) ORDER BY id", parameters)
    return [Candidate(book, title, json.loads(authors), *rest) for book, title, authors, *rest in rows]


def _best_books(wanted: Forms, sample: list[Candidate]) -> list[Candidate]:
    """Puts first the titles that start with the text, then those that have it, and the shorter before the longer."""
    start = " ".join(wanted[0])

    def rank(book: Candidate) -> tuple[bool, bool, int, int]:
        starts_with_it = book.title_words.startswith(start) or bytes(book.title_key).startswith(start.encode())
        return not starts_with_it, not _fits(wanted, book.title_words), len(book.title), book.id

    # Copies of one book would look alike, and crowd out the others.
    distinct = {(book.title_words, book.author_words): book for book in reversed(sample)}
    return sorted((book for words, book in distinct.items() if _fits(wanted, " ".join(words))), key=rank)


def _best_names(typed: str, names: Iterable[str]) -> list[str]:
    """Gives the names that fit, by `place_in` and then the most frequent first. Case makes no second name."""
    wanted = phrases.query_forms(typed)
    spellings: dict[str, str] = {}
    for name, _ in Counter(names).most_common():
        if _fits(wanted, phrases.index_forms(name)):
            spellings.setdefault(text.caseless(name), name)
    return sorted(spellings.values(), key=lambda name: place_in(name, typed))


def _fits(wanted: Forms, stored_words: str) -> bool:
    """Whether each word of the text, in one of its forms, starts a stored word."""
    spaced = f" {stored_words}"
    return any(all(f" {start}" in spaced for start in form) for form in wanted)


@requires(Role.READER)
def complete(request: HttpRequest) -> HttpResponse:
    """Answers the search box with its completions, as JSON.

    `name` is completed to books, authors and series, or only to `field` if that is given. Each `q` is an ending of the
    typed text; the first that matches any tags is completed to those.
    """
    name, field, endings = request.GET.get("name", ""), request.GET.get("field", ""), request.GET.getlist("q")[:3]

    def look(snapshot: Snapshot) -> list[Completion]:
        books, authors, series = find_matches(snapshot, name, field)
        has_names = bool(books or authors or series)
        tags = next(filter(None, (_tags_for(snapshot, typed, beside_names=has_names) for typed in endings)), [])
        groups = next(filter(None, (_groups_for(snapshot, typed) for typed in endings)), [])
        kinds = [
            [*map(_tag, tags), *groups],
            [_exactly("Authors", "author", each) for each in authors[: 10 if field else AUTHORS]],
            [_exactly("Series", "series", each) for each in series[: 10 if field else SERIES]],
            [_book(book.id, book.title, book.authors) for book in books[: 10 if field else BOOKS]],
        ]
        return [each for kind in sorted(filter(None, kinds), key=lambda kind: _rank(kind[0], name)) for each in kind]

    return JsonResponse({"offers": read(look)})


def _rank(best: Completion, typed: str) -> int:
    """Orders the kinds of completion by their best. A name has every typed word, while a tag may have only the last."""
    if "tag" in best:
        return place_in(str(best["tag"]).removeprefix(PRIVATE), typed)
    return min(1, *(place_in(form, typed) for form in (str(best["name"]), without_article(str(best["name"])))))


def _tags_for(snapshot: Snapshot, typed: str, *, beside_names: bool) -> list[TagCount]:
    """The tags that complete the text. Beside authors or titles only a few stay: “ste” is Stephen before Mystery."""
    found = complete_tag(snapshot, typed)
    if not beside_names:
        return found
    return found[:1] + [each for each in found[1:TAGS] if place_in(each.tag, typed) < 2]


def _groups_for(snapshot: Snapshot, typed: str) -> list[Completion]:
    """The groups in use whose names start with the text, with or without "group:", or all for the start of that."""
    start = unaccented(typed)
    return [
        {"group": "Groups", "tag": f"group:{name}", "count": books, "query": str(InGroup(name))}
        for name, *_ in vocabulary_at(snapshot).groups.values()
        if len(start) > 2 and (unaccented(name).startswith(start) or f"group:{unaccented(name)}".startswith(start))
        if (books := len(books_in_group(snapshot, name)))
    ]


def _tag(found: TagCount) -> Completion:
    tag, count = found
    name = f"Status: {STATUS_LABELS[tag]}" if tag in STATUS_LABELS else tag
    return {"group": "Tags", "tag": tag, "name": name, "count": count, "query": str(Tag(tag))}


def _exactly(group: str, field: str, value: str) -> Completion:
    return {"group": group, "name": value, "query": str(Exactly(field, value))}


def _book(book: int, title: str, authors: list[str]) -> Completion:
    address = addresses.book(book)
    return {"group": "Books", "name": title, "detail": text.author_names(authors[:3]), "address": address}
