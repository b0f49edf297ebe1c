import json
import resource
import socket
import sys
from urllib.parse import urlencode

import pytest

from booktags.serving.bodies import LARGEST_SMALL_BODY, MOST_LARGE_BODIES_FROM_NON_EDITORS
from tests.faults.faults import children, is_gunicorn
from tests.support.connections import FORM, answer, get, head, post, sign_in, signed_in, stalled
from tests.support.installation import PASSWORD, eventually

CHUNKED = {"Transfer-Encoding": "chunked"}


def chunks(*parts):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)


def notes_of(server, title):
    return [book["notes"] for book in json.load(get(server, f"/api/books?q={title}", server.token))["items"]]


@pytest.mark.parametrize("length", [6891, 2 * LARGEST_SMALL_BODY])
def test_a_form_is_saved_only_when_all_of_it_arrives(server, length):
    form = urlencode({"title": f"Cut{length}", "notes": "n" * length}).encode()
    sent = head("POST", "/books/add/", server.session | {"Content-Length": len(form)}) + form
    with stalled(server, sent[:-100]) as connection:
        assert server.is_ready()
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(1) == b""
    assert answer(stalled(server, sent)).status == 302
    assert notes_of(server, f"Cut{length}") == ["n" * length]


def test_a_chunked_body_is_read(server):
    sent = head("POST", "/api/books", server.token | CHUNKED) + chunks(b'{"title": "Chunky", ', b'"notes": "all"}', b"")
    assert answer(stalled(server, sent)).status == 201
    assert notes_of(server, "Chunky") == ["all"]


def test_stalled_posts_block_nothing(server, stall):
    stall(head("POST", "/accounts/login/", FORM | {"Content-Length": 99}) + b"username=", 40)
    assert (server.is_ready(), get(server, "/", server.session).status, sign_in(server).status) == (True, 200, 302)


def test_a_body_that_is_stated_to_be_too_large_is_refused_unread(server):
    server.run("shell", "-c", f"Account.objects.create_user('reader', password={PASSWORD!r}, role=1)")
    for sender, size in ((server.session, 2**31), (signed_in(server, "reader"), 2**25), (FORM, 2**25)):
        refusal = answer(stalled(server, head("POST", "/import/", sender | {"Content-Length": size})))
        assert (refusal.status, refusal.read()) == (413, b"Too large: editors can upload files of up to 1,024 MB.")


def test_a_chunked_body_is_refused_once_it_grows_too_large(server):
    refusal = answer(stalled(server, head("POST", "/api/books", CHUNKED) + chunks(*[b" " * 2**20] * 24)))
    assert (refusal.status, json.load(refusal)["error"][:9]) == (413, "Too large")


def test_an_editor_may_upload_more_than_a_form(server):
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="books.csv"\r\n\r\n'
    body = part + b"Title\n" + b"x" * 21 * 2**20 + b"\r\n--b--\r\n"
    response = post(server, "/import/", body, server.session | {"Content-Type": "multipart/form-data; boundary=b"})
    assert (response.status, response.headers["Location"]) == (302, "/import/1/")


def test_visitors_can_have_only_a_few_large_bodies_stored_and_editors_are_not_held_up(server, stall):
    form = urlencode({"title": "Roomy", "notes": "n" * LARGEST_SMALL_BODY}).encode()
    waiting = head("POST", "/books/add/", FORM | {"Content-Length": 2**24, "Expect": "100-continue"})
    connections = stall(waiting, MOST_LARGE_BODIES_FROM_NON_EDITORS)
    assert {connection.recv(12) for connection in connections} == {b"HTTP/1.1 100"}
    assert [post(server, "/books/add/", form, sender).status for sender in (FORM, server.session)] == [503, 302]
    connections[0].close()
    eventually(lambda: b"Roomy" in post(server, "/books/add/", form, FORM).read())


@pytest.mark.skipif(sys.platform != "linux", reason="It uses /proc and prlimit")
def test_a_body_that_the_disk_has_no_room_for_is_refused(server):
    [worker] = [pid for child in children(server.server.pid) for pid in children(child) if is_gunicorn(pid)]
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (2**18, resource.RLIM_INFINITY))
    try:
        refusal = post(server, "/api/books", b" " * 2**20, server.token)
    finally:
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert (refusal.status, "could not store" in json.load(refusal)["error"]) == (503, True)


def test_a_content_type_that_cannot_be_read_is_a_bad_request(server):
    assert post(server, "/", b"x", {"Content-Type": "text/plain; a*=nonsense''%41"}).status == 400
