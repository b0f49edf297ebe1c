"""Tags that look the same are one tag, whichever way they come in."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from library import text
from library.browsing.shelves import save_shelf
from library.errors import InvalidInput
from library.journal.reads import read
from library.journal.verifying import verify
from library.migrations._version_1 import tags as frozen
from library.operations.books import edit_book
from library.operations.tags import add_alias, rename_tag
from library.search.matching import understand
from library.search.tag_lists import complete_tag
from library.text import punctuation, tags
from library.web.tokens import create_token
from tests.support.catalogue import add, all_books, import_file, tags_of, titles

FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND, WALES = (
    "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in code) + "\U000e007f" for code in ("gbsct", "gbwls")
)
INVISIBLE = (
    "\x7f\x9d\xad\u034f\u061c\u115f\u1160\u17b4\u180b\u180e\u200b\u200c\u200d\u200e\u200f\u202e\u2060\u2066\u3164"
    "\ufe0e\ufe0f\ufeff\uffa0\U0001d173\U000e0001\U000e0067\U000e007f\U000e0100"
)


@pytest.mark.parametrize("mark", INVISIBLE, ids=ascii)
def test_an_invisible_character_is_no_part_of_a_tag(mark):
    typed = f"{mark} sci{mark}ence {mark} fiction{mark}{mark}"
    assert (tags.clean(typed), tags.identity(typed)) == ("science fiction", "science fiction")
    with pytest.raises(InvalidInput, match="invisible"):
        tags.clean(f"{mark} {mark}\u2800")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("children's", "Children’s"),
        ("Hawaiʻi", "hawai'i"),
        ('"best"', "“best”"),
        ("sci-fi", "sci\u2011fi"),
        ("inceleme", "İNCELEME"),
        ("❤", "❤\ufe0f"),
        ("❤\u200d🔥", "❤\ufe0f\u200d🔥"),
        ("🔥", "🔥\u200d"),
        ("é", "e\u200b\u0301"),
        ("کتاب", "\u200fکتاب\u200c"),
        ("کارها", "کار\u200cها"),
        ("کتاب\u200cها", "کتاب\u200c\u200cها"),
    ],
)
def test_spellings_that_look_the_same_are_one_tag(one, other):
    assert tags.identity(one) == tags.identity(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (FAMILY, "👨👩👧"),
        ("🏳\ufe0f\u200d🌈", "🏳\ufe0f🌈"),
        ("👩🏽\u200d🚀", "👩🏽🚀"),
        (SCOTLAND, WALES),
        (SCOTLAND, "🏴"),
        ("1\ufe0f\u20e3", "1"),
        ("کتاب\u200cها", "کتابها"),
        ("ශ්\u200dරී", "ශ්රී"),
        ("അവന്\u200d", "അവന്"),
        ("kır", "kir"),
    ],
)
def test_spellings_that_look_different_stay_whole_and_apart(one, other):
    assert (tags.clean(one), tags.clean(other)) == (one, other)
    assert tags.identity(one) != tags.identity(other)


@settings(max_examples=500)
@given(st.text(INVISIBLE + "\u200c\u200d\ufe0f aİI\u0307\u0301’ŉ❤🔥🏴بار्कᠠ\u2800", max_size=8))
def test_every_form_of_a_tag_has_its_identity(typed):
    tag = tags.identity(typed)
    assert {tags.identity(form) for form in (tag, tags.visible(typed), text.caseless(typed))} == {tag}
    assert bool(tag) == bool(tags.visible(typed))


def test_a_twin_finds_completes_and_removes_the_tag(catalogue):
    book = add("Kim", "children’s", "❤\ufe0f", "İnceleme", "read\u200b")
    assert titles("tag:children's tag:❤ tag:\u200einceleme tag:read") == ["Kim"]
    assert titles("tag:\u200b") == []
    for typed, tag in (("\u200bdren's", "children’s"), ("❤\ufe0e", "❤\ufe0f"), ("İnc", "İnceleme")):
        assert read(lambda snapshot, typed=typed: complete_tag(snapshot, typed)) == [(tag, 1)]
    edit_book(None, book, {}, remove=["children's", "❤", "inceleme\u200b", "\ufeffread"])
    assert (tags_of(book), verify()) == ([], [])


def test_nothing_can_be_given_an_invisible_name(catalogue):
    add("Kim", "classic")
    for attempt in (
        lambda: add("Emma", "\u200b"),
        lambda: rename_tag(None, "classic", "\u200b"),
        lambda: add_alias(None, "\u200b", "classic"),
        lambda: save_shelf(None, "\u200b", understand("tag:classic")),
    ):
        with pytest.raises(InvalidInput):
            attempt()


def test_pages_know_a_tag_by_its_twin_and_none_by_an_invisible_name(editor):
    add("Kim", "children’s")
    assert "children’s" in editor.get("/tag/", {"name": "\u200echildren's"}).text
    assert not editor.get("/tag/", {"name": "\u200b"}).context["tag"].exists
    for address in ("/", "/tags/", "/tags/complete/", "/random/"):
        for typed in ("\u200b", "tag:\u200b"):
            assert editor.get(address, {"q": typed}, follow=True).status_code == 200


def test_the_api_takes_a_twin_and_refuses_an_invisible_tag(editor, client):
    add("Kim", "classic")
    headers = {"Authorization": f"Bearer {create_token(editor.account, 'test')}"}
    twin, blank = (
        client.post("/api/books", {"title": "Emma", "tags": [tag]}, "application/json", headers=headers)
        for tag in ("Classic\u200b", "\u200b")
    )
    assert (twin.status_code, titles("tag:classic")) == (201, ["Emma", "Kim"])
    assert (blank.status_code, "invisible" in blank.text) == (400, True)


def test_the_admin_filters_by_a_twin(owner):
    add("Kim", "children’s")
    add("Emma")
    page = owner.get("/admin/library/book/", {"tag": ["children's\u200b", "\u200b"]}).text
    assert ("Kim" in page, "Emma" in page) == (True, False)


def test_an_import_joins_twins_and_goes_on_without_an_invisible_tag(catalogue, tmp_path):
    rows = 'Title,Tags\nEmma,classic\u200b\nDracula,"\u200eclassic, \u200b"\nOdes,inceleme\nKim,İnceleme\n'
    import_file(tmp_path / "books.csv", rows)
    assert [book["tags"] for book in all_books()] == [["classic"], ["classic"], ["inceleme"], ["inceleme"]]


# The frozen copy only ever met stored tags, which have no controls.
_STORABLE = st.characters(codec="utf-8").filter(text.storable)
_TRICKY = st.sampled_from([*INVISIBLE, *punctuation.EVERY, *"ʹʾʿ`… İıiIßẞ\u0301\u0307\u2800❤👩بکकᠠ", SCOTLAND])


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(_TRICKY | _STORABLE, max_size=8).map("".join))
def test_identities_are_those_that_old_journals_replay_by(spelling):
    assert tags.identity(spelling) == frozen.identity(spelling)


def test_no_mark_has_changed_its_identity():
    spellings = [f"a{chr(code)}b" for code in (*range(0x20, 0x370), *range(0x2000, 0x2300), *range(0xFE00, 0xFF70))]
    assert list(map(tags.identity, spellings)) == list(map(frozen.identity, spellings))
