from django.db import connection
from django.test.utils import CaptureQueriesContext

from booktags.serving import threads, warming
from tests.support.catalogue import add


def test_after_warming_no_usual_page_reads_every_book(reader, monkeypatch):
    add("Dune", authors=["Frank Herbert"], year=1965)
    monkeypatch.setattr(threads.READING, "submit", lambda work: work())
    warming.start_loading_copies()
    with CaptureQueriesContext(connection) as queries:
        for sort in ("title", "author", "-year", "-added"):
            assert "Dune" in reader.get("/", {"sort": sort}).text
    of_books = [query["sql"] for query in queries if "FROM library_book" in query["sql"]]
    assert of_books
    assert [statement for statement in of_books if "WHERE id IN" not in statement] == []
