import pytest

from library import sql
from library.models import Book
from tests.support.catalogue import add_numbered


@pytest.mark.parametrize("ids", [[], [2], [1, 2, 3]])
def test_any_of_splits_the_rows_in_two_even_without_items(catalogue, ids):
    add_numbered(3)
    books = Book.objects.order_by("id").values_list("id", flat=True)
    assert list(books.filter(id__in=sql.any_of(iter(ids)))) == ids
    assert list(books.exclude(id__in=sql.any_of(iter(ids)))) == [book for book in (1, 2, 3) if book not in ids]
