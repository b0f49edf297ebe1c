from dataclasses import asdict

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from library.formats.records import Options
from tests.jobs.test_uploads import import_form
from tests.jobs.workers import run_all
from tests.support.catalogue import titles

BEFORE_JOBS = ("library", "0003_form_sendings")
PAGES = {
    "previewing": "Update the preview to try again",
    "previewed": "Nothing has been saved yet",
    "refused": "The reason.",
    "stopped": "stopped before its end. The reason.",
    "imported": "See the books",
    "importing": "Every book saved so far is whole, and importing again finishes the rest",
}


def test_an_upload_in_any_state_survives_the_upgrade(editor):
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes()
    options, addresses = asdict(Options()), {}
    findings = {"format": "A spreadsheet", "header": [], "options": options, "sample": [], "report": {"new": 1}}
    try:
        old_uploads = MigrationExecutor(connection).migrate([BEFORE_JOBS]).apps.get_model("library", "Upload").objects
        for step in PAGES:
            error = "The reason." * (step in ("refused", "stopped"))
            upload = old_uploads.create(
                account_id=editor.account.pk, step=step, options=options, findings=findings, rows_done=1, error=error
            )
            upload.pieces.create(content=b"Title\nDune\n")
            addresses[step] = f"/import/{upload.pk}/"
    finally:
        MigrationExecutor(connection).migrate(latest)
    for step, words in PAGES.items():
        assert words in editor.get(addresses[step]).text
    editor.post(addresses["importing"], import_form(editor, addresses["importing"]))
    run_all()
    assert titles() == ["Dune"]
