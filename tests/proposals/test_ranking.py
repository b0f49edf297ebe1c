import random

import numpy as np
import pytest
from scipy.special import expit

from library.errors import InvalidInput
from library.importing.files.records import Raw
from library.jobs.runs import Run
from library.journal.reads import read
from library.models import Book, Embedding
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.tags import add_alias, merge_tags, nest_tag, rename_tag
from library.operations.undo import undo
from library.proposals import feature_tables, learning, store
from library.proposals.model.embedding_job import embed_books
from library.proposals.operations import answer_proposals, take_back_rejections
from library.proposals.ranking import answers_for, scored
from library.proposals.reviewing import rejected_for, screen_for
from library.proposals.topics import proposable_topic
from tests.support.catalogue import add, add_many
from tests.support.proposals import work_out
from tests.support.tags import delete_tag

pytestmark = pytest.mark.usefixtures("catalogue")


def proposed(tag):
    work_out(tag)
    return {each.book: each for each in read(lambda snapshot: store.candidates(snapshot, tag))[:24]}


def likely(tag):
    return [book for book, each in proposed(tag).items() if each.is_likely]


def offered():
    work_out()
    return {tag: books.ids.tolist() for tag, books in read(store.proposed).items()}


def scores_for(snapshot, tag):
    answers = answers_for(snapshot, [proposable_topic(snapshot, tag)])
    return next(scored(feature_tables.evidence_at(snapshot), answers)).scores


def test_an_empty_catalogue_has_no_proposals():
    assert (proposed("fantasy"), offered()) == ({}, {})


@pytest.mark.parametrize(
    ("subject", "tags"),
    [
        ("Fantasy fiction", {"fantasy", "fiction"}),
        ("FICTION / Science-Fiction / General", {"science fiction", "fiction"}),
        ("Science", {"science", "non-fiction"}),
        ("Political science", {"politics", "non-fiction"}),
        ("France -- History -- Fiction", {"fiction"}),
        ("Large type books", set()),
    ],
)
def test_a_subject_proposes_the_tags_that_it_names_and_not_those_that_it_merely_contains(subject, tags):
    add("Untitled", subjects=[subject])
    assert set(offered()) == tags


def test_any_typed_tag_finds_its_books_by_subject_title_or_description():
    by_subject = add("One", subjects=["Bestseller", "Space operas"])
    by_title = add("A Space Opera")
    by_description = add("Three", description="The finest space opera of its year.")
    add("Four", subjects=["Opera"])
    assert {book: each.reason for book, each in proposed("Space Opera").items()} == {
        by_subject: "subject: Space operas",
        by_title: "“space opera” in the title",
        by_description: "“space opera” in the description",
    }


def test_a_tag_with_a_name_that_says_nothing_spreads_along_series_and_authors():
    add("Mort", "zq", authors=["Terry Pratchett"], series="Discworld")
    add("Emma", authors=["Jane Austen"])
    by_author = add("Nation", authors=["Pratchett, Terry"])
    in_series = add("Eric", authors=["Terry Pratchett"], series="Discworld")
    assert [(book, each.reason) for book, each in proposed("zq").items()] == [
        (in_series, "same series as “Mort”"),
        (by_author, "same author as “Mort”"),
    ]


@pytest.mark.parametrize("spelling", ["sf", "Sci-Fi", "science-fiction", "scifi"])
def test_the_owners_name_takes_a_starters_place(spelling):
    add("Solaris", spelling)
    dune = add("Dune", subjects=["Science fiction"])
    found = offered()
    assert found[spelling] == [dune]
    assert "science fiction" not in found


def test_an_alias_leads_a_starter_to_the_owners_tag():
    add("Solaris", "rockets")
    add_alias(None, "science fiction", "rockets")
    dune = add("Dune", subjects=["Science fiction"])
    found = offered()
    assert found["rockets"] == [dune]
    assert "science fiction" not in found


def test_a_book_that_has_the_tag_through_nesting_is_no_candidate():
    add("Mort", "discworld", subjects=["Fantasy"])
    nest_tag(None, "discworld", "fantasy")
    assert proposed("fantasy") == {}


def test_answers_move_the_books_that_are_like_them():
    ann, bob = ([add(f"{name} {n}", authors=[name], description="A mystery.") for n in range(4)] for name in "AB")
    answer_proposals(None, "mystery", bob[:2], ann[:2])
    assert list(proposed("mystery")) == [*bob[2:], *ann[2:]]


def test_a_rejection_follows_renames_and_merges_and_can_be_taken_back_or_undone():
    kept, refused = (add(title, subjects=["Cosy", "Snug", "Warm"]) for title in "ab")
    answered = answer_proposals(None, "cosy", [kept], [refused])
    assert answered.change.summary == "Added “cosy” to 1 book, and rejected 1"
    rename_tag(None, "cosy", "snug")
    add("c", "warm")
    merge_tags(None, ["snug"], "warm")
    assert refused not in proposed("warm")

    taken_back = take_back_rejections(None, "warm", [refused])
    assert refused in proposed("warm")
    undo(None, taken_back.change.id)
    assert refused not in proposed("warm")
    undo(None, answered.change.id)
    assert {kept, refused} <= proposed("warm").keys()


def test_the_count_of_rejections_is_the_length_of_their_list():
    untagged_by_hand, rejected = add("a", "snug"), add("b")
    edit_book(None, untagged_by_hand, {}, remove=["snug"])
    answer_proposals(None, "snug", [], [rejected])
    assert read(lambda snapshot: rejected_for(snapshot, "snug")) == [rejected]
    assert read(lambda snapshot: screen_for(snapshot, "snug")).rejected == 1


def test_a_deleted_tag_forgets_its_rejections():
    kept, refused = (add(title, subjects=["Cosy"]) for title in "ab")
    answer_proposals(None, "cosy", [kept], [refused])
    delete_tag(None, "cosy")
    assert proposed("cosy").keys() == {kept, refused}


def test_a_status_is_never_proposed():
    book = add("Dune")
    for attempt in (lambda: proposed("Read"), lambda: answer_proposals(None, "read", [book], [])):
        with pytest.raises(InvalidInput, match="reading status"):
            attempt()


def test_a_tag_that_books_have_for_no_visible_reason_ticks_none():
    choose = random.Random(1)
    words = [f"word{number}" for number in range(200)]
    add_many(
        Raw(f"Book {n}", authors=[f"Author {n % 150}"], description=" ".join(choose.sample(words, 20)))
        for n in range(600)
    )
    retag_books(None, choose.sample(range(1, 601), 200), ["owned"])
    assert proposed("owned")
    assert likely("owned") == []


def test_in_a_large_library_a_feature_that_mostly_goes_without_the_tag_counts_for_little(monkeypatch):
    monkeypatch.setattr(learning, "MOST_UNLABELLED", 10)
    add_many(
        Raw(f"Book {n}", subjects=["Ships" if 10 < n <= 90 else "Land"], tags=["zq"] if 10 < n <= 30 else [])
        for n in range(1, 1001)
    )

    def chance():
        return expit(read(lambda snapshot: scores_for(snapshot, "zq"))[50])

    misled = chance()  # No evenly spaced unlabelled example is about ships.
    monkeypatch.setattr(learning, "LARGE_LIBRARY", 500)
    assert chance() < min(0.3, misled * 0.6)
    assert proposed("zq").keys() <= set(range(31, 91))


@pytest.mark.parametrize("seed", range(3))
def test_patched_evidence_scores_as_freshly_loaded_evidence_does(seed):
    choose, names = random.Random(seed), ["Fantasy", "Poetry", "Dragons", "Cooking", "War"]
    books = [add(f"{choose.choice(names)} {n}", authors=[f"A{n % 5}"]) for n in range(20)]
    for _ in range(25):
        book = choose.choice(books)
        if choose.random() < 0.15:
            delete_books(None, [book])
            books.remove(book)
        else:
            values = {"subjects": choose.sample(names, 2)} if choose.random() < 0.5 else {}
            edit_book(None, book, values, add=[choose.choice(names)], remove=[choose.choice(names)])
        patched = read(lambda snapshot: scores_for(snapshot, "fantasy"))
    before = read(feature_tables.evidence_at)
    feature_tables._tags.clear()
    feature_tables._fields.clear()
    np.testing.assert_allclose(read(lambda snapshot: scores_for(snapshot, "fantasy")), patched, atol=1e-4)
    assert read(feature_tables.evidence_at).fields is not before.fields


@pytest.mark.usefixtures("with_model")
def test_the_model_finds_books_that_share_no_word_with_the_tag_and_reads_them_again_when_they_change():
    sea = add("Far Horizon", description="A frigate's crew battles storms and corsairs across the ocean.")
    kitchen = add("Weeknights", description="Simple dishes of pasta, soup and roast vegetables for the family.")
    list(embed_books(Run()))
    assert list(proposed("nautical")) == [sea, kitchen]
    assert list(proposed("food")) == [kitchen, sea]
    assert proposed("food")[kitchen].reason == "a guess from its description"

    unchanged = Embedding.objects.get(book=sea).id
    edit_book(None, sea, {"pages": 200})
    edit_book(None, kitchen, {"description": "Sailing ships, sailors and life at sea: a maritime handbook."})
    list(embed_books(Run()))
    assert list(proposed("nautical")) == [kitchen, sea]
    assert Embedding.objects.filter(id=unchanged, revision=Book.objects.get(id=sea).revision).exists()


def test_a_tag_taken_off_by_hand_is_a_refusal_but_an_undo_or_a_deleted_tag_is_not():
    books = [add(f"Book {number}", subjects=["Fantasy fiction"]) for number in range(3)]
    undo(None, answer_proposals(None, "fantasy", books, []).change.pk)
    assert set(proposed("fantasy")) == set(books)
    answer_proposals(None, "fantasy", books[:2], [])
    edit_book(None, books[0], {}, remove=["fantasy"])
    assert set(proposed("fantasy")) == {books[2]}
    delete_tag(None, "fantasy")
    assert set(proposed("fantasy")) == set(books)
