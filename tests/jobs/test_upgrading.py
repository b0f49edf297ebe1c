import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from library.models import Upload, UploadPiece
from tests.importing.test_uploads import import_form
from tests.jobs.workers import run_all
from tests.support.catalogue import titles

FIRST_RELEASE = ("library", "0002_word_search")


def test_upgrading_from_the_first_release_deletes_the_files_that_were_waiting(editor):
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes()
    try:
        old_uploads = MigrationExecutor(connection).migrate([FIRST_RELEASE]).apps.get_model("library", "Upload").objects
        old_uploads.create(account_id=editor.account.pk, step="importing").pieces.create(content=b"Title\nDune\n")
    finally:
        MigrationExecutor(connection).migrate(latest)
    assert (Upload.objects.count(), UploadPiece.objects.count()) == (0, 0)


@pytest.mark.parametrize(("columns", "step", "books"), [({}, "imported", ["Dune"]), ({"title": "Name"}, "refused", [])])
def test_an_older_kind_of_preview_must_be_made_again_before_importing(editor, columns, step, books):
    """The second release's database can still hold an upload from the first."""
    options = {"encoding": "", "tag_separator": "", "date_order": None, "columns": columns}
    findings = {"format": "A spreadsheet", "header": [], "options": options, "sample": [], "report": {"new": 1}}
    upload = Upload.objects.create(account=editor.account, step="previewed", options=options, findings=findings)
    upload.pieces.create(content=b"Title,Name,Notes\nDune,Dune,Sand\n")
    address = upload.get_absolute_url()
    assert "Update the preview" in editor.get(address).text
    for action, imported in (("import", []), ("preview", []), ("import", books)):
        editor.post(address, import_form(editor, address) | {"action": action})
        run_all()
        assert titles() == imported
    assert Upload.objects.get().step == step
