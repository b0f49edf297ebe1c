import signal
import socket
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from booktags.asgi import THREADS
from tests.support.installation import next_event


def test_only_people_who_may_read_get_events(installation):
    with pytest.raises(HTTPError, match="403"):
        urlopen(f"{installation.serve()}/events/")


def test_200_streams_hear_a_change_take_no_workers_and_do_not_keep_the_app_from_stopping(install):
    installation = install(BOOKTAGS_PUBLIC="true", BOOKTAGS_WORKERS="1")
    url = installation.serve()
    with ExitStack() as stack:
        streams = [stack.enter_context(urlopen(f"{url}/events/", timeout=30)) for _ in range(200)]
        assert {next_event(stream) for stream in streams} == {0}
        installation.add_books([{"title": "Dune"}])
        assert "Dune" in urlopen(url, timeout=30).read().decode()
        assert all(next_event(stream) or next_event(stream) == 1 for stream in streams)
        installation.server.send_signal(signal.SIGINT)
        installation.server.wait(30)
    assert "Traceback" not in installation.output.read_text()


def test_abandoned_downloads_give_their_threads_back(install):
    installation = install(BOOKTAGS_PUBLIC="true", BOOKTAGS_WORKERS="1")
    installation.add_books({"title": f"Book {number}", "notes": "x" * 2000} for number in range(7000))
    url = installation.serve()
    for _ in range(THREADS + 1):
        with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30) as connection:
            connection.sendall(b"GET /export/ HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert connection.recv(12) == b"HTTP/1.1 200"
    assert installation.is_ready()
