"""Changing many tags at once, blocking and splitting."""

import random
import re
from functools import partial
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.journal.verifying import verify
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import write
from library.models import Change
from library.operations import tags
from library.operations.undo import undo
from library.query.parser import parse
from library.tidying.alike_tags import likely_duplicates
from library.tidying.rules.operations import make_rule
from library.tidying.splitting import parts_of, split
from tests.support.catalogue import add, add_numbered, all_books, found, tags_of, titles
from tests.support.importing import previewed_and_imported, said


def ask(browser, action, *ticked, q=None, **fields):
    """Gives the preview's text, and a function that confirms it."""
    which = {"tag": ticked} if q is None else {"all": "tags", "q": q}
    address = f"/tags/clean/?{urlencode({'action': action, **which}, doseq=True)}"
    page = browser.post(address, fields).text
    shown = re.search(r'name="shown" value="(\w+)"', page)
    return page, lambda **changed: browser.post(address, fields | changed | {"shown": shown[1]}, follow=True).text


def clean(*arguments, **named):
    page, confirm = ask(*arguments, **named)
    return page + confirm()


def state():
    return all_books(), read(vocabulary_at).pairs


def undo_last():
    assert undo(None, Change.objects.latest("id").pk).result == ""


@pytest.mark.parametrize(
    ("action", "fields", "under_all", "left"),
    [
        ("merge", {"into": "all"}, 130, 2),
        ("nest", {"under": "all"}, 130, 132),
        ("split", {}, 0, 132),
        ("split", {"broadest": "last"}, 0, 132),
        ("delete", {}, 0, 1),
        ("block", {}, 0, 1),
    ],
)
def test_all_pages_of_a_search_are_one_change_to_undo_and_redo(editor, action, fields, under_all, left):
    add_numbered(130, lambda number: [f"Place {number} -- Fiction", "other"])
    tags.add_alias(None, "first", "Place 1 -- Fiction")
    before = state()
    assert "130 books will change" in clean(editor, action, q="-- fiction", **fields)
    after = state()
    assert (found("tag:all").count, read(Snapshot.count_tags)[0]) == (under_all, left)
    for expected in (before, after):
        undo_last()
        assert (state(), verify()) == (expected, [])


def test_only_what_was_previewed_is_done(editor):
    add("One", "x1")
    _, confirm = ask(editor, "merge", q="x", into="y")
    assert "no longer do what the preview showed" in confirm(into="z")
    add("Two", "x2")
    assert "2 books will change" in confirm()
    assert (tags_of(1), tags_of(2)) == (["x1"], ["x2"])


def test_a_ticked_tag_that_was_merged_since_does_not_take_its_target_along(editor):
    add("Book", "a", "b", "c")
    tags.merge_tags(None, ["a"], "b")
    clean(editor, "delete", "a", "c")
    assert tags_of(1) == ["b"]


@pytest.mark.parametrize("action", ["split", "delete", "block"])
def test_a_preview_names_the_rules_that_go_and_those_that_ask_about_the_tag(editor, action):
    add("Book", "a / b")
    for query, tag in (("whales", "a / b"), ('-tag:"a / b"', "rest"), ("ships", "sea")):
        make_rule(None, parse(query), [tag])
    page = ask(editor, action, "a / b")[0]
    assert "This removes the rule that gives “a / b”" in page
    assert re.findall("Check the rule that gives “(.*?)”", page) == ["rest"]


def test_many_lost_nestings_do_not_crowd_a_lost_rule_out_of_the_preview(editor):
    add("Book", *(f"x{number}" for number in range(12)))
    clean(editor, "nest", q="x", under="top")
    make_rule(None, parse("whales"), ["x1"])
    assert "This removes the rule that gives “x1”" in ask(editor, "delete", q="x")[0]


def test_readers_and_bad_input_are_refused(editor, reader):
    add("Book", "a")
    assert reader.get("/tags/clean/?action=delete&tag=a").status_code == 403
    assert editor.get("/tags/clean/?action=burn").status_code == 400
    assert "reading status" in ask(editor, "block", "read")[0]
    assert "cannot be empty" in ask(editor, "merge", "a", into=" ")[0]


def test_nesting_skips_a_cycle_and_says_so(editor):
    add("Book", "a", "b", "c")
    tags.nest_tag(None, "c", "a")
    page = clean(editor, "nest", "a", "b", "c", under="c")
    assert "nested under itself" in page
    assert "Nested “b” under “c”, and skipped “a”" in page


def test_renaming_asks_the_stores_no_more_often_for_more_links(editor, monkeypatch):
    add_numbered(60, lambda number: [f"a{number}", f"b{number}"] if number > 1 else ["a1", "b1", "few", "many"])
    for target, q in (("few", "60"), ("many", "")):
        clean(editor, "merge", q=f"a{q or 1}", into=target)
        clean(editor, "nest", q=f"b{q}", under=target)
    calls, run, costs = [], Snapshot.run, []
    monkeypatch.setattr(Snapshot, "run", lambda *given, **named: calls.append(1) or run(*given, **named))
    for name in ("few", "many"):
        read(vocabulary_at)
        calls.clear()
        with CaptureQueriesContext(connection) as queries:
            tags.rename_tag(None, name, f"{name}er")
        costs.append(len(calls) + len(queries))
    assert costs[1] <= costs[0] + 2


def test_imports_leave_out_a_blocked_tag_and_its_aliases_until_it_is_unblocked(editor, tmp_path):
    add("Dune", "owned", "sf")
    tags.add_alias(None, "mine", "owned")
    clean(editor, "block", "owned", "not yet")
    assert "3 blocked tags" in editor.get("/tags/?view=blocked").text
    file = 'Title,Tags\nDune,owned\nUbik,"Mine, sf"\nEmma,not yet\n'
    assert "3 rows with blocked tags, which are left out" in said(previewed_and_imported(tmp_path / "f.csv", file))
    assert list(map(tags_of, (1, 2, 3))) == [["sf"], ["sf"], []]
    assert "Unblock it first" in ask(editor, "merge", "sf", into="owned")[0]
    page = editor.post("/books/3/tags/", {"add": "not yet"}, follow=True).text
    assert ("still holds for imports" in page, tags_of(3)) == (True, ["not yet"])
    clean(editor, "unblock", "owned")
    previewed_and_imported(tmp_path / "f.csv", file)
    assert titles("tag:owned") == ["Dune"]


@pytest.mark.parametrize(
    "parts",
    [
        ("Fiction", " / ", "Fantasy", " / ", "Epic"),
        ("Fiction", ".", "Science Fiction", ".", "War"),
        ("Mars (Planet)", " -- ", "Fiction"),
        ("Mars (Planet)", "--", "Fiction"),
        ("fiction", "/", "fantasy"),
        ("AC/DC", " > ", "node.js"),
        *((whole,) for whole in ("J.R.R. Tolkien", "node.js", "AC/DC", "Web 2.0", "amazon.com", "HIV/AIDS", "9/11")),
        *((whole,) for whole in ("St. Louis", "Mrs.Dalloway", "ASP.NET", "Mars (God / Planet)", "1914--1918")),
    ],
)
def test_only_clear_separators_split_a_tag(parts):
    assert parts_of("".join(parts)) == list(parts[::2])


def test_a_split_uses_known_names_and_outlasts_the_same_import(editor, tmp_path):
    add("Other", "FICTION", "sf")
    tags.add_alias(None, "Science Fiction", "sf")
    clean(editor, "block", "general")
    file = 'Title,Tags\nDune,"Fiction / Science Fiction / General, AC/DC"\n'
    previewed_and_imported(tmp_path / "f.csv", file)
    clean(editor, "split", q="/")
    previewed_and_imported(tmp_path / "f.csv", file)
    assert tags_of(2) == ["AC/DC", "FICTION", "sf"]
    clean(editor, "split", "AC/DC", at="/")
    assert tags_of(2) == ["AC", "DC", "FICTION", "sf"]


def test_a_split_tag_does_not_come_back_under_a_former_name(editor, tmp_path):
    file = "Title,Tags\nDune,Fiction.Fantasy\n"
    previewed_and_imported(tmp_path / "f.csv", file)
    tags.rename_tag(None, "Fiction.Fantasy", "Fiction / Fantasy")
    previewed_and_imported(tmp_path / "f.csv", file)
    clean(editor, "split", q="/")
    previewed_and_imported(tmp_path / "f.csv", file)
    assert tags_of(1) == ["Fantasy", "Fiction"]


def test_a_nested_split_skips_cycles_and_parts_with_several_parents(editor):
    for tag in ("Fiction / Fantasy / General", "Fiction / Romance / General", "a / b", "b / a"):
        add(tag, tag)
    page = clean(editor, "split", q="/", broadest="first")
    assert ("several different parts: “General”" in page, "nested under itself" in page) == (True, True)
    assert (tags_of(1), found("tag:fiction").count, found("tag:fantasy").count) == (["Fantasy", "General"], 2, 1)
    assert found("tag:a tag:b").count == 2


def test_a_nested_split_puts_no_other_books_under_a_part(editor):
    add("Armada", "Spain -- History")
    add("Rome", "History")
    add("Somme", "War")
    tags.nest_tag(None, "War", "History")
    assert "other books have them too: “History”" in clean(editor, "split", q="--", broadest="first")
    assert (titles("tag:spain"), found("tag:history").count) == (["Armada"], 3)


@pytest.mark.parametrize("broadest", ["", "first"])
def test_a_part_that_is_nested_elsewhere_is_not_given(editor, broadest):
    add("Soups", "Cooking / General")
    clean(editor, "split", q="/", broadest="first")
    add("Roses", "Gardening / General")
    add("Stews", "Cooking / Meat / General")
    assert "“General”, which would bring them under “Cooking”" in clean(editor, "split", q="/", broadest=broadest)
    assert (titles("tag:gardening"), titles("tag:cooking")) == (["Roses"], ["Soups", "Stews"])
    assert (tags_of(2), titles("tag:general")) == (["Gardening", "Gardening / General"], ["Soups", "Stews"])


@pytest.mark.parametrize("seed", range(6))
def test_splits_bring_books_under_their_own_parts_and_nothing_else(catalogue, seed):
    chance, words = random.Random(seed), list("abcdefgh")

    def found_under():
        return {word: set(titles(f"tag:{word}")) for word in words}

    for batch in range(3):
        paths = {f"{batch}-{n}": chance.sample(words, chance.randint(1, 3)) for n in range(3)}
        for title, path in paths.items():
            add(title, " / ".join(path))
        before, names = found_under(), [" / ".join(path) for path in paths.values()]
        write(None, partial(split, names=names, broadest=chance.choice(["", "first", "last"])))
        whole = {title for title, name in zip(paths, names, strict=True) if title in titles(f'tag:"{name}"')}
        for word, books in found_under().items():
            own = {title for title, path in paths.items() if word in path}
            assert before[word] | (own - whole) <= books <= before[word] | own


@pytest.mark.parametrize("action", ["delete", "block"])
def test_the_books_and_children_of_deleted_tags_move_up(editor, action):
    for child, parent in (("Madrid", "Castile"), ("Castile", "Spain"), ("Spain", "History"), ("Spain", "Europe")):
        tags.nest_tag(None, child, parent)
    books = [add(tag, tag) for tag in ("Madrid", "Castile", "Spain")]
    before = state()
    assert "move up to “Europe”, “History”" in clean(editor, action, "Castile", "Spain")
    assert list(map(tags_of, books)) == [["Madrid"], ["Europe", "History"], ["Europe", "History"]]
    assert (found("tag:history tag:europe").count, verify()) == (3, [])
    undo_last()
    assert state() == before


@pytest.mark.parametrize("group", [("sf", "sci-fi"), ("sci-fi", "scifi", "sci fi"), ("sf", "scifi", "science fiction")])
def test_a_dismissed_group_stays_away_whichever_tag_becomes_the_most_used(catalogue, group):
    add("Book", *group)
    offered = read(likely_duplicates)
    assert {tag for pair in offered for tag in (pair.keep.tag, pair.other.tag)} == set(group)
    for pair in offered:
        tags.keep_apart(None, pair.keep.tag, pair.other.tag)
    for books, tag in enumerate(group, 1):
        for _ in range(books):
            add("More", tag)
        assert read(likely_duplicates) == []


def test_the_tag_search_finds_aliases(reader):
    add("Dune", "scifi")
    tags.rename_tag(None, "scifi", "SF")
    assert "scifi → <strong>SF" in reader.get("/tags/?q=SCI").text


def test_a_mistyped_child_is_made_only_when_asked(editor):
    add("Dune", "sf", "space opera")
    form = {"name": "sf", "action": "add-child", "other": "space opra"}
    assert "Add “space opera” instead" in editor.post("/tag/change/", form).text
    assert not read(vocabulary_at).pairs
    assert (
        "made the tag “space opra”" in editor.post("/tag/change/", form | {"action": "add-new-child"}, follow=True).text
    )


def test_a_bulk_edit_explains_an_inherited_tag(editor):
    add("Dune", "space opera")
    tags.nest_tag(None, "space opera", "sf")
    explanation = "1 book will still be found under “sf”, through “space opera”"
    assert explanation in editor.post("/bulk/?q=", {"action": "retag", "remove": "sf"}).text
    assert "still be found" not in editor.post("/bulk/?q=", {"action": "retag", "remove": "sf\nspace opera"}).text
