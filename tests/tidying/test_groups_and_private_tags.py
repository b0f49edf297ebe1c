import pytest

from library.backups import backup
from library.index import keys
from library.journal.catch_up import start_again
from library.journal.readers import acting_as
from library.journal.reads import read
from library.journal.verifying import verify
from library.journal.vocabulary import vocabulary_at
from library.models import Change
from library.operations import groups, tags
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.undo import undo
from library.search.groups import every_group
from library.tidying.alike_tags import likely_duplicates
from library.tidying.duplicates.merging import merge_books
from library.web.tokens import create_token
from tests.support.catalogue import add, tags_of
from tests.support.tags import delete_tag


@pytest.fixture(autouse=True)
def books(catalogue):
    add("Dune", "attic", "study", "philosophie")
    add("Emma", "attic", "philosophy", "Roman", "fiction")


def sorting():
    return {group.name: sorted(tag for tag, _ in members) for group, members in read(every_group) if members}


def links():
    return set(read(vocabulary_at).pairs.values())


def tags_for(account):
    with acting_as(account.reader):
        return [tags_of(1), tags_of(2)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda: groups.sort_tags(None, ["philosophie"], "Place"), {"Place": ["attic", "philosophie", "study"]}),
        (lambda: groups.rename_group(None, "Place", "Room"), {"Place": None, "Room": ["attic", "study"]}),
        (lambda: groups.remove_group(None, "Place"), {"Place": None}),
        (lambda: tags.rename_tag(None, "attic", "loft"), {"Place": ["loft", "study"]}),
        (lambda: tags.merge_tags(None, ["attic"], "fiction"), {"Place": ["study"], "Form": ["fiction"]}),
        (lambda: delete_tag(None, "attic"), {"Place": ["study"]}),
    ],
)
def test_groups_follow_a_change_its_undo_and_its_redo(change, expected):
    groups.save_group(None, "Place", ["attic", "study"])
    before, done = sorting(), change().change
    assert before["Topic"] == ["philosophie", "philosophy"]
    after = sorting()
    assert {name: after.get(name) for name in expected} == expected
    undone = undo(None, done.pk).change
    assert sorting() == before
    undo(None, undone.pk)
    assert sorting() == after


def test_undoing_a_merge_of_several_tags_takes_back_the_group_and_meaning_that_it_passed_on():
    for name, group in (("study", "Room"), ("attic", "Place")):
        groups.sort_tags(None, [name], group)
        tags.set_meaning(None, name, f"Kept in the {name}")
    before = links()
    done = tags.merge_tags(None, ["study", "attic"], "Roman").change
    after = links()
    undone = undo(None, done.pk).change
    assert links() == before
    undo(None, undone.pk)
    assert links() == after


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda me: tags.rename_tag(me, "my:a", "c"), [["my:c"], ["my:b"]]),
        (lambda me: tags.rename_tag(me, "my:a", "my:A"), [["my:A"], ["my:b"]]),
        (lambda me: tags.merge_tags(me, ["my:a"], "my:b"), [["my:b"], ["my:b"]]),
        (lambda me: delete_tag(me, "my:a"), [[], ["my:b"]]),
        (lambda me: tags.set_privacy(me, "my:a", is_private=False), [[], ["my:b"]]),
        (lambda me: tags.set_privacy(me, "Roman", is_private=True), [["my:a"], ["my:b", "my:Roman"]]),
        (lambda me: tags.set_privacy(me, "study", is_private=True), [["my:a", "my:study"], ["my:b"]]),
        (lambda me: merge_books(me, 1, [2]), [["my:a", "my:b"], []]),
        (lambda me: delete_books(me, [1]), [[], ["my:b"]]),
    ],
)
def test_private_tags_follow_a_change_a_rebuild_and_an_undo(editor, change, expected):
    me = editor.account
    tags.nest_tag(me, "study", "indoors")
    retag_books(me, [1], ["my:a"])
    retag_books(me, [2], ["my:b"])
    before, done = tags_for(me), change(me).change
    after = tags_for(me)
    assert [[tag for tag in held if tag.startswith("my:")] for held in after] == expected
    start_again()
    assert tags_for(me) == after
    undo(me, done.pk)
    assert (tags_for(me), verify()) == (before, [])


def test_a_backup_has_both_and_verifying_finds_a_damaged_private_tag(reader, redis, tmp_path):
    groups.save_group(None, "Place", ["attic"])
    retag_books(reader.account, [1], ["my:gifts"])
    before = sorting(), tags_for(reader.account)
    backup.back_up(tmp_path / "backup")
    delete_books(None, [1, 2])
    backup.restore(tmp_path / "backup", overwrite=True)
    assert (sorting(), tags_for(reader.account)) == before
    redis.sadd(keys.LAYOUT["own"] % f"{reader.account.reader}:my:gifts", 2)
    [difference] = verify()
    assert "gifts" not in difference


def test_one_starter_in_two_languages_is_a_likely_duplicate():
    assert [{pair.keep.tag, pair.other.tag} for pair in read(likely_duplicates)] == [{"philosophie", "philosophy"}]


def test_sorting_into_a_new_group_and_settling_a_book_with_two_of_it(editor):
    refused = editor.post("/tags/groups/", {"action": "new", "name": " ", "tag": ["attic"]})
    assert refused.status_code == 400
    assert 'value="attic" autocomplete="off" checked' in refused.text
    page = editor.post("/tags/groups/", {"action": "new", "name": "Place", "tag": ["attic", "study"]}, follow=True)
    assert page.context["tags"] == [("Roman", 1)]
    assert "“attic” is now in <ins>Place</ins>" in editor.get(f"/history/{Change.objects.latest('id').pk}/").text
    editor.post("/tags/groups/", {"action": "settings", "group": "Place", "one_per_book": "on"})
    assert "Keep study" in editor.get("/tags/tidy/").text
    editor.post("/tags/tidy/keep/", {"book": 1, "tag": "study"})
    editor.post("/tags/tidy/keep/", {"book": 1, "tag": "attic"})  # from a stale page
    assert tags_of(1) == ["philosophie", "study"]


def test_a_reader_tends_its_private_tags_and_no_shared_one(reader):
    retag_books(reader.account, [1], ["my:a / b"])
    assert "cannot be split" in reader.get("/tags/clean/?action=split&tag=my:a / b").text
    page = reader.post("/tag/change/", {"action": "rename", "name": "my:a / b", "other": "c"}, follow=True)
    assert "Only you see this tag" in page.text
    for action, name in (("rename", "attic"), ("share", "my:c"), ("make-private", "attic"), ("sort", "attic")):
        assert reader.post("/tag/change/", {"action": action, "name": name, "other": "x"}).status_code == 403
    address = "/tags/clean/?action=delete&tag=my:c"
    reader.post(address, {"shown": reader.get(address).context["preview"].fingerprint})
    assert tags_for(reader.account)[0] == ["attic", "philosophie", "study"]


def test_the_api_for_groups_and_private_tags(editor, reader):
    for each in (editor, reader):
        each.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(each.account, 'test')}"

    def post(browser, path, **body):
        return browser.post(f"/api/{path}", body, "application/json")

    post(editor, "groups", name="Place", tags=["attic"], one_per_book=True)
    post(editor, "groups", name="place", proposed=True)
    place = {"name": "Place", "tags": ["attic"], "proposed": True, "one_per_book": True}
    assert reader.get("/api/groups").json()["items"][-1] == place
    assert "is in the group “Place”" in post(editor, "groups", name="Mood", tags=["attic"]).json()["error"]
    assert post(editor, "groups", name=" ").json()["field"] == "name"
    assert post(reader, "books/retag", q="", add=["my:a"]).json()["books"] == 2
    assert post(reader, "books/retag", q="", add=["a"]).status_code == 403
    post(reader, "tags/rename", tag="my:a", to="my:b")
    post(editor, "tags/privacy", tag="study", private=True)
    listed = [each.get("/api/tags?q=my:").json()["items"] for each in (reader, editor)]
    assert listed == [[{"tag": "my:b", "count": 2}], [{"tag": "my:study", "count": 1}]]


def test_the_api_moves_a_starter_from_its_default_group_but_not_from_a_chosen_one(editor):
    editor.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(editor.account, 'test')}"
    assert "fiction" in sorting()["Form"]
    answers = [
        editor.post("/api/groups", {"name": name, "tags": ["fiction"]}, "application/json") for name in ("Kind", "Mood")
    ]
    assert [answer.status_code for answer in answers] == [200, 400]
    assert [group for group, members in sorting().items() if "fiction" in members] == ["Kind"]
    undo(None, answers[0].json()["change"])
    assert "fiction" in sorting()["Form"]


def test_a_new_room_is_named_on_its_groups_tab_and_a_move_says_what_it_replaced(editor):
    groups.save_group(None, "Place", ["attic", "study"], is_one_per_book=True)
    assert editor.post("/tags/groups/?group=Place", {"action": "add", "group": "Place", "name": " "}).status_code == 400
    editor.post("/tags/groups/", {"action": "add", "group": "Place", "name": "Hall"})
    assert edit_book(None, 2, {}, ["Hall"]).change.summary == "Added “Hall” and removed “attic” on “Emma”"


def test_putting_books_in_a_room_also_moves_one_that_was_in_two():
    groups.save_group(None, "Place", ["attic", "study"], is_one_per_book=True)
    assert retag_books(None, [1, 2], ["attic"]).books == 1
    assert tags_of(1) == ["attic", "philosophie"]
