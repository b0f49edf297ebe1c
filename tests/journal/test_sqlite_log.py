import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection

from library import sql
from library.journal import sqlite_log
from library.models import Account, Catalogue
from tests.support.catalogue import add

pytestmark = [pytest.mark.skipif(bool(settings.POSTGRES), reason="about SQLite"), pytest.mark.usefixtures("catalogue")]
SHORT_LOG = 200_000


def log_size():
    return Path(f"{connection.settings_dict['NAME']}-wal").stat().st_size


def another_connection():
    return closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0, isolation_level=None))


@pytest.fixture
def short_log(catalogue, monkeypatch):
    monkeypatch.setattr(sqlite_log, "LONGEST_LOG", SHORT_LOG)
    connection.close()
    sql.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    yield
    connection.close()


def test_sqlite_makes_no_checkpoints_of_its_own_and_syncs_fully():
    pragmas = ("wal_autocheckpoint", "synchronous", "fullfsync")
    assert [sql.rows(f"PRAGMA {name}")[0][0] for name in pragmas] == [0, 2, 1]


def test_no_one_can_write_as_a_checkpoint_starts(short_log, monkeypatch):
    could_write = []
    connect = connection.get_new_connection

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            could_write.append(False)
            with another_connection() as rival, suppress(sqlite3.OperationalError):
                rival.execute("BEGIN IMMEDIATE")
                could_write[-1] = True

    def watched(parameters):
        made = connect(parameters)
        made.set_trace_callback(try_to_write)
        return made

    monkeypatch.setattr(connection, "get_new_connection", watched)
    for number in range(10):
        add(f"Book {number}")
    assert set(could_write) == {False}


@pytest.mark.parametrize(
    "write",
    [
        lambda number: add(f"Book {number}"),
        lambda number: Account.objects.create(username=f"reader{number}"),
        lambda number: Catalogue.objects.update(setup_token=str(number)),
    ],
)
def test_the_log_stays_short_with_or_without_a_transaction(short_log, write):
    for number in range(150):
        write(number)
        assert log_size() < 2 * SHORT_LOG


def test_a_long_read_stops_no_write_and_the_log_shrinks_after_it(short_log):
    with another_connection() as reader:
        reader.executescript("BEGIN; SELECT * FROM library_book")
        for number in range(15):
            add(f"Book {number}")
        assert reader.execute("SELECT count(*) FROM library_book").fetchall() == [(0,)]
    assert log_size() > 2 * SHORT_LOG
    add("Last")
    assert log_size() <= SHORT_LOG
    assert sql.rows("PRAGMA integrity_check") == [("ok",)]
