import errno
import json
import socket
import subprocess
from functools import partial
from http.client import IncompleteRead

import pytest

from booktags.serving.handler import MOST_EXPORTS
from tests.support.connections import answer, get, head, stalled
from tests.support.installation import eventually, next_event
from tests.web.serving.conftest import BOOKS

EXPORT = "/export/?q=tag:old"
HOLD_THE_LOCK = """
from library.journal.head import write_lock
with write_lock():
    print("locked", flush=True)
    input()
"""


def is_reset(connection):
    return connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == errno.ECONNRESET


def test_cancelled_exports_give_back_all_that_they_held(server):
    for _ in range(MOST_EXPORTS):
        with stalled(server, head("GET", f"{EXPORT}&endless", server.session)) as connection:
            assert connection.recv(12) == b"HTTP/1.1 200"
    assert server.is_ready()
    eventually(lambda: len(get(server, EXPORT, server.session).readlines()) == BOOKS)


def test_unread_exports_are_few_block_nothing_and_can_be_read_later(server, stall):
    def started():
        response = answer(stall(head("GET", EXPORT, server.session), 1)[0])
        return response.status == 200 and response

    exports = [eventually(started) for _ in range(MOST_EXPORTS)]
    assert (server.is_ready(), get(server, "/", server.session).status, started()) == (True, 200, False)
    icon = "/static/booktags/icon.svg"
    assert get(server, icon, {"If-None-Match": get(server, icon, {}).headers["ETag"]}).status == 304
    assert len({json.loads(line)["id"] for line in exports[0]}) == BOOKS
    for export in exports[1:]:
        export.close()
    eventually(lambda: get(server, EXPORT, server.session).status == 200)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_failed_export_is_a_broken_transfer(server, version):
    def download():
        return answer(stalled(server, head("GET", f"{EXPORT}&fail", server.session, version))).read()

    with pytest.raises((ConnectionResetError, IncompleteRead)):
        download()
    eventually(lambda: "The planted failure" in server.output.read_text())


def test_writers_that_wait_for_the_lock_block_no_reader(server, stall):
    holder = server.start("shell", "--verbosity=0", "-c", HOLD_THE_LOCK, stdin=subprocess.PIPE)
    try:
        assert holder.stdout.readline() == "locked\n"
        body = b'{"title": "Patient"}'
        writers = stall(head("POST", "/api/books", server.token | {"Content-Length": len(body)}) + body, 20)
        assert (server.is_ready(), get(server, "/", server.session).status) == (True, 200)
    finally:
        holder.communicate("\n")
    assert {answer(writer).status for writer in writers} == {201}


def test_the_longest_silent_connection_makes_room(server, stall):
    [oldest] = stall(b"GET / HT", 1)
    assert server.is_ready()
    newest = stall(b"GET /healthz HT", 60)[-1]
    eventually(lambda: is_reset(oldest))
    newest.sendall(b"TP/1.1\r\nHost: localhost\r\n\r\n")
    assert answer(newest).status == 200


def test_silent_clients_are_dropped_but_a_quiet_event_stream_is_not(install):
    server = install(BOOKTAGS_PUBLIC="true", DJANGO_SETTINGS_MODULE="tests.web.serving.impatient")
    server.add_books([{"title": "Long", "description": "word " * 150_000}])
    server.serve()
    events = get(server, "/events/")
    assert next_event(events) == 1
    unfinished = [b"", b"GET / HTTP/1.1\r\nHo", head("POST", "/accounts/login/", {"Content-Length": 9}) + b"u"]
    large = ("/export/", "/books/1/")
    assert all(len(get(server, path).read()) > 750_000 for path in large)
    unread = [head("GET", path) for path in large]
    for connection in [stalled(server, sent) for sent in unfinished + unread]:
        with connection:
            eventually(partial(is_reset, connection))
    server.add_books([{"title": "Dune"}])
    eventually(lambda: next_event(events) > 1)
    assert "Traceback" not in server.output.read_text()
