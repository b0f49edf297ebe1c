"""The backups that Booktags makes by itself, and their page."""

import os
import random
import shutil
import subprocess
import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from library.backups import backup, folder, job
from library.jobs import worker
from library.models import Account, CalibreLibrary, Catalogue, Job, LlmAnswer, Role, Upload
from library.operations.books import store_cover
from library.web.tokens import create_token
from tests.importing.test_uploads import import_form, send
from tests.jobs.workers import new_worker, run_all
from tests.support.catalogue import add, titles
from tests.support.disks import disk_at
from tests.support.installation import PASSWORD, eventually

MONDAY = datetime(2026, 6, 1, 12, tzinfo=UTC)


@pytest.fixture
def later(catalogue, settings, tmp_path, monkeypatch):
    """Turns daily backups on. Calling it moves the clock, and has a worker do what is then due."""
    settings.DAILY_BACKUPS, settings.BACKUP_DIR, settings.TIME_ZONE = True, tmp_path / "backups", "UTC"
    settings.SESSION_COOKIE_AGE = 10**9
    now = [MONDAY]
    monkeypatch.setattr(timezone, "now", lambda: now[0])
    monkeypatch.setitem(Job._meta.get_field("started").__dict__, "_get_default", timezone.now)
    monkeypatch.setattr(backup, "version", lambda known=backup.version(): known)  # noqa: B008 (it is slow)

    def moved(**time):
        now[0] += timedelta(**time)
        job.BackupTrigger("one").check()
        return run_all() > 0

    return moved


def files():
    return [each.path for each in folder.listed()]


def change_daily(later, days):
    for day in range(days):
        add(f"Day {day}")
        assert later(days=1)


def press(owner):
    owner.post("/backups/")
    run_all()
    return owner.get("/backups/").text


def test_the_first_backup_comes_once_there_is_something_to_keep_and_is_private(later, settings):
    assert not later() and not settings.BACKUP_DIR.exists()
    add("Dune")
    assert later()
    (path,) = settings.BACKUP_DIR.iterdir()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    add("Emma")
    assert not later(hours=11)
    assert later(hours=1)
    backup.restore(path, overwrite=True)
    assert titles() == ["Dune"]


def test_they_can_be_turned_off(later, settings, owner):
    settings.DAILY_BACKUPS = False
    assert not later()
    assert "turned off" in press(owner) and len(files()) == 1


def test_changes_outside_the_journal_count_but_visits_do_not(later, owner, client):
    add("Dune")
    CalibreLibrary.objects.create()
    assert later()
    assert client.post("/accounts/login/", {"username": "administrator", "password": PASSWORD}).status_code == 302
    assert client.get("/books/1/").status_code == 200
    CalibreLibrary.objects.update(reached=timezone.now(), tried=timezone.now())
    assert not later(days=1)
    changes = [
        lambda: Account.objects.create_user("bob"),
        lambda: Account.objects.filter(username="bob").update(password="another"),
        lambda: Account.objects.filter(username="bob").update(role=Role.EDITOR),
        lambda: create_token(owner.account, "phone"),
        lambda: owner.account.tokens.all().delete(),
        lambda: owner.post("/name/", {"installation_name": "Ours"}),
        lambda: LlmAnswer.objects.create(revision=1, asked=[], books=[]),
        lambda: CalibreLibrary.objects.update(is_sending=True),
    ]
    for number, change in enumerate(changes):
        change()
        assert (later(days=1), later(days=1)) == (True, False), number


def test_neither_standing_still_nor_pressing_the_button_pushes_out_older_days(later, owner):
    change_daily(later, 9)
    before = files()
    assert [f"{each.made:%d}" for each in folder.listed()] == ["10", "09", "08", "07", "06", "05", "04"]
    assert not later(days=200) and files() == before
    for _ in range(9):
        later(minutes=1)
        press(owner)
    assert files()[3:] == before[:6]


@pytest.mark.parametrize("seed", range(5))
def test_pruning_after_each_backup_keeps_seven_days_and_four_earlier_weeks(seed):
    chance, made, kept = random.Random(seed), [MONDAY], {MONDAY}
    for _ in range(120):
        made.append(made[-1] + timedelta(hours=chance.choice([1, 1, 24, 24, 24, 72, 2000])))
        kept = folder.worth_keeping([*kept, made[-1]])
        expected, days, weeks = set(made[-3:]), set(), set()
        earlier_weeks = 0
        for time in reversed(made):
            if time.date() not in days and len(days) < 7:
                expected.add(time)
            elif time.strftime("%G%V") not in weeks and earlier_weeks < 4:
                expected.add(time)
                earlier_weeks += 1
            days.add(time.date())
            weeks.add(time.strftime("%G%V"))
        assert kept == expected
    assert 11 <= len(kept) <= 13


def test_no_file_is_deleted_that_it_did_not_make(later, settings, monkeypatch):
    add("Dune")
    with monkeypatch.context() as patch:  # As a copy of the data folder would, with the same history.
        patch.setattr(folder, "installation_id", lambda: "0123abcd")
        folder.add()
    later(minutes=1)
    (ours,) = files()
    shutil.copy(ours, ours.with_name(ours.name.replace("2026-06-01", "2026-05-31")))
    call_command("backup", ours.with_name(ours.name.replace("2026-06-01", "2026-06-02")))
    ours.with_name(ours.name.replace("2026-06-01", "2026-06-03")).write_text("Not a backup")
    ours.with_name("before-upgrade.v11.sqlite3").touch()
    others = set(settings.BACKUP_DIR.iterdir()) - {ours}
    change_daily(later, 8)
    assert set(settings.BACKUP_DIR.iterdir()) - set(files()) == others
    assert (len(others), ours.exists()) == (5, False)


def test_another_catalogue_or_a_copy_of_the_database_has_another_id(catalogue, monkeypatch):
    ids = {folder.installation_id()}
    Catalogue.objects.update(token="another")
    ids.add(folder.installation_id())
    monkeypatch.setitem(connection.settings_dict, "NAME", "a copy")
    assert len({*ids, folder.installation_id()}) == 3


def test_backups_that_are_newer_than_a_restored_one_stay(later, owner):
    change_daily(later, 3)
    *newer, oldest = files()
    contents = [path.read_bytes() for path in newer]
    backup.restore(oldest, overwrite=True)
    assert not later(minutes=1)
    change_daily(later, 9)
    assert [path.read_bytes() for path in newer] == contents
    owner.force_login(owner.account, "django.contrib.auth.backends.ModelBackend")
    assert owner.get("/backups/").text.count("will not delete it") == 2


def test_a_backup_from_a_wrong_clock_holds_up_no_other(later):
    add("Dune")
    assert later(days=900)
    add("Emma")
    assert later(days=-899) and len(files()) == 2


@pytest.fixture
def small_disk(later, settings):
    with disk_at(settings.BACKUP_DIR, "2m") as disk:
        yield disk


@pytest.mark.parametrize(("fault", "words"), [("size=64k", "No space left on device"), ("ro", "Read-only file system")])
def test_a_failure_shows_costs_no_backup_and_is_tried_again_after_an_hour(later, small_disk, owner, fault, words):
    change_daily(later, 7)
    before = {path: path.read_bytes() for path in small_disk.iterdir()}
    subprocess.check_call(["mount", f"-oremount,{fault}", small_disk])
    store_cover(os.urandom(100_000))
    add("One more")
    assert later(days=1)
    assert words in owner.get("/backups/").text
    assert {path: path.read_bytes() for path in small_disk.iterdir()} == before
    subprocess.check_call(["mount", "-oremount,rw,size=2m", small_disk])
    assert (later(minutes=59), later(minutes=2)) == (False, True)
    assert "failed" not in owner.get("/backups/").text and files()[0] not in before


def test_a_full_disk_shows_even_if_no_job_could_start(later, small_disk, owner):
    assert "too full" not in owner.get("/backups/").text
    (small_disk / "filler").write_bytes(bytes(2**21))
    assert "too full" in owner.get("/backups/").text


def test_a_folder_that_cannot_be_made_shows_as_a_failure(later, owner, settings, tmp_path):
    (tmp_path / "file").touch()
    settings.BACKUP_DIR = tmp_path / "file" / "backups"
    assert "Not a directory" in press(owner)


def test_other_jobs_and_writers_go_on_during_a_backup_and_it_keeps_its_lease(later, editor, monkeypatch):
    add("Before")
    begun, may_end, pages = threading.Event(), threading.Event(), backup._pages

    def slowly(*arguments):
        begun.set()
        assert may_end.wait(60)
        return pages(*arguments)

    monkeypatch.setattr(backup, "_pages", slowly)
    monkeypatch.setattr(job, "SECONDS_OF_WAITING", 0.001)
    job.start()
    one = new_worker()
    address = send(editor)["Location"]
    try:
        eventually(lambda: one.run_next() and begun.is_set() and not Upload.objects.get().is_working)
        editor.post(address, import_form(editor, address))
        eventually(lambda: one.run_next() and not Upload.objects.get().is_working)
        for _ in range(worker.MOST_MISSED_HEARTBEATS + 2):
            one.heartbeat()
        assert (titles(), job.last_job().is_working, job.last_job().retries) == (["Before", "Dune"], True, 0)
    finally:
        may_end.set()
    run_all(one)
    backup.restore(*files(), overwrite=True)
    assert titles() == ["Before"]


def test_the_daily_backup_waits_for_an_import(later, editor):
    address = send(editor)["Location"]
    run_all()
    editor.post(address, import_form(editor, address))
    assert not job.is_due()
    run_all()
    assert job.is_due()


def test_the_page_makes_one_backup_for_two_presses_and_gives_only_listed_files(later, owner, settings):
    assert "no backup yet" in owner.get("/backups/").text
    owner.post("/backups/")
    assert "Making a backup" in owner.post("/backups/", follow=True).text
    assert run_all() == 1
    (path,) = files()
    download = owner.get(f"/backups/{path.name}")
    assert download.streaming and download.getvalue() == path.read_bytes()
    assert download["Content-Disposition"] == f'attachment; filename="{path.name}"'
    assert "no-store" in download["Cache-Control"]
    shutil.copy(path, settings.BACKUP_DIR / "mine.backup")
    for name in ("mine.backup", "..", "..%2Fsecret_key", "%00", "*"):
        assert owner.get(f"/backups/{name}").status_code == 404
