"""Look-ups from the pages, through the job, to the stand-in."""

import io

import pytest
from django.core.management import call_command
from stdnum import ean

from library.importing.files.records import Raw
from library.jobs import queue
from library.jobs.worker import retry_jobs_of
from library.lookup import batch_search, job, rate_limits
from library.lookup.adding import quick_search
from library.lookup.open_library import client
from library.models import Book, Change, Job, LookUp
from library.operations.books import delete_books, edit_book
from library.operations.undo import undo
from tests.jobs.workers import Killed, die, new_worker, run_all
from tests.support.catalogue import add, add_many, tags_of
from tests.support.open_library import OpenLibrary, answer, drip, edition, hang, work

ISBN = "9780441172719"
DUNE = work(
    "Dune",
    "Frank Herbert",
    isbn=["9780340960196", ISBN],
    subject=["Deserts", "Science fiction"],
    description="Spice.",
    first_publish_year=1965,
    number_of_pages_median=600,
    series_name=["Dune Chronicles"],
    series_position=["1"],
    publisher=["Hodder", "Ace"],
    language=["fre", "eng"],
    cover_i=11,
)


@pytest.fixture
def dune(catalogue, open_library):
    open_library.works.append(DUNE)
    return add("Dune", authors=["Frank Herbert"], isbn=ISBN)


def many(open_library, count, with_isbns=True):
    isbns = [f"978{number:09}" + ean.calc_check_digit(f"978{number:09}") for number in range(count)]
    open_library.works += [work(f"Book {n}", "Ann Lee", isbn=[isbns[n]], subject=[f"S{n}"]) for n in range(count)]
    add_many(Raw(title=f"Book {n}", authors=["Ann Lee"], isbn=[isbns[n]] * with_isbns) for n in range(count))


def start(editor, selection="q=", books="new"):
    return editor.post(f"/look-up/?{selection}", {"books": books})["Location"]


def look_up(editor, selection="q=", books="new"):
    address = start(editor, selection, books)
    run_all()
    return editor.get(address).text


def filled():
    return Book.objects.exclude(subjects=[]).count()


def test_it_fills_what_is_empty_as_one_change_that_undo_takes_back(editor, dune, open_library):
    edit_book(None, dune, {"year": 1990})
    before = Book.objects.get().as_json()
    assert "What is sent to 127.0.0.1" in editor.get("/look-up/?q=").text
    assert not open_library.requests
    assert "1 filled in" in look_up(editor)
    assert Book.objects.get().as_json() == before | {
        "subjects": ["Deserts", "Science fiction"],
        "description": "Spice.",
        "pages": 600,
        "series": "Dune Chronicles",
        "series_number": 1,
        "cover": "openlibrary-11",
    }
    assert not tags_of(dune)
    assert all(headers["User-Agent"].startswith("Booktags/") for _, _, headers in open_library.requests)
    undo(None, Change.objects.latest("id").pk)
    assert Book.objects.get().as_json() == before
    assert "1 filled in" in look_up(editor)


def test_it_leaves_what_was_cleared_by_hand_and_the_number_of_another_series(editor, dune):
    edit_book(None, dune, {"description": "Mine", "series": "SF Masterworks"})
    edit_book(None, dune, {"description": ""})
    look_up(editor)
    book = Book.objects.get()
    assert (book.description, book.series, book.series_number, book.pages) == ("", "SF Masterworks", None, 600)


def test_a_files_value_replaces_a_look_ups_but_not_a_persons(editor, dune):
    look_up(editor)
    edit_book(None, dune, {"publisher": "Mine"})
    add_many([Raw("Dune", isbn=[ISBN], year="1966", pages="412", publisher="Chilton")])
    assert Book.objects.values_list("year", "pages", "publisher", "description").get() == (1966, 412, "Mine", "Spice.")


@pytest.mark.parametrize(("count", "with_isbns", "requests"), [(120, True, 3), (25, False, 3)])
def test_books_are_asked_about_in_batches(editor, open_library, count, with_isbns, requests):
    many(open_library, count, with_isbns)
    look_up(editor)
    assert all(book.subjects == [f"S{book.title[5:]}"] for book in Book.objects.all())
    assert len(open_library.queries) == requests
    change = Change.objects.get(kind=Change.Kind.LOOK_UP)
    assert (change.books, change.summary) == (count, f"Filled in {count} books from Open Library")


def test_a_batch_is_split_when_one_reply_cannot_hold_its_matches(editor, open_library):
    many(open_library, 4, with_isbns=False)
    open_library.works += [work(f"Notes on Book {n % 4}, part {n + 9}", "Ann Lee") for n in range(160)]
    look_up(editor)
    assert (filled(), len(open_library.queries)) == (4, 3)


def test_an_unknown_isbn_falls_back_to_the_title_without_its_series(editor, open_library):
    open_library.works.append(DUNE)
    add("Dune (Dune, #1)", authors=["Herbert, Frank"], isbn="9780000000002")
    look_up(editor)
    assert open_library.queries == ["isbn:(9780000000002)", '((title:"dune" AND author:"herbert"))']
    assert filled() == 1


def test_a_miss_is_remembered_until_the_book_changes_or_someone_asks(editor, open_library):
    book = add("Dnue", authors=["Frank Herbert"])
    open_library.works.append(DUNE)
    assert "Dnue" in look_up(editor)
    assert "0 found, 1 not found" in editor.post("/look-up/?q=", {"books": "new"}).text
    assert "1 not found" in look_up(editor, books="missed")
    edit_book(None, book, {"title": "Dune"})
    assert "1 filled in" in look_up(editor)
    assert "1 with nothing to add" in look_up(editor, books="all")
    assert len(open_library.queries) == 4


def test_only_the_selected_books_are_sent(editor, dune, open_library):
    add("A private diary", authors=["Me"])
    address = start(editor, f"book={dune}")
    assert start(editor, f"book={dune}") == address
    run_all()
    assert open_library.queries == [f"isbn:({ISBN})"]
    assert editor.get(f"{address}?watching")["Location"] == f"/books/{dune}/"


@pytest.mark.parametrize(
    "fault",
    [
        answer(429),
        answer(500),
        answer(503, Retry_After="nonsense"),
        answer(200, b"<html>"),
        answer(200, b'{"numFound": null, "docs": []}'),
        answer(200, b"[" * 100_000),
        answer(200, b"{", Content_Length=50),
        hang,
        drip,
    ],
)
def test_it_retries_after_a_temporary_failure(editor, dune, open_library, monkeypatch, fault):
    monkeypatch.setattr(client, "SECONDS_FOR_A_REQUEST", 0.5)
    monkeypatch.setattr(batch_search, "SECONDS_BEFORE_RETRIES", (0,) * 50)
    open_library.faults.append(fault)
    assert "1 filled in" in look_up(editor)


def test_a_book_that_always_makes_it_fail_is_skipped_and_asked_about_next_time(editor, open_library):
    many(open_library, 60)
    third = Book.objects.get(title="Book 2")

    def fail_on_the_third(request):
        query = open_library.queries[-1]
        request.reply(500) if third.isbn in query or '"book 2"' in query else request.answer()

    open_library.faults += [fail_on_the_third] * 100
    address = start(editor)
    run_all()
    assert "59 filled in, 1 skipped" in editor.get(address).text
    open_library.faults.clear()
    again = editor.post(address, {"action": "go-on"})["Location"]
    run_all()
    assert ("60 filled in." in editor.get(again).text, filled()) == (True, 60)
    assert open_library.queries[-1] == f"isbn:({third.isbn})"


def test_a_title_that_the_firewall_refuses_is_skipped(editor, open_library):
    add("The Yiddish Policemen's Union", authors=["Michael Chabon"])
    many(open_library, 60, with_isbns=False)
    assert "60 filled in, 1 skipped" in look_up(editor)


ENGLISH, SPANISH, FRENCH = "9780060883287", "9780307474728", "9782020238113"
SOLITUDE = work(
    "Cien años de soledad",
    "Gabriel García Márquez",
    cover_i=1,
    number_of_pages_median=432,
    editions=[
        edition("Cien años de soledad", SPANISH, cover_i=2, language=["spa"], publisher=["Vintage"]),
        edition(
            "One Hundred Years of Solitude",
            ENGLISH,
            cover_i=3,
            language=["eng"],
            publisher=["Harper"],
            number_of_pages=417,
        ),
        edition("Cent ans de solitude", FRENCH, cover_i=4, language=["fre"], publisher=["Seuil"], number_of_pages=460),
    ],
)
EDITION_FIELDS = ("title", "cover", "language", "publisher", "pages")
EDITIONS = {
    SPANISH: ("Cien años de soledad", "openlibrary-2", "Spanish", "Vintage", 432),
    ENGLISH: ("One Hundred Years of Solitude", "openlibrary-3", "English", "Harper", 417),
    FRENCH: ("Cent ans de solitude", "openlibrary-4", "French", "Seuil", 460),
}


def test_each_isbn_gets_its_own_edition(editor, open_library):
    open_library.works.append(SOLITUDE)
    found = quick_search.find_by_isbn(list(EDITIONS))
    assert {isbn: tuple(map(values.get, EDITION_FIELDS)) for isbn, values in found.items()} == EDITIONS
    for isbn in EDITIONS:
        add(f"Untitled, ISBN {isbn}", isbn=isbn)
    look_up(editor)
    assert {row[0]: row[1:] for row in Book.objects.values_list("isbn", *EDITION_FIELDS)} == EDITIONS


def test_a_translation_is_found_by_its_title(editor, open_library):
    open_library.works.append(SOLITUDE)
    for isbn in (ENGLISH, FRENCH):
        add(EDITIONS[isbn][0], authors=["Gabriel Garcia Marquez"])
    look_up(editor)
    expected = [(*EDITIONS[isbn][:3], "", 432) for isbn in (ENGLISH, FRENCH)]
    assert list(Book.objects.order_by("id").values_list(*EDITION_FIELDS)) == expected
    for typed, isbn in {"hundred years": ENGLISH, "soledad": SPANISH}.items():
        assert [choice["title"] for choice in quick_search.find_by_words(typed)] == [EDITIONS[isbn][0]]


def test_another_books_isbn_fills_nothing_and_is_reported(editor, open_library):
    open_library.works += [DUNE, work("Emma", "Jane Austen", subject=["Matchmaking"])]
    add("Emma", authors=["Jane Austen"], isbn=ISBN)
    before = Book.objects.get().as_json()
    assert "Emma</a> has the ISBN of “Dune” by Frank Herbert" in look_up(editor)
    call_command("look_up", again=True, stdout=(said := io.StringIO()))
    assert "1 with another book's ISBN.\n“Emma” has the ISBN of “Dune”" in said.getvalue()
    assert Book.objects.get().as_json() == before


def test_a_sharp_is_sent(editor, open_library):
    open_library.works.append(work("C# in Depth", "Jon Skeet", subject=["Programming"]))
    add("C# in Depth", authors=["Jon Skeet"])
    assert "1 filled in" in look_up(editor)
    assert [choice["title"] for choice in quick_search.find_by_words("C# in depth")] == ["C# in Depth"]


@pytest.mark.parametrize(
    ("contact", "sent"), [("", ""), ("ann@example.org", "; ann@example.org"), ("é\nx", "; %C3%A9%0Ax")]
)
def test_the_contact_is_sent(editor, dune, open_library, settings, contact, sent):
    settings.CONTACT = contact
    look_up(editor)
    assert {headers["User-Agent"].partition(" ")[2] for *_, headers in open_library.requests} == {
        f"(self-hosted catalogue{sent})"
    }


def test_a_large_look_up_says_how_long_it_takes(editor, open_library, monkeypatch):
    many(open_library, 60, with_isbns=False)
    monkeypatch.setattr(rate_limits.SEARCHES, "seconds", 30)
    assert "60 books take at least 3 minutes" in editor.get("/look-up/?q=").text
    assert "at least" not in editor.get("/look-up/?book=1").text


def stop_after_one_batch(editor, monkeypatch):
    address = start(editor)
    with monkeypatch.context() as patch:
        batches = iter([False, True])
        meanwhile(patch, lambda: next(batches) and editor.post(address, {"action": "stop"}))
        run_all()
    return address


def test_a_stopped_look_up_is_linked_and_stays_one_change_when_it_goes_on(editor, open_library, monkeypatch):
    many(open_library, 60)
    address = stop_after_one_batch(editor, monkeypatch)
    assert filled() == 50
    for page in ("/look-up/?q=", "/history/"):
        assert f'href="{address}">See it, or go on' in editor.get(page).text
    assert [editor.post(address, {"action": "go-on"})["Location"] for _ in range(2)] == [address] * 2
    run_all()
    assert "60 filled in." in editor.get(address).text
    assert address not in editor.get("/history/").text
    undo(None, Change.objects.latest("id").pk)
    assert ("has been undone" in editor.get(address).text, filled()) == (True, 0)


def test_going_on_after_an_undo_is_a_new_look_up(editor, open_library, monkeypatch):
    many(open_library, 60)
    address = stop_after_one_batch(editor, monkeypatch)
    undo(None, Change.objects.latest("id").pk)
    again = editor.post(address, {"action": "go-on"})["Location"]
    run_all()
    assert ("60 filled in." in editor.get(again).text, filled()) == (True, 60)


def nothing(run):
    pass


def test_while_told_to_wait_it_says_so_and_holds_up_no_job_or_write(editor, dune, open_library, monkeypatch, redis):
    worker = new_worker()
    monkeypatch.setattr(worker, "_is_another_waiting", lambda: True)
    monkeypatch.setitem(worker.kinds, "nothing", f"{__name__}.nothing")
    open_library.faults.append(answer(429, Retry_After=600))
    address = start(editor)
    while "Waiting 600 seconds" not in editor.get(address).text:
        worker.run_next()
    other = queue.start("nothing", None)
    add("Written meanwhile")
    worker.run_next(), worker.run_next()
    assert Job.objects.get(pk=other.pk).state == "done"
    assert not rate_limits.SEARCHES.try_acquire()
    assert len(open_library.requests) == 1
    editor.post(address, {"action": "stop"})
    worker.run_next()
    assert "stopped before its end" in editor.get(address).text


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([answer(403)] * 2, "refuses requests from this server"),
        ([answer(500)] * 4, "has a fault (error 500). Try again later."),
        ([answer(429, Retry_After="Fri, 01 Jan 2100 00:00:00 GMT")], "fewer requests. Try again later."),
        ([answer(302, Location="/search.json")] * 4, "redirected"),
        ([answer(200, b" " * (client.LARGEST_REPLY + 1))], "too large"),
    ],
)
def test_it_says_why_it_gave_up_and_remembers_no_miss(editor, dune, open_library, faults, message, redis):
    open_library.faults += faults
    address = start(editor)
    run_all()
    assert message in editor.get(address).text
    assert not LookUp.objects.exists()
    redis.delete(*redis.keys("*pace:*"), "none")
    editor.post(address, {"action": "go-on"})
    run_all()
    assert filled() == 1


def test_it_says_when_open_library_cannot_be_reached(editor, dune, open_library):
    open_library.shutdown()
    open_library.server_close()
    assert "cannot be reached from this server" in look_up(editor)


def test_a_redirect_to_another_server_is_not_followed(editor, dune, open_library):
    with OpenLibrary() as other:
        open_library.faults.append(answer(302, Location=f"{other.url}/search.json?q=dune"))
        assert "redirected" in look_up(editor)
        assert not other.requests


def test_it_resumes_after_its_worker_is_killed(editor, open_library, monkeypatch):
    many(open_library, 60)
    start(editor)
    with monkeypatch.context() as patch:
        fill = job.fill
        patch.setattr(job, "fill", lambda *given: die() if filled() else fill(*given))
        with pytest.raises(Killed):
            run_all()
    retry_jobs_of("one")
    run_all(new_worker("two"))
    assert (filled(), len(open_library.queries)) == (60, 3)
    assert Change.objects.get(kind=Change.Kind.LOOK_UP).books == 60


def meanwhile(monkeypatch, action):
    """Acts after each batch has been answered, and before it is saved."""
    catch_up = job.catch_up
    monkeypatch.setattr(job, "catch_up", lambda: (action(), catch_up())[1])


def test_undoing_it_while_it_runs_stops_it(editor, open_library, monkeypatch):
    many(open_library, 60)
    meanwhile(monkeypatch, lambda: filled() and undo(None, Change.objects.latest("id").pk))
    assert "undone while it ran" in look_up(editor)
    assert filled() == 0


def test_books_that_change_while_it_asks_are_left_alone(editor, open_library, monkeypatch):
    many(open_library, 3)
    meanwhile(monkeypatch, lambda: (delete_books(None, [1]), edit_book(None, 2, {"isbn": ISBN})))
    assert "1 filled in" in look_up(editor)
    assert list(LookUp.objects.values_list("book", flat=True)) == [3]


def test_undoing_an_import_removes_its_books_though_they_were_looked_up(editor, open_library):
    many(open_library, 2)
    look_up(editor)
    undoing = undo(None, Change.objects.get(kind=Change.Kind.IMPORT).pk).change
    assert not Book.objects.exists()
    undo(None, Change.objects.get(kind=Change.Kind.LOOK_UP).pk)
    undo(None, undoing.pk)
    assert (Book.objects.count(), filled()) == (2, 0)


def test_the_pace_gives_one_turn_at_a_time(catalogue):
    assert rate_limits.SEARCHES.seconds == 1
    assert [rate_limits.RateLimit("shared", 600).try_acquire() for _ in range(2)] == [True, False]


def test_an_empty_address_turns_look_ups_off(editor, dune, settings):
    assert "/look-up/" in editor.get(f"/books/{dune}/").text
    settings.OPENLIBRARY_URL = ""
    assert "/look-up/" not in editor.get(f"/books/{dune}/").text + editor.get("/").text
    assert "turned off" in editor.post("/look-up/?q=", {"books": "new"}).text
    assert not Job.objects.exists()


def test_the_command_fills_a_search_and_leaves_out_what_it_has_asked(install):
    with OpenLibrary([DUNE]) as open_library:
        site = install(**open_library.environment)
        site.add_books([{"title": "Dune", "isbn": ISBN}, {"title": "Emma", "authors": ["Jane Austen"]}])
        assert "1 filled in" in site.run("look_up", "--query", "dune")
        open_library.faults += [answer(403)] * 2
        refused = site.attempt("look_up")
    assert "Leaving out 1 book" in refused.stdout and "This sends each book's ISBN" in refused.stdout
    assert (refused.returncode, refused.stderr) == (1, "Open Library refuses requests from this server (error 403).\n")
