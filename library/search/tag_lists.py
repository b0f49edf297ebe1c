"""The lists of the tags page: tags, aliases and blocked names that contain a text."""

from collections.abc import Mapping

from rapidfuzz import process
from rapidfuzz.distance import OSA

from library import text
from library.index.snapshot import Snapshot
from library.journal.vocabulary import Pair, vocabulary_at
from library.text.tags import PRIVATE, STATUSES, TagCount, as_own, identity, unaccented


def tags_containing(snapshot: Snapshot, typed: str) -> list[TagCount]:
    """All pages of a tag search, the most used first."""
    if not unaccented(typed):
        return snapshot.all_tags()
    return snapshot.list_tags("count", typed, 0, snapshot.count_tags()[0])[1]


def private_tags_containing(snapshot: Snapshot, typed: str) -> list[TagCount]:
    """The reader's private tags whose names contain the text, with or without "my:" before it."""
    needle = unaccented(typed).removeprefix(PRIVATE)
    return [each for each in snapshot.private_tags() if needle in unaccented(each.tag).removeprefix(PRIVATE)]


def used_once(snapshot: Snapshot, offset: int, limit: int) -> tuple[int, list[TagCount]]:
    """How many tags have one book, and one page of them."""
    every, count = snapshot.count_tags()
    return count, snapshot.list_tags("count", "", every - count + offset, limit)[1]


def aliases_containing(snapshot: Snapshot, typed: str) -> list[Pair]:
    return _containing(vocabulary_at(snapshot).aliases, typed)


def blocked_containing(snapshot: Snapshot, typed: str) -> list[str]:
    return [pair.source for pair in _containing(vocabulary_at(snapshot).blocked, typed)]


def tags_spelled_like(snapshot: Snapshot, typed: str) -> list[str]:
    """Up to three tags that the text may be a typing mistake for, the nearest first."""
    names = [tag.tag for tag in snapshot.all_tags()]
    typos = 1 if len(typed) < 8 else 2
    near = process.extract(typed, names, scorer=OSA.distance, processor=identity, score_cutoff=typos, limit=3)
    return [name for name, _, _ in near]


def _containing(links: Mapping[str, Pair], typed: str) -> list[Pair]:
    """The links whose name contains the text, in alphabetical order after the one of exactly that name."""
    needle = unaccented(typed)
    found = [name for name in links if not needle or needle in text.plain(name)]
    return [links[name] for name in sorted(found, key=lambda name: (name != needle, name))]


def complete_own_tag(snapshot: Snapshot, typed: str, limit: int = 10) -> list[TagCount]:
    """Like `complete_tag`, with only the reader's statuses and private tags."""
    exact = snapshot.describe([identity(as_own(typed))]).values()
    statuses = [status for status in snapshot.count_statuses() if identity(typed) in status.tag]
    return list(dict.fromkeys([*exact, *statuses, *private_tags_containing(snapshot, typed)]))[:limit]


def complete_tag(snapshot: Snapshot, typed: str, limit: int = 10) -> list[TagCount]:
    """The tags that contain the text: that of exactly that name or alias, then by `place_in`, then the most used.

    The reader's statuses are offered even with no books. They and some private tags come before shared tags.
    """
    exact = snapshot.describe([vocabulary_at(snapshot).resolve(typed)]).values()
    _, containing = snapshot.list_tags("count", typed, 0, limit, count=False)
    if len(containing) == limit:  # Rarer tags may start with it.
        containing += snapshot.tags_starting(typed, limit)
    wanted = identity(typed)
    has_any = snapshot.reader and any(wanted in status for status in STATUSES)
    statuses = [status for status in snapshot.count_statuses() if wanted in status.tag] if has_any else []
    early = sorted((each for each in statuses if f"-{wanted}" in f"-{each.tag}"), key=lambda each: each.tag != wanted)
    private = private_tags_containing(snapshot, typed)
    found = [*early, *private[: limit // 3], *containing, *private, *statuses]
    found.sort(key=lambda each: place_in(each.tag.removeprefix(PRIVATE), typed.removeprefix(PRIVATE)))
    return list(dict.fromkeys([*exact, *found]))[:limit]


def place_in(name: str, typed: str) -> int:
    """Orders completions: 0 if the name starts with the text, 1 if a later word of it does, and otherwise 2."""
    start, words = (" ".join(["", *text.words(each)]) for each in (typed, name))
    return 0 if words.startswith(start) else 1 if start in words else 2
