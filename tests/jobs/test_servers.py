"""Real servers, each with its job worker."""

import os
import signal
import sys
from pathlib import Path

import pytest
from django.conf import settings

from tests.faults.faults import job_worker
from tests.installation.test_pgbouncer import pooled_url  # noqa: F401
from tests.support.catalogue import json_lines
from tests.support.connections import signed_in
from tests.support.installation import eventually
from tests.support.uploading import finished, start_import

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It uses /proc")
BOOKS = 4000


def importing(server):
    """Returns once the first batch is saved."""
    session = signed_in(server)
    books = [{"title": f"B{number}", "tags": ["many"]} for number in range(BOOKS)]
    address = start_import(server, session, json_lines(*books, books[0]))
    eventually(lambda: server.redis().exists("tag:many"), 120)
    return session, address


def has_ended(pid):
    try:
        return not Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return True


def test_the_worker_dies_with_a_killed_server_and_the_import_goes_on_after_a_restart(installation):
    installation.add_owner()
    installation.serve()
    session, address = importing(installation)
    worker = job_worker(installation)
    installation.server.kill()
    eventually(lambda: has_ended(worker))
    installation.serve()
    figures, change = finished(installation, session, address)
    assert (figures, len(installation.books(f"change:{change}"))) == ([BOOKS, 0, 0, 1], BOOKS)


def test_another_server_on_the_database_finishes_the_import_of_one_that_is_lost(install):
    one = install("one", BOOKTAGS_WORKERS="1", BOOKTAGS_SECRET_KEY="k" * 50)
    database = one.environment.get("DATABASE_URL", f"sqlite:///{one.folder}/booktags.sqlite3")
    other = install("other", BOOKTAGS_WORKERS="1", BOOKTAGS_SECRET_KEY="k" * 50, DATABASE_URL=database)
    one.add_owner()
    one.serve()
    session, address = importing(one)
    one.stop()
    other.serve()
    figures, change = finished(other, session, address)
    assert (figures, len(other.books(f"change:{change}"))) == ([BOOKS, 0, 0, 1], BOOKS)


@pytest.mark.skipif(not settings.POSTGRES, reason="needs TEST_DATABASE=postgresql")
@pytest.mark.parametrize("pooled_url", ["transaction"], indirect=True)
def test_an_import_outlives_its_worker_behind_pgbouncer(pooled_url, install):  # noqa: F811
    server = install(DATABASE_URL=pooled_url)
    server.add_owner()
    server.serve()
    session, address = importing(server)
    os.kill(job_worker(server), signal.SIGKILL)
    assert finished(server, session, address)[0] == [BOOKS, 0, 0, 1]
