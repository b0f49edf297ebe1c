import pytest

from library.errors import InvalidInput
from library.models import Book, Change, Link
from library.operations import tags
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.shelves import remove_shelf, save_shelf
from library.operations.undo import undo
from library.query.parser import parse
from library.query.tree import EVERYTHING
from tests.support.catalogue import add, all_books, form_values, import_file, json_lines, link, tags_of, titles

pytestmark = pytest.mark.usefixtures("catalogue")


def last_change():
    return Change.objects.latest("id").pk


def test_undoing_a_bulk_edit_leaves_tags_that_were_there_before_and_later_edits():
    had, fresh, readded = add("Had", "x"), add("Fresh"), add("Re-added")
    change = retag_books(None, EVERYTHING, add=["x"]).change.pk
    edit_book(None, fresh, {}, add=["later"])
    edit_book(None, readded, {}, remove=["x"])
    edit_book(None, readded, {}, add=["x"])
    assert undo(None, change).result == "Left alone: 1 tag that changed since."
    assert [tags_of(book) for book in (had, fresh, readded)] == [["x"], ["later"], ["x"]]


def test_undoing_an_edit_keeps_a_field_edited_since():
    book = add("Dune", year=1965)
    change = edit_book(None, book, {"title": "Dune I", "year": 1966}).change.pk
    edit_book(None, book, {"year": 1967})
    assert undo(None, change).result == "Left alone: 1 field edited since."
    assert Book.objects.values_list("title", "year").get() == ("Dune", 1967)


def test_a_deleted_book_comes_back_whole_under_its_id(tmp_path):
    book = {"title": "Dune", "notes": "n", "added": "2020-01-02", "source_id": "a:1", "tags": ["Sand"]}
    import_file(tmp_path / "books", json_lines(book))
    before = all_books()
    undo(None, delete_books(None, [1]).change.pk)
    assert (all_books(), titles("dune")) == (before, ["Dune"])


def test_undoing_a_deletion_says_when_the_book_has_been_imported_again(tmp_path):
    add("Emma")
    second_copy = add("Emma")
    import_file(tmp_path / "books", json_lines({"title": "Dune", "source_id": "a:1", "tags": ["sand"]}))
    edit_book(None, 3, {}, add=["loved"])
    change = delete_books(None, [second_copy, 3]).change.pk
    import_file(tmp_path / "books")
    assert undo(None, change).result == "Left alone: 1 newer copy of a restored book."
    assert [book["tags"] for book in all_books("dune")] == [["loved", "sand"], ["sand"]]


def test_undoing_an_import_keeps_books_worked_on_since_and_it_can_be_imported_again(tmp_path, monkeypatch):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 1)
    add("Old", "mine")
    content = json_lines(*({"title": title, "year": 2000, "tags": ["new"]} for title in ("Old", "Gone", "Kept")))
    change = import_file(tmp_path / "books", content).change
    edit_book(None, 3, {}, add=["loved"])
    assert undo(None, change).result == "Left alone: 1 book that changed since."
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
    outcome = undo(None, change)
    assert (outcome.change, outcome.result) == (None, "Left alone: 1 alias, nesting or shelf that cannot be put back.")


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
    assert titles(link(mine, ">2 books<").removeprefix("/?q=")) == ["Dune", "Ubik"]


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


def test_undoing_a_rename_says_which_links_stay_with_a_name_that_has_other_books():
    rename = rename_then_link()
    add("Solaris", "SF")
    assert undo(None, rename).result == "Left alone: 3 aliases, nestings or shelves of the new name."
    assert (titles("tag:fiction"), titles("tag:scifi")) == (["Solaris"], ["Ubik"])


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
    deletion = tags.delete_tag(None, "SF").change.pk
    assert (undo(None, rename).change, tags_of(book)) == (None, [])
    undo(None, deletion)
    assert tags_of(book) == ["SF"]


def test_undo_follows_a_tag_through_later_merges():
    plain, had_target, had_other = add("Plain"), add("Target", "SF"), add("Other", "space")
    nesting = tags.nest_tag(None, "scifi", "fiction").change.pk
    tagging = retag_books(None, EVERYTHING, add=["scifi"]).change.pk
    tags.merge_tags(None, ["space"], "scifi")
    tags.merge_tags(None, ["scifi"], "SF")
    assert undo(None, tagging).result == "Left alone: 2 tags that changed since."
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
