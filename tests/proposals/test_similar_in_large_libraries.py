from functools import reduce
from operator import and_, or_
from unittest.mock import patch

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from library.index.bookset import BookSet
from library.journal.reads import read
from library.models.books import get_book
from library.proposals import similar
from library.search import sampling
from tests.support.catalogue import add


@given(st.lists(st.sets(st.integers(1, 40), min_size=1), min_size=1, max_size=5))
def test_few_books_are_scored_by_their_tags_and_those_with_every_tag_come_first(tagged):
    tagged.sort(key=len)
    with patch.multiple(similar, MOST_BY_TAGS=12, FEW_BOOKS=3):
        found = set(similar.worth_scoring([BookSet.from_ids(list(books), 40) for books in tagged]).tolist())
    with_any, with_all = reduce(or_, tagged), reduce(and_, tagged)
    assert found <= with_any and len(found) <= 12 + 3 * len(tagged)
    assert len(with_any) > 12 or found == with_any
    assert len(found & with_all) >= min(12, len(with_all))
    assert all(books <= found for books in tagged if len(books) <= 3)


@pytest.fixture
def large_library(catalogue, monkeypatch):
    """Twenty books, with limits that make that many. Only the first and the last are about whaling."""
    monkeypatch.setattr(sampling, "IDS_ALWAYS_SEARCHED", 4)
    monkeypatch.setattr(sampling, "BOOKS_OF_A_WORD", 4)
    monkeypatch.setattr(sampling, "MOST_BOOKS", 5)
    for number in range(1, 21):
        add(str(number), subjects=["Sea stories", *["Whaling stories"] * (number in (1, 20))])


def test_a_common_phrase_is_sampled_and_a_rare_one_is_found_whole(large_library):
    phrases = [("sea", "stories"), ("whaling", "stories"), ("stories", "whaling")]
    common, rare, absent = sampling.sample_each([(words, "subject") for words in phrases], 20)
    assert (len(common.books), common.total) == (5, 20)
    assert (sorted(rare.books), rare.total, absent.total) == ([1, 20], 2, 0)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite's index can stop part of the way.")
def test_a_phrase_of_common_words_is_not_sought_to_the_end(large_library):
    add("Late", subjects=["Stories, sea"])
    assert sampling.sample_each([(("stories", "sea"), "subject")], 21)[0].total == 0


def test_a_book_beyond_the_sample_has_similar_books_by_a_common_subject(large_library):
    found = read(lambda snapshot: similar.similar_books(snapshot, get_book(20)))
    assert [each.reason for each in found] == ["subject: Whaling stories", *["subject: Sea stories"] * 4]
