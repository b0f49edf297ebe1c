from library.operations.books import add_book
from tests.support.catalogue import link, listed_titles


def test_a_series_is_listed_from_its_oldest_book(catalogue, reader):
    for title, year in (("Mort", 1987), ("Eric", 1990), ("The Colour of Magic", 1983)):
        add_book(None, {"title": title, "year": year, "series": "Discworld"}, [])
    series = reader.get(link(reader.get("/books/1/"), "Discworld"))
    assert listed_titles(series) == ["The Colour of Magic", "Mort", "Eric"]
