"""Forms as hurried people send them: twice, from a stale tab, or after being signed out."""

import re
from html import unescape

import pytest
from django.test import Client

from library.accounts.operations import setup_token
from library.browsing.shelves import remove_shelf, save_shelf
from library.journal import writes
from library.models import Account, ApiToken, Book, Change, Link
from library.operations import tags
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.undo import undo
from library.query.parser import parse
from library.tidying.rules.operations import make_rule
from library.web.tokens import account_with
from tests.support.catalogue import add, add_numbered, form_values, import_file, json_lines, link, tags_of, titles
from tests.support.installation import PASSWORD

pytestmark = pytest.mark.usefixtures("catalogue")
ONE_PAGE = {"csrfmiddlewaretoken": "of one page"}
ADMIN_LIST = "/admin/library/book/"
DELETE_ALL = {"action": "delete_selected", "_selected_action": 1, "select_across": 1, "index": 0}
# An address, a form, and whether its answer must be confirmed.
FORMS = [
    ("/books/add/", {"title": "Ubik"}, False),
    ("/books/1/edit/", {"title": "Dune I"}, False),
    ("/books/1/delete/", {}, False),
    ("/books/1/tags/", {"add": "new"}, False),
    ("/bulk/?q=tag:a", {"action": "delete"}, True),
    ("/bulk/?q=tag:a", {"action": "retag", "add": "new", "remove": "a"}, True),
    ("/tag/change/", {"name": "a", "action": "rename", "other": "new"}, False),
    ("/tag/change/", {"name": "a", "action": "merge", "other": "b", "books": 1}, False),
    ("/tags/clean/?action=delete&tag=a", {}, True),
    ("/shelves/save/", {"name": "Mine", "q": "tag:a"}, False),
    ("/history/2/undo/", {}, False),
    ("/demo/load/", {}, False),
    (f"{ADMIN_LIST}add/", {"title": "Ubik"}, False),
    (f"{ADMIN_LIST}1/delete/", {"post": "yes"}, False),
    (ADMIN_LIST, DELETE_ALL, True),
]


def before_the_next_write(monkeypatch, interruption):
    """Lets something else take the write lock just ahead of it, when the view has done all its looking."""
    in_write_transaction, pending = writes.in_write_transaction, [interruption]

    def interrupted(work):
        while pending:
            pending.pop()()
        return in_write_transaction(work)

    monkeypatch.setattr(writes, "in_write_transaction", interrupted)


def confirmed(browser, address, form):
    return form | {"shown": unescape(re.search(r'name="shown" value="(.*?)"', browser.post(address, form).text)[1])}


@pytest.mark.parametrize(
    ("address", "form", "asks_first", "at_once"),
    # The admin's own forms and imports hold the write lock from start to end, so there two cannot overlap.
    [(*case, False) for case in FORMS]
    + [(*case, True) for case in FORMS if not re.match(f"{ADMIN_LIST}.|/demo", case[0])],
)
def test_a_form_sent_twice_acts_once_and_shows_the_first_result(
    editor, address, form, asks_first, at_once, monkeypatch, in_another_thread
):
    add("Dune", "a")
    add("Emma", "b")
    last = Change.objects.latest("id").pk
    address = address.replace("/2/undo", f"/{last}/undo")
    form = ONE_PAGE | (confirmed(editor, address, form) if asks_first else form)
    twin = Client()
    twin.force_login(editor.account, "django.contrib.auth.backends.ModelBackend")
    if at_once:
        before_the_next_write(monkeypatch, lambda: in_another_thread(lambda: twin.post(address, form)))
    else:
        twin.post(address, form)
    page = editor.post(address, form, follow=True)
    [change] = Change.objects.filter(pk__gt=last)
    assert (page.status_code, page.text.count(f"{change.summary}.")) == (200, 1)
    assert f'action="/history/{change.pk}/undo/"' in page.text


def test_the_same_words_on_a_fresh_page_or_after_an_undo_act_again(editor):
    editor.post("/books/add/", ONE_PAGE | {"title": "Twin"})
    undo(None, Change.objects.get().pk)
    editor.post("/books/add/", ONE_PAGE | {"title": "Twin"})
    editor.post("/books/add/", {"title": "Twin", "csrfmiddlewaretoken": "of another page"})
    assert titles() == ["Twin", "Twin"]


@pytest.mark.parametrize("address", ["/books/1/edit/", f"{ADMIN_LIST}1/change/"])
def test_a_form_that_was_saved_and_gone_back_to_saves_what_it_shows(editor, address):
    add("Dune", "old", year=1965)
    opened = form_values(editor.get(address))
    edited = opened | {"title": "Dune I", "year": "", "tags": "new"}
    for form in (edited, opened, edited):
        assert editor.post(address, form).status_code == 302
        book = Book.objects.get()
        assert (book.title, str(book.year or ""), tags_of(1)) == (form["title"], form["year"], [form["tags"]])


def test_saving_a_form_again_keeps_the_tag_that_a_rule_gave_the_first_time(editor):
    add("Dune", "old")
    make_rule(None, parse("author:herbert"), ["sand"])
    edited = form_values(editor.get("/books/1/edit/")) | {"authors": "Frank Herbert"}
    for form in (edited, edited | {"year": "1965"}):
        editor.post("/books/1/edit/", form)
        assert tags_of(1) == ["old", "sand"]


def test_a_second_click_on_undo_still_says_what_was_left(editor):
    edit_book(None, add("Dune"), {}, add=["x"])
    address = f"/history/{Change.objects.earliest('id').pk}/undo/"
    editor.post(address, ONE_PAGE, follow=True)
    assert "“Dune” is kept" in editor.post(address, ONE_PAGE, follow=True).text


def test_reloading_makes_no_second_token_and_brings_no_revoked_one_back(reader):
    def make():
        return re.search(r"bt_\w+", reader.post("/accounts/", ONE_PAGE | {"token_name": "script"}).text)[0]

    token = make()
    assert (make(), ApiToken.objects.count(), account_with(token)) == (token, 1, reader.account)
    reader.post("/accounts/", {"revoke": ApiToken.objects.get().pk})
    assert make() != token


def test_the_setup_form_sent_twice_signs_the_owner_in():
    address, form = f"/setup/{setup_token()}/", {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
    Client().post(address, form)
    assert Client().post(address, form | {"password1": "a guess"}).status_code == 404
    assert "No books yet" in Client().post(address, form, follow=True).text
    assert Account.objects.count() == 1


@pytest.mark.parametrize(
    ("address", "form"),
    [("/bulk/?q=", {"action": "delete"}), ("/bulk/?q=", {"action": "retag", "remove": "x"}), (ADMIN_LIST, DELETE_ALL)],
)
def test_a_bulk_change_spares_a_book_that_arrives_at_the_last_moment(
    editor, address, form, monkeypatch, in_another_thread
):
    add("Seen", "x")
    form = confirmed(editor, address, form)
    before_the_next_write(monkeypatch, lambda: in_another_thread(lambda: add("Unseen", "x")))
    page = editor.post(address, form)
    assert ("no longer the books that you saw" in page.text, titles("tag:x")) == (True, ["Seen", "Unseen"])


def test_deleting_a_result_with_no_books_says_so(editor):
    assert "No book matches" in editor.post("/bulk/?q=nothing", {"action": "delete"}).text


@pytest.mark.parametrize("action", ["rename", "merge"])
def test_a_tags_page_left_open_during_a_merge_spares_the_target(editor, action):
    books = [add("Dune", "scifi"), add("Ubik", "SF"), add("Emma", "other")]
    tags.merge_tags(None, ["scifi"], "SF")
    page = editor.post("/tag/change/", {"name": "scifi", "action": action, "other": "other"})
    assert ("merged into it" in page.text, list(map(tags_of, books))) == (True, [["SF"], ["SF"], ["other"]])


def test_a_tag_is_not_taken_off_more_books_than_its_page_showed(editor):
    add("Dune", "sf")
    deleting = confirmed(editor, address := "/tags/clean/?action=delete&tag=sf", {})
    add("Ubik", "sf", "other")
    assert "no longer do what the preview showed" in editor.post(address, deleting).text
    merging = {"name": "sf", "action": "merge", "other": "other", "books": 1}
    assert "has 2 books now, not 1" in editor.post("/tag/change/", merging).text
    assert len(titles("tag:sf")) == 2


def remove_shown_shelf(browser, page):
    [name] = re.findall("Remove the shelf “(.*?)”", page.text)
    return browser.post("/shelves/remove/", form_values(page) | {"name": name})


@pytest.mark.parametrize("name", ["First", "Second", "By alias"])
def test_the_shelf_that_is_open_is_the_one_removed(editor, name):
    add("Dune", "sf")
    tags.add_alias(None, "scifi", "sf")
    shelves = {"First": "tag:sf", "Second": "tag:sf", "By alias": "tag:scifi"}
    for each, query in shelves.items():
        save_shelf(None, each, parse(query))
    remove_shown_shelf(editor, editor.get(link(editor.get("/"), f">{name} <")))
    assert set(Link.objects.filter(kind="shelf").values_list("source", flat=True)) == shelves.keys() - {name}


def test_a_stale_page_does_not_remove_a_newer_shelf_of_the_same_name(editor):
    add("Dune", "sf")
    save_shelf(None, "Mine", parse("tag:sf"))
    page = editor.get("/?q=tag:sf")
    remove_shelf(None, "Mine")
    save_shelf(None, "Mine", parse("dune"))
    assert (remove_shown_shelf(editor, page).status_code, Link.objects.count()) == (400, 1)


def test_undo_in_a_books_history_asks_before_it_reaches_other_books(editor):
    add_numbered(70)
    address = f"/history/{Change.objects.get().pk}/undo/"
    page = editor.post(address, form_values(editor.get("/history/?book=3")))
    assert ("Undo this for 70 books?" in page.text, Book.objects.count()) == (True, 70)
    editor.post(address, {"books": 70})
    assert Book.objects.count() == 0


def test_undo_asks_by_what_it_would_change_now(editor):
    add_numbered(5, lambda number: ["solo"] * (number == 1))
    rename = tags.rename_tag(None, "solo", "duo").change.pk
    tagging = retag_books(None, parse(""), add=["duo"]).change.pk
    assert "Undo this for 5 books?" in editor.post(f"/history/{rename}/undo/", {"books": 1}).text
    undo(None, rename - 1)
    page = editor.post(f"/history/{tagging}/undo/", {"books": 4})
    assert ("4 books go too" in page.text, Book.objects.count()) == (True, 4)
    editor.post(f"/history/{tagging}/undo/", form_values(page) | {"books": 4})
    assert Book.objects.count() == 0


def test_history_names_deleted_books_and_those_that_an_import_edited(editor, tmp_path):
    add_numbered(50)
    imported = import_file(tmp_path / "books", json_lines({"title": "Book 7", "year": 1965})).change
    deletion = delete_books(None, list(range(1, 51))).change.pk
    first = editor.get(f"/history/{deletion}/")
    pages = first.text + editor.get(link(first, "Next")).text
    assert re.findall(r">Book (\d+)<", pages) == [str(number) for number in range(1, 51)]
    assert re.search(r"(?s)>Book 7<.*deleted since.*<ins>1965</ins>", editor.get(f"/history/{imported}/").text)


def test_history_offers_undo_again_once_a_change_is_redone(editor):
    add("Dune")
    first = Change.objects.get().pk
    undone = undo(None, first).change.pk
    assert f"/history/{first}/undo/" not in editor.get("/history/").text
    undo(None, undone)
    assert f"/history/{first}/undo/" in editor.get("/history/").text


@pytest.mark.parametrize("address", ["/books/add/", f"{ADMIN_LIST}add/"])
def test_a_form_sent_after_signing_out_can_be_sent_again(editor, address):
    browser = Client(enforce_csrf_checks=True, headers={"Origin": "http://testserver"})
    browser.force_login(editor.account, "django.contrib.auth.backends.ModelBackend")
    form = form_values(browser.get(address)) | {"title": "Dune", "notes": "Hours\nof thought", "tags": "a\nb"}
    del browser.cookies["sessionid"]
    page = browser.post(address, form)
    for password in ("mistyped", PASSWORD):
        carried = {name: form_values(page)[name] for name in ("csrfmiddlewaretoken", "unsent", "next")}
        page = browser.post("/accounts/login/", carried | {"username": "editor", "password": password})
    assert (f'action="{address}"' in page.text, PASSWORD in page.text, titles()) == (True, False, [])
    browser.post(address, form_values(page))
    assert (Book.objects.get().notes, tags_of(1)) == ("Hours\nof thought", ["a", "b"])

    # The first tab's form is too old by now, since signing in renews the CSRF token.
    page = browser.post(address, form | {"title": "Emma"})
    browser.post(address, form_values(page))
    assert titles() == ["Dune", "Emma"]
