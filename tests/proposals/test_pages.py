import random
from urllib.parse import urlencode

import pytest

from library.index.bookset import BookSet
from library.models import Change, Job
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.tags import rename_tag
from library.proposals.operations import answer_proposals
from tests.support.catalogue import add, found, link, tags_of
from tests.support.proposals import add_about, as_sent, fresh, listed, work_out

pytestmark = pytest.mark.usefixtures("catalogue")
FANTASY = "/proposals/tag/?name=fantasy"


def test_a_stale_page_tags_the_books_that_it_counted_less_those_refused_since(editor):
    add_about("Fantasy fiction", 5)
    sent = as_sent(fresh(editor, FANTASY, "fantasy"), "all")
    add("Newcomer", subjects=["Fantasy fiction"])
    answer_proposals(None, "fantasy", accept=[1], reject=[2])
    retag_books(None, [1], [], ["fantasy"])
    delete_books(None, [3])
    edit_book(None, 4, {"subjects": []})
    assert "to 2 books" in editor.post(FANTASY, sent, follow=True).text
    assert [book for book in (1, 2, 4, 5, 6) if tags_of(book)] == [4, 5]


@pytest.mark.parametrize("damaged", ["", "on", "é", "AAAA", BookSet.from_ids([1, 2], 2).packed[:8]])
def test_a_damaged_form_is_refused_and_keeps_its_ticks(editor, damaged):
    add_about("Fantasy fiction", 30)
    sent = as_sent(fresh(editor, FANTASY, "fantasy"), "all", without=["books-2"])
    again = editor.post(FANTASY, sent | {"shown-likely": damaged})
    assert "arrived damaged" in again.text
    assert found("is:untagged").count == 30
    assert as_sent(again).keys().isdisjoint(["books-2"])


def test_a_form_has_room_for_the_proposed_among_a_million_books(settings):
    books = BookSet.from_bitmap(random.Random(1).randbytes(125_000), 1_000_000)
    assert BookSet.unpack(books.packed, 1_000_000).fingerprint == books.fingerprint
    assert len(BookSet.unpack(books.packed, 63).bits) == 8
    assert len(urlencode({"shown-likely": books.packed})) < settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def test_a_screen_says_that_it_is_working_until_there_are_candidates(editor):
    add_about("Fantasy fiction", 3)
    assert 'http-equiv="refresh"' in editor.get(FANTASY).text
    assert 'http-equiv="refresh"' not in fresh(editor, FANTASY, "fantasy").text


def test_a_screen_tags_the_ticked_and_rejects_the_rest_until_that_is_taken_back(editor):
    add_about("Fantasy fiction", 30)
    sent = as_sent(fresh(editor, FANTASY, "fantasy"), "answer", without=["books-2"])
    editor.post(FANTASY, sent)
    page = editor.post(FANTASY, sent, follow=True)
    assert (found("tag:fantasy").count, sorted(listed(page))) == (23, list(range(25, 31)))
    assert "Rejected for “fantasy”: 1 book" in editor.get(f"/history/{Change.objects.latest('id').pk}/").text
    rejections = link(page, "1 rejected")
    assert listed(editor.get(rejections)) == [2]
    editor.post(rejections, {"books-2": "on"})
    assert 2 in listed(fresh(editor, FANTASY, "fantasy"))


def test_skipped_books_are_not_rejected_and_stay_off_the_next_screens(editor):
    add_about("Fantasy fiction", 30)
    page = editor.post(FANTASY, as_sent(fresh(editor, FANTASY, "fantasy"), "pass", without=["books-2"]), follow=True)
    assert 2 not in listed(page)
    editor.post(page.redirect_chain[-1][0], as_sent(page, "all"))
    assert (found("tag:fantasy").count, listed(fresh(editor, FANTASY, "fantasy"))) == (29, [2])


def test_accepting_all_the_likely_respects_unticked_boxes(editor):
    add_about("Fantasy fiction", 30)
    page = editor.post(FANTASY, as_sent(fresh(editor, FANTASY, "fantasy"), "all", without=["books-2"]), follow=True)
    assert (found("tag:fantasy").count, tags_of(2), listed(page)) == (29, [], [])


def test_a_count_leads_to_all_its_books_over_several_pages(editor):
    add_about("Fantasy fiction", 30)
    first = editor.get(link(fresh(editor, "/proposals/"), "fantasy .*>30<"))
    assert sorted(listed(first) + listed(editor.get(link(first, 'rel="next"')))) == list(range(1, 31))


def test_a_screen_passes_over_a_deleted_book_and_refuses_a_renamed_tag(editor):
    add_about("Fantasy fiction", 3)
    page = fresh(editor, FANTASY, "fantasy")
    delete_books(None, [1])
    editor.post(FANTASY, as_sent(page, "pass", without=["books-3"]))
    rename_tag(None, "fantasy", "magic")
    assert "has been renamed" in editor.post(FANTASY, as_sent(page, "answer")).text
    assert (tags_of(2), tags_of(3)) == (["magic"], [])


def test_next_tag_goes_round_those_with_likely_books(editor):
    assert editor.get("/proposals/next/").url == "/proposals/"
    add_about("Fantasy fiction", 2)
    work_out()
    after = {tag: editor.get("/proposals/next/", {"after": tag}).url.split("=")[1] for tag in ("fantasy", "fiction")}
    assert after == {"fantasy": "fiction", "fiction": "fantasy"}


def test_a_starter_points_to_the_owners_name_for_it(editor):
    add("Dune", "sf")
    assert link(editor.get("/proposals/tag/?name=science fiction"), "instead") == "/proposals/tag/?name=sf"


@pytest.mark.parametrize(("typed", "why"), [("to-read", "reading status"), ("", "empty"), ("x" * 300, "the most is")])
def test_a_tag_that_cannot_be_proposed_gets_a_message_and_stays_in_the_box(editor, typed, why):
    page = editor.get("/proposals/tag/", {"name": typed})
    assert (page.status_code, why in page.text, f'value="{typed}"' in page.text) == (400, True, True)


def test_a_typed_tag_stays_text(editor):
    typed = '<b>odd</b> & "{0}"'
    book = add("One", subjects=[typed])
    work_out(typed)
    page = editor.get("/proposals/tag/", {"name": typed, "passed": "x.99999999999.-1"})
    answer = editor.post(page.wsgi_request.get_full_path(), as_sent(page, "answer") | {"books-1": "on"}, follow=True)
    assert "<b>" not in page.text + answer.text + editor.get("/proposals/").text
    assert tags_of(book) == [typed]


def test_proposals_are_offered_to_editors_after_an_import_and_with_the_untagged(editor, reader):
    add_about("Poetry", 1)
    for query in ("is:untagged", f"change:{Change.objects.get().pk}"):
        assert link(editor.get("/", {"q": query}), "Review proposed tags") == "/proposals/"
        assert "/proposals/" not in reader.get("/", {"q": query}).text


def test_looking_up_is_offered_only_while_it_is_on_and_would_help(editor, settings):
    settings.OPENLIBRARY_URL = "http://127.0.0.1:9"
    add("Bare", description="It has no subjects.")
    assert "Look them up" in editor.get("/proposals/").text
    settings.OPENLIBRARY_URL = ""
    assert "Look them up" not in editor.get("/proposals/").text
    settings.OPENLIBRARY_URL = "http://127.0.0.1:9"
    add_about("Poetry", 9)
    assert "Look them up" not in editor.get("/proposals/").text


def test_a_visitor_gets_what_is_stored_and_starts_no_job(catalogue, client, settings):
    settings.PUBLIC_READING = True
    add("The Hobbit", subjects=["Fantasy"])
    assert (client.get("/api/books/1/suggestions").json(), client.get("/api/proposals?tag=elves").json()) == (
        [],
        {"items": []},
    )
    assert not Job.objects.exists()
    work_out()
    assert "fantasy" in client.get("/api/books/1/suggestions").json()
