import signal
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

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
