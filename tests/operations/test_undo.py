import tracemalloc

import pytest

from library.browsing.shelves import remove_shelf, save_shelf
from library.errors import InvalidInput
from library.models import Book, Change, Link
from library.operations import tags
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.undo import reversal, undo
from library.query.parser import parse
from library.query.tree import EVERYTHING
from tests.support.catalogue import (
    add,
    add_numbered,
    all_books,
    form_values,
    import_file,
    json_lines,
    link,
    tags_of,
    titles,
)
from tests.support.old_deletion import delete_tag_as_released
from tests.support.tags import delete_tag

pytestmark = pytest.mark.usefixtures("catalogue")


def last_change():
    return Change.objects.latest("id").pk


def test_undoing_a_bulk_edit_leaves_tags_that_were_there_before_and_later_edits():
    had, fresh, readded = add("Had", "x"), add("Fresh"), add("Re-added")
    change = retag_books(None, EVERYTHING, add=["x"]).change.pk
    edit_book(None, fresh, {}, add=["later"])
    edit_book(None, readded, {}, remove=["x"])
    edit_book(None, readded, {}, add=["x"])
    assert undo(None, change).result == "Owing to other changes: “x” stays on “Re-added”."
    assert [tags_of(book) for book in (had, fresh, readded)] == [["x"], ["later"], ["x"]]


def test_undoing_an_edit_keeps_a_field_edited_since():
    book = add("Dune", year=1965)
    change = edit_book(None, book, {"title": "Dune I", "year": 1966}).change.pk
    edit_book(None, book, {"year": 1967})
    assert undo(None, change).result == "Owing to other changes: the field “year” of “Dune” keeps another value."
    assert Book.objects.values_list("title", "year").get() == ("Dune", 1967)


def test_a_deleted_book_comes_back_whole_under_its_id(tmp_path):
    book = {"title": "Dune", "notes": "n", "added": "2020-01-02", "source_id": "a:1", "tags": ["Sand"]}
    import_file(tmp_path / "books", json_lines(book))
    before = all_books()
    undo(None, delete_books(None, [1]).change.pk)
    assert (all_books(), titles("dune")) == (before, ["Dune"])


def test_undoing_a_deletion_says_when_the_book_has_been_added_again(tmp_path):
    add("Emma")
    second_copy = add("Emma")
    import_file(tmp_path / "books", json_lines({"title": "Dune", "source_id": "a:1", "tags": ["sand"]}))
    edit_book(None, 3, {}, add=["loved"])
    change = delete_books(None, [second_copy, 3]).change.pk
    add("Dune", "sand")
    assert undo(None, change).result == "Owing to other changes: “Dune” is there twice now."
    assert [book["tags"] for book in all_books("dune")] == [["loved", "sand"], ["sand"]]


def test_undoing_an_import_keeps_books_worked_on_since_and_it_can_be_imported_again(tmp_path, monkeypatch):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 1)
    add("Old", "mine")
    content = json_lines(*({"title": title, "year": 2000, "tags": ["new"]} for title in ("Old", "Gone", "Kept")))
    change = import_file(tmp_path / "books", content).change
    edit_book(None, 3, {}, add=["loved"])
    assert undo(None, change).result == "Owing to other changes: “Kept” is kept."
    assert [(b["title"], b["year"], b["tags"]) for b in all_books()] == [
        ("Old", None, ["mine"]),
        ("Kept", 2000, ["loved", "new"]),
    ]
    assert str(import_file(tmp_path / "books")) == "1 new, 1 updated, 1 unchanged"


def test_undoing_a_merge_gives_each_book_its_own_spelling_back():
    books = [add("A", "SciFi"), add("B", "sf"), add("C", "SciFi", "sf")]
    change = tags.merge_tags(None, ["scifi"], "sf").change.pk
    books.append(add("D", "scifi"))
    undo(None, change)
    assert list(map(tags_of, books)) == [["SciFi"], ["sf"], ["SciFi", "sf"], ["sf"]]


def test_a_nesting_that_would_now_be_a_cycle_is_not_put_back():
    tags.nest_tag(None, "a", "b")
    change = tags.unnest_tag(None, "a", "b").change.pk
    tags.nest_tag(None, "b", "a")
    assert undo(None, change).result == "Owing to other changes: the nesting of “a” under “b” cannot be in place."
    assert links() == {("b", "a")}
    undo(None, change + 1)
    assert links() == {("a", "b")}


def test_an_undo_can_be_undone_but_not_repeated():
    book = add("Dune")
    change = edit_book(None, book, {}, add=["x"]).change.pk
    undone = undo(None, change).change
    with pytest.raises(InvalidInput, match="already"):
        undo(None, change)
    assert undo(None, undone.pk).change.summary == "Redid: Added “x” to “Dune”"
    assert tags_of(book) == ["x"]
    undo(None, change)
    assert tags_of(book) == []


@pytest.mark.parametrize("address", ["/books/1/delete/", "/admin/library/book/1/delete/"])
def test_the_confirmation_offers_undo(editor, address):
    add("Dune")
    page = editor.post(address, {"post": "yes"}, follow=True)
    assert f'action="/history/{last_change()}/undo/"' in page.text
    page = editor.post(f"/history/{last_change()}/undo/", {"next": form_values(page)["next"]}, follow=True)
    assert "Undid: Deleted “Dune”" in page.text


def test_undo_never_leads_to_another_site_or_a_book_that_is_gone(editor):
    add("Dune")
    assert editor.post(f"/history/{last_change()}/undo/", {"next": "/books/1/"})["Location"] == "/"
    assert editor.post(f"/history/{last_change()}/undo/", {"next": "//example.org/"})["Location"] == "/history/"


def test_history_shows_who_did_what_for_a_book_and_an_account(editor):
    for title in ("Dune", "Emma", "Ubik"):
        add(title)
    retag_books(editor.account, [1, 3], add=["sf"])
    edit_book(None, 1, {"year": 1965})
    of_dune, of_emma = (editor.get("/history/", {"book": book}).text for book in (1, 2))
    assert "+ sf" in of_dune
    assert "<ins>1965</ins>" in of_dune
    assert "“sf”" not in of_emma
    mine = editor.get("/history/?account=editor")
    assert (mine.text.count('class="summary"'), "Added “sf” to 2 books" in mine.text) == (1, True)
    assert titles(link(editor.get(link(mine, ">2 books<")), "Browse those").removeprefix("/?q=")) == ["Dune", "Ubik"]


def test_undoing_a_rename_keeps_what_was_removed_under_the_new_name():
    books = [add("A", "scifi"), add("B", "scifi")]
    save_shelf(None, "Stars", parse("tag:scifi"))
    tags.nest_tag(None, "scifi", "fiction")
    rename = tags.rename_tag(None, "scifi", "SF").change.pk
    edit_book(None, books[0], {}, remove=["SF"])
    remove_shelf(None, "Stars")
    tags.unnest_tag(None, "SF", "fiction")
    assert undo(None, rename).result == ""
    assert (list(map(tags_of, books)), Link.objects.count()) == ([[], ["scifi"]], 0)


def rename_then_link():
    add("Ubik", "scifi")
    rename = tags.rename_tag(None, "scifi", "SF").change.pk
    tags.add_alias(None, "sci-fi", "SF")
    tags.nest_tag(None, "SF", "fiction")
    save_shelf(None, "Stars", parse("tag:sf"))
    return rename


def links():
    return set(Link.objects.values_list("source", "target"))


def test_undoing_a_rename_takes_along_the_links_made_under_the_new_name():
    rename = rename_then_link()
    renamed, undone = links(), undo(None, rename)
    assert (undone.result, links()) == ("", {("sci-fi", "scifi"), ("scifi", "fiction"), ("Stars", "tag:scifi")})
    assert titles("tag:sci-fi tag:fiction") == ["Ubik"]
    undo(None, undone.change.pk)
    assert (links(), titles("tag:sf tag:fiction")) == (renamed, ["Ubik"])


def test_undoing_a_rename_takes_along_the_books_tagged_with_the_new_name():
    rename = rename_then_link()
    add("Solaris", "SF")
    assert undo(None, rename).result == ""
    assert (titles("tag:fiction"), tags_of(2)) == (["Solaris", "Ubik"], ["scifi"])


@pytest.mark.parametrize("oldest_first", [True, False])
def test_undoing_a_chain_of_renames_strands_no_shelf_or_nesting(oldest_first):
    add("Ubik", "a")
    renames = [tags.rename_tag(None, old, new).change.pk for old, new in ("ab", "bc")]
    tags.nest_tag(None, "c", "fiction")
    save_shelf(None, "Stars", parse("tag:c"))
    said = undo(None, renames.pop(0 if oldest_first else 1)).result
    assert (titles("tag:fiction"), "“a” is called “c”" in said) == (["Ubik"], oldest_first)
    undo(None, renames.pop())
    assert (tags_of(1), links()) == (["a"], {("a", "fiction"), ("Stars", "tag:a")})


def test_undoing_a_merge_names_the_links_that_stay_with_a_tag_without_books():
    add("Ubik", "a")
    tags.add_alias(None, "z", "b")
    merge = tags.merge_tags(None, ["a"], "b").change.pk
    save_shelf(None, "Stars", parse("tag:b"))
    assert "the shelf “Stars” stays with “b”, which has no books" in undo(None, merge).result


@pytest.mark.parametrize(
    "change",
    [
        lambda: delete_tag(None, "x"),
        lambda: retag_books(None, EVERYTHING, add=["new"], remove=["x"]),
        lambda: tags.merge_tags(None, ["x"], "y"),
    ],
)
def test_books_that_were_deleted_during_an_undo_come_back_with_it_undone(change):
    add_numbered(6, lambda number: ["x", "y"][: 1 + number % 2])
    before = all_books()
    first, second = change().change.pk, delete_books(None, [1, 2, 3, 4]).change.pk
    undo(None, first)
    undo(None, second)
    assert all_books() == before


def test_redoing_a_tags_deletion_reaches_restored_books_and_names_those_tagged_since():
    add_numbered(3, lambda number: ["x"])
    books, tag = delete_books(None, [1]).change.pk, delete_tag(None, "x").change.pk
    undone = undo(None, tag).change.pk
    undo(None, books)
    add("Later", "x")
    assert undo(None, undone).result == "Owing to other changes: “x” stays on “Later”."
    assert titles("tag:x") == ["Later"]


def test_a_kept_book_goes_once_all_work_on_it_is_undone_and_a_nesting_is_no_such_work():
    book = add("Dune", "sf")
    edit = edit_book(None, book, {}, add=["x"]).change.pk
    tags.nest_tag(None, "sf", "fiction")
    undo(None, edit - 1)
    undo(None, delete_books(None, [book]).change.pk)
    assert titles() == ["Dune"]
    assert "“Dune” goes too" in undo(None, edit).result
    assert titles() == []


def test_what_was_done_under_a_new_name_can_be_undone_after_the_rename_is():
    solaris = add("Solaris", "scifi")
    rename = rename_then_link()
    edit_book(None, solaris, {}, remove=["SF"])
    later = list(Change.objects.filter(pk__gt=rename).order_by("pk"))
    undo(None, rename)
    assert [undo(None, change.pk).result for change in later] == [""] * 4
    assert (links(), tags_of(solaris)) == (set(), ["scifi"])


def test_undoing_a_rename_keeps_a_later_deletion_of_the_tag():
    book = add("Ubik", "scifi")
    rename = tags.rename_tag(None, "scifi", "SF").change.pk
    deletion = delete_tag(None, "SF").change.pk
    undo(None, rename)
    assert tags_of(book) == []
    undo(None, deletion)
    assert tags_of(book) == ["scifi"]


def test_a_deleted_tags_parent_gets_only_the_books_and_children_that_it_would_have_had():
    book = add("Armada")
    tags.nest_tag(None, "Spain", "History")
    tagging = edit_book(None, book, {}, add=["Spain"]).change.pk
    nesting = tags.nest_tag(None, "Madrid", "Spain").change.pk
    delete_tag(None, "Spain")
    assert (tags_of(book), links()) == (["History"], {("Madrid", "History")})
    undo(None, tagging)
    undo(None, nesting)
    assert (tags_of(book), links()) == ([], set())


def test_a_book_that_was_away_while_its_tag_and_the_parent_were_deleted_follows_both():
    book = add("Armada", "Spain")
    tags.nest_tag(None, "Spain", "History")
    tags.nest_tag(None, "Rome", "History")
    away = delete_books(None, [book]).change.pk
    delete_tag(None, "Spain")
    parent = delete_tag(None, "History").change.pk
    undo(None, away)
    assert tags_of(book) == []
    undo(None, parent)
    assert tags_of(book) == ["History"]


def test_a_deletion_that_an_earlier_release_recorded_gives_no_parent_when_redone():
    book = add("Armada", "Spain")
    tags.nest_tag(None, "Spain", "History")
    undone = undo(None, delete_tag_as_released("Spain").change.pk).change.pk
    assert (tags_of(book), links()) == (["Spain"], {("Spain", "History")})
    undo(None, undone)
    assert (tags_of(book), links()) == ([], set())


def test_undo_follows_a_tag_through_later_merges():
    plain, had_target, had_other = add("Plain"), add("Target", "SF"), add("Other", "space")
    nesting = tags.nest_tag(None, "scifi", "fiction").change.pk
    tagging = retag_books(None, EVERYTHING, add=["scifi"]).change.pk
    tags.merge_tags(None, ["space"], "scifi")
    tags.merge_tags(None, ["scifi"], "SF")
    assert undo(None, tagging).result == "Owing to other changes: “SF” stays on “Target”, “Other”."
    assert list(map(tags_of, (plain, had_target, had_other))) == [[], ["SF"], ["SF"]]
    undo(None, nesting)
    assert titles("tag:fiction") == []


def test_an_import_can_be_undone_after_a_rename_and_takes_its_ids_with_it(tmp_path):
    add("Old")
    content = json_lines(*({"title": title, "source_id": f"a:{title}", "tags": ["scifi"]} for title in ("Old", "New")))
    change = import_file(tmp_path / "books", content).change
    imported = [(book["title"], book["source_id"]) for book in all_books()]
    tags.rename_tag(None, "scifi", "SF")
    undone = undo(None, change)
    assert (undone.result, [(book["source_id"], book["tags"]) for book in all_books()]) == ("", [(None, [])])
    undo(None, undone.change.pk)
    assert [(book["title"], book["source_id"]) for book in all_books()] == imported


def test_history_counts_the_books_of_each_tag_in_a_change_with_more_tags_than_it_lists(editor):
    books = [add("Dune"), add("Emma")]
    retag_books(None, books, add=[f"tag {number}" for number in range(60)])
    page = editor.get(f"/history/{last_change()}/").text
    assert (page.count(" (2)</span>"), "just some of its tags" in page) == (50, True)


def test_undoing_a_deletion_holds_only_a_batch_of_the_books_at_a_time(monkeypatch):
    monkeypatch.setattr(reversal, "BOOKS_PER_QUERY", 10)
    notes = "-" * 100_000
    for number in range(200):
        add(f"Book {number}", "kept", notes=notes)
    delete_books(None, EVERYTHING)
    tracemalloc.start()
    try:
        undo(None, last_change())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert Book.objects.filter(notes=notes).count() == 200
    assert peak < 200 * len(notes) / 2
