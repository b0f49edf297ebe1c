import json
import re
import subprocess
import sys

import pytest
from django.test import Client

from library.api import api as ninja
from library.importing import demo
from library.journal.readers import acting_as
from library.models import Account, ApiToken, Change, Role
from library.proposals import store
from library.web.tokens import create_token
from tests.support.catalogue import add, all_books, tags_of
from tests.support.installation import ROOT
from tests.support.proposals import work_out

pytestmark = pytest.mark.usefixtures("catalogue", "api_works_out_proposals")


def calling_as(role):
    token = create_token(Account.objects.create_user(role.label.lower(), role=role), "test")
    return Client(headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def call():
    client = calling_as(Role.EDITOR)

    def called(method, path, body=None, status=200):
        response = client.generic(
            method, f"/api{path}", json.dumps(body) if body is not None else "", "application/json"
        )
        assert response.status_code == status, response.text
        return response.json()

    return called


@pytest.mark.parametrize("role", [None, "public", "cookie", *Role])
def test_each_role_reaches_just_its_routes(role, settings, sign_in):
    settings.PUBLIC_READING = role == "public"
    client = calling_as(role) if isinstance(role, Role) else sign_in(Role.EDITOR) if role == "cookie" else Client()
    routes = [(method, path) for path, methods in ninja.get_openapi_schema()["paths"].items() for method in methods]
    assert len(routes) == 27
    for method, path in routes:
        status = client.generic(method, re.sub(r"{\w+}", "1", path)).status_code
        if isinstance(role, Role):
            is_for_own_tags = path.endswith(("/undo", "/retag", "/tags/rename", "/tags/merge"))
            refusal = None if method in ("get", "patch") or is_for_own_tags or role >= Role.EDITOR else 403
        else:
            refusal = None if role == "public" and method == "get" and path != "/api/changes" else 401
        assert status == refusal if refusal else status in (200, 400, 404), (method, path, status)


def test_a_book_is_created_read_updated_and_deleted(call):
    book = call("POST", "/books", {"title": "Dune", "isbn": "0441172717", "rating": 4, "tags": ["a", "b"]}, 201)
    with acting_as(Account.objects.get().reader):
        assert [book] == [each | {"guessed": []} for each in all_books()] == [call("GET", "/books/1")]
    edit = {"year": 1965, "isbn": None, "add": ["c"], "remove": ["A"]}
    assert call("PATCH", "/books/1", edit) == book | {"year": 1965, "isbn": None, "tags": ["b", "c"]}
    assert call("DELETE", "/books/1")["books"] == 1
    call("GET", "/books/1", status=404)
    assert "PATCH" in call("PUT", "/books/1", status=405)["error"]


def test_a_reader_may_change_and_undo_just_its_own_reading(call):
    call("POST", "/books", {"title": "Dune", "rating": 2, "tags": ["sf", "paused"], "extra": {"Paid": "9"}}, 201)
    theirs, reader = call("PATCH", "/books/1", {"review": "Dry."}), calling_as(Role.READER)
    assert theirs["extra"] == {"Paid": "9"}
    own = {"rating": 5, "review": "Spicy.", "read": ["2024-03-09"]}
    answer = reader.patch("/api/books/1", own | {"add": ["Read"], "remove": ["paused"]}, "application/json").json()
    assert answer == theirs | own | {"tags": ["read", "sf"], "extra": {}}
    for more in ({"year": 1965}, {"extra": {}}, {"add": ["read", "x"]}, {"remove": ["sf"]}):
        assert reader.patch("/api/books/1", more | {"rating": 1}, "application/json").status_code == 403
    assert reader.get("/api/books/1").json() == answer
    changes = list(Change.objects.order_by("id").values_list("id", flat=True))
    call("POST", f"/changes/{changes[-1]}/undo", status=403)
    assert [reader.post(f"/api/changes/{change}/undo").status_code for change in changes] == [403, 403, 200]
    assert (reader.get("/api/books/1").json()["tags"], call("GET", "/books/1")) == (["sf"], theirs)


def test_searching_and_the_other_reads(call):
    for title, *tags in [("Dune", "sf", "sand"), ("Ubik", "sf"), ("Emma", "romance")]:
        add(title, *tags)
    found = call("GET", "/books?q=tag:sf&sort=-title&limit=1&offset=1")
    assert (found["count"], [book["title"] for book in found["items"]]) == (2, ["Dune"])
    assert found["facets"] == [{"tag": "sf", "count": 2}, {"tag": "sand", "count": 1}]
    assert call("GET", "/tags?q=an&sort=name&offset=1") == {
        "count": 2,
        "items": [{"tag": "sand", "count": 1}],
        "aliases": [],
    }
    assert call("GET", "/tags?limit=0") == {"count": 3, "items": [], "aliases": []}
    compared = call("GET", "/compare?book=1&book=2")
    assert (compared["shared"], compared["all"]) == (["sf"], ["sf", "sand"])
    assert (call("GET", "/random?q=emma")["id"], call("GET", "/changes")["count"]) == (3, 3)
    assert call("GET", "/random?q=tag:sf&avoid=1")["title"] == "Ubik"
    assert [(each["book"]["id"], each["shared"]) for each in call("GET", "/books/2/similar")] == [(1, ["sf"])]


def test_retagging_merging_and_undoing(call):
    add("Dune", "scifi")
    add("Ubik", "sf")
    assert call("POST", "/books/retag", {"ids": [1, 2, 99], "add": ["sf"]})["books"] == 1
    assert call("POST", "/books/retag", {"ids": [], "add": ["x"]}) == {"change": None, "books": 0}
    call("POST", "/tags/rename", {"tag": "scifi", "to": "sf"}, 409)
    merge = call("POST", "/tags/merge", {"tags": ["scifi", "sf"], "into": "Science Fiction"})
    assert (merge["books"], tags_of(1)) == (2, ["Science Fiction"])
    assert call("GET", "/tags?q=SCIF")["aliases"] == [{"alias": "scifi", "tag": "Science Fiction"}]
    assert call("POST", f"/changes/{merge['change']}/undo") == {
        "change": Change.objects.latest("id").pk,
        "books": 2,
        "left": "",
    }
    history = call("GET", "/changes?book=1&account=editor&limit=1")
    assert (history["count"], history["items"][0]["undoes"], tags_of(1)) == (3, merge["change"], ["scifi", "sf"])


@pytest.mark.parametrize(
    ("method", "path", "body", "expected"),
    [
        ("GET", "/books?q=dune+(x", None, {"field": "q", "position": 5}),
        ("GET", "/books?limit=501", None, {"field": "limit"}),
        ("GET", "/books?sort=colour", None, {"field": "sort"}),
        ("POST", "/books", {"title": "x", "isbn": "12"}, {"field": "isbn", "error": "“12” is not a valid ISBN."}),
        ("POST", "/books", {"title": "x", "tags": ["a", " "]}, {"field": "tags.1"}),
        ("POST", "/books", {}, {"field": "title"}),
        ("POST", "/books/retag", {"add": ["x"]}, {"field": "q"}),
        ("POST", "/books/retag", {"q": "", "ad": ["x"]}, {"field": "ad"}),
    ],
)
def test_an_error_names_the_field_or_the_place(call, method, path, body, expected):
    assert call(method, path, body, 400).items() >= expected.items()


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(reader):
    token = re.search(r'new-token">([^<]+)', reader.post("/accounts/", {"token_name": "Script"}).text)[1]
    client = Client(headers={"Authorization": f"Bearer {token}"})
    assert token not in reader.get("/accounts/").text + str(ApiToken.objects.values().get())
    assert client.get("/api/books").status_code == 200
    reader.post("/accounts/", {"revoke": ApiToken.objects.get().pk})
    assert client.get("/api/books").status_code == 401


@pytest.fixture
def served(installation):
    installation.run("import_books", demo.FILE)
    installation.add_owner()
    return {"TOKEN": installation.run("create_token", "owner").strip(), "URL": installation.serve()}


def test_the_manuals_examples_run_as_written(served, installation):
    [script] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    result = subprocess.run(["bash", "-ec", script], env=installation.environment | served, capture_output=True)
    assert result.returncode == 0, result.stdout.splitlines()[-1]
    found, _, edited, merged, tagged, undone, pick = map(json.loads, result.stdout.splitlines())
    assert (len(found["items"]), edited["tags"], "poetry" in pick["tags"]) == (2, ["favourite", "scifi"], True)
    assert (merged["books"], tagged["books"], undone["books"], installation.books("tag:regency")) == (1, 3, 3, [])


@pytest.mark.sql
def test_schemathesis_finds_no_server_error_or_schema_mismatch(served, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    result = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{served['URL']}/api/openapi.json", "--seed=1"),
            *(f"--header=Authorization: Bearer {served['TOKEN']}", f"--checks={checks}", "--max-examples=20"),
            *("--phases=coverage,fuzzing", "--generation-database=none"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "Tested: 27" in result.stdout) == (0, True), result.stdout + result.stderr


def test_proposals_are_listed_and_answered(call):
    first, second = (add(title, subjects=["Fantasy fiction"]) for title in ("One", "Two"))
    assert "fantasy" in call("GET", f"/books/{first}/suggestions")
    assert call("GET", "/proposals?tag=fantasy&limit=1") == {
        "items": [{"book": call("GET", f"/books/{first}"), "likely": True, "reason": "subject: Fantasy fiction"}]
    }
    assert call("POST", "/proposals", {"tag": "fantasy", "accept": [first], "reject": [second]})["books"] == 1
    assert (tags_of(first), call("GET", "/proposals?tag=fantasy")) == (["fantasy"], {"items": []})
    for asked, field in (("", "tag"), ("tag=read", "tag"), ("tag=a&limit=501", "limit")):
        assert call("GET", f"/proposals?{asked}", status=400)["field"] == field
    for body in ({"accept": [1], "reject": [1]}, {"reject": list(range(1, 1002))}):
        assert call("POST", "/proposals", {"tag": "a", **body}, 400)["field"] == "reject"


def test_suggestions_wait_only_for_a_new_or_edited_book(call, monkeypatch):
    old = add("Old", subjects=["Fantasy fiction"])
    work_out()
    waits = []
    monkeypatch.setattr(store, "wait_for", lambda: waits.append(work_out()))
    new = add("New", subjects=["Fantasy fiction"])
    assert "fantasy" in call("GET", f"/books/{old}/suggestions")
    call("PATCH", f"/books/{old}", {"add": ["fantasy"]})
    assert ("fantasy" in call("GET", f"/books/{old}/suggestions"), len(waits)) == (False, 0)
    assert ("fantasy" in call("GET", f"/books/{new}/suggestions"), len(waits)) == (True, 1)
    call("PATCH", f"/books/{new}", {"subjects": ["Poetry"]})
    assert ("poetry" in call("GET", f"/books/{new}/suggestions"), len(waits)) == (True, 2)
