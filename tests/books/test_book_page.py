import re

import pytest

from library.operations.books import delete_books, edit_book
from tests.support.catalogue import add, link


def volumes(page):
    """The titles under "In this series", with a star before the page's own book."""
    section = re.search(r'<section id="series".*?</section>', page.text, re.DOTALL)[0]
    found = re.findall(r'<li (aria-current)?.*?data-title="([^"]*)"', section, re.DOTALL)
    return " ".join("*" * bool(current) + title for current, title in found)


def test_a_short_series_is_shown_whole_by_number_and_then_by_year(reader):
    add("Ten", series="Saga", series_number=10)
    add("Late", series="Saga", year=2001)
    add("Two", "read", series="SAGA", series_number=2)
    add("Early", series="Saga", year=1999)
    alone = add("Other", series="Saga of Others", series_number=1)
    assert volumes(reader.get("/books/1/")) == "Two *Ten Early Late"
    assert volumes(reader.get(f"/books/{alone}/")) == ""


def test_a_series_loses_the_books_that_are_deleted_or_moved(reader):
    for title in "ABCD":
        add(title, series="Saga")
    assert volumes(reader.get("/books/1/")) == "*A B C D"
    delete_books(None, [2])
    edit_book(None, 3, {"series": "Epic"})
    assert volumes(reader.get("/books/1/")) == "*A D"


@pytest.mark.parametrize(("book", "shown"), [(1, "*1 2 3 4 5 6 7"), (6, "3 4 5 *6 7 8 9"), (10, "4 5 6 7 8 9 *10")])
def test_a_long_series_is_shown_around_the_book(reader, book, shown):
    for number in range(1, 11):
        add(str(number), series="Saga", series_number=number)
    page = reader.get(f"/books/{book}/")
    assert volumes(page) == shown
    assert link(page, "All 10 books") == "/?q=series:%3D%22Saga%22"


@pytest.mark.parametrize(
    ("ending", "number", "stays"),
    [
        (" (Saga, #4)", 4, False),
        (" (Saga #4.5)", 4.5, False),
        (" (Saga Book 4)", 4, False),
        (" (Saga)", None, False),
        (" (Saga #4)", None, True),
        (" (Saga #1-5)", 1, True),
        (" (Saga of Others #4)", 4, True),
        (" (Saga, #4; Death, #1)", 4, True),
    ],
)
def test_a_title_drops_an_ending_that_only_repeats_the_series_beside_it(reader, ending, number, stays):
    add(f"Mort{ending}", "sf", series="Saga", series_number=number)
    add("Eric", series="Saga")
    add("Dune", "sf")
    title = "Mort" + ending * stays
    assert f'dir="auto">{title}</h1>' in reader.get("/books/1/").text
    assert re.search(rf'/books/1/">(<b>.*</b> )?{re.escape(title)}</a>', reader.get("/books/2/").text)
    assert re.search(rf">{re.escape(title)}</a>\s*<p[^>]*>Saga", reader.get("/books/3/").text)


def test_a_similar_books_shared_tags_lead_to_a_comparison(reader):
    add("Dune", "sf", "sand", "spice")
    add("Solaris", "sf", "sand", "sea")
    assert "Solaris" in reader.get(link(reader.get("/books/1/"), "2 shared tags")).text


def test_a_pick_comes_from_your_books_to_read_and_is_started_with_one_press(reader):
    add("Dune")
    add("Emma", description="A match-maker.")
    assert "to read</a>" not in reader.get("/books/1/?pick=+").text
    reader.post("/books/mark/", {"set": "2:to-read"})
    page = reader.get(link(reader.get("/books/1/?pick=+"), "Pick from your 1 book to read"), follow=True)
    assert "A match-maker." in page.text
    start = re.search(r'value="([^"]+)"[^>]*>Start reading', page.text)[1]
    page = reader.post("/books/mark/", {"set": start, "next": page.redirect_chain[-1][0]}, follow=True)
    assert "You are reading it" in page.text
    assert reader.get(link(page, "Pick from every book"))["Location"].startswith("/books/1/")
