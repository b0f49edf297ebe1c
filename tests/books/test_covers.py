import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from PIL import Image

from library.fields.images import as_cover
from library.models import Book, Change
from library.operations.books import delete_books
from library.operations.undo import undo
from library.web.tokens import create_token
from tests.support.catalogue import add
from tests.support.pictures import picture


@pytest.fixture(autouse=True)
def book(catalogue):
    return add("Dune")


def upload(browser, content, **form):
    return browser.post("/books/1/cover/", {"picture": SimpleUploadedFile("image.png", content), **form})


def address():
    return f"/books/1/cover/{Book.objects.get().cover}.jpg"


def summaries():
    return list(Change.objects.order_by("id").values_list("summary", flat=True))[1:]


def test_adding_changing_and_removing_a_cover_can_each_be_undone(editor):
    covers = []
    for content in (picture("red"), picture("blue"), None):
        covers.append(Book.objects.get().cover)
        response = upload(editor, content) if content else editor.post("/books/1/cover/", {"remove": "1"})
        assert response["Location"] == "/books/1/"
    assert summaries() == ["Added a cover to “Dune”", "Changed the cover of “Dune”", "Removed the cover of “Dune”"]
    for change in list(Change.objects.order_by("-id").values_list("id", flat=True))[:3]:
        assert editor.get(f"/history/{change}/").status_code == 200
        undo(None, change)
        assert Book.objects.get().cover == covers.pop()


def test_one_picture_sent_twice_acts_once_but_another_from_the_same_page_counts(editor):
    for colour in ("red", "red", "blue", "blue"):
        upload(editor, picture(colour, "GIF"), csrfmiddlewaretoken="one page")
        assert "Nothing needed" not in editor.get("/books/1/").text
    assert len(summaries()) == 2


@pytest.mark.parametrize(("content", "reason"), [(b"words", "not a JPEG"), (b"", "empty"), (None, "Choose a picture")])
def test_a_bad_picture_gets_the_form_again_with_the_reason(editor, content, reason):
    response = editor.post("/books/1/cover/") if content is None else upload(editor, content)
    assert (response.status_code, summaries()) == (400, [])
    assert reason in response.text.partition('role="alert"')[2].partition("</div>")[0]


def test_a_picture_is_decoded_outside_the_write_lock(editor, monkeypatch):
    locked, really_open = [], Image.open

    def watched(*arguments, **options):
        locked.append(connection.in_atomic_block)
        return really_open(*arguments, **options)

    monkeypatch.setattr(Image, "open", watched)
    upload(editor, picture())
    assert locked == [False]


def test_a_cover_is_served_as_its_book_is(editor, reader, client, settings):
    upload(editor, picture())
    response = reader.get(address())
    assert (response.content, response["Content-Type"]) == (as_cover(io.BytesIO(picture())), "image/jpeg")
    assert response["Cache-Control"] == "private, max-age=31536000, immutable"
    assert "/login/" in client.get(address())["Location"]
    settings.PUBLIC_READING = True
    assert client.get(address())["Cache-Control"] == "public, max-age=31536000, immutable"


def test_a_cover_goes_out_of_reach_when_replaced_or_deleted_with_its_book(editor):
    upload(editor, picture("red"))
    first = address()
    upload(editor, picture("blue"))
    second = address()
    assert editor.get(first).status_code == 404
    deletion = delete_books(None, [1]).change
    assert editor.get(second).status_code == 404
    undo(None, deletion.pk)
    assert editor.get(second).status_code == 200


def test_pages_show_the_cover_and_only_editors_its_controls(editor, reader):
    upload(editor, picture())
    pages = [reader.get("/books/1/"), editor.get("/books/1/"), editor.get("/admin/library/book/1/change/")]
    assert all(address() in page.text for page in pages)
    assert ['"/books/1/cover/"' in page.text for page in pages] == [False, True, True]
    assert editor.get("/admin/library/book/add/").status_code == 200


def test_the_api_sets_gives_and_removes_a_cover(editor):
    api = Client(headers={"Authorization": f"Bearer {create_token(editor.account, 'test')}"})
    route = "/api/books/1/cover"
    assert api.get(route).json()["error"] == "The book has no cover."
    assert api.put(route, picture(), "image/png").json() == {"change": Change.objects.latest("id").pk, "books": 1}
    assert api.put(route, picture(), "application/x-www-form-urlencoded").json() == {"change": None, "books": 0}
    assert (api.put(route, b"words").status_code, api.put("/api/books/9/cover", picture()).status_code) == (400, 404)
    response = api.get(route)
    assert response.content == as_cover(io.BytesIO(picture()))
    assert api.get(route, headers={"If-None-Match": response["ETag"]}).status_code == 304
    assert api.delete(route).json() == {"change": Change.objects.latest("id").pk, "books": 1}
    assert api.get(route).status_code == 404
