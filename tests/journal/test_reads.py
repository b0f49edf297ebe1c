"""Reads are of one revision, and never hold up a writer."""

import itertools

import pytest

from booktags.job_worker import KINDS
from library.importing import preview
from library.importing.files.records import Raw
from library.index import audit, state, writes
from library.jobs import queue
from library.jobs.worker import Worker
from library.journal import head, reads
from library.journal.catch_up import catch_up, patience, start_again
from library.journal.reads import read
from library.journal.verifying import verify
from library.models import Account, Book, Job
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.tags import merge_tags, nest_tag
from library.proposals import job as proposing
from library.query.tree import EVERYTHING
from library.search import columns, words
from library.web.tokens import create_token
from tests.jobs.workers import run_all
from tests.support import importing
from tests.support.catalogue import add, add_numbered, file_of, found, tags_of, titles

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture
def interrupt(in_another_thread):
    """Makes a write to book 1 and waits for it, which would fail if the caller held the write lock."""
    numbers = itertools.count()
    return lambda: in_another_thread(lambda: edit_book(None, 1, {}, add=[f"new {next(numbers)}"]))


@pytest.fixture
def after_each(monkeypatch):
    def patch(owner, name, act):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: (original(*arguments), act())[0])

    return patch


def test_a_read_sees_one_revision_however_many_writes_come_between(interrupt):
    book, pending = add("Dune"), [interrupt] * 10

    def both_sides(snapshot):
        every = snapshot.count_tags()[0]
        if pending:
            pending.pop()()
        return every, len(snapshot.tags_on([book])[book])

    assert read(both_sides) == (10, 10)


def test_a_write_after_the_last_redis_call_is_not_seen_and_costs_no_second_try(in_another_thread):
    book = add("Dune", "a")

    def slow(snapshot):
        tags = snapshot.tags_on([book])[book]
        in_another_thread(lambda: delete_books(None, [book]))
        return tags, Book.objects.count(), read(lambda inner: inner == snapshot)

    assert read(slow) == (["a"], 1, True)
    assert found().count == 0


def test_a_request_that_writes_always_interrupt_gets_a_503(reader, interrupt, after_each, monkeypatch):
    add("Dune", "a")
    monkeypatch.setattr(reads, "SECONDS_OF_TRYING", 0)
    after_each(reads, "Attempt", interrupt)
    page = reader.get("/")
    assert (page.status_code, "changing too fast" in page.text) == (503, True)


def test_a_job_that_writes_keep_interrupting_holds_up_no_other(interrupt, after_each):
    add("Dune", "a")
    queue.start("propose", None)
    other, waited = queue.start("quick", None), []

    def write_until_the_other_is_done():
        if len(waited) < 20 and Job.objects.get(pk=other.pk).is_working:
            waited.append(interrupt())

    after_each(proposing, "worth_offering", write_until_the_other_is_done)
    run_all(Worker("one", KINDS | {"quick": "builtins.print"}))
    assert (len(waited), set(Job.objects.values_list("state", flat=True))) == (1, {Job.State.DONE})


def test_a_slow_word_search_finishes_though_tags_change_during_it(interrupt, after_each):
    add("Dune")
    after_each(words, "books_matching_each", interrupt)
    assert found("dune").facets == [("new 0", 1)]


def test_a_word_search_is_made_again_when_a_book_has_changed(in_another_thread, after_each):
    add_numbered(3)
    pending = [lambda: delete_books(None, [1]), lambda: edit_book(None, 2, {"title": "Dune"}), lambda: add("Book 4")]
    after_each(words, "books_matching_each", lambda: pending and in_another_thread(pending.pop()))
    results = found("book")
    assert (results.count, [book.title for book in results.books]) == (2, ["Book 3", "Book 4"])


def test_a_read_that_another_has_overtaken_does_not_load_the_order_again(in_another_thread, after_each):
    add_numbered(30)
    titles()
    loads, pending = [], [lambda: (add("A"), titles())]
    after_each(columns, "array", lambda: loads.append(1))

    def first_book(snapshot):
        if pending:
            in_another_thread(pending.pop())
        return columns.order(snapshot, "title").ids[0]

    assert (read(first_book), loads) == (31, [])


def test_a_preview_finishes_though_a_write_comes_each_time_it_looks_for_books(interrupt, after_each):
    add("Dune", "sand", authors=["Frank Herbert"])
    after_each(preview, "candidates", interrupt)
    report = importing.preview(file_of([Raw(title="Dune", authors=["Frank Herbert"], tags=["spice"])]))
    assert (report.new, report.updated, "spice" in tags_of(1)) == (0, 1, False)


@pytest.mark.parametrize(
    ("damage", "differences"),
    [
        (("PING",), []),
        (("SREM", "tag:all", 600), ["tag:all holds the wrong books"]),
        (("SADD", "book:1:tags", "stray"), ["book:1:tags holds the wrong tags"]),
    ],
)
def test_verifying_is_right_with_a_write_before_each_of_its_calls(
    redis, in_another_thread, monkeypatch, damage, differences
):
    nest_tag(None, "all", "parent")
    add_numbered(600, lambda number: ["all"])
    redis.execute_command(*damage)
    if damage[0] == "SREM":
        redis.sadd("tag:all", 9999)  # Keeps the count, so that no write notices.
    monkeypatch.setattr(audit, "BATCH", 40)
    steps, ask = itertools.count(2), audit.Audit._ask

    def write():
        step = next(steps)
        retag_books(None, [step], remove=["all"])
        add("Another", "all", f"new {step}")
        retag_books(None, [step + 40], add=[f"new {step}"])
        if step % 3 == 0:
            delete_books(None, [step + 100])
            merge_tags(None, [f"new {step}"], "merged")

    monkeypatch.setattr(audit.Audit, "_ask", lambda *arguments: (in_another_thread(write), ask(*arguments))[1])
    assert verify() == differences


def test_verifying_starts_again_after_a_rebuild(after_each):
    add("Dune", "a")
    pending = [start_again]
    after_each(audit.Audit, "_ask", lambda: pending and pending.pop()())
    assert (verify(), pending) == ([], [])


@pytest.fixture
def impatient(monkeypatch):
    """Requests give up at once, and nothing catches up behind them."""
    monkeypatch.setattr("library.web.middleware.SECONDS_OF_PATIENCE", 0)
    monkeypatch.setattr("library.journal.catch_up._continue_in_background", lambda: None)


def tag_all_and_apply_a_quarter(monkeypatch):
    add_numbered(1000)
    start = head.latest()
    with monkeypatch.context() as patch:
        patch.setattr("library.journal.writes._update_index", lambda: None)
        first = retag_books(None, EVERYTHING, add=["all"]).change.entries.earliest("revision")
    assert writes.apply(start.stamp, first.stamp, first.revision, writes.encode(first.tagging, start.highest_book))


def test_a_reader_sees_the_progress_of_a_large_change(reader, impatient, monkeypatch):
    token = create_token(Account.objects.get(), "test")
    tag_all_and_apply_a_quarter(monkeypatch)
    page = reader.get("/")
    assert (page.status_code, '<progress value="1" max="4"' in page.text, "Refresh" in page) == (503, True, True)
    answer = reader.get("/api/books", headers={"Authorization": f"Bearer {token}"})
    assert (answer.status_code, "Retry-After" in answer) == (503, True)
    assert answer.json()["error"] == "A large change has been saved, and is being applied: 25% so far."


def test_a_writer_waits_for_a_large_change_and_for_its_own(impatient, monkeypatch):
    tag_all_and_apply_a_quarter(monkeypatch)
    token = patience.set(0)
    try:
        assert retag_books(None, EVERYTHING, add=["more"]).books == 1000
    finally:
        patience.reset(token)
    assert state.current().stamp == head.latest().stamp


def test_the_progress_page_leaves_a_message_for_the_page_after_it(editor, monkeypatch, request):
    editor.post("/books/add/", {"title": "Dune"})
    request.getfixturevalue("impatient")
    tag_all_and_apply_a_quarter(monkeypatch)
    assert "Dune" not in editor.get("/?q=book").text
    catch_up()
    assert "Dune" in editor.get("/?q=book").text
