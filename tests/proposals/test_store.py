"""The stored proposals: what one press would add, and when the job runs."""

import pytest

from library.jobs import queue
from library.journal.reads import read
from library.models import Job, ScoredTag
from library.operations.books import delete_books, edit_book
from library.operations.groups import save_group
from library.proposals import store
from library.proposals.guesses import GuessTarget, add_guesses
from library.proposals.operations import answer_proposals
from tests.jobs.workers import run_all
from tests.support.catalogue import add
from tests.support.proposals import work_out

pytestmark = pytest.mark.usefixtures("catalogue")


def proposed(book):
    return set(read(lambda snapshot: store.proposed_for(snapshot, [book]))[book])


def candidates(tag):
    found = read(lambda snapshot: store.candidates(snapshot, tag))
    return found and [each.book for each in found]


def test_asking_starts_one_job_and_a_write_makes_its_result_stale():
    book = add("Mort", subjects=["Fantasy fiction"])
    assert (store.ask_for(), store.ask_for(), Job.objects.count(), proposed(book)) == (False, False, 1, set())
    run_all()
    assert (store.ask_for(), store.ask_for("Fantasy"), proposed(book)) == (True, True, {"fantasy", "fiction"})
    assert (store.ask_for("zq"), candidates("zq")) == (False, None)
    run_all()
    assert (store.ask_for("zq"), candidates("zq")) == (True, [])
    edit_book(None, book, {"pages": 200})
    assert not store.ask_for()


def test_a_result_that_is_the_same_is_not_saved_again():
    book = add("Mort", subjects=["Fantasy fiction"])
    work_out()
    before = store.version()
    edit_book(None, book, {"pages": 200})
    work_out()
    assert (store.version(), store.ask_for()) == (before, True)


def test_what_is_stored_is_filtered_by_the_present_state():
    kept, tagged, refused, deleted, fact = (add(title, subjects=["Fantasy fiction"]) for title in "abcde")
    work_out()
    answer_proposals(None, "fantasy", [tagged], [refused])
    delete_books(None, [deleted])
    edit_book(None, fact, {}, add=["Nonfiction"])
    found = {tag: books.ids.tolist() for tag, books in read(store.proposed).items()}
    assert found == {"fiction": [kept, tagged, refused], "fantasy": [kept]}
    assert candidates("fantasy") == [kept, fact]


def test_proposals_do_not_contradict_each_other():
    book = add("Odd", subjects=["Fantasy", "Horror", "Biography", "Memoir"])
    work_out()
    assert proposed(book) in ({"fiction", "fantasy", "horror"}, {"non-fiction", "biography", "memoir"})
    save_group(None, "Genre", is_one_per_book=True)
    assert len(proposed(book) - {"fiction", "non-fiction"}) == 1


def test_the_job_runs_unasked_after_books_change_but_only_in_a_modest_library(monkeypatch):
    monkeypatch.setattr(store, "QUIET_SECONDS", 0)
    monkeypatch.setattr(store, "MOST_BOOKS_UNASKED", 2)
    trigger = store.ProposalTrigger()

    def runs():
        trigger.check()
        return run_all() > 0

    assert not runs()
    add("Mort")
    assert (runs(), runs()) == (True, False)
    add("Emma")
    assert runs()
    add("Dune")
    assert not runs()


def test_waiting_ends_with_a_plain_error_if_no_worker_comes_or_the_job_failed(monkeypatch):
    monkeypatch.setattr(store, "SECONDS_OF_WAITING", 0)
    with pytest.raises(store.Unavailable, match="still being worked out"):
        store.wait_for()
    queue.jobs_of(store.KIND).update(state=Job.State.FAILED, error="No room.")
    with pytest.raises(store.Unavailable, match="No room"):
        store.wait_for()
    assert not ScoredTag.objects.exists()


def test_only_the_tags_of_proposed_groups_are_proposed():
    add("Tea and Murder", "cosy mystery", "audible", subjects=["Cosy mystery", "Audible"])
    story = add("Scones and Poison", subjects=["Cosy mystery", "Audible"])
    fact = add("Writing Them", "non-fiction", subjects=["Cosy mystery", "Audible"])
    work_out()
    assert proposed(story).isdisjoint({"cosy mystery", "audible"})
    save_group(None, "Genre", members=["cosy mystery"])
    work_out()
    assert proposed(story) & {"cosy mystery", "audible"} == {"cosy mystery"}
    assert proposed(fact) == set()


def test_guesses_change_no_score_so_a_second_press_adds_nothing():
    for number, subject in enumerate(["Fantasy", "Wizards", "History", "Poetry", "Murder", "Biography"] * 3):
        add(f"Book {number}", *["horror"] * (number < 2), subjects=[subject], authors=[f"Author {number % 4}"])
    work_out()
    before, first = list(ScoredTag.objects.values_list("tag", "books", "scores").order_by("tag")), read(store.proposed)
    assert first
    add_guesses(None, GuessTarget(is_for_all=True))
    work_out()
    assert list(ScoredTag.objects.values_list("tag", "books", "scores").order_by("tag")) == before
    assert read(store.proposed) == {}


@pytest.mark.usefixtures("with_model")
def test_the_model_gives_little_for_a_bare_title_and_nothing_for_nonsense():
    mort = add("Mort", authors=["Terry Pratchett"])
    space = add("Liftoff", description="How astronauts rode rockets into orbit and walked on the moon.")
    add("Weeknights", description="Simple dishes of pasta, soup and roast vegetables for the family.")
    for tag in ("", "space", "books about space", "xqzt blorf"):
        work_out(tag)
    assert proposed(mort) <= {"fiction", "fantasy"}
    assert candidates("books about space") == candidates("space") and candidates("space")[0] == space
    assert candidates("xqzt blorf") == []
