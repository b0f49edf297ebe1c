from django.db import connection
from django.test.utils import CaptureQueriesContext

from booktags.serving import threads, warming
from library.operations.readings import set_status
from tests.support.catalogue import add


def test_after_warming_no_usual_page_reads_every_book(reader, monkeypatch):
    dune = add("Dune", authors=["Frank Herbert"], year=1965, series="Dune", series_number=1)
    set_status(reader.account, dune, "read")
    monkeypatch.setattr(threads.READING, "submit", lambda work: work())
    warming.start_loading_copies()
    with CaptureQueriesContext(connection) as queries:
        for sort in ("title", "author", "-year", "-added"):
            assert "Dune" in reader.get("/", {"sort": sort}).text
    of_books = [query["sql"] for query in queries if "FROM library_book" in query["sql"]]
    assert of_books
    assert [statement for statement in of_books if "WHERE id IN" not in statement] == []
