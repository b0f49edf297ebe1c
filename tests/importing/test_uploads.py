"""The import pages, with the background work done in this process."""

from itertools import count
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from library.errors import Unavailable
from library.importing import importer
from library.importing.clearing import clear_a_little
from library.jobs import queue, worker
from library.models import Book, Change, Job, Role, Upload, UploadPiece
from tests.jobs.workers import Killed, die, new_worker, run_all
from tests.support.catalogue import listed_titles, titles


@pytest.fixture
def launched(monkeypatch):
    """The jobs that were started, and that `finish` has not run yet."""
    jobs, start = [], queue.start

    def noting(*arguments, **named):
        jobs.append(start(*arguments, **named))
        return jobs[-1]

    monkeypatch.setattr(queue, "start", noting)
    return jobs


def send(browser, content=b"Title\nDune\n"):
    return browser.post("/import/", {"file": SimpleUploadedFile("books.csv", content)})


def finish(launched):
    launched.pop()
    run_all()


def import_form(browser, address):
    """What the Import button sends."""
    page = browser.get(address).context
    shown = {field.name: field.value() or "" for field in page["form"]}
    return {**shown, "shown": page["upload"].previewed_with, "action": "import"}


def interrupt_import(editor, launched, monkeypatch, interruption, last_rows=b"D,x\n"):
    """Imports five rows in batches of two. The interruption comes as the third is about to be saved."""
    address = send(editor, b"Title,Tags\nA,x\nB,x\nA,y\nC,x\n" + last_rows)["Location"]
    finish(launched)
    editor.post(address, import_form(editor, address))

    batches = count(1)

    def before_saving(records):
        if next(batches) == 3:
            interruption(address)

    with monkeypatch.context() as patch:
        patch.setattr(importer, "BOOKS_PER_BATCH", 2)
        patch.setattr(importer, "load_covers", before_saving)
        finish(launched)
    return address


def test_a_stopped_import_saves_no_more_than_it_says(editor, launched, monkeypatch):
    pages = []

    def stop(address):
        pages.append(editor.post(address, {"action": "discard"}, follow=True))

    interrupt_import(editor, launched, monkeypatch, stop)
    assert "stopped with 3 books saved" in pages[0].text
    assert f"/history/{Change.objects.get().pk}/undo/" in pages[0].text
    assert listed_titles(pages[0]) == titles() == ["A", "B", "C"]


def test_an_import_that_stopped_by_itself_says_what_it_saved_and_resumes_as_one_change(editor, launched, monkeypatch):
    def fail(address):
        raise Unavailable("Redis is not answering.")

    address = interrupt_import(editor, launched, monkeypatch, fail)
    change, page = Change.objects.get().pk, editor.get(address).text
    assert f'<a href="/?q=change:{change}">3 books</a>' in page
    assert f"/history/{change}/undo/" in page
    editor.post(address, import_form(editor, address) | {"action": "preview"})
    finish(launched)
    assert "Nothing more has been saved" in editor.get(address).text
    editor.post(address, import_form(editor, address))
    finish(launched)
    assert titles(f"change:{change}") == ["A", "B", "C", "D"]
    assert Change.objects.get().books == 4


def test_books_that_were_undone_are_no_longer_said_to_be_saved(editor, launched, monkeypatch):
    def fail(address):
        raise Unavailable("Redis is not answering.")

    address = interrupt_import(editor, launched, monkeypatch, fail)
    editor.post(f"/history/{Change.objects.get().pk}/undo/", {"sure": "1"})
    assert titles() == []
    assert "3 books" not in editor.get(address).text
    assert "stopped with no book saved" in editor.post(address, {"action": "discard"}, follow=True).text


def test_an_import_that_is_undone_while_it_runs_stops_and_can_be_tried_again(editor, launched, monkeypatch):
    def undo(address):
        editor.post(f"/history/{Change.objects.get().pk}/undo/", {"sure": "1"})

    address = interrupt_import(editor, launched, monkeypatch, undo)
    assert "undone while it ran" in editor.get(address).text
    assert titles() == []
    editor.post(address, import_form(editor, address) | {"action": "preview"})
    finish(launched)
    editor.post(address, import_form(editor, address))
    finish(launched)
    assert titles(f"change:{Change.objects.latest('id').pk}") == ["A", "B", "C", "D"]


def test_stop_pressed_twice_gives_the_same_answer(editor, launched, monkeypatch):
    pages = []

    def stop_twice(address):
        pages.extend(editor.post(address, {"action": "discard"}, follow=True) for _ in range(2))

    interrupt_import(editor, launched, monkeypatch, stop_twice)
    assert ["stopped with 3 books saved" in page.text for page in pages] == [True, True]
    clear_a_little()
    assert ("books.csv</a>" in editor.get("/import/").text, UploadPiece.objects.count()) == (False, 0)


def test_an_import_goes_on_after_its_worker_is_killed_as_one_change_with_exact_counts(editor, launched, monkeypatch):
    with pytest.raises(Killed):
        interrupt_import(editor, launched, monkeypatch, die, last_rows=b"B,z\nD,x\n")
    upload = Upload.objects.get()
    assert (upload.is_working, titles()) == (True, ["A", "B", "C"])
    worker.retry_jobs_of("one")
    run_all(new_worker("two"))
    upload.refresh_from_db()
    page = editor.get(upload.get_absolute_url()).context
    assert str(page["report"]) == "4 new, 0 updated, 0 unchanged, 2 repeated in the file"
    assert [row for row, _ in page["report"].problems] == [4, 6]
    assert [book["title"] for book in page["sample"]] == ["A", "B", "A", "C", "B", "D"]
    assert titles(f"change:{Change.objects.get().pk}") == ["A", "B", "C", "D"]


def test_files_that_take_turns_are_each_read_once(editor, launched, monkeypatch):
    readings, batches = [], importer.batches
    monkeypatch.setattr(importer, "batches", lambda *given: readings.append(1) or batches(*given))
    monkeypatch.setattr(importer, "BOOKS_PER_BATCH", 1)
    monkeypatch.setattr(worker, "SECONDS_BEFORE_SWITCHING", 0)
    addresses = [send(editor, b"Title\nA\nB\nC\n")["Location"] for _ in range(2)]
    assert run_all() > 6
    assert ([editor.get(address).context["report"].new for address in addresses], len(readings)) == ([3, 3], 2)


def test_options_whose_preview_never_finished_cannot_be_imported(editor, launched):
    address = send(editor)["Location"]
    finish(launched)
    importing = import_form(editor, address)
    editor.post(address, importing | {"action": "preview", "encoding": "cp1250"})
    launched.clear()
    Job.objects.working().update(state=Job.State.FAILED)
    assert 'value="import"' not in editor.get(address).text
    assert "Nothing was imported" in editor.post(address, importing).text
    assert launched == []


@pytest.mark.parametrize("name", ["goodreads.csv", "librarything.json", "spreadsheet-utf16.txt", "awkward-tags.csv"])
def test_untouched_settings_count_as_previewed(editor, launched, name):
    address = send(editor, (Path(__file__).parent / "formats/imports" / name).read_bytes())["Location"]
    finish(launched)
    editor.post(address, import_form(editor, address))
    assert len(launched) == 1


def test_a_second_click_starts_no_second_import_and_the_file_is_then_deleted(editor, launched):
    address = send(editor)["Location"]
    finish(launched)
    assert not Book.objects.exists()
    importing = import_form(editor, address)
    editor.post(address, importing)
    editor.post(address, importing)
    finish(launched)
    clear_a_little()
    assert (launched, titles(), UploadPiece.objects.count()) == ([], ["Dune"], 0)


def test_an_upload_is_its_senders_alone(editor, sign_in, launched):
    assert sign_in(Role.ADMINISTRATOR).get(send(editor)["Location"]).status_code == 404


def test_an_import_whose_job_failed_can_be_run_again(editor, launched):
    address = send(editor)["Location"]
    finish(launched)
    importing = import_form(editor, address)
    editor.post(address, importing)
    Job.objects.working().update(state=Job.State.FAILED)
    assert "importing again finishes" in editor.get(address).text
    editor.post(address, importing)
    finish(launched)
    assert titles() == ["Dune"]


def test_a_bad_file_names_the_cause_and_cannot_be_confirmed(editor, launched):
    address = send(editor, b"%PDF")["Location"]
    finish(launched)
    page = editor.get(address).text
    assert ("is a PDF" in page, 'value="import"' in page) == (True, False)


def test_only_a_few_files_are_read_at_once(editor, launched):
    assert [send(editor).status_code for _ in range(5)] == [302, 302, 302, 302, 400]
