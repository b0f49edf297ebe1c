"""Tags for what has been typed so far."""

from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.tags import TagCount


def complete_tag(snapshot: Snapshot, typed: str, limit: int = 10) -> list[TagCount]:
    """The most used tags that contain the text, after the tag of exactly that name or alias."""
    exact = snapshot.describe([vocabulary_at(snapshot).resolve(typed)]).values()
    _, containing = snapshot.list_tags("count", typed, 0, limit, count=False)
    return list(dict.fromkeys([*exact, *containing]))[:limit]
