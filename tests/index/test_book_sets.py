from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from library.index.bookset import BookSet
from library.proposals.similar import best_books


@given(st.lists(st.tuples(st.sets(st.integers(1, 150)), st.integers(1, 7)), max_size=8), st.integers(1, 30))
def test_the_best_books_are_those_with_the_highest_totals(sets, limit):
    totals = Counter(book for books, weight in sets for book in list(books) * weight)
    best = best_books([(BookSet.from_ids(list(books), 150), weight) for books, weight in sets], limit, without=0)
    assert sorted((totals[book] for book in set(best.tolist())), reverse=True) == [
        n for _, n in totals.most_common(limit)
    ]


@given(st.sets(st.integers(1, 300)), st.integers(0, 70))
def test_a_book_set_gives_its_ids_whole_in_part_and_one_by_one(ids, limit):
    books = BookSet.from_ids(list(ids), 300)
    assert books.ids.tolist() == [books.nth(place) for place in range(len(books))] == sorted(ids)
    assert books.first(limit).tolist() == sorted(ids)[:limit]
