"""The one button adds guesses, which stay told apart from other tags until someone confirms them."""

import random

import pytest

from library.importing.files.records import Raw
from library.journal import origins
from library.journal.history import Undos
from library.journal.reads import read
from library.journal.writes import write
from library.models import Change
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.tags import merge_tags, nest_tag, rename_tag
from library.operations.undo import undo
from library.proposals import scope, store
from library.proposals.guesses import confirm_guesses, remove_guesses
from library.query.tree import EVERYTHING
from library.search.matching import understand
from library.tidying.duplicates.merging import merge_books
from library.tidying.rules.operations import make_rule
from library.web.tokens import create_token
from tests.support.catalogue import add, add_many, found, link, tags_of
from tests.support.proposals import add_about, as_sent, fresh, proposed_for, work_out
from tests.support.tags import delete_tag

pytestmark = pytest.mark.usefixtures("catalogue")


def guess(book, *tags):
    return write(None, lambda draft: draft.guess(book, draft.resolve_tags(tags)), kind=Change.Kind.GUESS).change


def guesses(book):
    return read(lambda snapshot: origins.guesses_on(snapshot, snapshot.tags_on([book]))).get(book, [])


def press(client, address="/proposals/"):
    return client.post(address, as_sent(fresh(client, address)), follow=True)


def test_a_press_acts_once_on_unfinished_books_and_a_second_adds_nothing(editor):
    add_about("Fantasy fiction", 3)
    mine = add("Mine", "war", subjects=["Fantasy fiction"])
    assert 'http-equiv="refresh"' in editor.get("/proposals/").text
    page, changes = fresh(editor, "/proposals/"), Change.objects.count()
    assert "Tag 3 books" in page.text
    for _ in range(2):
        assert "<strong>100%" in editor.post("/proposals/", as_sent(page), follow=True).text
    assert (Change.objects.count(), guesses(1), tags_of(mine)) == (changes + 1, ["fantasy", "fiction"], ["war"])
    assert "Nothing more is proposed" in fresh(editor, "/proposals/").text
    press(editor, "/proposals/?all=1")
    assert ("fantasy" in guesses(mine), "war" in guesses(mine)) == (True, False)


def test_a_press_is_narrowed_to_the_last_import_and_refused_when_stale(editor):
    add_about("Fantasy fiction", 2), add_about("Poetry", 1)
    everything = fresh(editor, "/proposals/")
    press(editor, link(everything, "Only the last import").partition("#")[0])
    assert "nothing was added" in editor.post("/proposals/", as_sent(everything)).text
    work_out()
    assert "no longer the books" in editor.post("/proposals/", as_sent(everything)).text
    assert [book.id for book in found("is:guessed").books] == [3]
    assert "never closed" in editor.get("/proposals/?q=(").text


def test_the_api_presses_and_shows_guesses(editor):
    add_about("Poetry", 2)
    editor.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(editor.account, 'test')}"
    for body, books in (({"q": "title:1"}, 1), ({}, 1), ({}, 0)):
        work_out()
        assert editor.post("/api/proposals/accept", body, content_type="application/json").json()["books"] == books
    assert "poetry" in editor.get("/api/books/1").json()["guessed"]


def test_removing_by_hand_refuses_a_guess_and_removing_for_a_search_does_not(editor):
    add_about("Poetry", 3)
    press(editor)
    edit_book(None, 1, {}, remove=["poetry"])
    for number, action in ((1, "remove"), (2, "confirm")):
        address = f"/proposals/guesses/?q=title:{number}"
        editor.post(address, as_sent(editor.get(address)) | {"action": action})
    proposed = read(lambda snapshot: store.proposed_for(snapshot, [1, 2]))
    assert ("poetry" in proposed[1], "poetry" in proposed[2]) == (False, True)
    assert (tags_of(2), "poetry" in tags_of(3), guesses(3)) == ([], True, [])


def test_pages_mark_guesses_and_only_editors_confirm_them(editor, reader):
    guess(add("Dune", "war"), "fantasy")
    for address in ("/", "/books/1/"):
        page = reader.get(address).text
        assert ("fantasy, a guess" in page, "war, a guess" in page, "Confirm" in page) == (True, False, False)
    reader.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(reader.account, 'test')}"
    body = {"ids": [1], "add": ["fantasy"]}
    assert reader.post("/api/books/retag", body, content_type="application/json").status_code == 403
    assert "Confirmed “fantasy”" in editor.post("/books/1/tags/", {"add": "fantasy"}, follow=True).text
    assert ", a guess" not in reader.get("/").text


def test_a_file_confirms_a_guess():
    guess(add("Dune", authors=["Frank Herbert"]), "fantasy", "war")
    add_many([Raw("Dune", authors=["Frank Herbert"], tags=["fantasy"])])
    assert guesses(1) == ["war"]
    undo(None, Change.objects.latest("id").pk)
    assert guesses(1) == ["fantasy", "war"]


def test_guesses_follow_renames_and_merges_of_tags_and_books():
    one, two = add("One", "b"), add("Two", "c")
    guess(one, "a", "c"), guess(two, "a", "d")
    rename_tag(None, "a", "z")
    merge = merge_tags(None, ["z"], "b").change
    assert (guesses(one), guesses(two)) == (["c"], ["b", "d"])
    undo(None, merge.pk)
    merge = merge_books(None, one, [two]).change
    assert guesses(one) == ["d", "z"]
    undo(None, merge.pk)
    assert (guesses(one), guesses(two)) == (["c", "z"], ["d", "z"])
    delete_books(None, [one])
    assert found("is:guessed").count == 1


def test_a_guess_that_moves_up_from_a_deleted_tag_stays_a_guess_unless_the_book_had_either_for_sure():
    nest_tag(None, "grimdark", "fantasy")
    books = [add("Guessed"), add("Has the parent", "fantasy"), add("Has the child", "grimdark")]
    first = guess(1, "grimdark")
    guess(2, "grimdark"), guess(3, "fantasy")
    deletion = delete_tag(None, "grimdark").change
    assert (list(map(tags_of, books)), list(map(guesses, books))) == ([["fantasy"]] * 3, [["fantasy"], [], []])
    undone = undo(None, first.pk).change
    assert (tags_of(1), found("is:guessed").count) == ([], 0)
    undo(None, undone.pk), undo(None, deletion.pk)
    assert list(map(guesses, books)) == [["grimdark"], ["grimdark"], ["fantasy"]]


@pytest.mark.parametrize("confirmed", [[], [20]])
def test_weeding_out_a_few_guesses_leaves_the_tag_proposed_for_new_books(editor, confirmed):
    add_many(Raw(f"Book{n}", authors=[f"Ann Lee{n}"], subjects=["Poetry"]) for n in range(20))
    press(editor)
    retag_books(None, [1, 2, 3], [], ["poetry"])
    confirm_guesses(None, confirmed)
    assert "poetry" in proposed_for(add("Odes", subjects=["Poetry"]))


def test_what_a_rule_makes_of_a_guess_is_a_guess():
    make_rule(None, understand("tag:fantasy"), ["magic"])
    guess(add("Mort"), "fantasy")
    assert guesses(1) == ["fantasy", "magic"]


def test_only_a_genre_or_topic_that_is_no_guess_finishes_a_book():
    nest_tag(None, "grimdark", "fantasy")
    for tags in (["fiction", "young adult", "signed"], ["poetry"], ["grimdark"], [], [], ["fantasy"]):
        add("Book", *tags)
    guess(4, "grimdark"), guess(5, "fantasy"), guess(6, "war")
    assert (read(scope.without_genre).ids.tolist(), read(scope.without_confirmed_genre).ids.tolist()) == (
        [1],
        [1, 4, 5],
    )


def test_a_library_without_guesses_does_not_read_its_origins(reader, monkeypatch):
    add("Dune", "sf")
    monkeypatch.setattr(origins, "origins_at", lambda snapshot: pytest.fail("The journal was read."))
    assert "Dune" in reader.get("/").text


@pytest.mark.parametrize("seed", range(6))
def test_a_tag_is_what_the_changes_in_effect_make_it(seed):
    """Guessing, giving, confirming and removing, with any of them undone and redone."""
    chance, book, made = random.Random(seed), add("Book"), {}
    acts = {
        "guess": lambda: guess(book, "a"),
        "give": lambda: retag_books(None, [book], ["a"]).change,
        "confirm": lambda: confirm_guesses(None, EVERYTHING).change,
        "take": lambda: retag_books(None, [book], [], ["a"]).change,
        "clear": lambda: remove_guesses(None, EVERYTHING).change,
    }
    for _ in range(40):
        if made and chance.random() < 0.4:
            undo(None, Undos().chain(chance.choice(list(made)))[-1])
        elif change := acts[act := chance.choice(list(acts))]():
            made[change.pk] = act
        state, undone = None, Undos().undone()
        for act in (act for change, act in made.items() if change not in undone):
            state = None if act in ("take", "clear") else (state or "guess") if act == "guess" else "own"
        assert (tags_of(book), guesses(book)) == (["a"] * bool(state), ["a"] * (state == "guess")), (str(made), undone)
