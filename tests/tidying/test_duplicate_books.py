import re

import pytest

from library import fields
from library.backups import backup
from library.importing.files.records import Raw
from library.journal.reads import read
from library.models import Change
from library.operations.books import edit_book
from library.operations.undo import undo
from library.text.untitled import title_for
from library.tidying.duplicates.finding import duplicate_books
from library.tidying.duplicates.merging import keep_books_apart, merge_books
from tests.support.catalogue import add, add_many, form_values, link, titles

LIST, MERGE = "/books/duplicates/", "/books/merge/?book=1&book=2"
ISBN, OTHER_ISBN = "9780441172719", "9780340960196"
LIKELY, EDITION, NEITHER = [True], [False], []


def book(title, author="Frank Herbert", **values):
    return {"title": title, "authors": [author] if author else [], **values}


def pairs():
    return [(pair.older, pair.newer) for pair in read(duplicate_books)]


@pytest.mark.parametrize(
    ("books", "expected"),
    [
        ([book("Dune"), book("Dune (Dune, #1)")], LIKELY),
        ([book("Dune"), book("DUNE", "Herbert, Frank, 1920-1986")], LIKELY),
        ([book("Dune"), book("Dune: A Novel")], LIKELY),
        ([book("The Hobbit", "J.R.R. Tolkien"), book("Hobbit, The", "JRR Tolkien")], LIKELY),
        ([book("1984", "Orwell"), book("1984", "George Orwell")], LIKELY),
        ([book("Works, Vol. 2"), book("Works: Volume II")], LIKELY),
        ([book("Dune", isbn=ISBN, year=1965), book("Dune (Ace)", "", isbn=ISBN, year=1990)], LIKELY),
        ([book("Dune Messiah", isbn=ISBN), book("Dune Mesiah", isbn=ISBN)], LIKELY),
        ([book("Dune", isbn=ISBN), book("Dune", isbn=OTHER_ISBN)], EDITION),
        ([book("Dune", language="French"), book("Dune", language="English")], EDITION),
        ([book("Dune"), book("Dune (2nd edition)")], EDITION),
        ([book("Dune"), book("Dune", "")], EDITION),
        ([book("Dune", isbn=ISBN), book("Dune Messiah", isbn=ISBN)], EDITION),
        ([book(title, isbn=ISBN) for title in ("Dune", "Dune Messiah", "Children of Dune")], NEITHER),
        ([book("Works (1)", isbn=ISBN), book("Works (2)", isbn=ISBN)], NEITHER),
        ([book("Works"), book("Works — Volume 1"), book("Works: Second Series"), book("Works (Part 3 of 4)")], NEITHER),
        ([book(f"Encyclopaedia Arrakis, {part}", isbn=ISBN) for part in "BCD"], NEITHER),
        ([book("Saga (Saga, #1)"), book("Saga (Saga, #2)")], NEITHER),
        ([book("Saga", series_number=0), book("Saga", series_number=1)], NEITHER),
        ([book("Dune"), book("Dune: House Atreides"), book("Dune: House Corrino")], NEITHER),
        ([book("Poems"), book("Poems", "Brian Herbert"), book("Poems", "Frank Smith")], NEITHER),
        ([book("Untitled"), book("Untitled"), book("?"), book("?")], NEITHER),
        ([book(title_for(isbn), "", isbn=isbn) for isbn in (ISBN, ISBN, OTHER_ISBN)], NEITHER),
        ([book(title_for(ISBN), "", isbn=ISBN), book("Dune", isbn=ISBN)], LIKELY),
    ],
)
def test_what_is_offered(catalogue, books, expected):
    for values in books:
        add(**values)
    assert [pair.is_likely for pair in read(duplicate_books)] == expected


def test_two_texts_of_gutenberg_are_editions(catalogue):
    add_many(Raw("Emma", authors=["Jane Austen"], source_id=f"gutenberg:{number}") for number in (1, 2))
    assert [pair.is_likely for pair in read(duplicate_books)] == EDITION


def test_the_list_follows_edits_merges_and_dismissals(catalogue, tmp_path):
    for title in ("Dune", "Dune", "Dnue"):
        add(**book(title))
    assert pairs() == [(1, 2)]
    edit_book(None, 3, {"title": "Dune"})
    assert pairs() == [(1, 3), (1, 2)]
    dismissal = keep_books_apart(None, 3, 1).change
    assert pairs() == [(2, 3), (1, 2)]
    merge_books(None, 2, [1])
    backup.back_up(tmp_path / "backup")
    backup.restore(tmp_path / "backup", overwrite=True)
    assert pairs() == []
    undo(None, dismissal.pk)
    assert pairs() == [(2, 3)]


@pytest.fixture
def twice(catalogue):
    add(**book("Dune", notes="Signed"))
    add(**book("Dune (Dune, #1)", notes="Lent"))


def test_a_merge_sent_twice_acts_once_and_old_links_lead_on(twice, editor):
    page = editor.get(link(editor.get("/tags/tidy/"), "Duplicate books"))
    assert "<td>Signed</td><td>Lent</td>" in page.text
    for _ in range(2):
        answer = editor.post(MERGE, form_values(page) | {"keep": 2, "next": LIST}, follow=True)
        assert "Merged “Dune” into “Dune (Dune, #1)”" in answer.text
        assert "0 likely duplicates" in answer.text
    assert Change.objects.count() == 3
    assert editor.get("/books/1/").url == "/books/2/"
    assert "merged away" in editor.get(f"/history/{Change.objects.latest('id').pk}/").text
    assert "Merged “Dune”" in editor.get("/history/?book=1").text


def test_the_page_says_what_each_choice_gives_up(editor, reader):
    add(**book("Dune", isbn=ISBN, year=1965, publisher="Ace", notes="Signed", added="2020-01-01"))
    add(**book("Дюна", "Фрэнк Герберт", isbn=ISBN, year=2005, pages=500, notes="Lent", added="2020-01-01"))
    edit_book(reader.account, 1, {"rating": 4.0}, add=["to-read"])
    edit_book(reader.account, 2, {"rating": 3.0}, add=["read"])
    edit_book(editor.account, 2, {"rating": 5.0})
    whose, stars = f"{reader.account.username}’s", fields.BY_NAME["rating"].show
    for address in (MERGE, f"{LIST}?view=editions"):
        assert re.search(r"gives up</th>\s*<td>(.*?)</td><td>(.*?)</td>", editor.get(address).text).groups() == (
            f"Title “Дюна”, year “2005”, author “Фрэнк Герберт”, {whose} status “to-read”, {whose} rating “{stars(3)}”",
            f"Title “Dune”, year “1965”, author “Frank Herbert”, {whose} status “to-read”, {whose} rating “{stars(4)}”",
        )


def test_an_untitled_book_gives_up_nothing_and_gains_the_title(editor):
    add(title_for(ISBN), isbn=ISBN)
    add(**book("Dune", isbn=ISBN))
    page = editor.get(MERGE)
    assert page.text.count("<td>Nothing</td>") == 2
    assert editor.post(MERGE, form_values(page) | {"keep": "1.0"}).status_code == 302
    assert titles() == ["Dune"]


def test_a_pair_is_dismissed(twice, editor):
    answer = editor.post(MERGE, form_values(editor.get(LIST)) | {"dismiss": "yes", "next": LIST}, follow=True)
    assert "as different books" in answer.text
    assert pairs() == []


@pytest.mark.parametrize("edit", [{"values": {"year": 1965}}, {"values": {"rating": 3}}, {"values": {}, "add": ["sf"]}])
def test_a_merge_acts_only_on_what_was_shown(twice, editor, edit):
    page = editor.get(link(editor.get("/compare/?book=1&book=2"), "Merge these"))
    edit_book(None, 2, **edit)
    answer = editor.post(MERGE, form_values(page) | {"keep": 1}, follow=True)
    assert "Nothing was changed" in answer.text
    assert len(titles()) == 2
    assert editor.post(MERGE, form_values(answer) | {"keep": 1}).url == "/books/1/"


def test_bad_requests_change_nothing(twice, editor, reader):
    sent = form_values(editor.get(MERGE))
    assert reader.get(LIST).status_code == reader.post(MERGE, sent | {"keep": 1}).status_code == 403
    for query, status in [("", 400), ("book=1&book=1", 400), ("book=1&book=x", 400), ("book=1&book=99", 404)]:
        assert editor.get(f"/books/merge/?{query}").status_code == status
    for keep in ("", "3", "x"):
        assert "notice error" in editor.post(MERGE, sent | {"keep": keep}, follow=True).text
    assert len(titles()) == 2
