"""Opens data in which tags that look the same were apart. first_release/twins/history.py says what 0.1.0 did."""

import gzip
import random
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import pytest
from django.apps import apps

from library import text
from library.backups import backup
from library.errors import InvalidInput, NotFound
from library.journal import vocabulary
from library.journal.catch_up import start_again
from library.journal.history import Undos
from library.journal.reads import read
from library.journal.verifying import verify
from library.migrations._version_1.twins import merge_twins
from library.models import Book, Change, Entry, Link, Reading
from library.operations.books import delete_books, edit_book
from library.operations.tags import add_alias, keep_apart, merge_tags, nest_tag, rename_tag
from library.operations.undo import undo
from library.search.shelves import shelves
from library.text import tags
from tests.support.catalogue import add, all_books, titles
from tests.support.old_deletion import delete_tag_as_released

FILES = Path(__file__).with_name("first_release") / "twins"
TAGS = {
    "Emma": ["classic"],
    "Ivanhoe": ["classic"],
    "Kim": ["children’s", "classic"],
    "Heidi": ["children’s"],
    "Carmilla": ["gothic"],
    "Dune": ["sf"],
    "Odes": ["poetry"],
    "Sonnets": ["poetry"],
    "Beş Şehir": ["inceleme"],
    "Bu Ülke": ["inceleme"],
    "Rebecca": ["❤"],
    "Persuasion": ["❤"],
    "Maigret": ["crime"],
    "Sanctuary": ["noir"],
    "Walden": ["essays"],
    "Nana": [],
    "Ubik": ["read"],
    "Ulysses": ["to-read"],
    "Blank": ["unnamed tag", "unnamed tag 2"],
    "Void": ["unnamed tag"],
}


def tags_by_title(books=None):
    return {book["title"]: sorted(book["tags"]) for book in books or all_books()}


def journal():
    return list(Entry.objects.order_by("revision").values("revision", "stamp", "books", "tagging", "records"))


@pytest.fixture
def upgraded(catalogue):
    backup.restore(FILES / "backup.gz", overwrite=False)


def test_a_database_opens_with_its_twins_merged(installation):
    if "DATABASE_URL" in installation.environment:
        pytest.skip("The file is SQLite's.")
    installation.folder.mkdir(mode=0o700)
    (installation.folder / "booktags.sqlite3").write_bytes(gzip.decompress((FILES / "sqlite3.gz").read_bytes()))
    assert tags_by_title(installation.books()) == TAGS
    installation.run("verify_index")


def test_every_book_of_a_backup_has_all_that_it_had(upgraded):
    assert (tags_by_title(), verify()) == (TAGS, [])


def test_a_twin_of_a_status_is_the_status_of_whoever_added_it(upgraded):
    bobs = Reading.objects.filter(reader=Change.objects.filter(username="bob")[0].account.reader)
    assert set(bobs.values_list("book__title", "status")) == {("Nana", "read"), ("Ubik", "read")}


def test_links_follow_the_merged_tag_unless_they_would_be_circular(upgraded):
    assert set(Link.objects.exclude(kind="shelf").values_list("kind", "source", "target")) == {
        ("alias", "noir (twin)", "crime"),
        ("parent", "classic", "old"),
        ("parent", "❤", "liked"),
    }
    assert (titles("tag:old"), titles("tag:liked")) == (["Emma", "Ivanhoe", "Kim"], ["Persuasion", "Rebecca"])


def test_shelves_keep_their_books(upgraded):
    assert read(shelves) == [
        ("Best", "tag:classic", 3),
        ("Best (twin)", 'tag:"noir (twin)"', 1),
        ("Kids’", "tag:children’s", 2),
        ("unnamed shelf", 'tag:"unnamed tag"', 2),
    ]


def test_history_shows_every_change(upgraded, owner):
    assert "Merged “gothic (twin)” into “gothic” while upgrading" in owner.get("/history/").text
    assert {owner.get(f"/history/{change.pk}/").status_code for change in Change.objects.all()} == {200}


@pytest.mark.parametrize(
    ("summary", "changed"),
    [
        ("Removed “classic\u200b” from “Emma”", {}),
        ("Deleted “Dracula”", {"Dracula": ["classic", "gothic"]}),
        ("Deleted the tag “essays\u200b”", {}),
        ("Merged “poetry” into “po\xadetry”", {}),
        ("Renamed “sf\u200b” to “sf”", {}),
        ("Merged “İnceleme (twin)” into “inceleme” while upgrading", {"Bu Ülke": ["İnceleme (twin)"]}),
    ],
)
def test_a_change_is_undone_and_redone(upgraded, summary, changed):
    undone = undo(None, Change.objects.get(summary=summary).pk).change
    assert (tags_by_title(), verify()) == (TAGS | changed, [])
    undo(None, undone.pk)
    assert (tags_by_title(), verify()) == (TAGS, [])


def test_undoing_every_change_empties_the_catalogue(upgraded):
    for change in Change.objects.order_by("-id"):
        undo(None, change.pk)
    assert (Book.objects.count(), Reading.objects.count(), Link.objects.count(), verify()) == (0, 0, 0, [])


def test_every_copy_of_a_history_is_upgraded_alike(upgraded):
    first = journal()
    backup.restore(FILES / "backup.gz", overwrite=True)
    assert journal() == first


@contextmanager
def as_before(path):
    """Keeps twins apart as 0.1.0 did, and lets the block write a backup."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tags, "_cached_identity", text.caseless)
        patch.setattr(tags, "_cached_visible", text.one_line)
        yield lambda: backup.back_up(path)
    vocabulary._copy.clear()
    start_again()


def restore_and_merge(path):
    backup.restore(path, overwrite=True)
    merge_twins(apps)


def test_a_journal_without_twins_stays_as_it_is(catalogue, tmp_path):
    with as_before(tmp_path / "backup") as back_up:
        add("Kim", "children’s", "\u200eclassic", "İnceleme")
        back_up()
    before = journal()
    restore_and_merge(tmp_path / "backup")
    assert (journal(), titles("tag:children's tag:classic tag:inceleme"), verify()) == (before, ["Kim"], [])


def test_a_new_name_is_never_one_that_is_taken_or_too_long(catalogue, tmp_path):
    with as_before(tmp_path / "backup") as back_up:
        add("Kim", "a", "a (twin)", "unnamed tag", "x" * 254)
        add("Emma", "a\u200b", "\u200b", "x" * 254 + "\u200b")
        back_up()
    restore_and_merge(tmp_path / "backup")
    assert tags_by_title() == {
        "Kim": ["a", "a (twin)", "unnamed tag", "x" * 254],
        "Emma": ["a", "unnamed tag 2", "x" * 254],
    }
    undo(None, Change.objects.get(summary__startswith="Merged “xxx").pk)
    assert len(tags_by_title()["Emma"][-1]) <= tags.LONGEST_TAG


def test_a_backup_of_today_is_not_searched_for_twins(catalogue, tmp_path):
    edit_book(None, add("Kim", "children’s"), {}, remove=["children's"])
    add("Heidi", "children's")
    backup.back_up(tmp_path / "backup")
    before = journal()
    backup.restore(tmp_path / "backup", overwrite=True)
    assert journal() == before


NAMES = [letter + mark for letter in "abcd" for mark in ("", "\u200b", "\xad")]


def make_a_change(chance, *, with_aliases):
    book, (one, other) = chance.randint(1, 4), chance.sample(NAMES, 2)
    twin = one[0] + chance.choice(["", "\u200b"])
    changes = [
        *[lambda: edit_book(None, book, {}, add=[one])] * 3,
        *[lambda: edit_book(None, book, {}, remove=[one, other])] * 3,
        *[lambda: nest_tag(None, one, other)] * 2,
        lambda: keep_apart(None, one, twin),
        lambda: delete_tag_as_released(one),
        lambda: delete_books(None, [book] if book == 4 else []),
        lambda: undo(None, chance.choice(Change.objects.order_by("id")).pk),
    ]
    if with_aliases:
        name = chance.choice([twin, other])
        changes += [
            lambda: rename_tag(None, one, name),
            lambda: merge_tags(None, [one], name),
            lambda: add_alias(None, one, name),
        ] * 2
    with suppress(InvalidInput, NotFound):
        chance.choice(changes)()


def letters():
    """The model: a tag is its letter, so a book has the union of its twins."""
    return {title: sorted({tag[0] for tag in held}) for title, held in tags_by_title().items()}


@pytest.mark.parametrize("with_aliases", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_any_history_ends_and_is_undone_as_it_would_have_been_with_twins_apart(catalogue, tmp_path, seed, with_aliases):
    chance = random.Random(seed)
    with as_before(tmp_path / "backup") as back_up:
        for number in range(4):
            add(f"Book {number}", *chance.sample(NAMES, 4))
        for _ in range(30):
            make_a_change(chance, with_aliases=with_aliases)
        back_up()
        standing = Change.objects.filter(undoes=None).exclude(pk__in=Undos().undone()).order_by("id")
        to_undo = chance.sample([change.pk for change in standing], 5)
        expected = [letters()]
        for change in to_undo:
            undo(None, change)
            expected.append(letters())

    restore_and_merge(tmp_path / "backup")
    assert (tags_by_title(), verify()) == (expected[0], [])
    links = read(vocabulary.vocabulary_at)
    assert not any(tag in links.ancestors(tag) for tag in links.parents)
    assert not links.aliases.keys() & {*links.spellings, *chain(*expected[0].values())}
    undos = []
    for change, wanted in zip(to_undo, expected[1:], strict=True):
        undos.append(undo(None, change).change.pk)
        # What comes back under a name that is an alias by now goes to that alias's tag, which the model leaves out.
        assert with_aliases or tags_by_title() == wanted
    for change in undos:
        undo(None, change)
    assert (tags_by_title(), verify()) == (expected[0], [])
