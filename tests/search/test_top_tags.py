from collections import Counter

import pytest

from library.index import keys, writes
from library.journal.reads import read
from library.query.tree import Tag
from library.search import facets
from library.search.matching import matching
from library.text.tags import TagCount
from tests.support.catalogue import add_numbered

BOOKS, PICKED, LIMIT = 400, 20, 5


def tags_of(book):
    """Large tags that few of the picked books have, and among the smaller ones a tag that most of them have."""
    large = [f"large {n}" for n in range(5) if book <= 6 + n or book >= 300]
    spread = [f"spread {n}" for n in range(31) if book > PICKED and (book + n) % 20 == 0]
    return [*large, *spread, *["picked"] * (book <= PICKED), *["Small"] * (book <= 15)]


@pytest.mark.parametrize("lost", [None, "spread 7", "small"])
def test_counting_tags_in_groups_misses_none(lost, redis, monkeypatch):
    monkeypatch.setattr(writes, "BITMAP_FROM_BOOKS", 4)
    monkeypatch.setattr(facets, "COST_PER_PACKED_BOOK", 100)
    add_numbered(BOOKS, tags_of)
    redis.delete(keys.LAYOUT["bitmap"] % lost)

    def top(snapshot):
        books = matching(snapshot, Tag("picked"))
        redis.config_resetstat()
        return facets.top_tags(snapshot, books, LIMIT)

    expected = Counter(tag for book in range(1, PICKED + 1) for tag in tags_of(book)).most_common(LIMIT)
    assert read(top) == [TagCount(*each) for each in expected]
    assert redis.info("commandstats")["cmdstat_bitcount"]["calls"] < 30, "Fewer counts than tags"
