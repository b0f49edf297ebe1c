from contextlib import ExitStack

import pytest

from tests.support.connections import signed_in, stalled
from tests.support.installation import Installation

BOOKS = 1500


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One worker, with an export of 3 MB. Tests add books to it, but change none."""
    server = Installation(
        tmp_path_factory.mktemp("serving") / "data",
        BOOKTAGS_WORKERS="1",
        DJANGO_SETTINGS_MODULE="tests.web.serving.planted",
    )
    server.add_books({"title": f"Book {number}", "notes": "x" * 2000, "tags": ["old"]} for number in range(BOOKS))
    server.add_owner()
    server.token = {"Authorization": f"Bearer {server.run('create_token', 'owner').strip()}"}
    try:
        server.serve()
        server.session = signed_in(server)
        yield server
    finally:
        server.stop()


@pytest.fixture
def stall(server):
    """Opens connections that stay open until the test ends."""
    with ExitStack() as stack:
        yield lambda sent, times: [stack.enter_context(stalled(server, sent)) for _ in range(times)]
