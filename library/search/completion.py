"""Tags for what has been typed so far."""

from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.tags import STATUSES, TagCount, identity


def complete_tag(snapshot: Snapshot, typed: str, limit: int = 10) -> list[TagCount]:
    """The most used tags that contain the text, after the tag of exactly that name or alias.

    The reader's statuses are offered even with no books, and early if the text starts one of their words.
    """
    exact = snapshot.describe([vocabulary_at(snapshot).resolve(typed)]).values()
    _, containing = snapshot.list_tags("count", typed, 0, limit, count=False)
    wanted = identity(typed)
    has_any = snapshot.reader and any(wanted in status for status in STATUSES)
    statuses = [status for status in snapshot.count_statuses() if wanted in status.tag] if has_any else []
    early = sorted((each for each in statuses if f"-{wanted}" in f"-{each.tag}"), key=lambda each: each.tag != wanted)
    return list(dict.fromkeys([*exact, *early, *containing, *statuses]))[:limit]
