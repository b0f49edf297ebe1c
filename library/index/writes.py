"""Writes to Redis: `encode` turns a journal entry into the argument of apply.lua, and `apply` runs that script."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from library import text
from library.index.connection import run
from library.text import tags

# A tag gets a bitmap once it has this many books and this share of the book ids, and loses it under half of that.
BITMAP_FROM_BOOKS = 64
BITMAP_FROM_SHARE = 0.001
# The keys of an entry's tagging that change shared tags, and those that change a reader's own.
ACTIONS = ("add", "remove", "inherit", "disinherit")
OWN_ACTIONS = ("statuses", "add_private", "remove_private")


@lru_cache(maxsize=65_536)
def sort_label(identity: str) -> str:
    """A tag's member in the sorted lists of tags: "cafe", a NUL and "café". So Redis sorts it without its accents."""
    return f"{text.plain(identity)}\0{identity}"


def apply(previous_stamp: str, stamp: str, revision: int, entry: str) -> bool:
    """Applies one encoded entry. False means that Redis was not at the entry before, and nothing was changed."""
    return bool(run("apply", previous_stamp, stamp, revision, entry))


def encode(tagging: dict[str, Any], highest_book: int) -> str:
    """Gives an entry's tagging as the JSON that apply.lua takes."""
    places: dict[str, int] = {}  # of each identity, from 1 as in Lua
    spellings: list[str] = []
    # For each action, minus a tag's place and then its books: [-1, 7, 8, -2, 7]. A flat list decodes fastest.
    pairs: dict[str, list[int]] = {action: [] for action in ACTIONS}
    for action, flat in pairs.items():
        for spelling, books in tagging.get(action, ()):
            identity = tags.identity(spelling)
            if not (place := places.get(identity)):
                spellings.append(spelling)
                place = places[identity] = len(spellings)
            flat.append(-place)
            flat += books
    deleted = set(tagging.get("deleted", ()))
    created = set(tagging.get("created", ())) - deleted
    entry = {
        "identities": list(places),
        "spellings": spellings,
        "labels": list(map(sort_label, places)),
        **pairs,
        "books": sorted(book for book in created.union(*pairs.values()) - deleted if book > 0),
        # Ids that go straight to Redis are text: Lua's numbers are floats, which Redis is slow to turn back.
        "created": list(map(str, sorted(created))),
        "deleted": list(map(str, sorted(deleted))),
        "own": _own(tagging),
        "respell": [[tags.identity(spelling), spelling] for spelling in tagging.get("respell", ())],
        "bitmap_from": max(BITMAP_FROM_BOOKS, int(highest_book * BITMAP_FROM_SHARE)),
        "no_bitmap_under": BITMAP_FROM_BOOKS / 2,
    }
    return json.dumps(entry, ensure_ascii=False, separators=(",", ":"))


def own_changes(tagging: dict[str, Any]) -> Iterator[tuple[str, str, str, list[int]]]:
    """Gives an entry's changes to readers' own tags: "add" or "remove", the reader, the spelling and the books.

    A new status takes a book out of the other four, whichever it had.
    """
    for reader, new, books in tagging.get("statuses", ()):
        for status in tags.STATUSES:
            yield "add" if status == new else "remove", reader, status, books
    for action in ("remove", "add"):
        for reader, spelling, books in tagging.get(f"{action}_private", ()):
            yield action, reader, spelling, books


def _own(tagging: dict[str, Any]) -> list[dict[str, Any]]:
    changes: dict[tuple[str, str], dict[str, Any]] = {}
    for action, reader, spelling, books in own_changes(tagging):
        identity = tags.identity(spelling)
        change = changes.setdefault((reader, identity), {"reader": reader, "identity": identity})
        change.setdefault(action, []).extend(map(str, books))
        if action == "add":
            change["spelling"] = spelling
    return list(changes.values())
