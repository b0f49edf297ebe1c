import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from library.backups.backup import back_up, restore
from library.jobs.runs import Run
from library.jobs.worker import retry_jobs_of
from library.models import Book, Embedding, Job
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.undo import undo
from library.proposals.model import embedding_job
from library.proposals.model.embedding_job import EmbeddingTrigger, embed_books
from library.proposals.model.views import current_status
from tests.jobs.workers import new_worker, run_all
from tests.support.catalogue import add, add_numbered

pytestmark = pytest.mark.usefixtures("with_model")


def work(name="one"):
    EmbeddingTrigger(name).check()
    return run_all(new_worker(name))


def digests():
    return dict(Embedding.objects.values_list("book", "digest"))


def test_books_are_embedded_after_every_kind_of_change_with_one_job_row(tmp_path):
    emma, dune = add("Emma"), add("Dune")
    assert current_status().step == "embedding"
    work()
    first = digests()
    assert (first.keys(), current_status().step) == ({emma, dune}, "ready")
    back_up(tmp_path / "backup")

    edited = edit_book(None, emma, {"description": "Matchmaking in Highbury."})
    work()
    assert digests()[emma] != first[emma]
    deleted = delete_books(None, [dune])
    work()
    assert digests().keys() == {emma}
    for outcome in (edited, deleted):
        undo(None, outcome.change.id)
    work()
    assert (digests(), Job.objects.count()) == (first, 1)

    add("Ulysses")
    work()
    restore(tmp_path / "backup", overwrite=True)
    work()
    assert digests() == first


def test_tagging_starts_no_job_until_the_last_is_far_behind(monkeypatch):
    monkeypatch.setattr(embedding_job, "MOST_ENTRIES_BEHIND", 1)
    book = add("Emma")
    work()
    retag_books(None, [book], ["classic"], [])
    assert work() == 0
    retag_books(None, [book], ["comedy"], [])
    assert (work(), work()) == (1, 0)


def test_after_an_edit_the_books_are_found_by_index():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL rightly scans so small a table")
    book = add("Emma")
    work()
    edit_book(None, book, {"title": "Persuasion"})
    with CaptureQueriesContext(connection) as queries:
        current_status(), work()
    asked = [query["sql"] for query in queries if query["sql"].startswith("SELECT")]
    asked = [each for each in asked if any(f'"library_{table}"' in each for table in ("book", "embedding", "entry"))]
    steps = [row[3] for each in asked for row in connection.cursor().execute(f"EXPLAIN QUERY PLAN {each}")]
    assert steps and not [step for step in steps if step.startswith("SCAN") and "CONSTANT" not in step]


def test_two_servers_start_one_job_and_one_without_the_model_leaves_it_to_the_other(settings, tmp_path, model_folder):
    book = add("Emma")
    one = EmbeddingTrigger("one")
    one.check(), EmbeddingTrigger("two").check()
    assert (Job.objects.count(), new_worker("two").run_next()) == (1, False)

    settings.MODEL_DIR = tmp_path
    retry_jobs_of("one")
    assert (work("bare"), work("bare"), Job.objects.get().state) == (1, 0, Job.State.STOPPED)
    settings.MODEL_DIR = model_folder
    one.check(), run_all()
    assert digests().keys() == {book}


def test_a_failed_job_is_shown_and_waits_to_be_tried_again(editor, monkeypatch):
    add("Emma")
    with monkeypatch.context() as broken:
        broken.setattr(embedding_job, "embedding_of", None)
        work()
    assert "Reading your books stopped" in editor.get("/model/").text and work() == 0
    editor.post("/model/read/")
    work()
    assert current_status().step == "ready"


def test_a_book_that_is_deleted_while_it_is_embedded_leaves_no_vector(monkeypatch):
    add("Emma")
    embedding_of = embedding_job.embedding_of
    monkeypatch.setattr(
        embedding_job, "embedding_of", lambda model, book: delete_books(None, [book.id]) and embedding_of(model, book)
    )
    list(embed_books(Run()))
    assert not digests()


def test_a_command_and_a_server_share_the_embedding(monkeypatch):
    monkeypatch.setattr(embedding_job, "BOOKS_PER_SAVE", 2)
    add_numbered(5)
    command = embed_books(Run())
    next(command), next(command)
    work()
    rows = set(Embedding.objects.values_list("id", flat=True))
    assert list(command)[-1] == (5, 5)
    assert set(Embedding.objects.values_list("id", flat=True)) == rows and len(rows) == Book.objects.count()
