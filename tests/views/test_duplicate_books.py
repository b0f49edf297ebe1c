import pytest

from library.analysis.duplicate_books.finding import duplicate_books
from library.formats.records import Raw
from library.journal.reading import read
from library.models import Change
from library.operations.books import edit_book
from library.operations.merging_books import keep_books_apart, merge_books
from library.operations.undo import undo
from library.transfer import backups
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
    backups.back_up(tmp_path / "backup")
    backups.restore(tmp_path / "backup", overwrite=True)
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
