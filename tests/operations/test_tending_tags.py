import pytest

from library.browsing.shelves import save_shelf
from library.errors import InvalidInput
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.journal.verifying import verify
from library.models import Book
from library.operations import tags
from library.proposals.similar import similar_books
from library.query.parser import parse
from library.search.results import random_book
from library.tidying.alike_tags import likely_duplicates
from tests.support.catalogue import (
    add,
    add_numbered,
    form_values,
    found,
    import_file,
    link,
    listed_titles,
    tags_of,
    titles,
)

pytestmark = pytest.mark.usefixtures("catalogue")


def act(browser, name, action, other=""):
    return browser.post("/tag/change/", {"name": name, "action": action, "other": other}, follow=True)


def test_an_old_name_leads_to_the_new_tag_when_typed_imported_or_linked(editor, tmp_path):
    add("Dune", "scifi")
    act(editor, "scifi", "rename", "SF")
    act(editor, "SF", "rename", "Science Fiction")
    add("Ubik", "SciFi")
    import_file(tmp_path / "books", "Title,Tags\nSolaris,sf\n")
    assert found().facets == [("Science Fiction", 3)]
    assert listed_titles(editor.get("/?q=tag:scifi")) == titles("sf") == ["Dune", "Solaris", "Ubik"]
    assert "<h1>Science Fiction</h1>" in editor.get("/tag/?name=scifi").text
    assert "scifi → <strong>Science Fiction" in editor.get("/tags/?view=aliases").text


def test_renaming_onto_an_existing_tag_offers_a_merge(editor):
    books = [add("Dune", "scifi"), add("Ubik", "SF")]
    assert "Merge into “SF”?" in act(editor, "scifi", "rename", "sf").text
    assert list(map(tags_of, books)) == [["scifi"], ["SF"]]
    act(editor, "scifi", "merge", "SF")
    assert list(map(tags_of, books)) == [["SF"], ["SF"]]


def test_a_tag_can_be_renamed_back_and_change_just_its_case(redis):
    book = add("Dune", "sf")
    tags.rename_tag(None, "sf", "scifi")
    tags.rename_tag(None, "scifi", "sf")
    tags.rename_tag(None, "sf", "SF")
    redis.flushall()
    assert (tags_of(book), titles("tag:scifi"), verify()) == (["SF"], ["Dune"], [])


def test_a_parent_finds_and_counts_its_childrens_books_once(reader):
    add("Both", "space opera", "fiction")
    add("Child", "space opera")
    for child, parent in [
        ("space opera", "sf"),
        ("space opera", "adventure"),
        ("sf", "fiction"),
        ("adventure", "fiction"),
    ]:
        tags.nest_tag(None, child, parent)
    assert dict(found().facets) == dict.fromkeys(["space opera", "sf", "adventure", "fiction"], 2)
    assert tags_of(2) == ["space opera"]
    assert read(lambda snapshot: random_book(snapshot, parse("tag:fiction"), avoid=1)) == 2
    tree = reader.get("/tags/?view=tree")
    assert tree.text.count(">space opera<") == 2
    assert listed_titles(reader.get(link(tree, ">fiction<"))) == ["Both", "Child"]


def test_a_cycle_is_refused_and_the_text_stays(editor):
    add("Dune", "a")
    tags.nest_tag(None, "a", "b")
    page = act(editor, "b", "add-parent", "A")
    assert (page.status_code, "nested under itself" in page.text, 'value="A"' in page.text) == (400, True, True)


def test_nesting_has_a_deepest_level():
    for level in range(19):
        tags.nest_tag(None, f"t{level}", f"t{level + 1}")
    with pytest.raises(InvalidInput, match="at most 20 deep"):
        tags.nest_tag(None, "one more", "t0")


def test_a_shelf_keeps_its_count_through_a_merge_and_the_loss_of_the_alias(editor, client):
    add("Dune", "scifi")
    editor.post("/shelves/save/", {"name": "To the stars", "q": "tag:scifi -tag:read"})
    add("Ubik", "sf")
    tags.merge_tags(None, ["scifi"], "sf")
    tags.remove_alias(None, "scifi", "sf")
    page = editor.get("/tags/")
    assert 'To the stars <span class="count">2<' in page.text
    assert "To the stars: 2 books" in editor.get(link(page, "To the stars <")).text
    assert editor.get(link(page, "Random pick from")).status_code == 302
    assert "To the stars" not in client.get("/accounts/login/").text
    with pytest.raises(InvalidInput, match="already"):
        save_shelf(None, "to the STARS", parse("x"))


@pytest.mark.parametrize(("which", "changing"), [("q=tag:odd", 40), ("book=1&book=2&book=3", 2)])
def test_a_bulk_edit_shows_how_many_will_change_before_it_does(editor, which, changing):
    add_numbered(120, lambda number: ["odd"] * (number % 2) + ["x"] * (number % 3 == 0))
    page = editor.post(f"/bulk/?{which}", {"action": "retag", "add": "x"})
    assert f"{changing} books will change" in page.text
    confirmed = form_values(page) | {"action": "retag"}
    assert editor.post(f"/bulk/?{which}", confirmed | {"add": "y"}).status_code == 200
    assert (found("tag:x").count, found("tag:y").count) == (40, 0)
    editor.post(f"/bulk/?{which}", confirmed)
    assert (found("tag:x").count, found("tag:odd").count) == (40 + changing, 60)


def test_a_bulk_delete_asks_again_when_the_result_has_grown(editor):
    add("One", "x")
    add("Other")
    confirmed = form_values(editor.post("/bulk/?q=tag:x", {"action": "delete"})) | {"action": "delete"}
    add("Two", "x")
    page = editor.post("/bulk/?q=tag:x", confirmed)
    assert "2 books will be deleted" in page.text
    editor.post("/bulk/?q=tag:x", form_values(page) | {"action": "delete"})
    assert titles() == ["Other"]


def test_a_bulk_edit_that_fails_on_one_book_changes_none(editor):
    add("Fine")
    add("Full", *map(str, range(1000)))
    page = editor.post("/bulk/?q=", {"action": "retag", "add": "x"})
    assert "at most 1,000 tags" in editor.post("/bulk/?q=", form_values(page) | {"action": "retag"}).text
    assert tags_of(1) == []


def test_the_admin_action_leads_to_the_bulk_edit_of_the_whole_result(editor):
    add_numbered(60, lambda number: ["odd"] * (number % 2))
    form = {"action": "retag_selected", "_selected_action": [1], "select_across": 1, "index": 0}
    assert "Edit 30 books" in editor.post("/admin/library/book/?tag=odd", form, follow=True).text


def duplicates():
    return [{pair.keep.tag, pair.other.tag} for pair in read(likely_duplicates)]


@pytest.mark.parametrize(
    "pair",
    [
        *(("sci-fi", "scifi"), ("sci-fi", "Science Fiction"), ("to_read", "To Read"), ("mystery", "mysteries")),
        *(("café", "cafe"), ("humor", "humour"), ("phliosophy", "philosophy"), ("children's", "childrens")),
        *(("movie", "movies"), ("civilisation", "civilization"), ("art & design", "art and design")),
    ],
)
def test_likely_duplicates_are_paired(pair):
    add("Book", *pair)
    assert duplicates() == [set(pair)]


def test_different_tags_are_not_paired():
    add(
        "Book",
        "C",
        "C++",
        "C#",
        "19th century",
        "18th century",
        "Iran",
        "Iraq",
        "Louis XVIII",
        "Louis XVII",
        "🚀",
        "🌙",
    )
    add("Book", "..", "--", "1.5", "15", "new", "news", "net", ".net", "cooking", "booking")
    add("Book", "Iceland", "Ireland", "India", "Indians", "France", "Fiancés")
    assert duplicates() == []


def test_a_dismissed_pair_stays_away(editor):
    add("Book", "poem", "poems", "once")
    assert "1 likely duplicate<" in editor.get("/tags/tidy/").text
    act(editor, "poems", "keep-apart", "poem")
    assert duplicates() == []
    add("Other", "poem")
    once = editor.get(link(editor.get("/tags/tidy/"), "2 tags used once")).text
    assert (">once<" in once, ">poem<" in once) == (True, False)


def test_duplicates_follow_the_tags_which_are_all_read_only_once(editor, monkeypatch):
    all_tags, surveys = Snapshot.all_tags, []
    monkeypatch.setattr(Snapshot, "all_tags", lambda snapshot: surveys.append(1) or all_tags(snapshot))
    add("Book", "poem", "poems", "humor", "humour", "mystery")
    assert duplicates() == [{"poem", "poems"}, {"humor", "humour"}]
    add("Other", "poems")
    act(editor, "humor", "merge", "humour")
    assert [(pair.keep.tag, pair.other.tag) for pair in read(likely_duplicates)] == [("poems", "poem")]
    add("Third", "mysteries")
    assert duplicates() == [{"poem", "poems"}, {"mystery", "mysteries"}]
    act(editor, "mystery", "rename", "Poem's")
    assert duplicates() == [{"poem", "poems"}, {"Poem's", "poems"}]
    add("Fourth", "kids")
    duplicates()
    add("Fifth", "childrens")
    assert {"kids", "childrens"} in duplicates()
    assert len(surveys) == 1


def test_a_shared_subject_has_its_words_in_the_same_order():
    book = add("One", subjects=["History of science"])
    add("Two", subjects=["History of science -- Europe"])
    add("Three", subjects=["Science of history"])
    similar = read(lambda snapshot: similar_books(snapshot, Book.objects.get(id=book)))
    assert [(each.book.title, each.reason) for each in similar] == [("Two", "subject: History of science")]


def test_similar_books_rank_a_rare_shared_tag_above_common_ones():
    book = add("Dune", "fiction", "classic", "sandworms")
    add_numbered(60, lambda number: ["fiction", "classic", "other"] if number < 59 else ["unrelated"])
    add("Rare", "sandworms", "desert")
    add("Exact", "fiction", "classic")
    similar = read(lambda snapshot: similar_books(snapshot, Book.objects.get(id=book)))
    assert (similar[0].book.title, similar[0].shared) == ("Rare", ["sandworms"])
    assert (len(similar), similar[1].shared) == (6, ["classic", "fiction"])
