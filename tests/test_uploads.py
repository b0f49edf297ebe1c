"""The import pages, with the background work done in this process."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from library.importing.upload_job import work_on
from library.models import Book, Role, Upload, UploadPiece
from library.operations import uploads
from tests.support.catalogue import titles


@pytest.fixture
def launched(monkeypatch):
    ids = []
    monkeypatch.setattr(uploads, "_launch", ids.append)
    return ids


def send(browser, content=b"Title\nDune\n"):
    return browser.post("/import/", {"file": SimpleUploadedFile("books.csv", content)})


def finish(launched):
    work_on(Upload.objects.get(pk=launched.pop()))


def test_a_second_click_starts_no_second_import_and_the_file_is_then_deleted(editor, launched):
    address = send(editor)["Location"]
    finish(launched)
    assert not Book.objects.exists()
    editor.post(address, {"action": "import"})
    editor.post(address, {"action": "import"})
    finish(launched)
    assert (launched, titles(), UploadPiece.objects.count()) == ([], ["Dune"], 0)


def test_an_upload_is_its_senders_alone(editor, sign_in, launched):
    assert sign_in(Role.ADMINISTRATOR).get(send(editor)["Location"]).status_code == 404


def test_an_import_whose_process_died_can_be_run_again(editor, launched):
    address = send(editor)["Location"]
    finish(launched)
    editor.post(address, {"action": "import"})
    Upload.objects.update(touched=timezone.now() - timedelta(minutes=1))
    assert "importing again finishes" in editor.get(address).text
    editor.post(address, {"action": "import"})
    finish(launched)
    assert titles() == ["Dune"]


def test_a_bad_file_names_the_cause_and_cannot_be_confirmed(editor, launched):
    address = send(editor, b"%PDF")["Location"]
    finish(launched)
    page = editor.get(address).text
    assert ("is a PDF" in page, 'value="import"' in page) == (True, False)


def test_only_a_few_files_are_read_at_once(editor, launched):
    assert [send(editor).status_code for _ in range(5)] == [302, 302, 302, 302, 400]
