"""Joins neighbouring entries into one Redis call, which saves about a fifth of a rebuild.

Most of apply.lua's work is done once for each tag, and the entries of one import share many tags.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from library import sql
from library.index.writes import ACTIONS, OWN_ACTIONS

# In books plus (book, tag) pairs, like an entry's size. It keeps one Redis call to about 10 ms.
JOINED_SIZE = 1700
# A tag that lost its last book and then gained one would be spelled anew, which a joined entry could not show.
_ONE_WAY = (
    {"created", "add", "inherit", "statuses", "add_private"},
    {"deleted", "remove", "disinherit", "statuses", "remove_private"},
)
_ENTRIES = """SELECT revision, stamp, change_id, first_book, last_book, CAST(tagging AS text) FROM library_entry
    WHERE revision > %s ORDER BY revision LIMIT %s"""


class Row(NamedTuple):
    """The columns of an entry that catching up reads."""

    revision: int
    stamp: str
    change: int
    first_book: int | None
    last_book: int | None
    tagging: dict[str, Any]


def joined_after(revision: int, count: int) -> Iterator[Row]:
    """Reads `count` entries after the revision, and joins neighbours. A joined row has its last entry's stamp."""
    run: list[Row] = []
    size = 0
    for *columns, tagging in sql.rows(_ENTRIES, [revision, count]):
        row = Row._make([*columns, json.loads(tagging)])
        size += (own_size := _size(row.tagging))
        if run and (size > JOINED_SIZE or not _follows(row, run)):
            yield _as_one(run)
            run, size = [], own_size
        run.append(row)
    if run:
        yield _as_one(run)


def _follows(row: Row, run: list[Row]) -> bool:
    """Whether the entry does the same kind of thing as the run, in the same change, to later books."""
    last, kinds = run[-1], set(row.tagging).union(*(each.tagging for each in run))
    is_later = row.first_book is not None and last.last_book is not None and row.first_book > last.last_book
    return row.change == last.change and is_later and any(kinds <= way for way in _ONE_WAY)


def _size(tagging: dict[str, Any]) -> int:
    pairs = sum(len(item[-1]) for kind in (*ACTIONS, *OWN_ACTIONS) for item in tagging.get(kind, ()))
    return pairs + (len(tagging.get("created", ())) + len(tagging.get("deleted", ())) or pairs)


def _as_one(run: list[Row]) -> Row:
    tagging: dict[str, list[Any]] = defaultdict(list)
    for row in run:
        for kind, items in row.tagging.items():
            tagging[kind] += items
    return run[-1]._replace(tagging=dict(tagging))
