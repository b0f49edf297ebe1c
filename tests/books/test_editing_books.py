import pytest

from library.journal.readers import acting_as
from library.journal.verifying import verify
from library.models import Book, Role
from tests.support.catalogue import add, add_numbered, all_books, form_values, link, tags_of, titles

EDIT_PAGES = ["/books/1/edit/", "/admin/library/book/1/change/"]


@pytest.mark.parametrize("address", ["/books/add/", "/admin/library/book/add/"])
def test_adding_a_book_saves_every_field(editor, address):
    typed = {"title": " Dune ", "authors": "Frank Herbert\r\nHerbert, Brian", "isbn": "0-441-17271-7"}
    typed |= {
        "year": "1965",
        "rating": "4,5",
        "added": "2024-03-09",
        "notes": "a\r\nb",
        "tags": "a, b\r\nSand\r\nRead",
    }
    typed |= {"series": "Dune", "series_number": "1", "publisher": "Ace", "language": "English", "pages": "412"}
    typed |= {"description": "Spice.", "subjects": "Deserts\r\nWorms", "review": "Dry.", "read": ["2024-05-01", ""]}
    assert editor.post(address, typed).status_code == 302
    with acting_as(editor.account.reader):
        saved = all_books()
    assert saved == [
        {"id": 1, "title": "Dune", "authors": ["Frank Herbert", "Herbert, Brian"], "isbn": "9780441172719"}
        | {"year": 1965, "rating": 4.5, "notes": "a\nb", "added": "2024-03-09"}
        | {"series": "Dune", "series_number": 1, "publisher": "Ace", "language": "English", "pages": 412}
        | {"description": "Spice.", "subjects": ["Deserts", "Worms"], "review": "Dry.", "read": ["2024-05-01"]}
        | {"extra": {}, "private_note": "", "source_id": None, "tags": ["a, b", "read", "Sand"]}
    ]


@pytest.mark.parametrize("address", EDIT_PAGES)
def test_two_people_editing_one_book_keep_each_others_work(editor, sign_in, address):
    book = add("Dune", "old", "stale", year=1965, pages=4, authors=["A", "B"], notes="one\ntwo")
    teammate = sign_in(Role.EDITOR, "teammate")
    mine, theirs = form_values(editor.get(address)), form_values(teammate.get(address))
    teammate.post(address, theirs | {"tags": "old\ntheirs", "pages": "5", "authors": "C", "notes": "new"})
    editor.post(address, mine | {"tags": "old\nstale\nmine", "title": "Dune I"})
    assert tags_of(book) == ["mine", "old", "theirs"]
    assert Book.objects.values_list("title", "pages", "authors", "notes").get() == (
        "Dune I",
        5,
        ["C"],
        "new",
    )


@pytest.mark.parametrize("address", EDIT_PAGES)
@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("isbn", "12345", "not a valid ISBN"),
        ("rating", "7", "from 0 to 5"),
        ("year", "soon", "not a year"),
        ("title", " ", "needs a title"),
        ("tags", "x" * 256, "the most is 255"),
    ],
)
def test_a_bad_value_is_explained_and_the_rest_stays_typed(editor, address, field, value, message):
    book = add("Dune", "old")
    first = form_values(editor.get(address))
    page = editor.post(address, first | {"notes": "My thoughts", "tags": "new", field: value})
    assert message in page.text
    assert tags_of(book) == ["old"]
    editor.post(address, form_values(page) | {field: "new" if field == "tags" else first[field]})
    assert (tags_of(book), Book.objects.get().notes) == (["new"], "My thoughts")


def test_tags_can_be_changed_without_scripts(editor):
    book = add("Dune", "old")
    editor.post(f"/books/{book}/tags/", {"add": "a, b"})
    page = editor.post(f"/books/{book}/tags/", {"remove": "OLD"}, follow=True)
    assert tags_of(book) == ["a, b"]
    assert "Removed “OLD” from “Dune”" in page.text


def test_saving_a_book_that_was_deleted_meanwhile_gives_the_text_back(editor):
    page = editor.post("/books/7/edit/", {"title": "Dune", "notes": "My thoughts"})
    assert (page.status_code, "My thoughts" in page.text) == (404, True)


@pytest.mark.parametrize("address", ["/books/1/delete/", "/admin/library/book/1/delete/"])
def test_deleting_asks_first_and_clears_both_sides(editor, redis, address):
    add("Dune", "sand")
    assert editor.get(address).status_code == 200
    assert titles() == ["Dune"]
    editor.post(address, {"post": "yes"})
    assert (titles(), redis.exists("tag:sand", "book:1:tags"), verify()) == ([], 0, [])


def test_the_admin_searches_filters_and_sorts(editor):
    add("Dune", "sf", year=1965)
    add("Solaris", "sf", year=1961)
    add("Emma", "romance")

    def listed(**parameters):
        return [book.title for book in editor.get("/admin/library/book/", parameters).context["cl"].result_list]

    assert listed(tag="SF") == ["Dune", "Solaris"]
    assert listed(tag="sf", q="solaris") == ["Solaris"]
    assert listed(o="4") == ["Solaris", "Dune", "Emma"]
    assert listed(o="-1") == ["Solaris", "Emma", "Dune"]
    assert listed(q="(") == []


@pytest.mark.parametrize(("across", "left"), [("0", 118), ("1", 60)])
def test_the_admin_deletes_ticked_books_or_a_whole_result(editor, across, left):
    add_numbered(120, lambda number: ["odd"] if number % 2 else [])
    address = "/admin/library/book/?tag=odd"
    form = {"action": "delete_selected", "_selected_action": [1, 3], "select_across": across, "index": 0}
    page = editor.post(address, form)
    assert f"Delete {120 - left} books?" in page.text
    editor.post(address, form | {"shown": form_values(page)["shown"]})
    assert (Book.objects.count(), verify()) == (left, [])


@pytest.mark.parametrize("address", EDIT_PAGES)
def test_a_field_that_two_people_changed_is_not_overwritten_unseen(editor, address):
    add("Dune", notes="first")
    opened = form_values(editor.get(address))
    editor.post(address, form_values(editor.get(address)) | {"notes": "theirs"})
    page = editor.post(address, opened | {"notes": "mine"})
    assert ("changed this to “theirs”" in page.text, Book.objects.get().notes) == (True, "theirs")
    editor.post(address, form_values(page))
    assert Book.objects.get().notes == "mine"


def test_the_admins_history_button_leads_to_the_books_history(editor):
    add("Dune")
    add("Emma")
    page = editor.get(link(editor.get("/admin/library/book/1/change/"), "historylink"), follow=True)
    assert ("Added “Dune”" in page.text, "Emma" in page.text) == (True, False)
