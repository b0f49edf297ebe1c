import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from library.errors import InvalidInput, NotFound
from library.importing.demo import load_demo
from library.importing.files.records import Raw
from library.journal.matcher import Matcher
from library.journal.origins import removed_by_hand
from library.journal.reads import read
from library.journal.vocabulary import Kind, Pair, vocabulary_at
from library.journal.writes import write
from library.operations import links
from library.operations.books import add_book, delete_books, edit_book, retag_books
from library.operations.tags import merge_tags, nest_tag, remove_alias, rename_tag
from library.operations.undo import undo
from library.proposals.operations import answer_proposals
from library.query.parser import parse
from library.search.matching import matching, without_punctuation
from library.text import tags
from library.tidying.duplicates.merging import merge_books
from library.tidying.rules.operations import list_rules, make_rule, reach_of_rule, remove_rule
from tests.support.catalogue import add, add_many, all_books, tags_of
from tests.support.tags import delete_tag

pytestmark = pytest.mark.usefixtures("catalogue")


def rule(query, *names):
    return make_rule(None, parse(query), names)


def touch(book):
    notes = all_books()[book - 1]["notes"]
    return edit_book(None, book, {"notes": notes + "x"}).change.pk


def test_a_rule_tags_the_books_that_match_now_and_those_from_every_source():
    add("Whales"), add("Ships"), add("Sails"), add("Oars")
    made = rule("whales OR tag:sea", "nautical", "Wet")
    assert made.books == 1
    assert made.change.summary == "Made a rule that gives “nautical”, “Wet” to “whales OR tag:sea”, and tagged 1 book"
    edit_book(None, 2, {"title": "Ships and whales"})
    retag_books(None, [3], add=["sea"])
    answer_proposals(None, "sea", [4], [])
    add("More whales")
    add_many([Raw("Imported", tags=["sea"]), Raw("Dry")])
    assert [book["id"] for book in all_books("tag:nautical tag:wet")] == [1, 2, 3, 4, 5, 6]


def test_a_bare_word_finds_a_tag_or_an_alias_without_its_accents_as_a_search_does():
    add("Alcools", "poésie"), add("Zone", "théâtre"), add("Given")
    merge_tags(None, ["théâtre"], "drama")
    rule("title:given", "poésie")
    assert rule("poesie OR theatre OR neuroman*", "found").books == 2
    add("Later", "poésie"), add("Staged", "drama"), add("Neuromancer")
    assert [book["id"] for book in all_books("tag:found")] == [1, 2, 4, 5, 6]


def test_one_undo_takes_back_an_edit_and_what_a_rule_added_and_the_same_edit_brings_both_again():
    book = add("Ships")
    rule("subject:whales", "sea")
    for _ in range(2):
        change = edit_book(None, book, {"subjects": ["Whales"]}).change
        assert tags_of(book) == ["sea"]
        undo(None, change.pk)
        assert tags_of(book) == []


def test_a_tag_that_an_undo_took_from_a_book_that_still_matches_stays_off():
    book = add("Ubik", "scifi")
    rule("tag:sf", "speculative")
    rename_tag(None, "scifi", "sf")
    assert tags_of(book) == ["sf"]
    change = touch(book)
    assert tags_of(book) == ["sf", "speculative"]
    undo(None, change)
    touch(book)
    assert tags_of(book) == ["sf"]
    again = rule("tag:sf", "speculative")
    assert (again.change.summary[:16], tags_of(book)) == ("Applied the rule", ["sf", "speculative"])


def test_a_rule_that_was_undone_can_be_made_again():
    book = add("Whales")
    undo(None, rule("whales", "sea").change.pk)
    touch(book)
    assert (tags_of(book), read(list_rules)) == ([], [])
    assert rule("whales", "sea").books == 1


def test_undo_triggers_no_rule():
    book = add("Whales")
    renaming, deleting = edit_book(None, book, {"title": "Ships"}), delete_books(None, [book])
    rule("", "seen")
    undo(None, deleting.change.pk), undo(None, renaming.change.pk)
    assert tags_of(book) == []


def test_a_tag_taken_off_by_hand_stays_off_under_any_name_until_that_is_undone():
    book, _ = add("Whales"), add("Whales 2")
    rule("whales", "sea")
    removal = edit_book(None, book, {}, remove=["sea"]).change
    rename_tag(None, "sea", "ocean"), remove_alias(None, "sea", "ocean")
    touch(book)
    assert (tags_of(book), rule("title:whales", "ocean").books) == ([], 0)
    assert read(lambda snapshot: reach_of_rule(snapshot, parse("whales"), ["ocean"])).spared.ids.tolist() == [book]
    undo(None, removal.pk)
    assert (tags_of(book), read(removed_by_hand)) == (["ocean"], {})


def test_a_removal_goes_back_to_the_old_name_with_an_undone_rename():
    book, _ = add("Whales", "sea"), add("Ships", "sea")
    renaming = rename_tag(None, "sea", "ocean").change
    edit_book(None, book, {}, remove=["ocean"])
    assert read(removed_by_hand) == {"ocean": {book}}
    undo(None, renaming.pk)
    assert read(removed_by_hand) == {"sea": {book}}


def test_a_deleted_tag_takes_its_rules_along_and_starts_afresh():
    add("Whales")
    rule("whales", "sea")
    delete_tag(None, "sea")
    assert (read(list_rules), rule("whales", "sea").books) == ([], 1)


def test_rules_do_not_trigger_each_other_then_or_later():
    rule("whales", "sea"), rule("tag:sea", "wet"), rule("tag:water", "blue")
    book, by_hand = add("Whales"), add("Ships", "sea")
    nest_tag(None, "sea", "water"), rename_tag(None, "sea", "ocean")
    touch(book), touch(by_hand)
    assert rule("ocean", "deep").books == 1
    assert (tags_of(book), tags_of(by_hand)) == (["ocean"], ["blue", "deep", "ocean", "wet"])
    edit_book(None, book, {}, remove=["ocean"]), edit_book(None, book, {}, add=["ocean"])
    assert tags_of(book) == tags_of(by_hand)


def test_rules_follow_merges_in_their_tags_and_searches_and_undo_follows_too():
    add("Ubik", "scifi"), add("Dune", "sf")
    rule("tag:scifi year:1960..", "old"), rule("robots", "scifi")
    merge = merge_tags(None, ["scifi"], "sf").change
    assert read(list_rules) == [("robots", ["sf"]), ("tag:sf year:1960..", ["old"])]
    remove_rule(None, parse("tag:sf year:1960.."))
    undo(None, merge.pk)
    assert read(list_rules) == [("robots", ["scifi"])]
    with pytest.raises(NotFound):
        remove_rule(None, parse("robots"), ["sf"])


def test_a_reading_triggers_no_rule(reader):
    book = add("Ubik", "scifi")
    rule("tag:sf", "speculative"), rename_tag(None, "scifi", "sf")
    change = edit_book(reader.account, book, {"rating": 5}, add=["read"]).change
    assert tags_of(book) == ["sf"]
    assert undo(reader.account, change.pk).books == 1


@pytest.mark.parametrize(
    "query",
    ["tag:read", "-to-read", "rating:4..", "a OR review:x", "read:2019", "is:unrated", "@ann:read", "change:1"],
)
def test_a_rule_cannot_ask_about_readings_or_a_change(query):
    with pytest.raises(InvalidInput, match="A rule cannot use"):
        rule(query, "x")


def test_a_rule_gives_no_status_and_no_blocked_tag():
    rule("whales", "junk", "sea")
    write(None, lambda draft: draft.relink(add=[Pair(Kind.BLOCKED, "junk", "")]))
    assert tags_of(add("Whales")) == ["sea"]
    for name, problem in [("Junk", "is blocked"), ("to-read", "reading status")]:
        with pytest.raises(InvalidInput, match=problem):
            rule("ships", name)


def test_limits(monkeypatch):
    monkeypatch.setattr(links, "MOST_RULES", 2)
    monkeypatch.setattr(tags, "MOST_TAGS_ON_A_BOOK", 2)
    rule("a or b", "one", "two")
    assert rule("A or b", "One").change is None
    with pytest.raises(InvalidInput, match="only in letter case"):
        rule("a OR b", "one")
    with pytest.raises(InvalidInput, match="at most 2 rules"):
        rule("c", "three")
    assert tags_of(add("A or B", "own")) == ["one", "own"]


def test_a_write_asks_nothing_more_without_rules_and_no_more_for_many_rules_than_for_one():
    def queries():
        add_book(None, {"title": "Whales"})
        with CaptureQueriesContext(connection) as captured:
            add_book(None, {"title": "Whales"})
        return [query["sql"] for query in captured]

    assert not [sql for sql in queries() if sql.startswith("SELECT") and "library_book" in sql]
    rule("whales", "sea")
    with_one = len(queries())
    for number in range(10):
        rule(f"whales OR word{number}", f"tag {number}")
    assert len(queries()) == with_one


def test_a_rule_matches_the_books_that_a_search_finds():
    load_demo(None)
    nest_tag(None, "gothic", "dark"), rename_tag(None, "poetry", "verse")
    add("?", "🔥", isbn="9780441172719", pages=300, subjects=["Whales -- Fiction", "Sea stories"], notes="Signed copy")
    add("Les Misérables 三体", authors=["Hugo, Victor"], series="The Set", language="French", year=-20)
    searches = """the; "of the"; "the of"; pride & prejudice; "austen jane"; author:"jane austen";
        author:="JANE austen"; author:="Jane"; gothic; dark; tag:dark -tag:gothic; tag:poetry; poetry;
        ?; title:?; 🔥 signed OR 🔥; is:untagged;
        978-0-441-17271-9; isbn:9780441172719; pages:..300; year:1800..1899; year:..0; -year:1900..; added:2000..;
        added:..1999; subject:"fiction sea"; subject:="sea stories"; subject:whale; notes:signed; notes:"copy signed";
        miserables; 体; series:="the set"; language:french; -(tag:classic OR war) year:1950..;"""

    def both(snapshot):
        matcher = Matcher(snapshot.identities_on(snapshot.all_books().ids.tolist()), {}, vocabulary_at(snapshot))
        queries = list(map(parse, searches.split(";")))
        by_rule = {query: sorted(matcher.books(without_punctuation(snapshot, query))) for query in queries}
        return by_rule, {query: matching(snapshot, query).ids.tolist() for query in queries}

    by_rule, by_search = read(both)
    assert by_rule == by_search
    assert sum(map(bool, by_search.values())) > 28


def test_a_rule_finds_the_isbn_of_a_merged_book_as_a_search_does():
    kept, gone = add("Dune", isbn="9780441172719"), add("Dune", "sf", isbn="9780340960196")
    merge_books(None, kept, [gone])
    rule("isbn:9780340960196 tag:lent", "chase")
    retag_books(None, [kept], add=["lent"])
    assert "chase" in tags_of(kept)
