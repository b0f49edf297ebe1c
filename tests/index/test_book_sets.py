from hypothesis import given
from hypothesis import strategies as st

from library.index.bookset import BookSet


@given(st.sets(st.integers(1, 300)), st.integers(0, 70))
def test_a_book_set_gives_its_ids_whole_in_part_and_one_by_one(ids, limit):
    books = BookSet.from_ids(list(ids), 300)
    assert books.ids.tolist() == [books.nth(place) for place in range(len(books))] == sorted(ids)
    assert books.first(limit).tolist() == sorted(ids)[:limit]
