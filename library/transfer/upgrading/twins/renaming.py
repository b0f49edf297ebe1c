"""Finds the names in journal entries and links, and replaces them."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from library.errors import InvalidInput
from library.index.writes import ACTIONS
from library.journal.vocabulary import Kind, Pair
from library.query.parser import parse
from library.transfer.upgrading.entries import Json

NewName = Callable[[str], str]


def links_in(records: Json) -> list[Pair]:
    return [Pair(*pair) for action in ("unlinked", "linked") for pair in records.get(action, ())]


def tags_in(tagging: Json, records: Json) -> Iterator[str]:
    """Every spelling of a tag in an entry, with a new one after the one that it replaces."""
    yield from (spelling for action in ACTIONS for spelling, _ in tagging.get(action, ()))
    yield from (name for pair in links_in(records) if pair.kind != Kind.SHELF for name in pair[1:])
    yield from (name for action in ("renamed", "respelled") for names in records.get(action, ()) for name in names)
    yield from records.get("deleted_tags", ())


def renamed_column(column: Json, tag: NewName, shelf: NewName) -> Json:
    """An entry's `tagging` or `records` with the new names."""
    new = dict(column)
    for key, items in column.items():
        if key in ACTIONS:
            new[key] = [[tag(spelling), books] for spelling, books in items]
        elif key in ("respell", "deleted_tags"):
            new[key] = list(map(tag, items))
        elif key in ("renamed", "respelled"):
            new[key] = [list(map(tag, names)) for names in items]
        elif key in ("linked", "unlinked"):
            new[key] = [list(renamed_link(Pair(*pair), tag, shelf)) for pair in items]
    return new


def renamed_link(pair: Pair, tag: NewName, shelf: NewName) -> Pair:
    if pair.kind != Kind.SHELF:
        return Pair(pair.kind, tag(pair.source), tag(pair.target))
    return Pair(pair.kind, shelf(pair.source), renamed_query(pair, tag))


def renamed_query(shelf: Pair, tag: NewName) -> str:
    """A shelf's query with the new names. It stays as it is if those would take it past a search's limits."""
    with suppress(InvalidInput):
        if parse(query := shelf.renamed(tag).target) != parse(shelf.target):
            return query
    return shelf.target
