from library.operations.books import add_book
from library.web.tokens import create_token
from tests.support.catalogue import add, link, listed_titles


def test_a_series_without_numbers_is_listed_from_its_oldest_book(catalogue, reader):
    for title, year in (("Mort", 1987), ("Eric", 1990), ("The Colour of Magic", 1983)):
        add_book(None, {"title": title, "year": year, "series": "Discworld"}, [])
    series = reader.get(link(reader.get("/books/1/"), "Discworld"))
    assert listed_titles(series) == ["The Colour of Magic", "Mort", "Eric"]


def test_a_series_is_listed_by_number_unless_another_sort_is_chosen(reader):
    for title, number, year in (("A", 10, 1950), ("B", None, 1940), ("C", 2, 1960), ("D", 0, 1990), ("E", 2.5, None)):
        add(title, series="Narnia", series_number=number, year=year)
    token = {"Authorization": f"Bearer {create_token(reader.account, 'test')}"}
    in_order = ["D", "C", "E", "A", "B"]
    for start in ("/books/1/", "/?sort=-year"):
        assert listed_titles(reader.get(link(reader.get(start), ">Narnia<"))) == in_order
    for parameters, expected in (
        ({"q": "series:narnia"}, in_order),
        ({"sort": "series_number"}, in_order),
        ({"sort": "-series_number"}, ["A", "E", "C", "D", "B"]),
        ({"q": "series:narnia", "sort": "title"}, sorted(in_order)),
        ({"q": "series:narnia OR dune"}, sorted(in_order)),
    ):
        assert listed_titles(reader.get("/", parameters)) == expected
        answer = reader.get("/api/books", parameters, headers=token).json()
        assert [book["title"] for book in answer["items"]] == expected
