"""What a real server does by itself."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from django.conf import settings

from tests.faults.faults import job_worker
from tests.support.disks import disk_at
from tests.support.installation import Installation, eventually

pytestmark = pytest.mark.skipif(bool(settings.POSTGRES), reason="about SQLite")


def test_an_older_database_is_backed_up_despite_a_kill_and_gives_its_free_pages_back(install):
    installation = install(BOOKTAGS_DAILY_BACKUPS="")
    installation.add_books([{"title": "Dune"}])
    database, backups = installation.folder / "booktags.sqlite3", installation.folder / "backups"
    with closing(sqlite3.connect(database, isolation_level=None)) as older:
        older.executescript("PRAGMA auto_vacuum=NONE; VACUUM; CREATE TABLE filler AS SELECT zeroblob(20000000)")
    installation.serve()
    (first,) = eventually(lambda: list(backups.glob("*.backup")))

    with closing(sqlite3.connect(database, isolation_level=None, timeout=30)) as running:
        running.execute("DROP TABLE filler")
        eventually(lambda: database.stat().st_size < 6_000_000)
        # Its picture makes the next backup slow enough to be killed halfway.
        running.execute("INSERT INTO library_cover (digest, content) VALUES ('slow', randomblob(20000000))")
        eventually(lambda: running.execute("SELECT state FROM library_job").fetchall() == [("done",)])
        worker = job_worker(installation)
        running.execute("UPDATE library_job SET state = 'working', worker = '', lease = NULL")
    (half,) = eventually(lambda: list(backups.glob(".*/unfinished")))
    os.kill(worker, signal.SIGKILL)
    assert half.exists()
    eventually(lambda: len(list(backups.glob("*.backup"))) == 2)
    assert first.exists() and not half.parent.exists()


def test_an_older_database_works_on_a_disk_with_no_room_to_rewrite_it(install, tmp_path):
    older = install()
    older.add_books([{"title": "Dune"}])
    with closing(sqlite3.connect(older.folder / "booktags.sqlite3", isolation_level=None)) as database:
        database.executescript("PRAGMA auto_vacuum=NONE; VACUUM; CREATE TABLE filler AS SELECT zeroblob(4000000)")
    with disk_at(tmp_path / "disk", "7m") as disk:
        (disk / "data").mkdir()
        shutil.copy(older.folder / "booktags.sqlite3", disk / "data")
        export = Installation(disk / "data").attempt("export_books")
    assert "until it is rewritten" in export.stderr
    assert (export.returncode, "Dune" in export.stdout) == (0, True), export.stderr
