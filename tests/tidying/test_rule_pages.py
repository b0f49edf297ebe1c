from django.test import Client

from library.journal.reads import read
from library.models import Change
from library.tidying.rules.operations import list_rules
from library.web.tokens import create_token
from tests.support.catalogue import add, form_values, link, tags_of


def test_a_rule_is_made_only_for_the_books_that_were_shown(editor):
    add("Whales")
    preview = editor.post("/rules/make/", {"q": "whales", "add": "sea"})
    assert "1 book will change now" in preview.text
    add("More whales")
    refused = editor.post("/rules/make/", form_values(preview))
    assert "no longer the books that you saw" in refused.text
    assert "2 books will change now" in refused.text
    assert "0 books will change" in editor.post("/rules/make/", form_values(refused) | {"q": "ships"}).text
    assert read(list_rules) == []
    for _ in range(2):
        listing = editor.post("/rules/make/", form_values(refused), follow=True)
        assert "and tagged 2 books" in listing.text
    assert "Apply the rule" in editor.get(link(listing, "that it missed")).text

    book = add("Whales again")
    assert "added <ins>sea</ins>" in editor.get(f"/history/?book={book}").text
    assert "added <ins>sea</ins> to 2 books" in editor.get(link(editor.get("/history/"), "Made a rule")).text
    editor.post("/rules/remove/", {"q": "whales", "tag": "sea"})
    assert (read(list_rules), tags_of(book)) == ([], ["sea"])


def test_a_faulty_rule_is_explained_and_what_was_typed_is_kept(editor):
    for q, tags, problem in [
        ("(oops", "x", "never closed"),
        ("rating:5", "x", "each person"),
        ("x", "", "Name a tag"),
        ("x", "read", "reading status"),
    ]:
        response = editor.post("/rules/make/", {"q": q, "add": tags})
        assert problem in response.text
        assert {name: form_values(response).get(name) for name in ("q", "add", "shown")} == {
            "q": q,
            "add": tags,
            "shown": None,
        }


def test_the_api_makes_lists_and_removes_rules(editor):
    api = Client(headers={"Authorization": f"Bearer {create_token(editor.account, 'test')}"})

    def post(path, **body):
        return api.post(f"/api/{path}", body, "application/json").json()

    add("Whales")
    assert post("rules", q="whales", add=["sea", "big"]) == {"change": Change.objects.latest("id").pk, "books": 1}
    assert post("rules", q="whales", add=["sea"]) == {"change": None, "books": 0}
    assert post("books", title="More whales")["tags"] == ["big", "sea"]
    assert (post("rules", q="tag:read", add=["x"])["field"], post("rules", q="x", add=[])["field"]) == ("q", "add")
    assert api.delete("/api/rules?q=whales&tag=big").json()["books"] == 0
    assert api.get("/api/rules").json() == {"count": 1, "items": [{"q": "whales", "add": ["sea"]}]}
    assert [api.delete(f"/api/rules{which}").status_code for which in ("", "?q=whales", "?q=whales")] == [400, 200, 404]
