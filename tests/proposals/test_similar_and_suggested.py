import pytest

from library.jobs.runs import Run
from library.journal.reads import read
from library.journal.vocabulary import Kind, Pair
from library.journal.writes import write
from library.models.books import get_book
from library.operations.books import delete_books
from library.operations.tags import add_alias, nest_tag
from library.proposals import store
from library.proposals.model import encoder
from library.proposals.model.embedding_job import embed_books
from library.proposals.operations import answer_proposals
from library.proposals.similar import similar_books
from tests.support.catalogue import add, add_numbered
from tests.support.proposals import proposed_for

pytestmark = pytest.mark.usefixtures("catalogue")

STARSHIP = "A starship's crew fights aliens and robots on a distant planet in the far future."
ASTRONAUTS = "Astronauts battle extraterrestrial machines across the galaxy, centuries from now."


def similar(book):
    return {each.book.id: each.reason for each in read(lambda snapshot: similar_books(snapshot, get_book(book)))}


@pytest.mark.parametrize(
    ("shared", "reason"),
    [
        ({"series": "Earthsea", "authors": ["Ursula Le Guin"]}, None),
        ({"authors": ["Ursula Le Guin"]}, "same author"),
        ({"subjects": ["Whaling"]}, "subject: Whaling"),
        ({"description": "Harpooners of Nantucket"}, "also mentions “harpooners” and “nantucket”"),
        ({"authors": ["Anonymous"], "series": "…", "subjects": ["?"]}, None),
        ({"authors": ["Unknown Author"]}, None),
        ({"authors": ["Author, Unknown"]}, None),
        ({"authors": ["N/A"]}, None),
    ],
)
def test_an_untagged_book_has_similar_books_with_a_reason(shared, reason):
    add_numbered(50)
    first, second = add("One", **shared), add("Two", **shared)
    assert similar(first) == ({second: reason} if reason else {})


def test_a_books_own_series_makes_room_for_other_books():
    saga = [add(f"Part {number}", "dragons", "sea", series="Earthsea") for number in range(25)]
    add("Respelled", "dragons", "sea", series="EARTHSEA")
    others = [add("Elsewhere", "dragons", series="Beyond Earthsea"), add("Alone", "sea")]
    assert list(similar(saga[0])) == others


def test_an_untagged_library_gets_proposed_tags_under_the_owners_names():
    book = add("One", subjects=["Science fiction"])
    assert set(proposed_for(book)) == {"science fiction", "fiction"}
    add("Other", "SF")
    add_alias(None, "fiction", "stories")
    assert set(proposed_for(book)) == {"SF", "stories"}


def test_a_tag_that_the_book_has_or_inherits_is_not_proposed():
    nest_tag(None, "fantasy", "fiction")
    assert proposed_for(add("One", "fantasy", subjects=["Fantasy fiction"])) == []


def test_rejected_and_blocked_tags_are_not_proposed():
    tag = "fantasy"
    book, other = (add(title, series="Earthsea", subjects=["Fantasy"]) for title in ("Two", "Three"))
    assert tag in proposed_for(book)
    answer_proposals(None, tag, [], [book])
    stored = read(lambda snapshot: store.proposed_for(snapshot, [book, other]))
    assert (tag in stored[book], tag in stored[other]) == (False, True)

    def block(draft):
        draft.relink(add=[Pair(Kind.BLOCKED, tag, "")])
        draft.summary = "Blocked"

    write(None, block)
    assert tag not in read(lambda snapshot: store.proposed_for(snapshot, [other]))[other]


def test_books_that_were_read_are_matched_by_meaning_without_loading_the_model(with_model, monkeypatch):
    book, alike = add("One", description=STARSHIP), add("Two", description=ASTRONAUTS)
    add("Soups", description="Recipes for winter.")
    assert similar(book) == {}
    list(embed_books(Run()))
    assert "science fiction" in proposed_for(book)
    monkeypatch.setattr(encoder, "load_model", lambda: pytest.fail("The model was loaded."))
    assert similar(book) == {alike: "on a similar theme"}
    delete_books(None, [alike])
    assert similar(book) == {}


def test_a_cached_page_follows_the_models_reading(with_model, reader):
    book = add("One", description=STARSHIP)
    add("Two", description=ASTRONAUTS)
    assert [reader.get(f"/books/{book}/")["X-Cache"] for _ in range(3)][-1] == "hit"
    list(embed_books(Run()))
    assert "On a similar theme" in reader.get(f"/books/{book}/").text
