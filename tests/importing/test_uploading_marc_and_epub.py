import pytest

from tests.importing.formats.test_epub import epub, zipped
from tests.importing.formats.test_marc import binary, titled, xml
from tests.importing.test_uploads import import_form, send
from tests.jobs.workers import run_all
from tests.support.catalogue import all_books


@pytest.mark.parametrize(
    "content",
    [binary(*titled("Mort")), xml(*titled("Mort")), epub("Mort"), zipped({"a.epub": epub("Mort")})],
    ids=["MARC", "MARCXML", "EPUB", "zip"],
)
def test_an_upload_is_previewed_and_imported(editor, content):
    address = send(editor, content)["Location"]
    run_all()
    assert "Mort" in editor.get(address).text and not all_books()
    editor.post(address, import_form(editor, address))
    run_all()
    assert [book["title"] for book in all_books()] == ["Mort"]
