import random
import re
from html import unescape
from urllib.parse import urlencode

import pytest

from library.importing.files.records import Raw
from library.index.bookset import BookSet
from library.models import Change
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.tags import rename_tag
from library.proposals.operations import answer_proposals
from library.proposals.topics import MOST_OWN_TAGS_OFFERED, starters
from tests.support.catalogue import add, add_many, found, link, tags_of

pytestmark = pytest.mark.usefixtures("catalogue")
FANTASY = "/proposals/tag/?name=fantasy"


def add_about(subject, count):
    add_many(Raw(title=f"{subject} {number}", subjects=[subject]) for number in range(count))


def as_sent(page, action="", without=()):
    """What a browser would send for the page, with some boxes unticked."""
    sent = {"shown-action": action} if action else {}
    for tag in re.findall(r"<input [^>]*>", page.text):
        given = dict(re.findall(r'([\w-]+)="([^"]*)"', tag))
        if given.get("type") == "hidden" or " checked" in tag:
            sent[unescape(given["name"])] = unescape(given.get("value", "on"))
    return {name: value for name, value in sent.items() if name not in without}


def listed(page):
    return [int(book) for book in re.findall(r'name="books-(\d+)"', page.text)]


def test_the_ticked_tags_are_accepted_as_one_change_even_when_sent_twice(editor):
    add_about("Fantasy fiction", 3)
    add_about("Poetry", 2)
    page, changes = editor.get("/proposals/"), Change.objects.count()
    assert listed(editor.get(link(page, r"3 sure.* for fantasy"))) == [1, 2, 3]
    for _ in range(2):
        answer = editor.post("/proposals/", as_sent(page, without=["sure-fiction"]), follow=True)
        assert "<strong>100%" in answer.text
        assert "Undo" in answer.text
    assert Change.objects.count() == changes + 1
    assert [found(f"tag:{tag}").count for tag in ("fantasy", "poetry", "fiction")] == [3, 2, 0]


def test_a_tag_that_was_left_out_stays_unticked_until_it_is_accepted(editor):
    add_about("Fantasy fiction", 3)
    first = as_sent(editor.get("/proposals/"))
    editor.post("/proposals/", {name: first[name] for name in first if name != "sure-fiction"})
    assert {"sure-fiction", "offered-fiction"} & as_sent(editor.get("/proposals/")).keys() == {"offered-fiction"}
    editor.post("/proposals/", first)
    add("Newcomer", subjects=["Fantasy fiction"])
    assert "sure-fiction" in as_sent(editor.get("/proposals/"))


MANY_AT_ONCE = pytest.mark.parametrize(("address", "action"), [("/proposals/", ""), (FANTASY, "all")])


@MANY_AT_ONCE
def test_a_stale_page_tags_the_books_that_it_counted_less_those_refused_since(editor, address, action):
    add_about("Fantasy fiction", 5)
    sent = as_sent(editor.get(address), action, without=["sure-fiction"])
    add("Newcomer", subjects=["Fantasy fiction"])
    answer_proposals(None, "fantasy", accept=[1], reject=[2])
    retag_books(None, [1], [], ["fantasy"])
    delete_books(None, [3])
    edit_book(None, 4, {"subjects": []})
    assert "to 2 books" in editor.post(address, sent, follow=True).text
    assert [book for book in (1, 2, 4, 5, 6) if tags_of(book)] == [4, 5]


@MANY_AT_ONCE
@pytest.mark.parametrize("damaged", ["", "on", "é", "AAAA", BookSet.from_ids([1, 2], 2).packed[:8]])
def test_a_damaged_form_is_refused_and_keeps_its_ticks(editor, address, action, damaged):
    add_about("Fantasy fiction", 30)
    sent = as_sent(editor.get(address), action, without=["sure-fiction", "books-2"])
    again = editor.post(address, sent | {"sure-fantasy": damaged, "shown-likely": damaged})
    assert "arrived damaged" in again.text
    assert found("is:untagged").count == 30
    assert as_sent(again).keys().isdisjoint(["sure-fiction", "books-2"])


def test_a_form_has_room_for_every_offered_tag_of_a_million_books(settings):
    books = BookSet.from_bitmap(random.Random(1).randbytes(125_000), 1_000_000)
    assert BookSet.unpack(books.packed, 1_000_000).fingerprint == books.fingerprint
    assert len(BookSet.unpack(books.packed, 63).bits) == 8
    size = len(urlencode({"sure-" + "x" * 255: books.packed}))
    assert size * (len(starters()) + MOST_OWN_TAGS_OFFERED) < settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def test_a_screen_tags_the_ticked_and_rejects_the_rest_until_that_is_taken_back(editor):
    add_about("Fantasy fiction", 30)
    sent = as_sent(editor.get(FANTASY), "answer", without=["books-2"])
    editor.post(FANTASY, sent)
    page = editor.post(FANTASY, sent, follow=True)
    assert (found("tag:fantasy").count, sorted(listed(page))) == (23, list(range(25, 31)))
    assert "Rejected for “fantasy”: 1 book" in editor.get(f"/history/{Change.objects.latest('id').pk}/").text
    rejections = link(page, "1 rejected")
    assert listed(editor.get(rejections)) == [2]
    editor.post(rejections, {"books-2": "on"})
    assert 2 in listed(editor.get(FANTASY))


def test_skipped_books_are_not_rejected_and_stay_off_the_next_screens(editor):
    add_about("Fantasy fiction", 30)
    page = editor.post(FANTASY, as_sent(editor.get(FANTASY), "pass", without=["books-2"]), follow=True)
    assert 2 not in listed(page)
    editor.post(page.redirect_chain[-1][0], as_sent(page, "all"))
    assert (found("tag:fantasy").count, listed(editor.get(FANTASY))) == (29, [2])


def test_accepting_all_the_likely_respects_unticked_boxes(editor):
    add_about("Fantasy fiction", 30)
    page = editor.post(FANTASY, as_sent(editor.get(FANTASY), "all", without=["books-2"]), follow=True)
    assert (found("tag:fantasy").count, tags_of(2), listed(page)) == (29, [], [])


def test_a_count_leads_to_all_its_books_over_several_pages(editor):
    add_about("Fantasy fiction", 30)
    first = editor.get(link(editor.get("/proposals/"), "30 likely.* for fantasy"))
    assert sorted(listed(first) + listed(editor.get(link(first, 'rel="next"')))) == list(range(1, 31))


def test_a_screen_passes_over_a_deleted_book_and_refuses_a_renamed_tag(editor):
    add_about("Fantasy fiction", 3)
    page = editor.get(FANTASY)
    delete_books(None, [1])
    editor.post(FANTASY, as_sent(page, "pass", without=["books-3"]))
    rename_tag(None, "fantasy", "magic")
    assert "has been renamed" in editor.post(FANTASY, as_sent(page, "answer")).text
    assert (tags_of(2), tags_of(3)) == (["magic"], [])


def test_next_tag_goes_round_those_with_likely_books(editor):
    assert editor.get("/proposals/next/").url == "/proposals/"
    add_about("Fantasy fiction", 2)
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
