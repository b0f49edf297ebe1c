import threading

import pytest

from library.backups import backup
from library.models import Book, Change
from library.operations.undo import undo
from tests.lookup.test_looking_up import DUNE, ISBN, look_up
from tests.support.catalogue import add
from tests.support.open_library import answer, hang

ADDRESS = "/books/1/cover/openlibrary-11.jpg"
BLANK = (200, "image/svg+xml")


@pytest.fixture(autouse=True)
def looked_up(editor, open_library):
    open_library.works.append(DUNE)
    add("Dune", isbn=ISBN)
    look_up(editor)
    open_library.requests.clear()
    yield
    open_library.released.set()
    finish_fetching()


def finish_fetching():
    for thread in threading.enumerate():
        if thread.name == "covers":
            thread.join()


def shown(browser):
    response = browser.get(ADDRESS)
    finish_fetching()
    return response.status_code, response["Content-Type"]


def export(browser):
    return b"".join(browser.get("/export/").streaming_content)


def test_a_cover_is_fetched_once_when_first_shown_and_goes_with_undo(editor, open_library, tmp_path):
    assert ADDRESS in editor.get("/books/1/").text
    assert b"cover_base64" not in export(editor)
    assert not open_library.requests
    assert shown(editor) == (202, "image/svg+xml")
    backup.back_up(tmp_path / "backup")
    assert shown(editor) == (200, "image/jpeg")
    assert [path for path, *_ in open_library.requests] == ["/b/id/11-M.jpg", "/download/11-M.jpg"]
    assert b"cover_base64" in export(editor)
    undo(None, Change.objects.latest("id").pk)
    assert editor.get(ADDRESS).status_code == 404
    assert backup.restore(tmp_path / "backup", overwrite=True)["covers"] == 1
    assert Book.objects.get().cover == "openlibrary-11"


@pytest.mark.parametrize("fault", [answer(404), answer(200, b"no picture"), answer(429), answer(403)])
def test_a_cover_that_does_not_come_is_blank_and_not_asked_for_again_at_once(editor, open_library, fault):
    open_library.faults.append(fault)
    shown(editor)
    assert (shown(editor), len(open_library.requests)) == (BLANK, 1)
    assert b"cover_base64" not in export(editor)


@pytest.mark.parametrize("page", ["/books/1/", "/"])
def test_open_library_is_credited_where_its_covers_are_shown(editor, page):
    assert 'href="https://openlibrary.org/' in editor.get(page).text
    undo(None, Change.objects.latest("id").pk)
    assert "openlibrary.org" not in editor.get(page).text


def test_no_request_waits_for_a_cover(editor, open_library):
    open_library.faults.append(hang)
    assert {editor.get(ADDRESS).status_code for _ in range(10)} == {202}


def test_no_cover_is_fetched_once_look_ups_are_off(editor, open_library, settings):
    settings.OPENLIBRARY_URL = ""
    assert (shown(editor), open_library.requests) == (BLANK, [])
