"""A Redis of someone's own, entered as an ACL user."""

from urllib.request import urlopen

import pytest

from tests.support.connections import get, signed_in
from tests.support.installation import next_event
from tests.support.redis_server import RedisServer

BOOKS = [{"title": f"Book {number}", "tags": ["sand", f"shelf {number % 2}"]} for number in range(200)]


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path / "redis") as running:
        yield running


def install_as(install, server, rules):
    server.client.execute_command(f"ACL SETUSER books on >secret {rules}")
    return install(REDIS_URL=f"redis://books:secret@127.0.0.1:{server.port}/1", BOOKTAGS_PUBLIC="true")


def use(installation):
    url = installation.serve()
    with urlopen(f"{url}/events/", timeout=30) as stream:
        assert next_event(stream) == 0
        installation.add_books(BOOKS)
        assert next_event(stream) or next_event(stream)
    for path in ["/", "/", "/?q=tag:sand", "/books/1/", "/insights/", "/random/?q=tag:sand", "/tags/"]:
        assert "sand" in urlopen(url + path, timeout=30).read().decode()
    installation.add_owner()
    assert "Visits" in get(installation, "/activity/", signed_in(installation)).read().decode()
    installation.run("rebuild_index")
    assert "agrees" in installation.run("verify_index")


def test_a_user_without_channels_or_dangerous_commands_can_do_everything(install, server):
    use(install_as(install, server, "~* resetchannels +@all -@dangerous"))


@pytest.mark.parametrize("rules", ["~* +@all -setbit", "~booktags:* +@all", "~* +@all -@scripting"])
def test_a_user_who_lacks_more_is_given_the_line_to_run(install, server, rules):
    installation = install_as(install, server, rules)
    with pytest.raises(AssertionError, match="run: ACL SETUSER books ~"):
        installation.add_books(BOOKS)
        installation.books()


def test_that_line_grants_all_that_is_needed(install, server):
    installation = install_as(install, server, "")
    refusal = installation.attempt("verify_index").stderr
    assert "Traceback" not in refusal
    server.client.execute_command(refusal.partition("run: ")[2].strip())
    server.client.execute_command("ACL LOG RESET")
    use(installation)
    assert [entry["object"] for entry in server.client.acl_log() if not entry["object"].startswith("client|")] == []
