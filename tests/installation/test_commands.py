"""Whole installations, driven by their commands."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import zipfile
from datetime import datetime
from urllib.error import HTTPError
from urllib.request import urlopen
from zoneinfo import ZoneInfo

import pytest
import redis

from tests.support.catalogue import json_lines
from tests.support.installation import ROOT, eventually, free_port
from tests.support.redis_server import RedisServer

DUNE = {"title": "Dune", "tags": ["sand"]}


def assert_one_sentence(result, words):
    assert result.returncode != 0
    assert words in result.stderr
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr


def test_the_first_start_is_private_and_stopping_leaves_nothing_running(installation):
    # As a script's background job, which starts with SIGINT ignored.
    installation.program = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", *installation.program]
    url = installation.serve()
    link = re.search(r"http://\S+/setup/\S+", installation.output.read_text())[0]
    assert "Create the owner" in urlopen(link).read().decode()
    assert "/accounts/login/" in urlopen(url).url
    assert installation.folder.stat().st_mode & 0o077 == 0
    assert installation.redis().config_get("port") == {"port": "0"}
    installation.server.send_signal(signal.SIGINT)
    installation.server.wait(30)
    with pytest.raises(redis.ConnectionError):
        installation.redis().ping()
    with pytest.raises(OSError, match="refused"):
        urlopen(url)


def test_help_lists_the_commands_of_the_manual_and_no_others(installation):
    manual = (ROOT / "docs/configuration.md").read_text().split("## Commands")[1].split("##")[0]
    documented = set(re.findall(r"(?:^\| |`, )`(\w+)", manual, re.MULTILINE))
    assert set(re.findall(r"^  (\w+) ", installation.run("--help"), re.MULTILINE)) == documented


def test_commands_share_the_servers_redis_and_it_comes_back_when_killed(installation):
    installation.serve()
    pid = installation.redis_pid()
    installation.add_books([DUNE])
    assert (installation.redis_pid(), installation.redis().smembers("tag:sand")) == (pid, {b"1"})
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: installation.is_ready() and installation.redis_pid() != pid)
    assert installation.redis().smembers("tag:sand") == {b"1"}


def test_serving_again_after_a_sigkill_takes_over_what_was_left(installation):
    port = free_port()
    installation.serve(port)
    pid = installation.redis_pid()
    installation.server.kill()
    installation.server.wait()
    installation.serve(port)
    assert installation.redis_pid() == pid
    installation.stop()
    with pytest.raises(redis.ConnectionError):
        installation.redis().ping()


def test_a_long_folder_name_and_a_damaged_snapshot_are_no_obstacle(install):
    installation = install("a long name, with spaces % " + "x" * 120)
    installation.add_books([DUNE])
    (installation.folder / "redis.rdb").write_bytes(b"REDIS9999 from the future")
    assert installation.books("tag:sand")[0]["title"] == "Dune"


def test_verify_index_exits_with_1_until_the_index_is_rebuilt(installation):
    installation.add_books([DUNE])
    installation.serve()
    installation.redis().srem("tag:sand", 1)
    result = installation.attempt("verify_index")
    assert (result.returncode, "tag:sand" in result.stdout) == (1, True)
    installation.run("rebuild_index")
    assert "agrees" in installation.run("verify_index")


@pytest.mark.sql
def test_processes_writing_at_once_from_an_empty_folder_lose_nothing(installation):
    script = """
from library.models import Book
from library.importing.importer import import_books
from library.importing.files.records import BookFile, Raw, checked
from library.operations.books import edit_book
import_books(None, BookFile("test", "test", [1], lambda wanted: iter([checked(1, Raw("Shared"))])), "test")
for step in range(30):
    edit_book(None, 1, {{}}, add=[f"{0} {{step}}", "contested"][: 1 + step % 2], remove=["contested"])
"""
    writers = [installation.start("shell", "-c", script.format(name)) for name in "abcd"]
    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [("", 0)] * 4
    [book] = installation.books()
    assert set(book["tags"]) == {"contested", *(f"{name} {step}" for name in "abcd" for step in range(30))}
    installation.run("verify_index")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REDIS_URL", "localhost:6379"),
        ("REDIS_URL", "redis://localhost:port"),
        ("REDIS_URL", "redis://localhost/0?colour=red"),
        ("DATABASE_URL", "oracle://db"),
        ("BOOKTAGS_PUBLIC", "maybe"),
        ("BOOKTAGS_WORKERS", "0"),
        ("BOOKTAGS_TIME_ZONE", "America"),
        ("BOOKTAGS_DATA_DIR", "/dev/null/data"),
    ],
)
def test_a_bad_setting_is_one_sentence_that_names_it(install, name, value):
    assert_one_sentence(install(**{name: value}).attempt("serve"), name)


def test_a_port_in_use_is_one_sentence(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_one_sentence(installation.attempt("serve", "--bind", f"127.0.0.1:{taken.getsockname()[1]}"), "in use")


def test_no_redis_to_be_had_is_one_sentence(install):
    assert_one_sentence(install(PATH="/nonexistent").attempt("verify_index"), "Redis is not installed")


def test_an_installed_redis_that_is_too_old_is_named_or_passed_over_for_valkey(install, tmp_path):
    (tmp_path / "redis-server").write_text("#!/bin/sh\necho Redis server v=6.0.16 sha=00000000:0\n")
    (tmp_path / "redis-server").chmod(0o700)
    installation = install(PATH=str(tmp_path))
    assert_one_sentence(installation.attempt("verify_index"), "Redis 6.0.16 is too old: install 7.0 or newer")
    real = shutil.which("redis-server") or shutil.which("valkey-server")
    (tmp_path / "valkey-server").write_text(f'#!/bin/sh\nexec {real} "$@"\n')
    (tmp_path / "valkey-server").chmod(0o700)
    assert "agrees" in installation.run("verify_index")


# These zones are 25 hours apart, so at any time one of them has another date than UTC.
@pytest.mark.parametrize(
    ("settings", "zone"),
    [
        ({"TZ": "Pacific/Kiritimati"}, "Pacific/Kiritimati"),
        ({"TZ": "Pacific/Pago_Pago"}, "Pacific/Pago_Pago"),
        ({"TZ": "Pacific/Kiritimati", "BOOKTAGS_TIME_ZONE": "Pacific/Pago_Pago"}, "Pacific/Pago_Pago"),
    ],
)
def test_today_is_that_of_the_machines_zone_or_the_setting(install, settings, zone):
    script = """
from django.utils import timezone
from library.operations.books import add_book
from library.insights import activity; from library.journal import history
added = add_book(None, {"title": "Dune"}).result.added
print(added, timezone.localdate(), *(day for day, edits in activity.edits_by_day() if edits))
assert history.changes(day=added).count() == 1
"""
    before = datetime.now(ZoneInfo(zone))
    days = install(**settings).run("shell", "-v0", "-c", script).split()
    assert len(days) == 3
    assert set(days) <= {str(before.date()), str(datetime.now(ZoneInfo(zone)).date())}


def test_a_backup_from_a_mistyped_data_folder_fails_and_keeps_the_good_one(install, tmp_path):
    installation, mistyped = install(), install("dtaa")
    installation.add_books([DUNE])
    installation.run("backup", path := tmp_path / "backup")
    good = path.read_bytes()
    assert_one_sentence(mistyped.attempt("backup", path), "BOOKTAGS_DATA_DIR")
    assert path.read_bytes() == good
    assert "never been used" in mistyped.attempt("backup", tmp_path / "new name").stderr


def test_a_redis_that_would_evict_the_index_is_refused(install, tmp_path):
    with RedisServer(tmp_path / "redis", "--maxmemory-policy", "allkeys-lru") as server:
        assert_one_sentence(install(REDIS_URL=server.url).attempt("serve", "--bind", "127.0.0.1:0"), "maxmemory-policy")


def test_with_redis_url_that_server_is_used_and_its_absence_is_a_503(install, tmp_path):
    with RedisServer(tmp_path / "redis", password="secret") as server:
        installation = install(REDIS_URL=server.url, BOOKTAGS_PUBLIC="true")
        installation.add_books([DUNE])
        url = installation.serve()
        assert server.client.smembers("tag:sand") == {b"1"}
        assert not (installation.folder / "redis.lock").exists()
        server.kill()
        with pytest.raises(HTTPError, match="503") as raised:
            urlopen(url)
        assert "Redis is not answering" in raised.value.read().decode()
        assert_one_sentence(installation.attempt("export_books"), "REDIS_URL")
        server.start()
        assert "Dune" in urlopen(f"{url}/?q=tag:sand").read().decode()


def test_the_wheel_serves_outside_the_checkout(install, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    installation = install(PYTHONPATH=str(tmp_path / "site"), BOOKTAGS_PUBLIC="true")
    installation.program = [sys.executable, "-P", "-c", "from booktags.cli import main; main()"]
    where = "from library.importing import demo; demo.load_demo(None); print(demo.__file__)"
    assert str(tmp_path / "site") in installation.run("shell", "-c", where)
    url = installation.serve()
    assert "Dune" in urlopen(f"{url}/?q=tag:space").read().decode()
    assert urlopen(f"{url}/static/booktags/js/main.js").status == 200


def test_a_dry_run_saves_nothing_and_a_bad_file_is_one_sentence(installation, tmp_path):
    (path := tmp_path / "books.csv").write_text("Ding,Shelf mark\nDune,A1\n")
    assert_one_sentence(installation.attempt("import_books", path), "--column title=")
    output = installation.run("import_books", path, "--dry-run", "--column", "title=Ding")
    assert output.startswith("Spreadsheet: 1 new, 0 updated, 0 unchanged. Nothing was saved.\n")
    assert "Shelf mark -> extra" in output
    assert installation.books() == []


@pytest.mark.sql
def test_an_import_killed_halfway_leaves_whole_books_and_can_be_finished(installation, tmp_path):
    books = [{"title": f"Book {number}", "tags": ["all", f"tag {number}"]} for number in range(8000)]
    (path := tmp_path / "books.jsonl").write_text(json_lines(*books))
    importer = installation.start("import_books", path)
    eventually(lambda: installation.redis().exists("tag:all"))
    importer.kill()
    importer.communicate()
    saved = [{"title": book["title"], "tags": book["tags"]} for book in installation.books()]
    assert 0 < len(saved) < len(books)
    assert saved == books[: len(saved)]
    assert f"{len(books) - len(saved):,} new, 0 updated" in installation.run("import_books", path)
    installation.run("verify_index")
