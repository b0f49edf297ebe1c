import logging
import re
from configparser import ConfigParser
from http.client import HTTPConnection
from urllib.parse import urlencode

from booktags.logs import SecretFreeFormatter
from library.journal import catch_up
from tests.support.catalogue import add, tags_of
from tests.support.installation import PASSWORD, ROOT, eventually, free_port


def test_behind_a_proxy_one_setting_gives_hosts_origins_secure_cookies_and_throttling(install):
    installation, port = install(BOOKTAGS_PUBLIC_URL="https://Books.example.org/"), free_port()
    assert "no issues" in installation.run("check", "--deploy", "--fail-level=WARNING")
    installation.add_owner()
    installation.serve(port)

    def sign_in(password=PASSWORD, **changed):
        headers = {"Host": "books.example.org", "Origin": "https://books.example.org", "X-Forwarded-Proto": "https"}
        headers |= {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"csrftoken={'a' * 32}"}
        connection = HTTPConnection("127.0.0.1", port)
        form = urlencode({"username": "owner", "password": password, "csrfmiddlewaretoken": "a" * 32})
        connection.request(
            "POST", "/accounts/login/", form, headers | {k.replace("_", "-"): v for k, v in changed.items()}
        )
        return connection.getresponse()

    assert re.search("sessionid=.*Secure", str(sign_in().headers))
    assert (sign_in(Host="other.example.org").status, sign_in(Origin="https://other.example.org").status) == (400, 403)
    assert sign_in(X_Forwarded_Proto="http").headers["Location"] == "https://books.example.org/accounts/login/"
    guesses = [sign_in("a guess", X_Forwarded_For=f"192.0.2.{made_up}, 192.0.2.99").status for made_up in range(5)]
    assert (guesses[-1], sign_in(X_Forwarded_For="192.0.2.7").status) == (429, 302)


def test_the_unit_waits_for_its_stores_and_commands_get_its_user_and_settings():
    unit = ConfigParser()
    unit.read(ROOT / "docs/booktags.service")
    assert {"network-online.target", "postgresql.service", "redis-server.service"} <= set(unit["Unit"]["After"].split())
    assert unit["Service"].getint("RestartSec") > 0
    given = dict(re.findall(r"--property=(\w+)=(\S+)", (ROOT / "docs/booktags.sh").read_text()))
    assert given == {name: unit["Service"][name] for name in ("User", "Environment", "EnvironmentFile")}


def test_compose_passes_on_every_setting_but_the_data_folder_and_leaves_unset_ones_unset():
    source = "".join((ROOT / "booktags" / name).read_text() for name in ("settings.py", "environment.py"))
    read = set(re.findall(r'"(BOOKTAGS_[A-Z_]+|DATABASE_URL|REDIS_URL)"', source))
    bare_names = set(re.findall(r"^ +- ([A-Z_]+)$", (ROOT / "compose.yaml").read_text(), re.MULTILINE))
    assert read - bare_names == {"BOOKTAGS_DATA_DIR"}


def test_logs_hold_no_secrets():
    message = f"/setup/0123abcd/ redis://:hunter2@host/0 Bearer bt_{'x' * 43}"
    assert (
        SecretFreeFormatter().format(logging.makeLogRecord({"msg": message}))
        == "/setup/…/ redis://…@host/0 Bearer bt_…"
    )


def test_healthz_tells_alive_from_ready_and_what_an_evicting_redis_dropped_is_rebuilt(client, redis, monkeypatch):
    book = add("Dune", "sand")
    monkeypatch.setattr(catch_up, "SECONDS_BETWEEN_CHECKS", 0)
    monkeypatch.setattr(catch_up, "_next_check", 0)
    try:
        redis.config_set("maxmemory-policy", "allkeys-lru", "maxmemory", 1)
        eventually(lambda: not redis.exists("tag:sand"))
        redis.config_set("maxmemory", 0)
        answer = client.get("/healthz")
        assert (answer.status_code, client.get("/healthz?alive").status_code) == (503, 200)
        assert "set it to volatile-lru or noeviction" in answer.json()["reason"]
    finally:
        redis.config_set("maxmemory-policy", "noeviction", "maxmemory", 0)
    assert (client.get("/healthz").json(), tags_of(book)) == ({"alive": True, "ready": True}, ["sand"])


def test_a_long_rebuild_shows_progress_and_never_a_partial_page(reader, redis, monkeypatch):
    add("Dune", "sand")
    redis.flushall()
    monkeypatch.setattr("library.web.middleware.SECONDS_OF_PATIENCE", 0)
    page = reader.get("/")
    assert (page.status_code, "<progress" in page.text, "Dune" in page.text) == (503, True, False)
    eventually(lambda: not catch_up._in_background.locked())
    assert "Dune" in reader.get("/").text
