import os
import secrets
import shutil
import socket
import subprocess
from contextlib import closing

import psycopg
import pytest
from django.conf import settings
from django.db import OperationalError, connection

from library import sql
from library.journal import head
from tests.support.catalogue import add
from tests.support.installation import eventually, free_port

pytestmark = pytest.mark.skipif(not settings.POSTGRES, reason="needs TEST_DATABASE=postgresql")


@pytest.fixture(params=["session", "transaction"])
def pooled_url(request):
    """An empty database behind a PgBouncer that, in transaction mode, changes connection whenever it can."""
    folder, port, name = settings.POSTGRES.folder, free_port(), f"pooled_{secrets.token_hex(6)}"
    settings.POSTGRES.create_database(name)
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\nbooks = host={folder} dbname={name} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        f"pool_mode = {request.param}\nserver_round_robin = 1\n"
    )
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    user = folder.owner() if os.getuid() == 0 else None  # It refuses to run as root.
    with subprocess.Popen([program, "--quiet", folder / "pgbouncer.ini"], user=user) as pooler:
        try:
            eventually(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
            yield f"postgres://postgres@127.0.0.1:{port}/books"
        finally:
            pooler.terminate()


def test_everything_works_behind_pgbouncer_and_no_lock_is_left(pooled_url, install, tmp_path):
    one, other = (install(name, DATABASE_URL=pooled_url) for name in ("one", "other"))
    starting = [installation.start("verify_index") for installation in (one, other)]
    assert [(process.communicate()[1], process.returncode) for process in starting] == [("", 0)] * 2
    one.add_books([{"title": "Dune", "tags": ["sand"]}])
    other.run("backup", tmp_path / "backup")
    other.run("restore", tmp_path / "backup", "--overwrite")
    assert "agrees" in one.run("verify_index")
    assert [book["title"] for book in other.books("tag:sand")] == ["Dune"]
    with psycopg.connect(pooled_url) as database:
        assert database.execute("SELECT * FROM pg_locks WHERE locktype = 'advisory'").fetchall() == []


def test_a_write_gives_up_on_a_held_lock_and_leaves_no_setting_behind(catalogue, monkeypatch):
    monkeypatch.setattr(head, "LONGEST_WAIT", "10ms")
    add("Dune")
    assert sql.rows("SHOW lock_timeout") == [("0",)]
    with closing(connection.copy()) as holder:
        holder.cursor().execute("BEGIN; SELECT * FROM library_catalogue FOR UPDATE")
        with pytest.raises(OperationalError, match="lock timeout"):
            add("Emma")
