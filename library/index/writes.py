"""Turns a journal entry into the argument of apply.lua."""

import json
from collections import defaultdict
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
    """False means that the index stood elsewhere, and nothing was changed."""
    by_tag: dict[str, dict[str, Any]] = {}
    by_book: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for action in ACTIONS:
        for spelling, books in tagging.get(action, ()):
            identity = tags.identity(spelling)
            if identity not in by_tag:
                by_tag[identity] = {"identity": identity, "spelling": spelling, "label": label(identity)}
            by_tag[identity][action] = _strings(books)
            for book in books:
                by_book[book][action].append(identity)
    untagged_new_books = set(tagging.get("created", ())) - by_book.keys()
    entry = {
        "tags": list(by_tag.values()),
        "books": [{"id": str(book), **by_book[book]} for book in [*by_book, *untagged_new_books]],
        "created": _strings(tagging.get("created", [])),
        "deleted": _strings(tagging.get("deleted", [])),
        "respell": [[tags.identity(spelling), spelling] for spelling in tagging.get("respell", ())],
        "bitmap_from": max(BITMAP_FROM_BOOKS, int(highest_book * BITMAP_FROM_SHARE)),
    }
    return bool(run("apply", previous_stamp, stamp, revision, json.dumps(entry, ensure_ascii=False)))


def _strings(books: list[int]) -> list[str]:
    """Lua's numbers are floats, which Redis is slow to turn back into text."""
    return list(map(str, books))
