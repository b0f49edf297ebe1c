"""Turns a journal entry into the argument of apply.lua."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from library import tags, text
from library.index.connection import run

# A tag gets a bitmap once it has this many books and this share of the book ids.
BITMAP_FROM_BOOKS = 64
BITMAP_FROM_SHARE = 0.001
ACTIONS = ("add", "remove", "inherit", "disinherit")


def label(identity: str) -> str:
    return f"{text.plain(identity)}\0{identity}"


def apply(previous_stamp: str, stamp: str, revision: int, tagging: dict[str, Any], highest_book: int) -> bool:
    """Applies one entry. False means that the index stood elsewhere, and nothing was changed."""
    named: list[dict[str, str]] = []
    places: dict[str, int] = {}  # in `named`, from 1 as in Lua
    by_book: dict[int, dict[str, Any]] = defaultdict(lambda: defaultdict(list))
    for action in ACTIONS:
        for spelling, books in tagging.get(action, ()):
            identity = tags.identity(spelling)
            if identity not in places:
                named.append({"identity": identity, "spelling": spelling, "label": label(identity)})
                places[identity] = len(named)
            for book in books:
                by_book[book][action].append(places[identity])
    for event in ("created", "deleted"):
        for book in tagging.get(event, ()):
            by_book[book][event] = True
    entry = {
        "tags": named,
        # Ids go as text: Lua's numbers are floats, which Redis is slow to turn back.
        "books": [{"id": str(book), **by_book[book]} for book in sorted(by_book)],
        "statuses": _statuses(tagging.get("statuses", ())),
        "respell": [[tags.identity(spelling), spelling] for spelling in tagging.get("respell", ())],
        "bitmap_from": max(BITMAP_FROM_BOOKS, int(highest_book * BITMAP_FROM_SHARE)),
    }
    return bool(run("apply", previous_stamp, stamp, revision, json.dumps(entry, ensure_ascii=False)))


def _statuses(changes: Iterable[tuple[str, str, list[int]]]) -> list[dict[str, Any]]:
    """Puts each book into its reader's new status and takes it out of the other four, whichever it had."""
    sets: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for reader, new, books in changes:
        for status in tags.STATUSES:
            sets[f"{reader}:{status}"]["add" if status == new else "remove"] += map(str, books)
    return [{"name": name, **change} for name, change in sets.items()]
