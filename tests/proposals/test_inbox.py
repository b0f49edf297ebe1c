import pytest

from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import Change
from library.operations.books import delete_books
from tests.proposals.test_guesses import guess, guesses
from tests.support.catalogue import add, found, link, tags_of
from tests.support.proposals import add_about, as_sent, fresh, listed

pytestmark = pytest.mark.usefixtures("catalogue")
INBOX = "/proposals/inbox/"


def test_a_series_is_one_decision_which_acts_once_and_can_leave_a_book_out(editor):
    add_about("Fantasy fiction", 9, series="Harry Potter")
    sent = as_sent(fresh(editor, INBOX), without=["books-9", "tag-fiction"]) | {"add": "wizards"}
    changes = Change.objects.count()
    for _ in range(2):
        page = editor.post(INBOX, sent, follow=True)
        assert (listed(page), Change.objects.count()) == ([9], changes + 1)
    assert (tags_of(1), tags_of(9), found("is:guessed").count) == (["fantasy", "wizards"], [], 0)
    assert sorted(read(vocabulary_at).rejected["fiction"]) == list(range(1, 9))


def test_skipping_gives_each_series_and_author_one_turn(editor):
    for values in ({"authors": ["Ann Ash"]}, {"authors": ["Ann Ash"], "series": "S"}, {"authors": ["Anonymous"]}) * 2:
        add("Book", **values)
    add("Done", "war", authors=["Ann Ash"])
    page, turns = editor.get(INBOX), []
    while listed(page):
        turns.append(listed(page))
        page = editor.get(link(page, "Skip<"))
    assert turns == [[6], [2, 5], [1, 4], [3]]
    assert listed(editor.get(link(page, "Start again"))) == [6]


def test_a_book_that_gets_no_genre_is_passed_but_stays(editor):
    add("One"), add("Two")
    page = editor.post(INBOX, as_sent(editor.get(INBOX)) | {"add": "fiction"}, follow=True)
    assert (listed(page), "2 books left" in page.text) == ([1], True)


def test_the_inbox_of_a_search_confirms_ticked_guesses_and_removes_the_others(editor):
    guess(add("Zzz"), "fantasy", "war")
    assert listed(editor.get(INBOX)) == []
    address = f"{INBOX}?q=is:guessed"
    editor.post(address, as_sent(editor.get(address), without=["tag-war"]))
    assert (tags_of(1), guesses(1)) == (["fantasy"], [])


def test_a_refused_form_keeps_what_was_typed_and_a_deleted_book_is_passed_over(editor):
    add("One", series="S"), add("Two", series="S"), add("Three", series="S")
    sent = as_sent(editor.get(INBOX), without=["books-1"])
    assert "Tick or type a tag" in editor.post(INBOX, sent).text
    page = editor.post(INBOX, sent | {"add": "x" * 300})
    assert ("x" * 300 in page.text, "books-1" in as_sent(page)) == (True, False)
    delete_books(None, [3])
    editor.post(INBOX, sent | {"add": "war"})
    assert (tags_of(1), tags_of(2)) == ([], ["war"])


def test_a_stack_names_its_author_above_the_tags_and_shows_guesses_dashed(editor):
    guess(add("Zzz", "signed", authors=["Ann Ash"]), "fiction")
    page = editor.get(INBOX).text
    assert page.index("Ann Ash</p>") < page.index('class="choices"')
    assert 'class="chip guess"><span>fiction<' in page
    assert 'class="chip"><span>signed<' in page


def test_the_tag_box_says_how_to_type_tags(editor):
    add("Book")
    assert "Press Enter after each tag, and once more to save." in editor.get(INBOX).text
