"""An upload's file is deleted, and SQLite gives its space back."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from library import sql
from library.importing import clearing, uploads
from library.journal import sqlite_space
from library.models import Upload, UploadPiece
from tests.importing.test_uploads import send
from tests.jobs.workers import run_all

on_sqlite = pytest.mark.skipif(bool(settings.POSTGRES), reason="about SQLite")
MEGABYTE = 2**20


def test_an_upload_expires_after_a_day_unless_it_is_being_read(editor, monkeypatch):
    monkeypatch.setattr(uploads, "PIECE_BYTES", 4)
    monkeypatch.setattr(clearing, "PIECES_AT_A_TIME", 1)
    fresh, old = (send(editor)["Location"] for _ in range(2))
    run_all()
    working = send(editor)["Location"]
    Upload.objects.get(pk=old.split("/")[2]).pieces.create(content=b"Emma\n")
    Upload.objects.exclude(pk=fresh.split("/")[2]).update(touched=timezone.now() - timedelta(hours=25))
    clearing.clear_a_little()
    assert [editor.get(address).status_code for address in (fresh, old, working)] == [200, 404, 200]
    for _ in range(5):
        clearing.clear_a_little()
    assert {upload.get_absolute_url() for upload in Upload.objects.all()} == {fresh, working}
    assert UploadPiece.objects.values("upload").distinct().count() == 2


@on_sqlite
def test_a_discarded_upload_gives_its_space_back_in_steps_and_after_a_long_read(editor, monkeypatch):
    def size():
        return sum(Path(f"{connection.settings_dict['NAME']}{end}").stat().st_size for end in ("", "-wal"))

    monkeypatch.setattr(sqlite_space, "BYTES_AT_A_TIME", 2 * MEGABYTE)
    monkeypatch.setattr(sqlite_space, "BYTES_LEFT_FREE", 0)
    sqlite_space.rewrite()
    sql.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    before = size()
    upload = Upload.objects.create(account=editor.account)
    upload.pieces.create(content=bytes(5 * MEGABYTE))
    sql.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT * FROM library_book")
        uploads.discard(upload)
        clearing.clear_a_little()
        free = []
        for _ in range(3):
            sqlite_space.shrink_a_little()
            free.append(round(sql.rows("PRAGMA freelist_count")[0][0] * 4096 / MEGABYTE))
    assert free == [3, 1, 0] and size() > before + 5 * MEGABYTE
    sqlite_space.shrink_a_little()
    assert size() < before + MEGABYTE / 10
    assert sql.rows("PRAGMA integrity_check") == [("ok",)]
